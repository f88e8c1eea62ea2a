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

/*
 * The usual size of a full block: large enough to write efficiently, yet a small part of the
 * budget.  A pool keeps up to POOL_SPARES freed allocations of this size for reuse, since malloc
 * would return them to the kernel and each new one would have to be faulted in again.
 */
#define POOL_BLOCK_BYTES ((Size) 256 * 1024)
#define POOL_SPARES 16

/* The amounts that one holder last reported to pool_hold().  Initialise it to zeros. */
typedef struct Holding
{
	Size bytes;
	Size pinned; /* the part that is limited, because it cannot spill */
} Holding;

typedef struct Pool
{
	dlist_node link;	 /* in the list of all the process's pools */
	MemoryContext owner; /* the pool goes when this is reset */
	MemoryContextCallback callback;
	MemoryContext context; /* for pool_allocate(); not a child of "owner" */
	List *huge_pages;	   /* those in use, which lie outside "context" */
	int nspares;
	void *spares[POOL_SPARES];

	Size bytes;			  /* counted against the budget */
	Size spillable_bytes; /* the part of that in the stores below */
	dlist_head spillable; /* of RowStore, next victim first */
	Size pinned_bytes;	  /* the part that pool_hold() limits */

	int64 ngroups;					 /* accumulators created in this pool */
	struct shared_texts_hash *texts; /* the texts that the groups' backlogs share */
	Holding text_holding;			 /* the memory of those texts */

	ResourceOwner resource_owner; /* NULL once it has closed the file */
	File file;					  /* -1 until the first write */
	off_t file_size;
} Pool;

extern Pool *pool_for(MemoryContext owner);
extern void *pool_allocate(Pool *pool, Size size);
extern void pool_free(Pool *pool, void *memory, Size size);
extern void pool_hold(Pool *pool, Holding *holding, Size bytes, Size pinned, const char *column);

extern Size budget_used(void);
extern Size budget_limit(void);
extern Size budget_unused(void);
extern Size budget_pinned_limit(void);
extern int64 budget_spilled(void);
extern bool budget_can_pin(Size bytes);
extern Pool *budget_pool_to_spill(void);

extern void pool_write(Pool *pool, off_t offset, const void *data, Size size);
extern void pool_read(Pool *pool, off_t offset, void *data, Size size);

#endif
