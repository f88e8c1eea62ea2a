/*
 * pool.c
 *	  The memory and the temporary file that the groups of one aggregation share.
 *
 * A hash aggregation never evicts a state that grows, so pgfit keeps its own budget for rows,
 * pgfit.work_mem, which covers all the pools in the process.  Memory that counts against the budget
 * but cannot go to the temporary file, such as a dictionary's, is called "pinned".
 *
 * A pool's memory lies outside the aggregate's memory context.  Otherwise the executor would count
 * it too, and spill input rows to its own files to make room.  A reset callback on that context
 * releases the pool.  AggRegisterCallback() would not do, since it does not serve window functions
 * and its callbacks do not run after an error.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "base/settings.h"
#include "rows/pool.h"
#include "solve/runtime/threads.h"

/*
 * Pinned memory may take seven eighths of the budget, which leaves some room for rows.  However
 * small the budget, it may take this much, which is enough for the levels of any model within
 * pgfit.max_terms.
 */
#define LEAST_PINNED_LIMIT ((Size) 40 * 1024 * 1024)

static dlist_head pools = DLIST_STATIC_INIT(pools);
static int64 spilled_bytes;
static Size bytes_in_all_pools;
static Size pinned_in_all_pools;

/*
 * Note that a pool's resource owner is being released, which closes the pool's file.  After an
 * error that can happen before the pool's memory context is reset, and destroy_pool() must not then
 * close the file a second time.
 */
static void
forget_closed_files(ResourceReleasePhase phase, bool commit pg_attribute_unused(),
					bool top_level pg_attribute_unused(), void *argument pg_attribute_unused())
{
	dlist_iter iter;

	dlist_foreach (iter, &pools)
	{
		Pool *pool = dlist_container(Pool, link, iter.cur);

		if (phase == RESOURCE_RELEASE_AFTER_LOCKS && pool->resource_owner == CurrentResourceOwner)
			pool->resource_owner = NULL;
	}
}

/* Release a pool's memory and file.  This is a reset callback, so it must not raise an error. */
static void
destroy_pool(void *argument)
{
	Pool *pool = argument;
	File file = pool->resource_owner ? pool->file : -1;
	ListCell *cell;

	dlist_delete(&pool->link);
	bytes_in_all_pools -= pool->bytes;
	pinned_in_all_pools -= pool->pinned_bytes;
	foreach (cell, pool->huge_pages)
	{
		if (lfirst(cell))
			page_free(lfirst(cell));
	}
	page_release_spare();
	threads_dismiss();
	MemoryContextDelete(pool->context);

	/*
	 * FileClose() may log the file's size, and ereport() would then raise the error for a pending
	 * cancel.
	 */
	HOLD_INTERRUPTS();
	if (file >= 0)
		FileClose(file);
	RESUME_INTERRUPTS();
}

/*
 * Return the pool that belongs to a memory context, creating it on first use.  The pool and all
 * that is stored in it are released when that context is reset or deleted.
 */
Pool *
pool_for(MemoryContext owner)
{
	static bool watching_files;
	dlist_iter iter;
	Pool *pool;

	dlist_foreach (iter, &pools)
	{
		pool = dlist_container(Pool, link, iter.cur);
		if (pool->owner == owner)
			return pool;
	}
	if (!watching_files)
		RegisterResourceReleaseCallback(forget_closed_files, NULL);
	watching_files = true;

	/*
	 * An AllocSet keeps freed chunks for reuse unless they are large for its block size.  With 1 kB
	 * blocks nearly every chunk goes back to malloc, so spilling really does release memory.
	 */
	pool = MemoryContextAllocZero(owner, sizeof(Pool));
	pool->context = AllocSetContextCreate(TopMemoryContext, "pgfit rows", 0, 1024, 1024);
	pool->owner = owner;
	pool->resource_owner = CurrentResourceOwner;
	pool->file = -1;
	dlist_init(&pool->spillable);
	dlist_push_head(&pools, &pool->link);
	pool->callback = (MemoryContextCallback){.func = destroy_pool, .arg = pool};
	MemoryContextRegisterResetCallback(owner, &pool->callback);
	return pool;
}

static void
pool_charge(Pool *pool, int64 bytes)
{
	pool->bytes += bytes;
	bytes_in_all_pools += bytes;
}

/* Return the most bytes that all the pools of this process may pin. */
Size
budget_pinned_limit(void)
{
	return Max(budget_limit() / 8 * 7, LEAST_PINNED_LIMIT);
}

/*
 * Count against the budget some memory that was not allocated from the pool.  "bytes" is all that
 * the holder has now, and "pinned" is the part of it that cannot spill; *holding remembers them for
 * the next call.  It is an error if the pinned part has grown and the process is over its limit.
 * The error names "column" as the one whose levels need the memory, unless that is NULL.
 */
void
pool_hold(Pool *pool, Holding *holding, Size bytes, Size pinned, const char *column)
{
	int64 newly_pinned = (int64) (pinned - holding->pinned);

	Assert(pinned <= bytes);
	pool_charge(pool, (int64) (bytes - holding->bytes));
	pool->pinned_bytes += newly_pinned;
	pinned_in_all_pools += newly_pinned;
	*holding = (Holding){bytes, pinned};
	if (newly_pinned <= 0 || pinned_in_all_pools <= budget_pinned_limit())
		return;
	ereport(
		ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		column ? errmsg("the levels of column \"%s\" do not fit in pgfit.work_mem", column)
			   : errmsg("the sums of the groups do not fit in pgfit.work_mem"),
		errdetail("What cannot go to a temporary file may take %zu MB.",
				  budget_pinned_limit() >> 20),
		errhint("%sRaise pgfit.work_mem, or set enable_hashagg to off to fit one group at a time.",
				column ? "If the column is a key or free text, leave it out. " : ""));
}

