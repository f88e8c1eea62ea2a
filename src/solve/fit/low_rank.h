/*
 * low_rank.h
 *	  The variances of a sandwich whose meat comes from far fewer clusters than there are terms.
 */
#ifndef PGFIT_SOLVE_LOW_RANK_H
#define PGFIT_SOLVE_LOW_RANK_H

#include "solve/optimize/problem.h"

extern double *low_rank_variances(const Problem *problem, const double *bread,
								  const Symmetric *meat, int rank);

#endif
