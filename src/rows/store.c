/*
 * store.c
 *	  One group's rows: blocks in memory and, past the budget, in the pool's file.
 *
 * A store's first block starts small and doubles, so a group costs little until it has rows.
 * Whichever store takes the process past its budget makes the others spill too, in turn, oldest
 * block first.  Spilled blocks are chained on disk, so nothing in memory grows with their number.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "rows/store.h"

#define FIRST_BLOCK_BYTES ((Size) 512)

/* Blocks get huge pages by the time a store has this much; the last may be mostly empty. */
#define HUGE_STORE_BYTES (4 * HUGE_PAGE_BYTES)

/* Less than this is not worth a write. */
#define UNSPILLED_BYTES ((Size) 1024)

#define BATCH_BYTES ((Size) 8 * 1024 * 1024)
#define BATCH_BLOCKS 1024

/* What precedes a block, in memory and on disk. */
struct Extent
{
	off_t next_spilled; /* on disk; -1 if none */
	Extent *newer;		/* in memory */
	Size size;			/* in memory, with this header */
};

typedef struct StoreReader
{
	BlockReader base;
	RowStore *store;
	int every;
	off_t next_spilled;
	Extent *next_in_memory;
	char *buffer;
	Size buffer_size;
	int batch_capacity;
	const RowBlock **batch;
} StoreReader;

static inline RowBlock *
block_of(Extent *extent)
{
	return (RowBlock *) (extent + 1);
}

void
store_init(RowStore *store, Pool *pool, RecordFields fields)
{
	*store = (RowStore){.pool = pool, .fields = fields, .first_spilled = -1};
}

/* Tell the pool what the store could spill now, and send it to the back of the queue. */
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

/* This does nothing unless the open block's records suit an inlet. */
void
store_open_inlet(RowStore *store)
{
	RowBlock *block = store->open;

	if (block && block->dense_at == 1)
		store->inlet =
			(Inlet){(double *) block_record(block, block->nrows), block_room(block), block->ndense};
}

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

static void
seal(RowStore *store)
{
	store_close_inlet(store);
	store->sealed_bytes = store_bytes(store);
	store->open = NULL;
}

static void
spill_oldest(RowStore *store)
{
	Pool *pool = store->pool;
	Extent *extent = store->oldest;
	RowBlock *block = block_of(extent);
	off_t offset = pool->file_size;

	if (block == store->open)
		seal(store);

	/* Close the gap in the middle, and write no stale memory in what remains of it. */
	block_move(block, block_used_bytes(block), block);
	memset((char *) block + block_front_bytes(block, block->nrows), 0, BLOCK_SLACK);
	extent->next_spilled = -1;
	pool_write(pool, offset, extent, sizeof(Extent) + block->size);
	if (store->first_spilled < 0)
		store->first_spilled = offset;
	else
		pool_write(pool, store->last_spilled, &offset, sizeof(offset));
	store->last_spilled = offset;

	/* Only now, since the store may belong to an outer query that survives a failed write. */
	store->oldest = extent->newer;
	if (!store->oldest)
		store->newest = NULL;
	free_extent(store, extent);
	relist(store);
}

/* Called when a store has taken more memory. */
static void
keep_to_budget(RowStore *store)
{
	Pool *pool;

	relist(store);
	while (store->private_limit > 0 && store->memory > store->private_limit &&
		   store->oldest != store->newest)
		spill_oldest(store);
	while ((pool = budget_pool_to_spill()) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		spill_oldest(dlist_head_element(RowStore, link, &pool->spillable));
	}
}

static Size
full_block_bytes(void)
{
	Size size = POOL_BLOCK_BYTES;

	while (size > budget_limit() / 16)
		size /= 2;
	return size;
}

/* The rest of store_append(): make the first block larger, if it is not yet full size. */
bool
store_append_growing(RowStore *store, const Row *row)
{
	Extent *small = store->newest;
	Size needed = sizeof(Extent) + block_used_bytes(store->open) +
				  store->open->stride * sizeof(double) + entries_bytes(&row->entries);
	Size size = 2 * small->size;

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

/* A store that is cleared again and again would have to wait for new pages each time. */
static bool
wants_huge_pages(const RowStore *store)
{
	Size limit = store->private_limit > 0 ? store->private_limit : budget_limit();
	bool early = !store->was_large && memory_is_plentiful();

	return limit >= 4 * HUGE_STORE_BYTES &&
		   store->sealed_bytes >= (int64) (early ? HUGE_PAGE_BYTES / 2 : HUGE_STORE_BYTES);
}

static Size
new_block_bytes(const RowStore *store, Size needed)
{
	Size size = FIRST_BLOCK_BYTES;

	/* A store that lost its open block is one of many competing for memory. */
	if (store->newest)
		size = wants_huge_pages(store) ? HUGE_PAGE_BYTES : full_block_bytes();
	else if (store->was_large && memory_is_plentiful())
		size = full_block_bytes();
	while (size < needed)
		size *= 2;
	return size;
}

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

/* Forget all the rows. */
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

/* Read a spilled block's first rows, which lie at its two ends, as a smaller block. */
static void
read_block(Pool *pool, off_t offset, const RowBlock *header, int nrows, RowBlock *block)
{
	Size front = block_front_bytes(header, nrows) + BLOCK_SLACK;
	Size back;

	pool_read(pool, offset, block, front);
	back = record_reference(block, block_record(block, nrows - 1)).from_end;
	if (back > 0)
		pool_read(pool, offset + (off_t) (header->size - back), (char *) block + front, back);
	block->size = (uint32) (front + back);
}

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

/* A reader of the rows as they are now, in the current memory context.  Read to the end. */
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

/* Call a function for each row, in order. */
void
store_visit(RowStore *store, RowVisitor visit, void *argument)
{
	BlockReader *reader = store_reader(store);
	const RowBlock *const *batch;
	int nblocks;

	reader->rewind(reader, 1);
	while ((nblocks = reader->next(reader, &batch)) > 0)
	{
		for (int b = 0; b < nblocks; b++)
		{
			for (int i = 0; i < (int) batch[b]->nrows; i++)
			{
				Row row = block_row(batch[b], i);

				CHECK_FOR_INTERRUPTS();
				visit(batch[b], &row, argument);
			}
		}
	}
}
