/*
 * support.c
 *	  The functions that only the planner calls.
 */
#include "postgres.h"

#include "fmgr.h"

PG_FUNCTION_INFO_V1(scanned_row);
PG_FUNCTION_INFO_V1(options_support);
PG_FUNCTION_INFO_V1(planner_support);

/* Nothing calls this.  0.1.0 declares it, and the server refuses to declare a missing symbol. */
Datum
scanned_row(PG_FUNCTION_ARGS)
{
	elog(ERROR, "pgfit_scanned_row is obsolete");
}

/*
 * pgfit_support.  Calling it loads this library, in time for our hooks to see the same query.
 *
 * It must not share a symbol with 0.1.0's support function, which assumes that a call has options.
 * A standby that still has that library would crash, rather than report a missing function.
 */
Datum
planner_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}

/* The same, for a database that has not been upgraded from 0.1.0. */
Datum
options_support(PG_FUNCTION_ARGS)
{
	return planner_support(fcinfo);
}
