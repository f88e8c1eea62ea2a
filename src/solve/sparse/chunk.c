/*
 * chunk.c
 *	  A span's rows as compressed rows over the columns, and their products with vectors.
 *
 * Helper threads run all of this.  Each "scratch" has room for one number for each score.
 */
#include "solve/sparse/chunk.h"

#include <string.h>

#include "solve/runtime/host.h"

/* chunk_select() writes each entry before it knows whether to keep it, so one more must fit. */
#define SPARE_ENTRIES 1

/* The memory for a chunk of this size.  It is a multiple of the size of a double. */
size_t
chunk_bytes(int nrows, int nones, int nvalued, int nscores)
{
	size_t ndoubles = (size_t) nrows * chunk_curvature_width(nscores) + nvalued + SPARE_ENTRIES;
	size_t nints = 2 * ((size_t) nrows + 1 + SPARE_ENTRIES) + nones + nvalued;

	return (ndoubles + (nints + 1) / 2) * sizeof(double);
}

/* A chunk whose arrays lie in chunk_bytes() of this memory. */
Chunk
chunk_lay_out(void *memory, int nrows, int nones, int nvalued, int nscores)
{
	Chunk chunk = {.nrows = nrows, .curvatures = memory};

	chunk.values = chunk.curvatures + (size_t) nrows * chunk_curvature_width(nscores);
	chunk.one_starts = (int *) (chunk.values + nvalued + SPARE_ENTRIES);
	chunk.valued_starts = chunk.one_starts + nrows + 1;
	chunk.valued = chunk.valued_starts + nrows + 1;
	chunk.ones = chunk.valued + nvalued + SPARE_ENTRIES;
	return chunk;
}

/*
 * Copy the rows that have any curvature to another chunk that is as large, with their columns
 * renumbered.  A column whose new number is negative is left out.
 */
void
chunk_select(const Chunk *chunk, int nscores, const int *new_column, Chunk *selected)
{
	size_t width = chunk_curvature_width(nscores);
	int *restrict ones = selected->ones;
	int nrows = 0, nones = 0, nvalued = 0;

	for (int i = 0; i < chunk->nrows; i++)
	{
		if (chunk->curvatures[i * width] == 0)
			continue;
		for (int j = chunk->one_starts[i], end = chunk->one_starts[i + 1]; j < end; j++)
		{
			int column = new_column[chunk->ones[j]];

			ones[nones] = column;
			nones += column >= 0;
		}
		for (int j = chunk->valued_starts[i], end = chunk->valued_starts[i + 1]; j < end; j++)
		{
			int column = new_column[chunk->valued[j]];

			selected->valued[nvalued] = column;
			selected->values[nvalued] = chunk->values[j];
			nvalued += column >= 0;
		}
		for (size_t k = 0; k < width; k++)
			selected->curvatures[nrows * width + k] = chunk->curvatures[i * width + k];
		nrows++;
		selected->one_starts[nrows] = nones;
		selected->valued_starts[nrows] = nvalued;
	}
	selected->nrows = nrows;
}

/* A row times a vector that has one score, without the constant. */
static inline double
row_dot(const Chunk *chunk, int row, const double *vector)
{
	const int *one = chunk->ones + chunk->one_starts[row];
	const int *end = chunk->ones + chunk->one_starts[row + 1];
	double sum = 0, other = 0;

	for (; end - one >= 4; one += 4)
	{
		sum += vector[one[0]] + vector[one[1]];
		other += vector[one[2]] + vector[one[3]];
	}
	for (; one < end; one++)
		sum += vector[*one];
	for (int j = chunk->valued_starts[row]; j < chunk->valued_starts[row + 1]; j++)
		other += vector[chunk->valued[j]] * chunk->values[j];
	return sum + other;
}

/* Add a multiple of a row, without the constant, to a vector that has one score. */
static inline void
row_add(const Chunk *chunk, int row, double multiplier, double *sums)
{
	const int *one = chunk->ones + chunk->one_starts[row];
	const int *end = chunk->ones + chunk->one_starts[row + 1];

	for (; end - one >= 4; one += 4)
	{
		sums[one[0]] += multiplier;
		sums[one[1]] += multiplier;
		sums[one[2]] += multiplier;
		sums[one[3]] += multiplier;
	}
	for (; one < end; one++)
		sums[*one] += multiplier;
	for (int j = chunk->valued_starts[row]; j < chunk->valued_starts[row + 1]; j++)
		sums[chunk->valued[j]] += multiplier * chunk->values[j];
}

static inline void
add_multiple(size_t count, double multiplier, const double *restrict from, double *restrict to)
{
	for (size_t k = 0; k < count; k++)
		to[k] += multiplier * from[k];
}

