/*
 * curve.h
 *	  The ROC, lift and calibration points of a logistic evaluation.
 */
#ifndef PGFIT_CURVE_H
#define PGFIT_CURVE_H

#include "evaluate/evaluation.h"
#include "evaluate/ranking.h"

/* A band, and how a classifier would do that calls it and all higher bands positive. */
typedef struct CurvePoint
{
	Band band;
	int percentile; /* of the band's first row, from 1 */

	/* These cover this band and all higher bands.  A rate is NaN if no row has its class. */
	double share; /* of the weight of all rows */
	double true_positive_rate;
	double false_positive_rate;
	double precision;
	double lift; /* the true positive rate divided by the share */
} CurvePoint;

typedef struct Curve
{
	int count;
	CurvePoint *points;		 /* from the highest probability down */
	bool weights_are_counts; /* a band's weight is a number of rows */
	Metrics metrics;
} Curve;

extern ArrayType *curve_write(const Band *bands, int count, Metrics metrics,
							  bool weights_are_counts);
extern Curve curve_of(const LogisticEvaluation *evaluation);

#endif
