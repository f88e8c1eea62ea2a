/*
 * prefetch.h
 *	  Fetching the rows that a scan is about to reach.
 */
#ifndef PGFIT_PREFETCH_H
#define PGFIT_PREFETCH_H

/*
 * A page is filled from its end, so a scan moves down through memory while each row is read
 * upwards, which the processor does not foresee.  It catches on within a long row.  A wrong guess
 * here is harmless.
 */
static inline void
prefetch_rows_below(const void *row, Size size)
{
	uintptr_t ahead = (uintptr_t) row - Max(2 * size, 1024);

	for (Size done = 0; done < size + 64 && size <= 640; done += 64)
		__builtin_prefetch((const void *) (ahead + done));
}

#endif
