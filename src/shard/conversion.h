/*
 * conversion.h
 *	  Reading a shard's column as the type that the coordinator declares for it.
 */
#ifndef PGFIT_CONVERSION_H
#define PGFIT_CONVERSION_H

#include "nodes/pg_list.h"

typedef struct Conversion Conversion;

extern bool type_is_built_in(Oid type);
extern List *conversion_describe(Oid type, int32 typmod);
extern Conversion *conversion_create(const char *column, const List *description, Oid *type,
									 int32 typmod);
extern Datum conversion_apply(Conversion *conversion, Datum value);

#endif
