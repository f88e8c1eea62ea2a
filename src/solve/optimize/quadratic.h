/*
 * quadratic.h
 *	  Half the squared error, as an objective over a linear fit's cross-products.
 */
#ifndef PGFIT_SOLVE_QUADRATIC_H
#define PGFIT_SOLVE_QUADRATIC_H

#include "solve/optimize/problem.h"

extern Objective *quadratic_objective(const Problem *problem);

#endif
