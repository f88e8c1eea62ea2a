/*
 * pages.h
 *	  Huge pages for large stores of rows, and for large matrices.
 */
#ifndef PGFIT_PAGES_H
#define PGFIT_PAGES_H

#define HUGE_PAGE_BYTES ((Size) 2 * 1024 * 1024)

extern void pages_prefer_huge(char *memory, Size size);
extern void *pages_allocate_large(MemoryContext context, Size size);
extern void *page_allocate(void);
extern void page_free(void *page);
extern void page_release_spare(void);

#endif
