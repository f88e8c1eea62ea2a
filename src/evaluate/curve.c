/*
 * curve.c
 *	  The ROC, lift and calibration points of a logistic evaluation.
 */
#include "postgres.h"

#include <float.h>

#include "evaluate/curve.h"

/* No real band is this heavy, and sums and squares of weights up to it cannot overflow. */
#define MAX_BAND_WEIGHT 1e100

/* No band has this threshold.  Evaluations stored by 0.1.0 have no row that starts with it. */
#define METRICS_MARK (-2.0)

typedef struct MetricsRow
{
	double mark;
	Metrics metrics;
} MetricsRow;

StaticAssertDecl(sizeof(MetricsRow) <= COUNTED_BAND_SIZE, "the metrics must fit in a band's row");

/*
 * Make an evaluation's field "curve", which has a row for each band, in the current memory context.
 * If the weights are counts, the last two columns are redundant and are left out; so the array's
 * width tells a reader whether they are.  A last row holds the metrics, after METRICS_MARK.
 */
ArrayType *
curve_write(const Band *bands, int count, Metrics metrics, bool weights_are_counts)
{
	Size size = weights_are_counts ? COUNTED_BAND_SIZE : sizeof(Band);
	char *records = palloc0((count + 1) * size);
	MetricsRow last = {METRICS_MARK, metrics};

	for (int i = 0; i < count; i++)
		memcpy(records + i * size, &bands[i], size);

	/* DeLong's variance takes a weight as a number of independent rows. */
	if (!weights_are_counts)
		last.metrics.auc_variance = NAN;
	memcpy(records + count * size, &last, sizeof(last));
	return records_to_array(records, size, count > 0 ? count + 1 : 0);
}

static bool
within(double value, double least, double most)
{
	return value >= least && value <= most;
}

/* Read one row of the field "curve".  It is an error if the row is not a possible band. */
static Band
read_band(const char *record, bool weights_are_counts)
{
	Band band;
	bool valid;

	if (weights_are_counts)
	{
		memcpy(&band, record, COUNTED_BAND_SIZE);
		band.negatives = band.weight - band.positives;
		band.squared_weights = band.weight;
		valid = within(band.weight, 1, MAX_EXACT_COUNT);
	}
	else
	{
		memcpy(&band, record, sizeof(Band));
		valid = band.weight > 0 && band.weight <= MAX_BAND_WEIGHT &&
				within(band.negatives, 0, band.weight) && band.squared_weights > 0;
	}
	if (!valid || !within(band.threshold, 0, 1) || !within(band.predicted, 0, 1) ||
		!within(band.positives, 0, band.weight))
		report_malformed_evaluation("curve");
	return band;
}

/*
 * Compute each point's percentile and cumulative measures.  The caller must have filled in
 * curve->count and each point's "band", from the highest scores to the lowest.
 */
static void
trace_points(Curve *curve)
{
	Band all = {0}, above = {0};

	for (int i = 0; i < curve->count; i++)
	{
		all.weight += curve->points[i].band.weight;
		all.positives += curve->points[i].band.positives;
		all.negatives += curve->points[i].band.negatives;
	}
	for (int i = 0; i < curve->count; i++)
	{
		CurvePoint *point = &curve->points[i];

		point->percentile =
			Min((int) (100 * above.weight / all.weight * (1 + STEP_SLACK)) + 1, 100);
		above.weight += point->band.weight;
		above.positives += point->band.positives;
		above.negatives += point->band.negatives;
		point->share = above.weight / all.weight;
		point->true_positive_rate = ratio(above.positives, all.positives);
		point->false_positive_rate = ratio(above.negatives, all.negatives);
		point->precision = above.positives / above.weight;
		point->lift = point->true_positive_rate / point->share;
	}
}

/*
 * Return the metrics of a curve that has no row for them, such as one stored by 0.1.0.  They
 * are NaN unless the rows within each band have a single score.
 */
static Metrics
metrics_of_bands(const Curve *curve)
{
	MetricSums sums = {0};
	Metrics metrics;

	for (int i = 0; i < curve->count; i++)
	{
		const Band *band = &curve->points[i].band;

		if (band->predicted > band->threshold * (1 + 2 * DBL_EPSILON))
			return (Metrics){NAN, NAN, NAN};
		sums.negatives += band->negatives;
		sums.positives += band->positives;
	}
	for (int i = 0; i < curve->count; i++)
		metric_sums_add(&sums, curve->points[i].band.negatives, curve->points[i].band.positives);
	metrics = metrics_of_sums(&sums);
	if (!curve->weights_are_counts)
		metrics.auc_variance = NAN;
	return metrics;
}

/*
 * Return the points of an evaluation's curve, in the current memory context.  A NULL curve has no
 * points, and a malformed one is an error.
 */
Curve
curve_of(const LogisticEvaluation *evaluation)
{
	ArrayType *array = evaluation->curve;
	Curve curve = {.weights_are_counts = !array || ARR_NDIM(array) != 2 ||
										 ARR_DIMS(array)[1] * sizeof(double) != sizeof(Band)};
	Size size = curve.weights_are_counts ? COUNTED_BAND_SIZE : sizeof(Band);
	const char *records = array_to_records(array, "curve", size, MAX_BANDS + 1, &curve.count);
	MetricsRow last = {0};

	if (curve.count > 0)
		memcpy(&last, records + (curve.count - 1) * size, sizeof(last));
	curve.count -= last.mark == METRICS_MARK;
	if (curve.count > MAX_BANDS)
		report_malformed_evaluation("curve");
	curve.points = palloc(curve.count * sizeof(CurvePoint));
	for (int i = 0; i < curve.count; i++)
		curve.points[i].band = read_band(records + i * size, curve.weights_are_counts);
	trace_points(&curve);
	curve.metrics = last.mark == METRICS_MARK ? last.metrics : metrics_of_bands(&curve);
	return curve;
}
