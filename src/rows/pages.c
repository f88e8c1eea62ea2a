/*
 * pages.c
 *	  Huge pages for the blocks of large stores.
 *
 * Faulting in ordinary pages would take longer than copying the rows into them.  Touching pages
 * ahead from another thread is slower than this: the scan then misses the cache on every line.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "rows/pages.h"

/* A store that is spilling takes a page for each one that it frees. */
static void *spare;

void *
page_allocate(void)
{
	char *mapped;
	char *page = spare;

	spare = NULL;
	if (page)
		return page;

	mapped =
		mmap(NULL, 2 * HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapped == MAP_FAILED)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errhint("Lower pgfit.work_mem, so that rows go to temporary files sooner."));
	page = (char *) TYPEALIGN(HUGE_PAGE_BYTES, mapped);
	if (page > mapped)
		munmap(mapped, page - mapped);
	munmap(page + HUGE_PAGE_BYTES, mapped + HUGE_PAGE_BYTES - page);
#ifdef MADV_HUGEPAGE
	madvise(page, HUGE_PAGE_BYTES, MADV_HUGEPAGE);
#endif
	return page;
}

void
page_free(void *page)
{
	page_release_spare();
	spare = page;
}

void
page_release_spare(void)
{
	if (spare)
		munmap(spare, HUGE_PAGE_BYTES);
	spare = NULL;
}
