/*
 * results.h
 *	  Building the rows that a function returns, a column at a time.
 */
#ifndef PGFIT_RESULTS_H
#define PGFIT_RESULTS_H

#include "access/tupdesc.h"
#include "fmgr.h"

#include "infer/coefficients.h"

/* Enough for the widest row that any of our functions builds in this way. */
#define MAX_RESULT_COLUMNS 16

/* The columns of a row that is being built.  It starts with ncolumns at 0. */
typedef struct ResultRow
{
	int ncolumns;
	Datum values[MAX_RESULT_COLUMNS];
	bool nulls[MAX_RESULT_COLUMNS];
} ResultRow;

extern void result_add(ResultRow *row, Datum value, bool isnull);
extern void result_add_number(ResultRow *row, double number);
extern void result_add_text(ResultRow *row, const char *string);
extern void result_add_estimate(ResultRow *row, const Coefficient *estimate);

extern TupleDesc result_descriptor(FunctionCallInfo fcinfo, void **kept);
extern Datum result_as_datum(ResultRow *row, TupleDesc descriptor);
extern void result_append_to_set(ResultRow *row, FunctionCallInfo fcinfo);

#endif
