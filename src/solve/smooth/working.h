/*
 * working.h
 *	  The quadratic that stands in for a fit's loss while its lambdas are chosen.
 *
 * Near the parameters b, the loss after a step d is taken to be loss + g' d + d' H d / 2.  For
 * least squares that is exact.
 */
#ifndef PGFIT_SOLVE_WORKING_H
#define PGFIT_SOLVE_WORKING_H

#include "solve/optimize/problem.h"

typedef struct Working
{
	Problem *problem;
	const double *parameters;
	double loss;
	double pearson_excess; /* what the loss lacks of half of Pearson's statistic */
	double *gradient;
	const Symmetric *hessian;

	/* The results, together with the lambdas and the dispersion in problem->roughness. */
	double *step;
	double curvature; /* d' H d */
} Working;

/* The observations that are left once the plain terms have taken one each. */
static inline double
working_df(const Working *working)
{
	const FitStatistics *statistics = &working->problem->fit->statistics;

	return GREATER(statistics->observations - statistics->rank, 1);
}

/* Estimate the dispersion, if the family has one, from the penalised loss at the solution. */
static inline void
working_set_dispersion(Working *working, double penalized_loss)
{
	const Problem *problem = working->problem;
	double least = fit_least_dispersion(problem->fit);

	if (problem->options->family->has_dispersion)
		problem->roughness->dispersion =
			GREATER(2 * (penalized_loss + working->pearson_excess), least) / working_df(working);
}

#endif
