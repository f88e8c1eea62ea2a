/*
 * pairs.h
 *	  The evidence that a pair of smooth parts has an effect beyond their own.
 */
#ifndef PGFIT_SOLVE_PAIRS_H
#define PGFIT_SOLVE_PAIRS_H

#include "solve/smooth/tune.h"

/* A part's terms, merged into bins. */
typedef struct PairSide
{
	const Part *part;
	double df; /* its effective degrees of freedom in the rough fit */
	int nbins;
	const int *bin_of; /* by the term's position in the part */
} PairSide;

/* What a rough fit has left unexplained. */
typedef struct Residuals Residuals;

extern Residuals *residuals_take(const Tuned *tuned);
extern void residuals_free(Residuals *residuals);
extern void residuals_weigh_positions(const Residuals *residuals, const Part *part,
									  double *weights);
extern double residuals_evidence(const Residuals *residuals, PairSide earlier, PairSide later);

#endif
