/*
 * support.c
 *	  The functions that only the planner and the executor call.
 */
#include "postgres.h"

#include "fmgr.h"

#include "plan/whole_rows.h"

PG_FUNCTION_INFO_V1(scanned_row);
PG_FUNCTION_INFO_V1(options_support);

Datum
scanned_row(PG_FUNCTION_ARGS)
{
	return whole_rows_copy((ExprContext *) PG_GETARG_POINTER(0));
}

/* pgfit_support.  Calling it loads this library, in time for our hooks to see the same query. */
Datum
options_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}
