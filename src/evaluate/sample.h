/*
 * sample.h
 *	  A bounded sample of a linear model's rows, which does not depend on their order.
 */
#ifndef PGFIT_SAMPLE_H
#define PGFIT_SAMPLE_H

#include "rows/parcel.h"
#include "rows/store.h"

/* Enough points to show the shape of a scatter plot, in a value of only 24 kB. */
#define SAMPLE_POINTS 1000

typedef struct SamplePoint
{
	double observed;
	double fitted;
	double predictor; /* NaN unless the fit is a line over one number */
} SamplePoint;

typedef struct Sample
{
	RowStore candidates; /* the points that may be in the sample, with repeats */

	/* A point cannot join if its hash is above "cutoff" and its residual is inside these bounds. */
	uint64 cutoff;
	double low;
	double high;
} Sample;

extern void sample_init(Sample *sample, Pool *pool);
extern void sample_add(Sample *sample, const SamplePoint *point);
extern void sample_send(Sample *sample, ParcelWriter *parcel);
extern void sample_merge(Sample *sample, ParcelReader *parcel);
extern SamplePoint *sample_points(Sample *sample, int *count);

#endif
