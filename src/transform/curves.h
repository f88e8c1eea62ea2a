/*
 * curves.h
 *	  The transform that places a number in s() among the knots of its curve.
 */
#ifndef PGFIT_CURVES_H
#define PGFIT_CURVES_H

#include "transform/transform.h"

/* A value that is at least this far along from one knot to the next is nearer to the next. */
#define HALFWAY 0.5

/* A curve's slope is the sum of each weight times the height at a knot, from "first" on. */
typedef struct CurveSlope
{
	int first;
	int count;
	double weights[3];
} CurveSlope;

extern CurveSlope curve_slope(const Learned *learned, double value);
extern double curve_halfway(const Learned *learned, int knot);
extern void read_knots(JsonbContainer *object, Learned *learned, int least, int most);

/* Return the last knot that is not above the value, or else the first.  There must be one. */
static inline int
find_knot(const Learned *learned, double value)
{
	const double *knot = learned->knots;

	/* The compiler makes this choice without a branch, which could not be predicted. */
	for (int count = learned->nknots; count > 1; count -= count / 2)
		knot += knot[count / 2] <= value ? count / 2 : 0;
	return (int) (knot - learned->knots);
}

#endif
