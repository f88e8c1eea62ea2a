/*
 * changes.h
 *	  Whether a change to an enum's labels or a row's columns would alter a call's scores.
 */
#ifndef PGFIT_CHANGES_H
#define PGFIT_CHANGES_H

#include "guard/stored_calls.h"

/* The renaming of one of an enum's labels. */
typedef struct LabelChange
{
	Oid type;
	Oid value; /* the label's row in pg_enum */
	const char *old_label;
	const char *new_label;
} LabelChange;

/* A column that is renamed has both names.  One that is added or dropped has just one. */
typedef struct ColumnChange
{
	const char *old_name;
	const char *new_name;
} ColumnChange;

/* What one command does to the columns of a table or a composite type. */
typedef struct RowChange
{
	Oid type;
	bool recurse;  /* to the tables that inherit from it */
	List *columns; /* of ColumnChanges */
} RowChange;

extern bool function_scores_by_name(Oid function);
extern bool label_change_alters(const StoredCall *call, const void *label_change);
extern bool row_change_alters(const StoredCall *call, const void *row_change);

#endif
