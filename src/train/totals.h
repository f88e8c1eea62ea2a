/*
 * totals.h
 *	  How many rows a group has used and skipped, and what they weigh.
 */
#ifndef PGFIT_TOTALS_H
#define PGFIT_TOTALS_H

#include "encode/encoder.h"

typedef struct Totals
{
	int64 nrows;
	double weight;
	double log_weights; /* their sum, unless the weights are counts */
	bool has_fractional_weights;
	uint64 checksum; /* if wanted, the sum of the rows' hashes, which any change would alter */

	int64 nskipped;
	int64 *nmissing; /* by variable, among the skipped rows; NULL until one has been */
} Totals;

static inline void
totals_add_row(Totals *totals, double weight, const FitOptions *options)
{
	totals->nrows++;
	totals->weight += weight;
	if (weight == 1)
		return;
	totals->has_fractional_weights |= weight != rint(weight);
	if (!options->frequency_weights)
		totals->log_weights += log(weight);
}

extern int64 *totals_missing(Totals *totals, Encoder *encoder);
extern void totals_skip_row(Totals *totals, Encoder *encoder, const Reader *reader);
extern void totals_report_skipped(const Totals *totals, const Spec *spec);

#endif
