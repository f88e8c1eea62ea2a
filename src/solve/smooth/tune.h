/*
 * tune.h
 *	  Choosing how smooth each part of a fit should be.
 */
#ifndef PGFIT_SOLVE_TUNE_H
#define PGFIT_SOLVE_TUNE_H

#include "solve/optimize/problem.h"

/* Where a rough fit ended.  A fit with more parts can start there, and pairs.c looks there. */
typedef struct Tuned
{
	const Problem *problem;
	double *parameters;
	Symmetric hessian; /* of the loss alone, near those parameters */
} Tuned;

/* Up to this many terms, a factor of the Hessian takes about a millisecond. */
#define FEW_SMOOTH_TERMS 320

extern void tune_run(Problem *problem, Objective *objective, double *parameters,
					 Symmetric *hessian);
extern Fit *tune_end_roughly(Problem *problem, double *parameters, Symmetric hessian);

#endif
