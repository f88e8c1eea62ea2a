/*
 * lasso.h
 *	  The Newton step under an L1 penalty.
 */
#ifndef PGFIT_SOLVE_LASSO_H
#define PGFIT_SOLVE_LASSO_H

#include "solve/optimize/problem.h"

typedef struct Lasso Lasso;

/*
 * |from + by| - |from|.  For a tiny step that subtraction loses every digit, so avoid it while the
 * sign stays the same.
 */
static inline double
l1_growth(double from, double by)
{
	return from * (from + by) > 0 ? copysign(1, from) * by : fabs(from + by) - fabs(from);
}

/*
 * One parameter's part of the objective's slope along a step.  At the L1 penalty's corner, this is
 * the slope on the way in.
 */
static inline double
l1_slope(double parameter, double gradient, double l1, double step)
{
	return (gradient + copysign(l1, parameter != 0 ? parameter : -step)) * step;
}

extern Lasso *lasso_create(const Problem *problem, Factor *factor);
extern void lasso_set_hessian(Lasso *lasso, const Symmetric *hessian);
extern void lasso_find_step(Lasso *lasso, const double *parameters, const double *gradient,
							double *step);

#endif
