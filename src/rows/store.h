/*
 * store.h
 *	  One group's rows: blocks in memory and, past the budget, in the pool's file.
 */
#ifndef PGFIT_STORE_H
#define PGFIT_STORE_H

#include "rows/pool.h"
#include "solve/block.h"

typedef struct Extent Extent;

/* Which features a block stores densely, and whether it has room for others. */
typedef struct Layout
{
	const Feature *dense;
	int ndense;
	bool has_entries;
} Layout;

/*
 * The free part of the open block, lent out for records that are only a response and dense values.
 * Writing one touches nothing else, which matters when many groups take turns; the counts of rows
 * catch up when the inlet is closed.
 */
typedef struct Inlet
{
	double *next; /* NULL if closed */
	int room;	  /* in records */
	int ndense;
} Inlet;

typedef struct RowStore
{
	Inlet inlet;
	Pool *pool;
	RecordFields fields;
	int64 nrows;
	int64 sealed_bytes; /* of all blocks but the open one, wherever they are */
	Size private_limit; /* spill past this much even within the budget; 0 for none */

	/* The older blocks are in the file, each pointing to the next. */
	off_t first_spilled; /* -1 if none */
	off_t last_spilled;

	Extent *oldest;
	Extent *newest;
	RowBlock *open; /* the newest, if it takes more rows */
	Size memory;

	dlist_node link; /* in the pool's spillable stores, if "listed" */
	Size listed;	 /* the memory counted there */
	bool being_read;
	bool was_large; /* when it was last cleared */
} RowStore;

typedef void (*RowVisitor)(const RowBlock *block, const Row *row, void *argument);

extern void store_init(RowStore *store, Pool *pool, RecordFields fields);
extern bool store_append_growing(RowStore *store, const Row *row);
extern void store_append_to_new_block(RowStore *store, const Layout *layout, const Row *row);
extern void store_open_inlet(RowStore *store);
extern void store_close_inlet(RowStore *store);
extern void store_clear(RowStore *store);
extern BlockReader *store_reader(RowStore *store);
extern void store_visit(RowStore *store, RowVisitor visit, void *argument);

/* Add a row in the open block's layout; no inlet may be open.  False if it needs a new block. */
static inline bool
store_append(RowStore *store, const Row *row)
{
	if (!store->open)
		return false;
	if (unlikely(!block_append(store->open, row)))
		return store_append_growing(store, row);
	store->nrows++;
	return true;
}

static inline int64
store_bytes(const RowStore *store)
{
	return store->sealed_bytes + (store->open ? (int64) block_used_bytes(store->open) : 0);
}

#endif
