/*
 * results.c
 *	  Building the rows that a function returns, a column at a time.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "call/results.h"

void
result_add(ResultRow *row, Datum value, bool isnull)
{
	Assert(row->ncolumns < MAX_RESULT_COLUMNS);
	row->values[row->ncolumns] = value;
	row->nulls[row->ncolumns++] = isnull;
}

/* NaN becomes NULL. */
void
result_add_number(ResultRow *row, double number)
{
	result_add(row, Float8GetDatum(number), isnan(number));
}

void
result_add_text(ResultRow *row, const char *string)
{
	result_add(row, string ? CStringGetTextDatum(string) : (Datum) 0, !string);
}

static void
check_columns(const ResultRow *row, TupleDesc descriptor)
{
	if (descriptor->natts != row->ncolumns)
		elog(ERROR, "function is declared with the wrong result type");
}

/* For a function that returns one row.  *kept belongs to the call site, and starts as NULL. */
TupleDesc
result_descriptor(FunctionCallInfo fcinfo, void **kept)
{
	if (!*kept)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		TupleDesc descriptor;

		if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		*kept = BlessTupleDesc(descriptor);
		MemoryContextSwitchTo(caller);
	}
	return *kept;
}

Datum
result_as_datum(ResultRow *row, TupleDesc descriptor)
{
	check_columns(row, descriptor);
	return HeapTupleGetDatum(heap_form_tuple(descriptor, row->values, row->nulls));
}

/* For a function that has called InitMaterializedSRF(). */
void
result_append_to_set(ResultRow *row, FunctionCallInfo fcinfo)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;

	check_columns(row, set->setDesc);
	tuplestore_putvalues(set->setResult, set->setDesc, row->values, row->nulls);
}
