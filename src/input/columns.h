/*
 * columns.h
 *	  The columns that an input offers, and finding one by name.
 */
#ifndef PGFIT_COLUMNS_H
#define PGFIT_COLUMNS_H

#include "input/value.h"

typedef struct Column
{
	const char *name;
	ValueKind kind;
	Variant variant;
	SetForm set;
	ValueKind element_kind; /* if it can be read as a set */

	/* The remaining fields are not set for the columns of a stored partial. */
	Oid type;
	Oid read_as;  /* see value_kind_of() */
	int position; /* from 0, dropped columns included */
} Column;

typedef struct Columns
{
	int count;
	Column *items;
} Columns;

extern Column column_of_type(const char *name, Oid type, int position);
extern Columns columns_of_row(Oid type, int32 typmod);
extern bool names_match_loosely(const char *name, const char *other, size_t other_length);
extern int columns_search(const Columns *columns, const char *name, bool exactly);
extern int columns_find(const Columns *columns, const char *name, bool exactly);
extern char *quote_column_name(const char *name);
extern NORETURN void report_wrong_type(const Column *column, const char *role, const char *hint);

#endif
