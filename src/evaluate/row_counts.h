/*
 * row_counts.h
 *	  The rows that an evaluation measured and skipped, and their weights.
 *
 * An evaluation reports its counts as bigints, which cannot hold a fractional sum of weights.  If
 * every weight is a whole number of repeated rows, a row of weight w is reported as w rows.
 * Otherwise each row is reported once, and the counts by class are left out, because they would
 * disagree with the weighted measures.
 */
#ifndef PGFIT_ROW_COUNTS_H
#define PGFIT_ROW_COUNTS_H

#include "model/scorer.h"
#include "solve/linalg/dd.h"

/* The running counts of one evaluation.  Initialise it to zeros.  It holds no pointer. */
typedef struct RowCounts
{
	int64 measured;
	int64 skipped;

	int64 weighted;			/* the measured rows that have a weight or counts */
	DD weight;				/* the sum of their weights */
	double skipped_copies;	/* the sum of weight - 1 over skipped rows whose weights are counts */
	bool not_counts;		/* some weight is not a number of repeated rows */
	bool some_have_weight;	/* some row had its model's column of weights */
	bool some_lack_weight;	/* some row lacked it */
	NameData weight_column; /* if so, that column's name */
} RowCounts;

/* The counts as an evaluation reports them. */
typedef struct RowTotals
{
	int64 n;
	int64 n_skipped;
	DD weight; /* of the measured rows */
	bool weights_are_counts;
} RowTotals;

extern double row_counts_weigh(RowCounts *counts, const Scorer *scorer);
extern void row_counts_skip(RowCounts *counts, const Scorer *scorer);
extern void row_counts_merge(RowCounts *counts, const RowCounts *other);
extern RowTotals row_counts_totals(const RowCounts *counts);

/* Count the row that the scorer has read as measured, and return its weight, which is above 0. */
static inline double
row_counts_measure(RowCounts *counts, const Scorer *scorer)
{
	counts->measured++;
	return scorer->reader->weight_is_optional || scorer->reads_counts
			   ? row_counts_weigh(counts, scorer)
			   : 1;
}

#endif
