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

	int every;	/* read about one row in this many */
	bool firth; /* add Firth's penalty */
	int fold;
	int nfolds; /* 0 unless "fold" is held out */

	/* Under Firth's penalty, at the last parameters evaluated. */
	Factor *factor;			 /* of the Hessian without the penalty */
	double largest_variance; /* of any row's score */
	Outlier outlier;		 /* valid until the next pass */
} Likelihood;

extern Likelihood *likelihood_create(Problem *problem);
extern void likelihood_configure(Likelihood *likelihood, int every, bool firth);
extern Factor *likelihood_factor_at(const Likelihood *likelihood, const double *parameters,
									double *loss);

#endif
