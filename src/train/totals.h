/*
 * totals.h
 *	  How many rows a group has used and skipped, and what they weigh.
 */
#ifndef PGFIT_TOTALS_H
#define PGFIT_TOTALS_H

#include "encode/encoder.h"
#include "formula/counts.h"

/* Initialise this to zeros. */
typedef struct Totals
{
	int64 nrows;		/* the rows that are used */
	double weight;		/* the sum of their weights */
	double log_weights; /* the sum of their weights' logarithms; 0 if the weights are counts */
	bool has_fractional_weights;
	uint64 checksum; /* if Accumulator.keeps_checksum, the sum of their hashes */

	/* Under cbind(); see totals_add_counts(). */
	double class_weights[2]; /* of the failures, and of the successes */
	double saturated_excess;

	int64 nskipped;	 /* the rows that are left out for a missing value */
	int64 *nmissing; /* by variable, how many of those it was missing in; NULL if none */
} Totals;

/* Count a row that is used.  Its weight must be above 0. */
static inline void
totals_add_row(Totals *totals, double weight, const FitOptions *options)
{
	Assert(weight > 0);
	totals->nrows++;
	totals->weight += weight;
	if (weight == 1)
		return;
	totals->has_fractional_weights |= weight != rint(weight);
	if (!options->frequency_weights)
		totals->log_weights += log(weight);
}

/* Count some rows that are used, and whose weights are all 1. */
static inline void
totals_add_unweighted(Totals *totals, int64 count)
{
	totals->nrows += count;
	totals->weight += (double) count;
}

extern void totals_add_counts(Totals *totals, Counts counts, double weight, const Family *family);
extern int64 *totals_missing(Totals *totals, Encoder *encoder);
extern void totals_skip_row(Totals *totals, Encoder *encoder, const Reader *reader);
extern int totals_most_missing(const Totals *totals, const Spec *spec);
extern void totals_report_skipped(const Totals *totals, const Spec *spec);

#endif
