/*
 * calls.c
 *	  What a function can learn about the place from which it is called.
 *
 * The executor calls an aggregate's support functions through an FmgrInfo that lasts for the query.
 * Citus calls them from within aggregates of its own, and makes a new FmgrInfo for each call, in
 * per-row memory and without an expression.  So a state must never point into fn_mcxt, and fn_extra
 * can be no more than a shortcut to something that is kept elsewhere.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/ilist.h"
#include "nodes/execnodes.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/datums.h"
#include "call/calls.h"

/* What one aggregate support function keeps for one place in a running query. */
typedef struct AggregateCache
{
	const Node *plan_state;
	Oid function;
	const Node *expression;
	void *contents;

	dlist_node link;
	MemoryContextCallback callback;
} AggregateCache;

static dlist_head aggregate_caches = DLIST_STATIC_INIT(aggregate_caches);

/* Return the type of an argument, counting from 0.  It is an error if the caller does not tell. */
Oid
call_argument_type(FmgrInfo *flinfo, int number)
{
	Oid type = get_fn_expr_argtype(flinfo, number);

	if (!OidIsValid(type))
		ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
				errmsg("could not determine the type of an argument"));
	return type;
}

/*
 * Return an argument that is jsonb, json, text or an untyped literal as jsonb.  It must not be
 * NULL. Returns NULL if it has any other type.
 */
Jsonb *
call_argument_json(FunctionCallInfo fcinfo, int number)
{
	Oid type = getBaseType(call_argument_type(fcinfo->flinfo, number));

	if (type == JSONBOID)
		return PG_GETARG_JSONB_P(number);
	if (type == UNKNOWNOID)
		return json_parse(PG_GETARG_CSTRING(number));
	if (type == JSONOID || type == TEXTOID || type == VARCHAROID)
		return json_parse(TextDatumGetCString(PG_GETARG_DATUM(number)));
	return NULL;
}

/*
 * Is an argument of a plain function, counting from 0, the same in every call?  This is stricter
 * than get_fn_expr_arg_stable(), which trusts PL/pgSQL variables not to change.
 */
bool
call_argument_is_constant(FmgrInfo *flinfo, int number)
{
	return flinfo->fn_expr && IsA(flinfo->fn_expr, FuncExpr) &&
		   IsA(list_nth(((FuncExpr *) flinfo->fn_expr)->args, number), Const);
}

/*
 * Is an argument of a transition function the same in every call?  Argument 0 is the state.  The
 * answer is false wherever it cannot be known: in a window, and in a call without an expression,
 * where the Aggref is that of another aggregate that wraps ours.
 */
bool
aggregate_argument_is_constant(FunctionCallInfo fcinfo, int number)
{
	const Aggref *aggregate = fcinfo->flinfo->fn_expr ? AggGetAggref(fcinfo) : NULL;

	return aggregate && IsA(((TargetEntry *) list_nth(aggregate->args, number - 1))->expr, Const);
}

/*
 * Return the memory context for an aggregate's state.  It is an error if the caller is neither an
 * aggregation nor a window.
 */
MemoryContext
aggregate_context(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "aggregate function called in non-aggregate context");
	return context;
}

/* Return the memory context of the query that calls an aggregate.  It outlives every group. */
MemoryContext
aggregate_query_context(FunctionCallInfo fcinfo)
{
	/* This makes sure that the caller is an AggState or a WindowAggState. */
	aggregate_context(fcinfo);
	return ((PlanState *) fcinfo->context)->state->es_query_cxt;
}

/* Take a cache off the list.  This is called when its query's memory is released. */
static void
forget_cache(void *argument)
{
	dlist_delete(&((AggregateCache *) argument)->link);
}

/*
 * Return the address of a pointer, at first NULL, that an aggregate's support function can use as
 * other functions use fn_extra.  What it points to should be in aggregate_query_context().  Calls
 * without an expression cannot be told apart, so all those of one function from one plan node share
 * a pointer.
 */
void **
aggregate_cache(FunctionCallInfo fcinfo)
{
	const FmgrInfo *flinfo = fcinfo->flinfo;
	MemoryContext context = aggregate_query_context(fcinfo);
	AggregateCache *cache;
	dlist_iter iter;

	dlist_foreach (iter, &aggregate_caches)
	{
		cache = dlist_container(AggregateCache, link, iter.cur);
		if (cache->plan_state == fcinfo->context && cache->function == flinfo->fn_oid &&
			cache->expression == flinfo->fn_expr)
			return &cache->contents;
	}

	cache = MemoryContextAlloc(context, sizeof(AggregateCache));
	*cache = (AggregateCache){.plan_state = fcinfo->context,
							  .function = flinfo->fn_oid,
							  .expression = flinfo->fn_expr,
							  .callback = {.func = forget_cache, .arg = cache}};
	MemoryContextRegisterResetCallback(context, &cache->callback);
	dlist_push_head(&aggregate_caches, &cache->link);
	return &cache->contents;
}
