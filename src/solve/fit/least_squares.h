/*
 * least_squares.h
 *	  Least squares, from cross-products held in double-double.
 */
#ifndef PGFIT_SOLVE_LEAST_SQUARES_H
#define PGFIT_SOLVE_LEAST_SQUARES_H

#include "solve/optimize/fit_types.h"

extern Fit *fit_least_squares(const FitOptions *options, const FitData *data);

#endif
