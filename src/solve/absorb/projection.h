/*
 * projection.h
 *	  The regression of a fit's other terms on its eliminated levels.
 */
#ifndef PGFIT_SOLVE_PROJECTION_H
#define PGFIT_SOLVE_PROJECTION_H

#include "solve/absorb/equations.h"

typedef struct Projection
{
	Levels *levels;
	Source *source; /* over the other terms, with this border */
	Border border;
	Equations *equations;
	double lambda;	 /* the levels' ridge penalty; 0 if they are absorbed */
	bool has_failed; /* some equations have not converged */

	/*
	 * These have a row of border.width for each feature, as border.sums has, and the same columns.
	 * The solutions are the inverse of the levels' products times the sums.
	 */
	double *solutions;

	Pass pass; /* the one that gave the sums */
} Projection;

static inline double *
projection_row(const Projection *projection, double *matrix, int feature)
{
	return matrix + (size_t) feature * projection->border.width;
}

extern size_t projection_bytes(int nlevels, int nterms);
extern Projection *projection_create(Levels *levels, bool is_weighted, size_t memory);
extern void projection_sum(Projection *projection, const Pass *pass, PassResult *result);
extern void projection_solve_last(Projection *projection, const Symmetric *products,
								  double last_tolerance);
extern void projection_solve_others(Projection *projection, const Symmetric *products);
extern void projection_subtract(Projection *projection, PassResult *result);
extern void projection_run(Projection *projection, const Pass *pass, double penalty,
						   PassResult *result);

#endif
