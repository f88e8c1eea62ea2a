/*
 * metrics.h
 *	  The measures of a ranking, other than the AUC, that need every row in order.
 */
#ifndef PGFIT_METRICS_H
#define PGFIT_METRICS_H

#include <math.h>

/* NaN stands for a number that does not exist.  Evaluations store these in this order. */
typedef struct Metrics
{
	double ks; /* the widest gap between the true and the false positive rate */
	double average_precision;
	double auc_variance; /* DeLong's */
} Metrics;

/* Running sums over the rows from the highest score down.  Set the first two, and zero the rest. */
typedef struct MetricSums
{
	double negatives; /* the weights of all the rows */
	double positives;

	double negatives_above;
	double positives_above;
	double widest_gap; /* times both weights */
	double precisions; /* at each positive row */

	/*
	 * A row's inversions are the weight of the other class that is on its wrong side, with ties as
	 * half.  These sum them over the positive rows, and their squares over each class.
	 */
	double inversions;
	double positive_squares;
	double negative_squares;
} MetricSums;

/* Add the next rows, which are tied and have these weights by class. */
static inline void
metric_sums_add(MetricSums *sums, double negatives, double positives)
{
	double of_positive = sums->negatives_above + 0.5 * negatives;
	double of_negative = sums->positives - sums->positives_above - 0.5 * positives;
	double gap;

	sums->inversions += positives * of_positive;
	sums->positive_squares += positives * of_positive * of_positive;
	sums->negative_squares += negatives * of_negative * of_negative;
	sums->negatives_above += negatives;
	sums->positives_above += positives;
	sums->precisions +=
		positives * (sums->positives_above / (sums->positives_above + sums->negatives_above));
	gap = fabs(sums->positives_above * sums->negatives - sums->negatives_above * sums->positives);
	sums->widest_gap = Max(sums->widest_gap, gap);
}

extern Metrics metrics_of_sums(const MetricSums *sums);

#endif
