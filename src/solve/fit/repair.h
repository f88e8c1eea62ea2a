/*
 * repair.h
 *	  Making a multiway clustered covariance positive semi-definite.
 */
#ifndef PGFIT_SOLVE_REPAIR_H
#define PGFIT_SOLVE_REPAIR_H

#include "solve/optimize/problem.h"

extern bool repair_is_needed(const Problem *problem, const Symmetric *meat);
extern double *repair_sandwich(Problem *problem, const double *inverse, const Symmetric *meat);

#endif
