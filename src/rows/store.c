/*
 * store.c
 *	  One group's rows: blocks in memory and, past the budget, in the pool's file.
 *
 * A store's first block starts small and doubles, so a group costs little until it has many rows.
 * When any store takes the process past its budget, the stores of the fullest pool take turns to
 * spill their oldest block.  Each spilled block holds the file offset of the next, so the memory
 * that a store needs does not grow with the number that it has spilled.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "rows/store.h"
#include "solve/data/visit.h"

/* A first block holds only a few rows, since a query may have millions of tiny groups. */
#define FIRST_BLOCK_BYTES ((Size) 512)

/*
 * A store of this size takes each new block as one huge page, which is faulted in at once and not
 * in hundreds of small pages.  Its last block may stay nearly empty, and waiting for this size
 * keeps that waste to a fraction of the store.
 */
#define HUGE_STORE_BYTES (4 * HUGE_PAGE_BYTES)

/* A store with no more memory than this never spills, since a write would free too little. */
#define UNSPILLED_BYTES ((Size) 1024)

/*
 * The most that a reader returns at once: bytes read from the file, and blocks from anywhere.  The
 * first bounds the reader's buffer, and must be at least the size of any block.
 */
#define BATCH_BYTES ((Size) 8 * 1024 * 1024)
#define BATCH_BLOCKS 1024

/*
 * The header that precedes a block.  next_spilled must come first: spill_oldest() links a block to
 * its successor by overwriting the start of its header in the file.
 */
struct Extent
{
	off_t next_spilled; /* in the file, the next block's offset; -1 if none */
	Extent *newer;		/* in memory, the next block; NULL if none */
	Size size;			/* in memory, the bytes allocated, this header included */
};

typedef struct StoreReader
{
	BlockReader base;
	RowStore *store;
	int every; /* only the first 1/every of each block's rows is wanted */
	off_t next_spilled;
	Extent *next_in_memory;
	char *buffer; /* for blocks read from the file; allocated on first use */
	Size buffer_size;
	int batch_capacity;
	const RowBlock **batch;
} StoreReader;

typedef struct RowVisit
{
	RowVisitor visit;
	void *argument;
} RowVisit;

static inline RowBlock *
block_of(Extent *extent)
{
	return (RowBlock *) (extent + 1);
}

/*
 * Initialise an empty store whose records have these optional fields.  The pool's list may come to
 * point at the struct, so it must stay in place for as long as the pool lasts.
 */
void
store_init(RowStore *store, Pool *pool, RecordFields fields)
{
	*store = (RowStore){.pool = pool, .fields = fields, .first_spilled = -1};
}

/*
 * Update the pool's count of what this store could spill.  If that is anything, move the store to
 * the back of the pool's queue of stores to spill.
 */
static void
relist(RowStore *store)
{
	Pool *pool = store->pool;

	if (store->listed > 0)
		dlist_delete(&store->link);
	pool->spillable_bytes -= store->listed;
	store->listed = store->memory > UNSPILLED_BYTES && !store->being_read ? store->memory : 0;
	pool->spillable_bytes += store->listed;
	if (store->listed > 0)
		dlist_push_tail(&pool->spillable, &store->link);
}

static Extent *
allocate_extent(RowStore *store, Size size)
{
	Extent *extent = pool_allocate(store->pool, size);

	*extent = (Extent){.size = size};
	store->memory += size;
	return extent;
}

static void
free_extent(RowStore *store, Extent *extent)
{
	store->memory -= extent->size;
	pool_free(store->pool, extent, extent->size);
}

/*
 * Lend out the free end of the open block as store->inlet.  The inlet stays closed if there is no
 * open block, or if its records hold more than a response and dense values.  Spilling the block
 * closes the inlet, so a writer must check inlet.room before each row.
 */
void
store_open_inlet(RowStore *store)
{
	RowBlock *block = store->open;

	if (block && block->dense_at == 1)
		store->inlet =
			(Inlet){(double *) block_record(block, block->nrows), block_room(block), block->ndense};
}

/* Close the inlet, if it is open, and add the rows written through it to the counts of rows. */
void
store_close_inlet(RowStore *store)
{
	if (store->inlet.next)
	{
		int added = block_room(store->open) - store->inlet.room;

		store->open->nrows += added;
		store->nrows += added;
		store->inlet = (Inlet){0};
	}
}

/* Stop adding rows to the open block, if there is one. */
static void
seal(RowStore *store)
{
	store_close_inlet(store);
	store->sealed_bytes = store_bytes(store);
	store->open = NULL;
}

