/*
 * inverse.c
 *	  The inverse of a matrix that has been factored.
 *
 * The inverse of L L' is U U', where U is the transposed inverse of L.  If L starts with a diagonal
 * block D, below which lie B and the triangle C, then
 *
 *	  U = | D^-1   -D^-1 B' C'^-1 |
 *		  | 0				C'^-1 |
 *
 * so a category of thousands of levels adds only that many short rows.
 */
#include "solve/linalg/inverse.h"

#include <string.h>

#include "solve/linalg/kernels.h"
#include "solve/runtime/blas.h"
#include "solve/runtime/threads.h"

/* The rows of U that one BLAS call finds: enough to run well, and few enough to cancel soon. */
#define PANEL 64

/* Up to this width BLAS is not used, so a small fit never has to load it. */
#define NARROW_WIDTH 112

/* The panels that the threads find at one time. */
typedef struct Round
{
	const Factor *factor;
	const Blas *blas; /* NULL if the triangle is narrow */
	Inverse *inverse;
	int first;		/* the position of the first panel's first row */
	double *panels; /* room for one for each thread */
} Round;

/* Multiply "count" rows by the transposed inverse of the factor from (corner, corner) on. */
static void
divide_by_corner(const Round *round, int corner, int count, double *panel)
{
	const Factor *factor = round->factor;
	int width = factor->size - corner;

	if (round->blas)
	{
		round->blas->dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, count,
						   width, 1, factor_row(factor, corner) + corner, factor->order, panel,
						   width);
		return;
	}
	for (double *row = panel; row < panel + (size_t) count * width; row += width)
	{
		int start = 0;

		while (start < width && row[start] == 0)
			start++;
		for (int j = start; j < width; j++)
		{
			const double *lower = factor_row(factor, corner + j) + corner;

			row[j] = (row[j] - kernels->dot(j - start, lower + start, row + start)) / lower[j];
		}
	}
}

/* One thread's panel of a round. */
static void
invert_panel(void *argument, int share, int nshares)
{
	const Round *round = argument;
	const Factor *factor = round->factor;
	Inverse *inverse = round->inverse;
	int first = round->first + share * PANEL;
	int count = LESSER(PANEL, factor->size - first);
	int corner = GREATER(first, factor->ndiagonal);
	size_t width = factor->size - corner;
	double *panel = round->panels + (size_t) share * PANEL * (factor->size - factor->ndiagonal);

	INVARIANT(share < nshares && count > 0);
	(void) nshares;
	memset(panel, 0, count * width * sizeof(double));
	for (int i = 0, position = first; i < count; i++, position++)
	{
		double pivot = factor_row(factor, position)[position];

		if (position >= corner)
		{
			panel[i * width + position - corner] = factor->dependent[position] ? 0 : 1;
			continue;
		}
		inverse->diagonal[factor->kept[position]] = 1 / (pivot * pivot);
		for (size_t j = 0; j < width; j++)
			panel[i * width + j] = -factor_row(factor, corner + (int) j)[position] / pivot;
	}
	if (width > 0)
		divide_by_corner(round, corner, count, panel);

	for (int i = 0; i < count; i++)
	{
		double *row = inverse->root + (size_t) factor->kept[first + i] * inverse->width;

		for (int j = GREATER(first + i, corner); j < factor->size; j++)
		{
			if (!factor->dependent[j])
				row[factor->ndiagonal > 0 ? j - factor->ndiagonal : factor->kept[j]] =
					panel[i * width + j - corner];
		}
	}
}

/* The inverse of the factored matrix, in the host's memory. */
Inverse
inverse_create(const Factor *factor)
{
	int dense = factor->size - factor->ndiagonal;
	int nthreads = threads_for((double) factor->size * dense * dense / 100);
	Inverse inverse = {.width = factor->ndiagonal > 0 ? dense : factor->order};
	Round round = {.factor = factor, .inverse = &inverse};

	inverse.root = ALLOCATE(double, ((size_t) factor->order * inverse.width));
	inverse.diagonal = ALLOCATE(double, factor->order);
	round.panels = ALLOCATE(double, (size_t) LESSER(nthreads * PANEL, factor->size) * dense);
	round.blas = dense > NARROW_WIDTH ? host_blas() : NULL;
	if (round.blas && !round.blas->thread_safe)
		nthreads = 1;
	for (; round.first < factor->size; round.first += nthreads * PANEL)
	{
		host_check_interrupts();
		threads_run(LESSER(nthreads, (factor->size - round.first + PANEL - 1) / PANEL),
					invert_panel, &round);
	}
	host_free(round.panels);
	return inverse;
}

/* Free the arrays of an inverse. */
void
inverse_free(Inverse *inverse)
{
	host_free(inverse->root);
	host_free(inverse->diagonal);
}

/* One element of the inverse, which takes a product of two rows of the root. */
double
inverse_element(const Inverse *inverse, int i, int j)
{
	return kernels->dot(inverse->width, inverse->root + (size_t) i * inverse->width,
						inverse->root + (size_t) j * inverse->width) +
		   (i == j ? inverse->diagonal[i] : 0);
}
