/*
 * likelihood.h
 *	  A family's loss over the rows, as an objective that makes a pass for each evaluation.
 */
#ifndef PGFIT_SOLVE_LIKELIHOOD_H
#define PGFIT_SOLVE_LIKELIHOOD_H

#include "solve/optimize/problem.h"

typedef struct Likelihood
{
	Objective objective;
	Problem *problem;
	bool wants_moments; /* the problem's came from a sample, so the next whole pass takes them */

	int every;	   /* read about one row in this many */
	bool firth;	   /* add Firth's penalty */
	bool expected; /* evaluate with the expected second derivatives */
	int fold;
	int nfolds; /* 0 unless "fold" is held out */

	/* Pearson's statistic, if the last pass was with the expected derivatives; else NaN. */
	double pearson;

	/* Under Firth's penalty, at the last parameters evaluated. */
	Factor *factor;			 /* of the Hessian without the penalty */
	double largest_variance; /* of any row's score */
	Outlier outlier;		 /* valid until the next pass */
} Likelihood;

extern Likelihood *likelihood_create(Problem *problem);
extern void likelihood_configure(Likelihood *likelihood, int every, bool firth);
extern Pass likelihood_pass(const Likelihood *likelihood, PassKind kind, const double *parameters,
							bool with_hessian);
extern void objective_set_scales(Objective *objective, const Problem *problem, int every);
extern Factor *likelihood_factor_at(Likelihood *likelihood, const double *parameters, bool precise,
									double *loss);
extern double likelihood_pearson(Likelihood *likelihood, const double *parameters);

#endif
