/*
 * absorb.h
 *	  Fits in which some categories have too many levels for a square matrix.
 */
#ifndef PGFIT_SOLVE_ABSORB_H
#define PGFIT_SOLVE_ABSORB_H

#include "solve/optimize/fit_types.h"
#include "solve/pass/local_pass.h"

/* The most categories that a fit can absorb. */
#define MAX_ABSORBED 32

extern size_t absorb_bytes(int nlevels, int nterms);
extern Fit *absorb_fit(const FitOptions *options, const FitData *data, LocalRows rows,
					   size_t memory);

#endif
