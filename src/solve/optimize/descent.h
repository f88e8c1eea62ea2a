/*
 * descent.h
 *	  Full-batch gradient descent and Adagrad.
 */
#ifndef PGFIT_SOLVE_DESCENT_H
#define PGFIT_SOLVE_DESCENT_H

#include "solve/optimize/problem.h"

extern double descent_run(Problem *problem, Objective *objective, double *parameters);

#endif
