/*
 * row_uses.h
 *	  Finding the tables whose whole rows a query passes to pgfit, and what is read of them.
 */
#ifndef PGFIT_ROW_USES_H
#define PGFIT_ROW_USES_H

#include "nodes/pathnodes.h"

/* What one level of a query does with t.*, for one table t. */
typedef struct RowUse
{
	Index relid;  /* the table's place in the range table */
	Oid type;	  /* its row type */
	List *calls;  /* the calls of pgfit that take the row */
	bool exposed; /* something else takes it too */

	/* The result of row_use_columns(), once it has been worked out. */
	bool knows_columns;
	List *columns;
} RowUse;

extern bool passes_row_to_pgfit(Node *node, void *context);
extern List *row_uses_find(PlannerInfo *root);
extern List *row_use_columns(RowUse *use);

#endif
