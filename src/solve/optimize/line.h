/*
 * line.h
 *	  Choosing how much of a Newton step to take.
 */
#ifndef PGFIT_SOLVE_LINE_H
#define PGFIT_SOLVE_LINE_H

#include <stdbool.h>

/* The objective after some fraction of the step, and its derivative by that fraction. */
typedef struct LinePoint
{
	double fraction;
	double value;
	double slope;
} LinePoint;

typedef struct Line Line;
struct Line
{
	/* Evaluate the objective after this fraction of the step. */
	LinePoint (*probe)(Line *line, double fraction);
	LinePoint start;
	double unit;		/* about one row's loss at the foot of a wall */
	double noise;		/* a rise in the value that may be only rounding */
	double steep_slope; /* try longer steps if the whole one leaves this fraction of the slope */
	bool has_exponential_walls; /* beyond its foot, a wall's slope goes on growing */
	bool has_barrier;			/* see Objective */

	/* Kept by the search. */
	int nprobes;
	double last_fraction;
};

extern LinePoint line_search(Line *line);

#endif
