/*
 * null_model.h
 *	  The model that has nothing but intercepts and offsets.
 */
#ifndef PGFIT_SOLVE_NULL_MODEL_H
#define PGFIT_SOLVE_NULL_MODEL_H

#include "solve/optimize/problem.h"

typedef struct NullModel
{
	double *intercepts; /* by score; zeros if the fit has none */
	double deviance;

	/* The loss's expected second derivative, if every row has the same one; else NaN. */
	double variance;

	/* Every response is at one end of its range, so the best intercept is infinite. */
	bool is_at_bound;
} NullModel;

extern NullModel null_model_fit(Problem *problem, const ResponseTotals *totals);

#endif