/* Move a store's oldest block from memory to the end of the pool's file. */
static void
spill_oldest(RowStore *store)
{
	Pool *pool = store->pool;
	Extent *extent = store->oldest;
	RowBlock *block = block_of(extent);
	off_t offset = pool->file_size;

	Assert(!store->being_read);
	if (block == store->open)
		seal(store);

	/*
	 * Remove the free space between the records and the entries.  Zero the slack that must remain
	 * there, so that no uninitialised memory reaches the file.
	 */
	block_move(block, block_used_bytes(block), block);
	memset((char *) block + block_front_bytes(block, block->nrows), 0, BLOCK_SLACK);
	extent->next_spilled = -1;
	pool_write(pool, offset, extent, sizeof(Extent) + block->size);
	if (store->first_spilled < 0)
		store->first_spilled = offset;
	else
		pool_write(pool, store->last_spilled, &offset, sizeof(offset));
	store->last_spilled = offset;

	/*
	 * Unlink the block only after the writes have succeeded.  The store may belong to an outer
	 * query that catches the error and goes on using it.
	 */
	store->oldest = extent->newer;
	if (!store->oldest)
		store->newest = NULL;
	free_extent(store, extent);
	relist(store);
}

/*
 * Spill blocks until the process is within its budget.  Call it whenever a store has taken more
 * memory.
 */
static void
keep_to_budget(RowStore *store)
{
	Pool *pool;

	relist(store);
	while ((pool = budget_pool_to_spill()) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		spill_oldest(dlist_head_element(RowStore, link, &pool->spillable));
	}
}

/* The size at which blocks stop growing: at most a sixteenth of the budget, so that many fit. */
static Size
full_block_bytes(void)
{
	Size size = POOL_BLOCK_BYTES;

	while (size > budget_limit() / 16)
		size /= 2;
	return size;
}

/*
 * Add a row that does not fit in the open block, by moving that block to a larger allocation.
 * Returns false, having done nothing, if the block would exceed full size or the store has other
 * blocks in memory.  This is the slow path of store_append().
 */
bool
store_append_growing(RowStore *store, const Row *row)
{
	Extent *small = store->newest;
	Size needed = sizeof(Extent) + block_used_bytes(store->open) +
				  store->open->stride * sizeof(double) + entries_bytes(&row->entries);
	Size size = 2 * small->size;

	Assert(store->open == block_of(small));
	while (size < needed)
		size *= 2;
	if (size > full_block_bytes() || store->oldest != small)
		return false;

	store->oldest = store->newest = allocate_extent(store, size);
	store->open = block_of(store->newest);
	block_move(store->open, size - sizeof(Extent), block_of(small));
	free_extent(store, small);
	block_append(store->open, row);
	store->nrows++;
	keep_to_budget(store);
	return true;
}

static bool
memory_is_plentiful(void)
{
	return budget_used() < budget_limit() / 16;
}

/*
 * Should the store's next block be a huge page?  Never under a limit so small that a few would fill
 * it.  While memory is plentiful, a store gets them well before HUGE_STORE_BYTES.  A store that has
 * been filled and cleared before does not: it is likely to be cleared again, and would wait each
 * time for the kernel to zero new pages.
 */
static bool
wants_huge_pages(const RowStore *store)
{
	bool early = !store->was_large && memory_is_plentiful();

	return budget_limit() >= 4 * HUGE_STORE_BYTES &&
		   store->sealed_bytes >= (int64) (early ? HUGE_PAGE_BYTES / 2 : HUGE_STORE_BYTES);
}

/* Choose the size of a store's next block, which must be at least "needed". */
static Size
new_block_bytes(const RowStore *store, Size needed)
{
	Size size = FIRST_BLOCK_BYTES;

	/*
	 * A store with no block in memory is either new or has had all its blocks spilled, because many
	 * stores are competing for memory.  Either way it starts small.
	 */
	if (store->newest)
		size = wants_huge_pages(store) ? HUGE_PAGE_BYTES : full_block_bytes();
	else if (store->was_large && memory_is_plentiful())
		size = full_block_bytes();
	while (size < needed)
		size *= 2;
	return size;
}

/*
 * Start a new block with this layout, and copy into it a row that is already in that layout.  The
 * layout is copied too.  This may spill blocks of any store, including the new block.
 */
void
store_append_to_new_block(RowStore *store, const Layout *layout, const Row *row)
{
	Size needed = sizeof(Extent) + block_header_bytes(layout->ndense) + BLOCK_SLACK +
				  (MAX_RECORD_FIELDS + layout->ndense) * sizeof(double) +
				  entries_bytes(&row->entries);
	Extent *extent;

	seal(store);
	extent = allocate_extent(store, new_block_bytes(store, needed));
	if (store->newest)
		store->newest->newer = extent;
	else
		store->oldest = extent;
	store->newest = extent;
	store->open = block_of(extent);
	block_init(store->open, extent->size - sizeof(Extent), store->fields, layout->has_entries,
			   layout->dense, layout->ndense);
	block_append(store->open, row);
	store->nrows++;
	keep_to_budget(store);
}

