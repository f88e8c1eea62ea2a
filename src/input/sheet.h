/*
 * sheet.h
 *	  The values of some rows, laid out by variable.
 */
#ifndef PGFIT_SHEET_H
#define PGFIT_SHEET_H

#include "input/reader.h"

/* One variable's values, by row.  Only the array that suits the variable is set. */
typedef struct SheetColumn
{
	double *numbers;
	Category *categories;
} SheetColumn;

/*
 * Each variable must be a single number or a single category, and no value may be NULL.  As in a
 * reader, a category's text may still turn out to mean a missing value.
 */
typedef struct Sheet
{
	int nvariables;
	int count; /* of rows */
	SheetColumn columns[FLEXIBLE_ARRAY_MEMBER];
} Sheet;

extern Sheet *sheet_create(const Reader *reader, int count);
extern void sheet_read_row(const Sheet *sheet, int row, Reader *reader);
extern void sheet_keep_rows(Sheet *sheet, const int *rows, int count);

/* In sheet_tuples.c. */
extern Sheet *sheet_of_tuples(Reader *reader, HeapTupleHeader *tuples, int count, bool *has_null);

#endif
