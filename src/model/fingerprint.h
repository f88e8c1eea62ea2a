/*
 * fingerprint.h
 *	  Recognising a model's SQL value without decoding it.
 */
#ifndef PGFIT_FINGERPRINT_H
#define PGFIT_FINGERPRINT_H

#include "model/model.h"

/* What is kept of one value, in order to tell whether another gives the same model. */
typedef struct Fingerprint Fingerprint;

extern struct varlena *fingerprint_subject(Datum model);
extern uint32 fingerprint_hash(const struct varlena *subject);
extern Fingerprint *fingerprint_create(const struct varlena *subject, HeapTupleHeader value,
									   const ModelFields *fields, bool whole);
extern bool fingerprint_matches(Fingerprint *fingerprint, const struct varlena *subject);

#endif
