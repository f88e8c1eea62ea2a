/*
 * sparse.h
 *	  Newton's method for a penalised fit, without a square matrix.
 */
#ifndef PGFIT_SOLVE_SPARSE_H
#define PGFIT_SOLVE_SPARSE_H

#include "solve/optimize/likelihood.h"
#include "solve/optimize/newton.h"

extern bool sparse_may_be_faster(const FitOptions *options, const FitData *data, int max_square);
extern bool sparse_is_faster(const FitOptions *options, const FitData *data, int max_square);
extern Newton *sparse_newton_create(Likelihood *likelihood);

#endif
