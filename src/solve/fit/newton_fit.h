/*
 * newton_fit.h
 *	  The runs of Newton's method that take a fit from its start to its solution and errors.
 */
#ifndef PGFIT_SOLVE_NEWTON_FIT_H
#define PGFIT_SOLVE_NEWTON_FIT_H

#include "solve/optimize/likelihood.h"
#include "solve/optimize/newton.h"

extern double newton_fit(Newton *newton, Likelihood *likelihood, int every, bool ill_conditioned);

#endif
