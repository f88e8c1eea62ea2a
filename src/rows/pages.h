/*
 * pages.h
 *	  Huge pages for the blocks of large stores.
 */
#ifndef PGFIT_PAGES_H
#define PGFIT_PAGES_H

#define HUGE_PAGE_BYTES ((Size) 2 * 1024 * 1024)

extern void *page_allocate(bool more_to_come);
extern void page_free(void *page);
extern void pages_release_spares(void);

#endif
