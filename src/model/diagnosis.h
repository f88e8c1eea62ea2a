/*
 * diagnosis.h
 *	  Why a fit did not converge, and what the user can do about it.
 */
#ifndef PGFIT_DIAGNOSIS_H
#define PGFIT_DIAGNOSIS_H

#include "model/model.h"

/* Each field is one or more whole sentences.  Both are NULL if the model has no such problem. */
typedef struct Diagnosis
{
	const char *cause;
	const char *advice;
} Diagnosis;

extern const char *describe_bound(const Family *family);
extern Diagnosis diagnose_status(const Model *model, bool sharded);
extern Diagnosis diagnose_key_column(const Model *model);
extern bool labels_are_at_bound(const Model *model);

#endif
