/*
 * shape.h
 *	  Estimating a family's shape by maximum likelihood.
 */
#ifndef PGFIT_SOLVE_SHAPE_H
#define PGFIT_SOLVE_SHAPE_H

#include "solve/optimize/newton.h"

extern double shape_improve(Problem *problem, const double *parameters);
extern void shape_settle(Newton *newton, const NewtonGoal *goal);

#endif
