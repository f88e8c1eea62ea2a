/*
 * curves.h
 *	  The transform that places a number in s() among the knots of its curve.
 */
#ifndef PGFIT_CURVES_H
#define PGFIT_CURVES_H

#include "transform/transform.h"

/* A value that is at least this far along from one knot to the next is nearer to the next. */
#define HALFWAY 0.5

extern double curve_halfway(const Learned *learned, int knot);

#endif
