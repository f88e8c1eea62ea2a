/*
 * max_likelihood.h
 *	  Fits that minimise a family's loss by passes over the rows.
 */
#ifndef PGFIT_SOLVE_MAX_LIKELIHOOD_H
#define PGFIT_SOLVE_MAX_LIKELIHOOD_H

#include "solve/optimize/fit_types.h"

extern Fit *fit_max_likelihood(const FitOptions *options, const FitData *data);

#endif