/* As row_dot(), for several scores and with the constant. */
static inline void
row_dots(const Chunk *chunk, int row, size_t nscores, const double *vector, double *restrict dots)
{
	const int *one = chunk->ones + chunk->one_starts[row];
	const int *end = chunk->ones + chunk->one_starts[row + 1];

	memcpy(dots, vector, nscores * sizeof(double));
	for (; end - one >= 4; one += 4)
	{
		const double *a = vector + one[0] * nscores, *b = vector + one[1] * nscores;
		const double *c = vector + one[2] * nscores, *d = vector + one[3] * nscores;

		for (size_t k = 0; k < nscores; k++)
			dots[k] += (a[k] + b[k]) + (c[k] + d[k]);
	}
	for (; one < end; one++)
		add_multiple(nscores, 1, vector + *one * nscores, dots);
	for (int j = chunk->valued_starts[row]; j < chunk->valued_starts[row + 1]; j++)
		add_multiple(nscores, chunk->values[j], vector + chunk->valued[j] * nscores, dots);
}

/* As row_add(), for several scores and with the constant. */
static inline void
row_add_each(const Chunk *chunk, int row, size_t nscores, const double *multipliers, double *sums)
{
	add_multiple(nscores, 1, multipliers, sums);
	for (int j = chunk->one_starts[row]; j < chunk->one_starts[row + 1]; j++)
		add_multiple(nscores, 1, multipliers, sums + chunk->ones[j] * nscores);
	for (int j = chunk->valued_starts[row]; j < chunk->valued_starts[row + 1]; j++)
		add_multiple(nscores, chunk->values[j], multipliers, sums + chunk->valued[j] * nscores);
}

/* Set scores = X coef. */
void
chunk_scores(const Chunk *chunk, int nscores, const double *coef, SpanVector *scores,
			 double *scratch)
{
	for (int i = 0; nscores == 1 && i < chunk->nrows; i++)
		scores[0][i] = coef[0] + row_dot(chunk, i, coef);
	for (int i = 0; nscores > 1 && i < chunk->nrows; i++)
	{
		row_dots(chunk, i, nscores, coef, scratch);
		for (int k = 0; k < nscores; k++)
			scores[k][i] = scratch[k];
	}
}

/* Add X' multipliers to the sums. */
void
chunk_add_sums(const Chunk *chunk, int nscores, const SpanVector *multipliers, double *sums,
			   double *scratch)
{
	double total = 0;

	for (int i = 0; nscores == 1 && i < chunk->nrows; i++)
	{
		total += multipliers[0][i];
		if (multipliers[0][i] != 0)
			row_add(chunk, i, multipliers[0][i], sums);
	}
	sums[0] += total;
	for (int i = 0; nscores > 1 && i < chunk->nrows; i++)
	{
		for (int k = 0; k < nscores; k++)
			scratch[k] = multipliers[k][i];
		row_add_each(chunk, i, nscores, scratch, sums);
	}
}

/* Add the rows' part of the Hessian's diagonal, averaged over the scores, to a vector by column. */
void
chunk_add_diagonal(const Chunk *chunk, int nscores, double *diagonal)
{
	for (int i = 0; i < chunk->nrows; i++)
	{
		const double *own = chunk->curvatures + (size_t) i * chunk_curvature_width(nscores);
		double curvature = nscores == 1 ? own[0] : 0;

		for (int k = 1; nscores > 1 && k <= nscores; k++)
			curvature += own[0] * own[k] * (1 - own[k]) / nscores;
		diagonal[0] += curvature;
		for (int j = chunk->one_starts[i]; j < chunk->one_starts[i + 1]; j++)
			diagonal[chunk->ones[j]] += curvature;
		for (int j = chunk->valued_starts[i]; j < chunk->valued_starts[i + 1]; j++)
			diagonal[chunk->valued[j]] += curvature * chunk->values[j] * chunk->values[j];
	}
}

/* Add the rows' part of the Hessian, times a vector, to the product.  Each row is read once. */
void
chunk_add_product(const Chunk *chunk, int nscores, const double *vector, double *product,
				  double *scratch)
{
	double total = 0;

	for (int i = 0; nscores == 1 && i < chunk->nrows; i++)
	{
		double multiplier = chunk->curvatures[i];

		if (multiplier == 0)
			continue;
		multiplier *= vector[0] + row_dot(chunk, i, vector);
		total += multiplier;
		row_add(chunk, i, multiplier, product);
	}
	product[0] += total;

	for (int i = 0; nscores > 1 && i < chunk->nrows; i++)
	{
		const double *weight = chunk->curvatures + (size_t) i * chunk_curvature_width(nscores);
		const double *probabilities = weight + 1;
		double mean = 0;

		if (*weight == 0)
			continue;
		row_dots(chunk, i, nscores, vector, scratch);
		for (int k = 0; k < nscores; k++)
			mean += probabilities[k] * scratch[k];
		for (int k = 0; k < nscores; k++)
			scratch[k] = *weight * probabilities[k] * (scratch[k] - mean);
		row_add_each(chunk, i, nscores, scratch, product);
	}
}
