/*
 * pages.c
 *	  Huge pages for large stores of rows, and for large matrices.
 *
 * Faulting in ordinary pages would take longer than copying the rows into them.  Touching pages
 * ahead from another thread is slower than this: the scan then misses the cache on every line.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "base/pages.h"

/* A store that is spilling takes a page for each one that it frees. */
static void *spare;

/* For memory that is about to be touched, all of it. */
void
pages_prefer_huge(char *memory, Size size)
{
#ifdef MADV_HUGEPAGE
	Size skipped = TYPEALIGN(HUGE_PAGE_BYTES, memory) - (uintptr_t) memory;

	if (size >= skipped + HUGE_PAGE_BYTES)
		madvise(memory + skipped, TYPEALIGN_DOWN(HUGE_PAGE_BYTES, size - skipped), MADV_HUGEPAGE);
#endif
}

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
	pages_prefer_huge(page, HUGE_PAGE_BYTES);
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
