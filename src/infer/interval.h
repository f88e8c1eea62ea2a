/*
 * interval.h
 *	  Confidence and prediction intervals for one row.
 */
#ifndef PGFIT_INTERVAL_H
#define PGFIT_INTERVAL_H

#include "model/scorer.h"

typedef enum IntervalKind
{
	INTERVAL_CONFIDENCE,
	INTERVAL_PREDICTION
} IntervalKind;

/* The bounds are NaN if the model's data gave it no covariance. */
typedef struct Bounds
{
	double fit;
	double low;
	double high;
} Bounds;

extern void check_supports_intervals(const Model *model);
extern Bounds row_interval(const Scorer *scorer, double level, IntervalKind kind);

#endif
