/*
 * interval.h
 *	  Confidence and prediction intervals for one row.
 */
#ifndef PGFIT_INTERVAL_H
#define PGFIT_INTERVAL_H

#include "model/scorer.h"

typedef enum IntervalKind
{
	INTERVAL_CONFIDENCE, /* for the mean of the response */
	INTERVAL_PREDICTION	 /* for one new observation */
} IntervalKind;

/*
 * A prediction and its interval.  "low" and "high" are NaN if the training data cannot give them.
 */
typedef struct Bounds
{
	double fit;
	double low;
	double high;
} Bounds;

extern void check_supports_intervals(const Model *model, IntervalKind kind);
extern Bounds row_interval(const Scorer *scorer, double level, IntervalKind kind);

#endif
