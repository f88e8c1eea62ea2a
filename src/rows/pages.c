/*
 * pages.c
 *	  Huge pages for the blocks of large stores.
 *
 * The kernel takes about as long to fault in and clear new memory as a scan takes to fill it, even
 * in huge pages.  So while the scan fills some, a short-lived thread touches the next few.  It
 * sees nothing but that mapping, and is joined before the mapping is used or given back.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "rows/pages.h"
#include "solve/threads.h"

#define RUN_PAGES 3
#define RUN_BYTES (RUN_PAGES * HUGE_PAGE_BYTES)
#define SMALL_PAGE_BYTES 4096

static char *spares[RUN_PAGES];
static int nspares;

static char *next_run; /* being touched */
static Thread toucher;

/* NULL if the system has no memory for it. */
static char *
map_run(void)
{
	char *mapped = mmap(NULL, RUN_BYTES + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *run = (char *) TYPEALIGN(HUGE_PAGE_BYTES, mapped);

	if (mapped == MAP_FAILED)
		return NULL;
	if (run > mapped)
		munmap(mapped, run - mapped);
	munmap(run + RUN_BYTES, mapped + HUGE_PAGE_BYTES - run);
#ifdef MADV_HUGEPAGE
	madvise(run, RUN_BYTES, MADV_HUGEPAGE);
#endif
	return run;
}

static void *
touch_run(void *run)
{
	for (Size at = 0; at < RUN_BYTES; at += SMALL_PAGE_BYTES)
		((volatile char *) run)[at] = 0;
	return NULL;
}

static char *
take_next_run(void)
{
	char *run = next_run;

	thread_join(&toucher);
	next_run = NULL;
	return run;
}

void *
page_allocate(bool more_to_come)
{
	if (nspares == 0)
	{
		char *run = next_run ? take_next_run() : map_run();

		if (!run)
			ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
					errhint("Lower pgfit.work_mem, so that rows go to temporary files sooner."));
		for (; nspares < RUN_PAGES; nspares++)
			spares[nspares] = run + nspares * HUGE_PAGE_BYTES;

		next_run = more_to_come && host_thread_limit() > 1 ? map_run() : NULL;
		if (next_run)
			thread_start(&toucher, touch_run, next_run);
	}
	return spares[--nspares];
}

/* A store that is spilling takes a page for each one that it frees. */
void
page_free(void *page)
{
	if (nspares < RUN_PAGES)
		spares[nspares++] = page;
	else
		munmap(page, HUGE_PAGE_BYTES);
}

void
pages_release_spares(void)
{
	while (nspares > 0)
		munmap(spares[--nspares], HUGE_PAGE_BYTES);
	if (next_run)
		munmap(take_next_run(), RUN_BYTES);
}
