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

/* Append a column to the row.  A value that is passed by reference is not copied. */
void
result_add(ResultRow *row, Datum value, bool isnull)
{
	Assert(row->ncolumns < MAX_RESULT_COLUMNS);
	row->values[row->ncolumns] = value;
	row->nulls[row->ncolumns++] = isnull;
}

/* Append a float8 column, which is NULL if the number is NaN. */
void
result_add_number(ResultRow *row, double number)
{
	result_add(row, Float8GetDatum(number), isnan(number));
}

/* Append a text column, copied into the current memory context.  It is NULL if the string is. */
void
result_add_text(ResultRow *row, const char *string)
{
	result_add(row, string ? CStringGetTextDatum(string) : (Datum) 0, !string);
}

/* Append the six columns of an estimate, its standard error, its test and its interval. */
void
result_add_estimate(ResultRow *row, const Coefficient *estimate)
{
	result_add_number(row, estimate->estimate);
	result_add_number(row, estimate->std_err);
	result_add_number(row, estimate->statistic);
	result_add_number(row, estimate->p_value);
	result_add_number(row, estimate->conf_low);
	result_add_number(row, estimate->conf_high);
}

/* Guard against an SQL declaration that does not match the C function. */
static void
check_columns(const ResultRow *row, TupleDesc descriptor)
{
	if (descriptor->natts != row->ncolumns)
		elog(ERROR, "function is declared with the wrong result type");
}

/*
 * Return the blessed descriptor of the row that a function returns.  It is cached in *kept, which
 * must start as NULL and last no longer than fn_mcxt.
 */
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

/* Form the row as a composite value, in the current memory context. */
Datum
result_as_datum(ResultRow *row, TupleDesc descriptor)
{
	check_columns(row, descriptor);
	return HeapTupleGetDatum(heap_form_tuple(descriptor, row->values, row->nulls));
}

/* Append the row to the result of a function that has called InitMaterializedSRF(). */
void
result_append_to_set(ResultRow *row, FunctionCallInfo fcinfo)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;

	check_columns(row, set->setDesc);
	tuplestore_putvalues(set->setResult, set->setDesc, row->values, row->nulls);
}
