/*
 * table.h
 *	  Reading a heap table a page at a time.
 */
#ifndef PGFIT_TABLE_H
#define PGFIT_TABLE_H

#include "access/htup_details.h"
#include "nodes/execnodes.h"

/* A table to be read, and what its scan in the plan does with each row. */
typedef struct Table
{
	Relation relation;
	BlockNumber nblocks; /* all the rows that the snapshot can see lie in so many */
	List *targets;		 /* of TargetEntry */
	List *quals;

	/* Those two, ready to run.  Without a projection, the table's own columns are the targets. */
	ExprState *qual;
	ProjectionInfo *projection;
	ExprContext *context;
	TupleTableSlot *slot;

	/* The rows that the last table_read() found, before and after the quals. */
	int64 nvisible;
	int64 npassed;
} Table;

/* The rows of one page that are visible and pass the quals.  The page stays pinned. */
typedef struct PageRows
{
	Table *table;
	Buffer buffer;
	int count;
	HeapTupleHeader tuples[MaxHeapTuplesPerPage];
	OffsetNumber offsets[MaxHeapTuplesPerPage];

	HeapTupleData stored; /* what the table's slot refers to */
} PageRows;

typedef void (*PageVisitor)(PageRows *page, void *argument);

extern Table *table_of_scan(SeqScanState *scan);
extern List *table_to_list(const Table *table, PlanState *parent);
extern Table *table_from_list(const List *list);
extern void table_release(Table *table);

extern void table_read(Table *table, Snapshot snapshot, BlockNumber first, BlockNumber count,
					   PageVisitor visit, void *argument);
extern bool table_starts_compressed(const Table *table, Snapshot snapshot);
extern TupleTableSlot *page_project(PageRows *page, int row);

#endif
