/*
 * support.c
 *	  The functions that only the planner calls.
 */
#include "postgres.h"

#include "fmgr.h"

PG_FUNCTION_INFO_V1(scanned_row);
PG_FUNCTION_INFO_V1(options_support);

/* Nothing calls this.  0.1.0 declares it, and the server refuses to declare a missing symbol. */
Datum
scanned_row(PG_FUNCTION_ARGS)
{
	elog(ERROR, "pgfit_scanned_row is obsolete");
}

/* pgfit_support.  Calling it loads this library, in time for our hooks to see the same query. */
Datum
options_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}
