/*
 * sweep.h
 *	  Tuning the smooth parts one at a time, which takes no factor of the whole Hessian.
 */
#ifndef PGFIT_SOLVE_SWEEP_H
#define PGFIT_SOLVE_SWEEP_H

#include "solve/smooth/working.h"

typedef struct Sweeper Sweeper;

extern Sweeper *sweeper_create(Working *working);
extern void sweeper_run(Sweeper *sweeper, int nsmooths, double precision, int most_sweeps);

#endif
