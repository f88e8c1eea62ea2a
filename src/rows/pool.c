/*
 * pool.c
 *	  The memory and the temporary file that the groups of one aggregation share.
 *
 * HashAgg never evicts a state that grows, so the budget for rows is our own, and covers all the
 * pools in the process.  A pool's memory lies outside the aggregate's context, lest HashAgg spill
 * the same rows a second time, and is released by that context's reset callback.  Unlike an
 * aggregate callback, that also runs for windows and after errors.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "base/settings.h"
#include "rows/pool.h"
#include "solve/threads.h"

/*
 * Memory that cannot spill may take three quarters of the budget, which leaves rows some room.  A
 * small budget is allowed this much, which holds the levels of any one model.
 */
#define LEAST_PINNED_LIMIT ((Size) 40 * 1024 * 1024)

static dlist_head pools = DLIST_STATIC_INIT(pools);
static Size bytes_in_all_pools;
static Size pinned_in_all_pools;

/* After an error the file's owner may close it before the pool goes, or after. */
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

/* A reset callback, so nothing here may raise an error. */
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

	/* Closing may log the file's size, and any message would act on a pending cancel. */
	HOLD_INTERRUPTS();
	if (file >= 0)
		FileClose(file);
	RESUME_INTERRUPTS();
}

/* The pool that lasts as long as the contents of a memory context. */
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

	/* With blocks this small, all but the smallest chunks go back to malloc when freed. */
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

static Size
pinned_limit(void)
{
	return Max(budget_limit() / 4 * 3, LEAST_PINNED_LIMIT);
}

/*
 * Count against the budget what an owner now holds outside the pool, and raise an error if it pins
 * more and that is too much.  "column" is the one whose levels need the memory, or NULL.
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
	if (newly_pinned <= 0 || pinned_in_all_pools <= pinned_limit())
		return;
	ereport(
		ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		column ? errmsg("the levels of column \"%s\" do not fit in pgfit.work_mem", column)
			   : errmsg("the sums of the groups do not fit in pgfit.work_mem"),
		errdetail("What cannot go to a temporary file may take %zu MB.", pinned_limit() >> 20),
		errhint("%sRaise pgfit.work_mem, or set enable_hashagg to off to fit one group at a time.",
				column ? "If the column is a key or free text, leave it out. " : ""));
}

/* May a group choose to pin so much more?  Most of the limit is kept for those with no choice. */
bool
budget_can_pin(Size bytes)
{
	return pinned_in_all_pools + bytes <= pinned_limit() / 3;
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

/* An allocation of exactly HUGE_PAGE_BYTES gets a huge page, where the system has them. */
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

void
pool_free(Pool *pool, void *memory, Size size)
{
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

Size
budget_used(void)
{
	return bytes_in_all_pools;
}

Size
budget_limit(void)
{
	return (Size) pgfit_work_mem * 1024;
}

/*
 * The pool that should give up some rows, if the budget is spent.  Where things that cannot spill
 * have taken it all, rows keep a little, or they would go to disk one by one.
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

static void
open_file(Pool *pool)
{
	ResourceOwner caller = CurrentResourceOwner;

	PrepareTempTablespaces();
	CurrentResourceOwner = pool->resource_owner;
	pool->file = OpenTemporaryFile(false);
	CurrentResourceOwner = caller;
}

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
}

void
pool_read(Pool *pool, off_t offset, void *data, Size size)
{
	errno = EIO; /* for a short read */
	if (FileRead(pool->file, data, (int) size, offset, WAIT_EVENT_BUFFILE_READ) != (int) size)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read file \"%s\": %m", FilePathName(pool->file)));
}
