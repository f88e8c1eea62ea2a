/*
 * separation.h
 *	  Telling separation from slow convergence, and naming the terms that it affects.
 */
#ifndef PGFIT_SOLVE_SEPARATION_H
#define PGFIT_SOLVE_SEPARATION_H

#include "solve/optimize/newton.h"

/* A NewtonGoal's "flattened" test. */
extern bool separation_examine(Newton *newton, void *argument);

#endif
