/*
 * curve.h
 *	  The ROC, lift and calibration points of a logistic evaluation.
 */
#ifndef PGFIT_CURVE_H
#define PGFIT_CURVE_H

#include "evaluate/evaluation.h"
#include "evaluate/ranking.h"

typedef struct CurvePoint
{
	Band band;
	int percentile; /* of the band's first row, from 1 */

	/* For this band and those above it together; NaN where a class is absent. */
	double share;
	double true_positive_rate;
	double false_positive_rate;
	double precision;
	double lift;
} CurvePoint;

typedef struct Curve
{
	int count;
	CurvePoint *points;
	bool weights_are_counts; /* a band's weight is a number of rows */
} Curve;

extern ArrayType *curve_write(const Band *bands, int count, bool weights_are_counts);
extern Curve curve_of(const LogisticEvaluation *evaluation);

#endif
