/*
 * shrunk.h
 *	  Choosing how far to shrink a category whose levels are eliminated.
 */
#ifndef PGFIT_SOLVE_SHRUNK_H
#define PGFIT_SOLVE_SHRUNK_H

#include "solve/absorb/profile.h"

typedef struct Shrunk
{
	Fit *fit; /* to the other terms, with the statistics of the whole model */

	/* The levels' own; see PartFit. */
	double df;
	double sd;
	double *std_errs; /* by feature; NULL if there are none */
} Shrunk;

extern Shrunk shrunk_fit(Profile *profile, const FitOptions *options);

#endif
