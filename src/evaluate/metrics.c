/*
 * metrics.c
 *	  The measures of a ranking, other than the AUC, that need every row in order.
 *
 * Average precision is the mean, over the positive rows, of the precision at their score, as in
 * scikit-learn.  One less the AUC is the mean, over either class, of a row's share of inversions.
 * DeLong's variance is the sum, over the two classes, of the sampling variance of that mean.
 */
#include "postgres.h"

#include "evaluate/evaluation.h"
#include "evaluate/metrics.h"

/* The variance of the mean share of inversions in a class of "count" rows. */
static double
class_variance(double squares, double mean, double count, double others)
{
	double mean_square = ratio(squares, count * others * others);

	return count > 1 && others > 0 ? Max(mean_square - mean * mean, 0) / (count - 1) : NAN;
}

/* Return the metrics, once all the rows have been added. */
Metrics
metrics_of_sums(const MetricSums *sums)
{
	double pairs = sums->positives * sums->negatives;
	double mean = ratio(sums->inversions, pairs);

	return (Metrics){
		.ks = ratio(Min(sums->widest_gap, pairs), pairs),
		.average_precision = ratio(Min(sums->precisions, sums->positives), sums->positives),
		.auc_variance =
			class_variance(sums->positive_squares, mean, sums->positives, sums->negatives) +
			class_variance(sums->negative_squares, mean, sums->negatives, sums->positives)};
}
