/*
 * calls.h
 *	  What a function can learn about the place from which it is called.
 */
#ifndef PGFIT_CALLS_H
#define PGFIT_CALLS_H

#include "fmgr.h"
#include "utils/jsonb.h"

extern Oid call_argument_type(FmgrInfo *flinfo, int number);
extern Jsonb *call_argument_json(FunctionCallInfo fcinfo, int number);
extern bool call_argument_is_constant(FmgrInfo *flinfo, int number);
extern bool aggregate_argument_is_constant(FunctionCallInfo fcinfo, int number);
extern MemoryContext aggregate_context(FunctionCallInfo fcinfo);
extern MemoryContext aggregate_query_context(FunctionCallInfo fcinfo);
extern void **aggregate_cache(FunctionCallInfo fcinfo);

#endif
