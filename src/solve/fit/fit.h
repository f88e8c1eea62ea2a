/*
 * fit.h
 *	  The numerical core's entry point: options and data go in, and a fit with a status comes out.
 */
#ifndef PGFIT_SOLVE_FIT_H
#define PGFIT_SOLVE_FIT_H

#include "solve/optimize/fit_types.h"

extern Fit *fit_run(const FitOptions *options, const FitData *data);

#endif
