/*
 * rank.h
 *	  Describing a fit's terms, and finding those that it cannot estimate.
 */
#ifndef PGFIT_SOLVE_RANK_H
#define PGFIT_SOLVE_RANK_H

#include "solve/optimize/problem.h"

/* With a pivot below this, a float8 Hessian would spoil the sixth digit of a standard error. */
#define ACCURATE_PIVOT 1e-9

extern bool rank_settle(Problem *problem, int every, Symmetric *design);
extern bool rank_is_underdetermined(const Problem *problem);

#endif
