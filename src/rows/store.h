/*
 * store.h
 *	  One group's rows: blocks in memory and, past the budget, in the pool's file.
 */
#ifndef PGFIT_STORE_H
#define PGFIT_STORE_H

#include "rows/pool.h"
#include "solve/data/block.h"

typedef struct Extent Extent;

/* Which features a block stores densely, and whether it has room for others. */
typedef struct Layout
{
	const Feature *dense;
	int ndense;
	bool has_entries;
} Layout;

/*
 * The free end of the open block, lent out for records that hold only a response and dense values.
 * A writer stores a record at "next", advances that and decrements "room".  It touches neither the
 * block's header nor the rest of the store, which saves cache misses when the rows of many groups
 * are interleaved.  The counts of rows are brought up to date when the inlet is closed.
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

	/* The older blocks are in the file, each pointing to the next. */
	off_t first_spilled; /* -1 if none */
	off_t last_spilled;

	/* The newer blocks are in memory, in a list from oldest to newest. */
	Extent *oldest;
	Extent *newest;
	RowBlock *open; /* the newest, if it takes more rows */
	Size memory;	/* bytes allocated for these blocks */

	dlist_node link; /* in Pool.spillable, if "listed" is not 0 */
	Size listed;	 /* this store's part of Pool.spillable_bytes */
	bool being_read; /* a pass is under way, so no block may spill */
	bool was_large;	 /* it had sealed a block before it was last cleared */
} RowStore;

typedef void (*RowVisitor)(const RowBlock *block, const Row *row, void *argument);

extern void store_init(RowStore *store, Pool *pool, RecordFields fields);
extern bool store_append_growing(RowStore *store, const Row *row);
extern void store_append_to_new_block(RowStore *store, const Layout *layout, const Row *row);
extern void store_open_inlet(RowStore *store);
extern void store_close_inlet(RowStore *store);
extern void store_clear(RowStore *store);
extern BlockReader *store_reader(RowStore *store);
extern void store_reader_free(BlockReader *reader);
extern void store_visit(RowStore *store, RowVisitor visit, void *argument);

/*
 * Copy a row, which must be in the open block's layout, into that block.  The inlet must be closed.
 * Returns false if the caller must use store_append_to_new_block() instead.
 */
static inline bool
store_append(RowStore *store, const Row *row)
{
	Assert(store->inlet.next == NULL);
	if (!store->open)
		return false;
	if (unlikely(!block_append(store->open, row)))
		return store_append_growing(store, row);
	store->nrows++;
	return true;
}

/* Do the same for as many of the rows from "first" on as fit in that block.  Returns how many. */
static inline int
store_append_even(RowStore *store, const EvenRows *rows, int first)
{
	int count = store->open ? block_append_even(store->open, rows, first) : 0;

	Assert(store->inlet.next == NULL);
	store->nrows += count;
	return count;
}

/* The bytes used by all the blocks, in memory or spilled, less any rows in an open inlet. */
static inline int64
store_bytes(const RowStore *store)
{
	return store->sealed_bytes + (store->open ? (int64) block_used_bytes(store->open) : 0);
}

#endif
