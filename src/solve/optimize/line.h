/*
 * line.h
 *	  Choosing how much of a Newton step to take.
 */
#ifndef PGFIT_SOLVE_LINE_H
#define PGFIT_SOLVE_LINE_H

/* The objective after some share of the step, and its derivative by that share. */
typedef struct LinePoint
{
	double share;
	double value;
	double slope;
} LinePoint;

typedef struct Line Line;
struct Line
{
	LinePoint (*probe)(Line *line, double share);
	LinePoint start;
	double unit;		/* about one row's loss at the foot of a wall */
	double noise;		/* a rise in the value that may be only rounding */
	double steep_slope; /* try longer steps if the whole one leaves this share of the slope */

	/* Kept by the search. */
	int nprobes;
	double last_share;
};

extern LinePoint line_search(Line *line);

#endif
