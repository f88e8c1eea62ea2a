/*
 * pool.h
 *	  The memory and the temporary file that the groups of one aggregation share.
 */
#ifndef PGFIT_POOL_H
#define PGFIT_POOL_H

#include "lib/ilist.h"
#include "nodes/pg_list.h"
#include "storage/fd.h"
#include "utils/resowner.h"

#include "base/pages.h"

/* A few freed allocations of this size are kept, since malloc would return them to the kernel. */
#define POOL_BLOCK_BYTES ((Size) 256 * 1024)
#define POOL_SPARES 16

/* What one owner has told its pool that it holds elsewhere.  Starts as {0}. */
typedef struct Holding
{
	Size bytes;
	Size pinned; /* the part that is limited, because it cannot spill */
} Holding;

typedef struct Pool
{
	dlist_node link;
	MemoryContext owner; /* the pool goes when this is reset */
	MemoryContextCallback callback;
	MemoryContext context;
	List *huge_pages;
	int nspares;
	void *spares[POOL_SPARES];

	Size bytes;			  /* counted against the budget */
	Size spillable_bytes; /* the part of that in the stores below */
	dlist_head spillable; /* of RowStore, next victim first */
	Size pinned_bytes;	  /* the part that pool_hold() limits */

	int64 ngroups;
	struct shared_texts_hash *texts; /* see backlog.c */
	Holding text_holding;

	ResourceOwner resource_owner; /* NULL once it has closed the file */
	File file;
	off_t file_size;
} Pool;

extern Pool *pool_for(MemoryContext owner);
extern void *pool_allocate(Pool *pool, Size size);
extern void pool_free(Pool *pool, void *memory, Size size);
extern void pool_hold(Pool *pool, Holding *holding, Size bytes, Size pinned, const char *column);

extern Size budget_used(void);
extern Size budget_limit(void);
extern bool budget_can_pin(Size bytes);
extern Pool *budget_pool_to_spill(void);

extern void pool_write(Pool *pool, off_t offset, const void *data, Size size);
extern void pool_read(Pool *pool, off_t offset, void *data, Size size);

#endif
