/*
 * lasso.h
 *	  The Newton step under an L1 penalty.
 */
#ifndef PGFIT_SOLVE_LASSO_H
#define PGFIT_SOLVE_LASSO_H

#include "solve/optimize/problem.h"

typedef struct Lasso Lasso;

extern Lasso *lasso_create(const Problem *problem, Factor *factor);
extern void lasso_set_hessian(Lasso *lasso, const Symmetric *hessian);
extern void lasso_find_step(Lasso *lasso, const double *parameters, const double *gradient,
							double *step);

#endif
