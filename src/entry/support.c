/*
 * support.c
 *	  The functions that only the planner and the executor call.
 */
#include "postgres.h"

#include "nodes/supportnodes.h"

#include "plan/planning.h"
#include "plan/whole_rows.h"

PG_FUNCTION_INFO_V1(scanned_row);
PG_FUNCTION_INFO_V1(options_support);

Datum
scanned_row(PG_FUNCTION_ARGS)
{
	return whole_rows_copy((ExprContext *) PG_GETARG_POINTER(0));
}

Datum
options_support(PG_FUNCTION_ARGS)
{
	const SupportRequestCost *request = (const SupportRequestCost *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestCost) && request->root)
		planning_forbid_shipping_rows(request->root, request->funcid);
	PG_RETURN_POINTER(NULL);
}
