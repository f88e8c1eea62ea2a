/*
 * crossing.h
 *	  How the levels of several categories meet in the rows.
 */
#ifndef PGFIT_SOLVE_CROSSING_H
#define PGFIT_SOLVE_CROSSING_H

#include "solve/absorb/levels.h"
#include "solve/linalg/pair.h"

/* One number for each of two systems that are solved together.  It is aligned as a double is. */
typedef Pair Twin __attribute__((aligned(sizeof(double))));

/* Set "sums" to the levels' products times "input", by a pass.  Both are by feature. */
typedef void (*LevelsMultiplier)(void *argument, const Twin *input, Twin *sums);

/*
 * The levels of the largest category are "groups", and all the others are "members".  A row is in
 * one group, and has one member of each other category.
 */
typedef struct Crossing
{
	int nfeatures;
	int ngroups;
	int nmembers;
	int *group_features;
	int *member_features;

	/* By group: the reciprocal of the sum of its rows' multipliers, or 0.  The owner sets these. */
	double *reciprocals;

	/*
	 * If there is memory for them, the rows that have not been dropped, in the order of their
	 * groups: where each group starts, and each row's "width" members and its multiplier.  "places"
	 * is as in Border.  The last two are NULL if every multiplier will always be 1.
	 */
	int width;
	uint32_t *starts;
	int *members;
	double *multipliers;
	uint32_t *places;

	/* Otherwise "starts" is NULL, and this takes their place. */
	LevelsMultiplier multiply;
	void *argument;
} Crossing;

static inline double
crossing_multiplier(const Crossing *crossing, size_t row)
{
	return crossing->multipliers ? crossing->multipliers[row] : 1;
}

extern Crossing *crossing_create(const Levels *levels, bool is_weighted, size_t memory,
								 LevelsMultiplier multiply, void *argument);
extern double crossing_cost(const Crossing *crossing);
extern void crossing_sweep(Crossing *crossing, const Twin *by_member, Twin *by_group, Twin *sums);

#endif
