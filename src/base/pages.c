/*
 * pages.c
 *	  Huge pages for large stores of rows, and for large matrices.
 *
 * Faulting in ordinary pages takes longer than copying the rows into them: without huge pages, the
 * benchmark's dense logistic fits take 60% to 90% longer.  A huge page must be aligned to its own
 * size, and should go back to the kernel when it is freed.  palloc() promises neither, so these
 * are mapped directly.  The pool that takes them counts them in the budget, and frees them on any
 * error.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "base/pages.h"

/* A store that is spilling takes a page for each one that it frees, so the last is kept for it. */
static void *spare;

/* Ask the kernel for huge pages under some memory, all of which the caller is about to touch. */
void
pages_prefer_huge(char *memory, Size size)
{
#ifdef MADV_HUGEPAGE
	Size skipped = TYPEALIGN(HUGE_PAGE_BYTES, memory) - (uintptr_t) memory;

	if (size >= skipped + HUGE_PAGE_BYTES)
		madvise(memory + skipped, TYPEALIGN_DOWN(HUGE_PAGE_BYTES, size - skipped), MADV_HUGEPAGE);
#endif
}

/* As MemoryContextAlloc(), for memory that may be large and that the caller will use all of. */
void *
pages_allocate_large(MemoryContext context, Size size)
{
	char *memory = MemoryContextAlloc(context, size);

	pages_prefer_huge(memory, size);
	return memory;
}

/* One aligned huge page, for page_free().  It need not be zeroed.  Failure is an error. */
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

/* Free a page from page_allocate(), which becomes the spare.  This cannot fail. */
void
page_free(void *page)
{
	page_release_spare();
	spare = page;
}

/* Return the spare page, if there is one, to the kernel.  This cannot fail. */
void
page_release_spare(void)
{
	if (spare)
		munmap(spare, HUGE_PAGE_BYTES);
	spare = NULL;
}
