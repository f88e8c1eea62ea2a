/*
 * covariance.h
 *	  Standard errors: classical, robust and clustered.
 */
#ifndef PGFIT_SOLVE_COVARIANCE_H
#define PGFIT_SOLVE_COVARIANCE_H

#include "solve/optimize/problem.h"

extern void covariance_report(Problem *problem, const double *parameters, const Factor *hessian);

#endif
