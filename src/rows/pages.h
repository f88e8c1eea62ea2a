/*
 * pages.h
 *	  Huge pages for the blocks of large stores.
 */
#ifndef PGFIT_PAGES_H
#define PGFIT_PAGES_H

#define HUGE_PAGE_BYTES ((Size) 2 * 1024 * 1024)

extern void *page_allocate(void);
extern void page_free(void *page);
extern void page_release_spare(void);

#endif
