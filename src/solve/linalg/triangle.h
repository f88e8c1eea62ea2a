/*
 * triangle.h
 *	  Symmetric matrices, stored as the lower triangle row by row.
 *
 * In this order a matrix gains a row and column by appending, which a linear fit does whenever
 * it meets a new level.
 */
#ifndef PGFIT_SOLVE_TRIANGLE_H
#define PGFIT_SOLVE_TRIANGLE_H

#include "solve/linalg/dd.h"
#include "solve/runtime/host.h"

typedef struct Symmetric
{
	int order; /* the number of rows, and of columns */
	double *hi;
	double *lo; /* NULL unless the matrix is precise, that is, in double-double */
} Symmetric;

/* Elements in a triangle of this order, which is also where row "order" starts. */
static inline size_t
triangle(int order)
{
	return (size_t) order * (order + 1) / 2;
}

/* The position of element (i, j), which is also that of (j, i). */
static inline size_t
symmetric_index(int i, int j)
{
	return i >= j ? triangle(i) + j : triangle(j) + i;
}

static inline DD
symmetric_get(const Symmetric *matrix, int i, int j)
{
	size_t at = symmetric_index(i, j);

	return (DD){matrix->hi[at], matrix->lo ? matrix->lo[at] : 0};
}

/* Set an element.  A matrix that is not precise drops the low part. */
static inline void
symmetric_set(Symmetric *matrix, int i, int j, DD value)
{
	size_t at = symmetric_index(i, j);

	matrix->hi[at] = value.hi;
	if (matrix->lo)
		matrix->lo[at] = value.lo;
}

/* Add to an element, in the matrix's own precision. */
static inline void
symmetric_increase(Symmetric *matrix, int i, int j, DD value)
{
	if (matrix->lo)
		symmetric_set(matrix, i, j, dd_add(symmetric_get(matrix, i, j), value));
	else
		matrix->hi[symmetric_index(i, j)] += value.hi;
}

#endif
