/*
 * calls.c
 *	  What a function can learn about the place from which it is called.
 */
#include "postgres.h"

#include "nodes/primnodes.h"

#include "server/calls.h"

Oid
call_argument_type(FmgrInfo *flinfo, int number)
{
	Oid type = get_fn_expr_argtype(flinfo, number);

	if (!OidIsValid(type))
		ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
				errmsg("could not determine the type of an argument"));
	return type;
}

/* Stricter than get_fn_expr_arg_stable(), which trusts PL/pgSQL variables not to change. */
bool
call_argument_is_constant(FmgrInfo *flinfo, int number)
{
	return flinfo->fn_expr && IsA(flinfo->fn_expr, FuncExpr) &&
		   IsA(list_nth(((FuncExpr *) flinfo->fn_expr)->args, number), Const);
}

/* For a transition function, whose argument 0 is the state.  Never true in a window. */
bool
aggregate_argument_is_constant(FunctionCallInfo fcinfo, int number)
{
	const Aggref *aggregate = AggGetAggref(fcinfo);

	return aggregate && IsA(((TargetEntry *) list_nth(aggregate->args, number - 1))->expr, Const);
}

MemoryContext
aggregate_context(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "aggregate function called in non-aggregate context");
	return context;
}
