/*
 * pgvector.h
 *	  The types of the extension pgvector, as arrays of numbers.
 */
#ifndef PGFIT_PGVECTOR_H
#define PGFIT_PGVECTOR_H

#include "input/variable.h"

extern Variant pgvector_variant_of(Oid type);
extern double *pgvector_read(Datum datum, Variant variant, const char *name, int *count);
extern double *pgvector_parse(const char *text, const char *name, int *count);

#endif
