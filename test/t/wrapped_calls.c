/*
 * wrapped_calls.c
 *	  Aggregates that call another aggregate's support functions as Citus does.
 *
 * Each call gets a new FmgrInfo that has no expression, and whose memory is overwritten as soon as
 * the call returns, so that whatever still points there fails.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "executor/executor.h"
#include "fmgr.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(wrapped_transition);
PG_FUNCTION_INFO_V1(wrapped_serialize);
PG_FUNCTION_INFO_V1(wrapped_combine);
PG_FUNCTION_INFO_V1(wrapped_final);

#define MAX_ARGUMENTS 4
#define CALL_BYTES (256 * 1024)

typedef struct Wrapper
{
	FormData_pg_aggregate aggregate;
	NullableDatum state;
} Wrapper;

static Wrapper *
get_wrapper(FunctionCallInfo fcinfo)
{
	MemoryContext context;
	Wrapper *wrapper;
	HeapTuple tuple;

	if (!PG_ARGISNULL(0))
		return (Wrapper *) PG_GETARG_POINTER(0);
	AggCheckCallContext(fcinfo, &context);
	wrapper = MemoryContextAlloc(context, sizeof(Wrapper));
	tuple = SearchSysCache1(AGGFNOID, PG_GETARG_DATUM(1));
	wrapper->aggregate = *(Form_pg_aggregate) GETSTRUCT(tuple);
	wrapper->state = (NullableDatum){.isnull = true};
	ReleaseSysCache(tuple);
	return wrapper;
}

/* Reset a context, and fill the first block, which it keeps, with rubbish. */
static void
overwrite(MemoryContext context)
{
	MemoryContextReset(context);
	for (int i = 0; i < CALL_BYTES / 2048; i++)
		memset(MemoryContextAlloc(context, 1024), 0x7F, 1024);
	MemoryContextReset(context);
}

static NullableDatum
call(FunctionCallInfo outer, Oid function, int nargs, const NullableDatum *arguments)
{
	static MemoryContext context;
	LOCAL_FCINFO(inner, MAX_ARGUMENTS);
	FmgrInfo flinfo;
	Datum result;

	if (!context)
		context = AllocSetContextCreate(TopMemoryContext, "wrapped call", CALL_BYTES, CALL_BYTES,
										CALL_BYTES);
	fmgr_info_cxt(function, &flinfo, context);
	InitFunctionCallInfoData(*inner, &flinfo, nargs, outer->fncollation, outer->context, NULL);
	memcpy(inner->args, arguments, nargs * sizeof(NullableDatum));
	result = FunctionCallInvoke(inner);
	overwrite(context);
	return (NullableDatum){result, inner->isnull};
}

/* The arguments are the state, the wrapped aggregate, and a row of that aggregate's arguments. */
Datum
wrapped_transition(PG_FUNCTION_ARGS)
{
	Wrapper *wrapper = get_wrapper(fcinfo);
	HeapTupleHeader row = PG_GETARG_HEAPTUPLEHEADER(2);
	int nargs = 1 + HeapTupleHeaderGetNatts(row);
	NullableDatum arguments[MAX_ARGUMENTS] = {wrapper->state};

	for (int i = 1; i < nargs; i++)
		arguments[i].value = GetAttributeByNum(row, (AttrNumber) i, &arguments[i].isnull);
	wrapper->state = call(fcinfo, wrapper->aggregate.aggtransfn, nargs, arguments);
	PG_RETURN_POINTER(wrapper);
}

Datum
wrapped_serialize(PG_FUNCTION_ARGS)
{
	Wrapper *wrapper = get_wrapper(fcinfo);

	return call(fcinfo, wrapper->aggregate.aggserialfn, 1, &wrapper->state).value;
}

/* The arguments are the state, the wrapped aggregate, and a serialized state of that. */
Datum
wrapped_combine(PG_FUNCTION_ARGS)
{
	Wrapper *wrapper = get_wrapper(fcinfo);
	NullableDatum serialized[] = {fcinfo->args[2], {0}};
	NullableDatum states[] = {wrapper->state,
							  call(fcinfo, wrapper->aggregate.aggdeserialfn, 2, serialized)};

	wrapper->state = call(fcinfo, wrapper->aggregate.aggcombinefn, 2, states);
	PG_RETURN_POINTER(wrapper);
}

Datum
wrapped_final(PG_FUNCTION_ARGS)
{
	Wrapper *wrapper = get_wrapper(fcinfo);

	return call(fcinfo, wrapper->aggregate.aggfinalfn, 1, &wrapper->state).value;
}