/* Forget all the rows and free their memory.  Space in the pool's file is not reclaimed. */
void
store_clear(RowStore *store)
{
	bool was_large = store->sealed_bytes > 0;

	while (store->oldest)
	{
		Extent *extent = store->oldest;

		store->oldest = extent->newer;
		free_extent(store, extent);
	}
	relist(store);
	store_init(store, store->pool, store->fields);
	store->was_large = was_large;
}

/* Start a pass.  Until it ends the store must not spill, since the reader points at its blocks. */
static void
rewind_store(BlockReader *base, int every)
{
	StoreReader *reader = (StoreReader *) base;

	reader->store->being_read = true;
	relist(reader->store);
	reader->every = every;
	reader->next_spilled = reader->store->first_spilled;
	reader->next_in_memory = reader->store->oldest;
}

/*
 * Read the first "nrows" rows of a spilled block into "block".  Their records lie at the front of
 * the spilled block and their entries at its back, so the two parts are read and joined.
 */
static void
read_block(Pool *pool, off_t offset, const RowBlock *header, int nrows, RowBlock *block)
{
	Size front = block_front_bytes(header, nrows) + BLOCK_SLACK;
	Size back;

	Assert(nrows > 0 && nrows <= (int) header->nrows);
	pool_read(pool, offset, block, front);
	back = record_reference(block, block_record(block, nrows - 1)).from_end;
	if (back > 0)
		pool_read(pool, offset + (off_t) (header->size - back), (char *) block + front, back);
	block->size = (uint32) (front + back);
}

/* Read as many of the next spilled blocks as fit in the buffer, and return their number. */
static int
read_spilled(StoreReader *reader)
{
	Pool *pool = reader->store->pool;
	Size used = 0;
	int count = 0;

	while (reader->next_spilled >= 0 && count < reader->batch_capacity)
	{
		uint64 header[(sizeof(Extent) + sizeof(RowBlock)) / sizeof(uint64)];
		Extent *extent = (Extent *) header;
		RowBlock *block = (RowBlock *) (reader->buffer + used);

		pool_read(pool, reader->next_spilled, header, sizeof(header));
		if (used + block_of(extent)->size > reader->buffer_size)
			break;
		read_block(pool, reader->next_spilled + (off_t) sizeof(Extent), block_of(extent),
				   block_sample_rows(block_of(extent), reader->every), block);
		used += block->size;
		reader->batch[count++] = block;
		reader->next_spilled = extent->next_spilled;
	}
	return count;
}

/*
 * Return the next blocks: first those in the file, then those in memory.  When none is left, return
 * 0 and let the store spill again.
 */
static int
next_batch(BlockReader *base, const RowBlock *const **batch)
{
	StoreReader *reader = (StoreReader *) base;
	int count = 0;

	CHECK_FOR_INTERRUPTS();
	*batch = reader->batch;
	if (reader->next_spilled >= 0)
	{
		if (!reader->buffer)
		{
			reader->buffer_size = Min((Size) store_bytes(reader->store), BATCH_BYTES);
			reader->buffer = MemoryContextAlloc(GetMemoryChunkContext(reader), reader->buffer_size);
		}
		return read_spilled(reader);
	}

	for (; reader->next_in_memory && count < reader->batch_capacity; count++)
	{
		reader->batch[count] = block_of(reader->next_in_memory);
		reader->next_in_memory = reader->next_in_memory->newer;
	}
	if (count == 0)
	{
		reader->store->being_read = false;
		relist(reader->store);
	}
	return count;
}

/*
 * Create a reader of the store's present rows, in the current memory context, and close the inlet.
 * The store cannot spill between rewind() and the end of the pass, so finish every pass, and add no
 * rows during one.
 */
BlockReader *
store_reader(RowStore *store)
{
	StoreReader *reader = palloc0(sizeof(StoreReader));

	store_close_inlet(store);
	reader->base = (BlockReader){store->nrows, rewind_store, next_batch};
	reader->store = store;
	reader->batch_capacity = store->sealed_bytes > 0 ? BATCH_BLOCKS : 1;
	reader->batch = palloc(reader->batch_capacity * sizeof(RowBlock *));
	return &reader->base;
}

/* Free a reader from store_reader() between passes.  Its buffer may take megabytes. */
void
store_reader_free(BlockReader *base)
{
	StoreReader *reader = (StoreReader *) base;

	if (reader->buffer)
		pfree(reader->buffer);
	pfree(reader->batch);
	pfree(reader);
}

static void
visit_rows(const RowBlock *block, void *argument)
{
	const RowVisit *call = argument;

	for (int i = 0; i < (int) block->nrows; i++)
	{
		Row row = block_row(block, i);

		CHECK_FOR_INTERRUPTS();
		call->visit(block, &row, call->argument);
	}
}

/* Call "visit" for each row, in order of arrival.  The row is valid only during the call. */
void
store_visit(RowStore *store, RowVisitor visit, void *argument)
{
	BlockReader *reader = store_reader(store);

	visit_blocks(reader, visit_rows, &(RowVisit){visit, argument});
	store_reader_free(reader);
}
