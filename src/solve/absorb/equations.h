/*
 * equations.h
 *	  Solving for the effects of the eliminated levels.
 */
#ifndef PGFIT_SOLVE_EQUATIONS_H
#define PGFIT_SOLVE_EQUATIONS_H

#include "solve/absorb/crossing.h"

typedef struct Equations Equations;

/* Two neighbouring columns of a matrix that has a row for each feature. */
typedef struct TwinColumns
{
	double *first;
	int stride;
} TwinColumns;

extern Equations *equations_create(Crossing *crossing);
extern void equations_update(Equations *equations, const double *diagonal, int stride,
							 double lambda);
extern bool equations_solve(Equations *equations, TwinColumns right, TwinColumns solution,
							Twin tolerances);

#endif
