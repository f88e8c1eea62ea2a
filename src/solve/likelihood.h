/*
 * likelihood.h
 *	  The negative log-likelihood of a logistic model, as an objective over passes.
 */
#ifndef PGFIT_SOLVE_LIKELIHOOD_H
#define PGFIT_SOLVE_LIKELIHOOD_H

#include "solve/problem.h"

typedef struct Likelihood
{
	Objective objective;
	const Problem *problem;

	bool precise; /* take Hessians in double-double */
	int every;
	bool firth;
	int fold;
	int nfolds;
	Factor *factor;
} Likelihood;

extern Likelihood *likelihood_create(const Problem *problem);
extern void likelihood_configure(Likelihood *likelihood, int every, bool firth);
extern Factor *likelihood_factor_at(const Problem *problem, const double *parameters, double *loss);

#endif
