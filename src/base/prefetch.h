/*
 * prefetch.h
 *	  Fetching the rows that a scan is about to reach.
 */
#ifndef PGFIT_PREFETCH_H
#define PGFIT_PREFETCH_H

#define PREFETCH_DISTANCE 1024
#define PREFETCH_LONGEST_ROW 640
#define PREFETCH_LINE 64

/*
 * A page is filled from its end, so a scan moves down through memory while each row is read
 * upwards, which the processor does not foresee.  It catches on within a long row.  A wrong guess
 * here is harmless.
 */
static inline void
prefetch_rows_below(const void *row, Size size)
{
	uintptr_t ahead = (uintptr_t) row - Max(2 * size, PREFETCH_DISTANCE);

	if (size > PREFETCH_LONGEST_ROW)
		return;
	for (Size done = 0; done < size + PREFETCH_LINE; done += PREFETCH_LINE)
		__builtin_prefetch((const void *) (ahead + done));
}

#endif
