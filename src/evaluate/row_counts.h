/*
 * row_counts.h
 *	  The rows that an evaluation measured and skipped, and their weights.
 *
 * An evaluation's counts are bigints, which cannot hold every sum of weights.  If the weights are
 * counts, a row of weight w is reported as w rows.  Otherwise it is reported as one, and the counts
 * by class, which would disagree with the weighted measures, are left out.
 */
#ifndef PGFIT_ROW_COUNTS_H
#define PGFIT_ROW_COUNTS_H

#include "model/scorer.h"
#include "solve/linalg/dd.h"

/* Starts as all zeros. */
typedef struct RowCounts
{
	int64 measured;
	int64 skipped;

	int64 weighted;		   /* the measured rows that have a weight, */
	DD weight;			   /* and the sum of those */
	double skipped_copies; /* what the skipped rows stand for, beyond themselves */
	bool not_counts;	   /* some weight is not a number of repeated rows */
	bool lacked_weight;	   /* some row did not have the column that its model names */
} RowCounts;

typedef struct RowTotals
{
	int64 n;
	int64 n_skipped;
	DD weight; /* of the measured rows */
	bool weights_are_counts;
} RowTotals;

extern double row_counts_weigh(RowCounts *counts, const Scorer *scorer);
extern void row_counts_skip(RowCounts *counts, const Scorer *scorer);
extern RowTotals row_counts_totals(const RowCounts *counts);

/* Count the row that the scorer has read as measured, and return its weight, which is above 0. */
static inline double
row_counts_measure(RowCounts *counts, const Scorer *scorer)
{
	counts->measured++;
	return scorer->reader->weight_is_optional ? row_counts_weigh(counts, scorer) : 1;
}

#endif
