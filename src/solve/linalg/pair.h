/*
 * pair.h
 *	  Two doubles as one vector.
 *
 * Every supported processor has vectors of this size, and each lane rounds just as a scalar would.
 * So results that are computed with them have the same bits on every processor.
 */
#ifndef PGFIT_SOLVE_PAIR_H
#define PGFIT_SOLVE_PAIR_H

#include <string.h>

typedef double Pair __attribute__((vector_size(2 * sizeof(double))));

static inline Pair
load_pair(const double *values)
{
	Pair pair;

	memcpy(&pair, values, sizeof(Pair));
	return pair;
}

#endif