/*
 * May a group pin this many more bytes for something optional, such as condensing its rows?  Only a
 * third of the limit is offered.  The rest is kept for memory that groups cannot do without.
 */
bool
budget_can_pin(Size bytes)
{
	return pinned_in_all_pools + bytes <= budget_pinned_limit() / 3;
}

static void *
take_huge_page(Pool *pool)
{
	MemoryContext caller = MemoryContextSwitchTo(pool->context);

	/* Make room in the list first, so that no error can lose the page. */
	pool->huge_pages = lappend(pool->huge_pages, NULL);
	MemoryContextSwitchTo(caller);
	return llast(pool->huge_pages) = page_allocate();
}

/*
 * Allocate uninitialised memory that counts against the budget, and lasts until pool_free() or the
 * end of the pool.  This never spills; that is up to the caller.  A request for exactly
 * HUGE_PAGE_BYTES gets a huge page, where the system has them.
 */
void *
pool_allocate(Pool *pool, Size size)
{
	void *memory;

	if (size == HUGE_PAGE_BYTES)
		memory = take_huge_page(pool);
	else if (size == POOL_BLOCK_BYTES && pool->nspares > 0)
		memory = pool->spares[--pool->nspares];
	else
		memory = MemoryContextAlloc(pool->context, size);
	pool_charge(pool, (int64) size);
	return memory;
}

/* Free memory from pool_allocate().  "size" must be the size that was asked for. */
void
pool_free(Pool *pool, void *memory, Size size)
{
	Assert(size <= pool->bytes);
	pool_charge(pool, -(int64) size);
	if (size == HUGE_PAGE_BYTES)
	{
		pool->huge_pages = list_delete_ptr(pool->huge_pages, memory);
		page_free(memory);
	}
	else if (size == POOL_BLOCK_BYTES && pool->nspares < POOL_SPARES)
		pool->spares[pool->nspares++] = memory;
	else
		pfree(memory);
}

/* Return the bytes that all the pools of this process count against the budget. */
Size
budget_used(void)
{
	return bytes_in_all_pools;
}

/* Return pgfit.work_mem in bytes. */
Size
budget_limit(void)
{
	return (Size) pgfit_work_mem * 1024;
}

/* Return the bytes that are left of the budget, or 0 if the process is over it. */
Size
budget_unused(void)
{
	return budget_limit() - Min(budget_used(), budget_limit());
}

/*
 * If the process is over its budget, return the pool with the most rows to spill; else NULL.
 *
 * Rows may always keep an eighth of the budget.  Otherwise, once pinned memory had taken all of it,
 * each row would be written to the file on its own.
 */
Pool *
budget_pool_to_spill(void)
{
	Pool *fullest = NULL;
	Size spillable = 0;
	dlist_iter iter;

	if (budget_used() <= budget_limit())
		return NULL;
	dlist_foreach (iter, &pools)
	{
		Pool *pool = dlist_container(Pool, link, iter.cur);

		if (!pool->resource_owner || dlist_is_empty(&pool->spillable))
			continue;
		spillable += pool->spillable_bytes;
		if (!fullest || pool->spillable_bytes > fullest->spillable_bytes)
			fullest = pool;
	}
	return spillable > budget_limit() / 8 ? fullest : NULL;
}

/*
 * Create the pool's file under the resource owner that was current when the pool was made.  The
 * current owner may be a shorter-lived one, if another query's rows caused this spill.
 */
static void
open_file(Pool *pool)
{
	ResourceOwner caller = CurrentResourceOwner;

	PrepareTempTablespaces();
	CurrentResourceOwner = pool->resource_owner;
	pool->file = OpenTemporaryFile(false);
	CurrentResourceOwner = caller;
}

/* Write to the pool's temporary file, creating it on first use.  A failure is an error. */
void
pool_write(Pool *pool, off_t offset, const void *data, Size size)
{
	if (pool->file < 0)
		open_file(pool);
	if (FileWrite(pool->file, (char *) data, (int) size, offset, WAIT_EVENT_BUFFILE_WRITE) !=
		(int) size)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write to file \"%s\": %m", FilePathName(pool->file)));
	pool->file_size = Max(pool->file_size, offset + (off_t) size);
	spilled_bytes += (int64) size;
}

/* How many bytes this process has written to its pools' files since it started. */
int64
budget_spilled(void)
{
	return spilled_bytes;
}

/* Read bytes that pool_write() has written.  A failure or a short read is an error. */
void
pool_read(Pool *pool, off_t offset, void *data, Size size)
{
	Assert(pool->file >= 0 && offset + (off_t) size <= pool->file_size);
	errno = EIO; /* for a short read */
	if (FileRead(pool->file, data, (int) size, offset, WAIT_EVENT_BUFFILE_READ) != (int) size)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read file \"%s\": %m", FilePathName(pool->file)));
}
