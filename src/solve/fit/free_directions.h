/*
 * free_directions.h
 *	  The directions in which the data leave a fit's coefficients free, which intervals need.
 */
#ifndef PGFIT_SOLVE_FREE_DIRECTIONS_H
#define PGFIT_SOLVE_FREE_DIRECTIONS_H

#include "solve/optimize/problem.h"

extern void free_directions_note(Problem *problem, const Factor *factor);

#endif
