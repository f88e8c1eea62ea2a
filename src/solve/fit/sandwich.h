/*
 * sandwich.h
 *	  Robust and clustered covariances.
 */
#ifndef PGFIT_SOLVE_SANDWICH_H
#define PGFIT_SOLVE_SANDWICH_H

#include "solve/optimize/problem.h"

extern double sandwich_make(Problem *problem, const double *parameters, const Factor *hessian,
							double **root);

#endif
