/*
 * chunk.h
 *	  A span's rows as compressed rows over the columns, and their products with vectors.
 */
#ifndef PGFIT_SOLVE_CHUNK_H
#define PGFIT_SOLVE_CHUNK_H

#include "solve/family/family.h"

/*
 * The values are already centred, and the constant is not stored.  Row i has the elements from
 * one_starts[i] up to one_starts[i + 1] of "ones", and likewise of "valued" and "values".
 */
typedef struct Chunk
{
	int nrows;
	int *one_starts;
	int *valued_starts;
	int *ones;	 /* the columns whose value is 1 */
	int *valued; /* the others that are not 0 */
	double *values;

	/*
	 * With one score, each row's weighted second derivative.  With more, each row has its weight
	 * and then each class's probability.
	 */
	double *curvatures;
} Chunk;

static inline int
chunk_curvature_width(int nscores)
{
	return nscores == 1 ? 1 : nscores + 1;
}

static inline int
chunk_count_entries(const Chunk *chunk)
{
	return chunk->one_starts[chunk->nrows] + chunk->valued_starts[chunk->nrows];
}

extern size_t chunk_bytes(int nrows, int nones, int nvalued, int nscores);
extern Chunk chunk_lay_out(void *memory, int nrows, int nones, int nvalued, int nscores);
extern void chunk_select(const Chunk *chunk, int nscores, const int *new_column, Chunk *selected);
extern void chunk_scores(const Chunk *chunk, int nscores, const double *coef, SpanVector *scores,
						 double *scratch);
extern void chunk_add_sums(const Chunk *chunk, int nscores, const SpanVector *multipliers,
						   double *sums, double *scratch);
extern void chunk_add_diagonal(const Chunk *chunk, int nscores, double *diagonal);
extern void chunk_add_product(const Chunk *chunk, int nscores, const double *vector,
							  double *product, double *scratch);

#endif
