/*
 * curve.c
 *	  The ROC, lift and calibration points of a logistic evaluation.
 */
#include "postgres.h"

#include "report/curve.h"

/* Up to here a double holds every whole number. */
#define MAX_BAND_ROWS 0x1p53

static bool
within(double value, double least, double most)
{
	return value >= least && value <= most;
}

static void
check_band(const Band *band)
{
	if (!within(band->threshold, 0, 1) || !within(band->predicted, 0, 1) ||
		!within(band->n, 1, MAX_BAND_ROWS) || !within(band->positives, 0, band->n))
		report_malformed_evaluation("curve");
}

Curve
curve_of(const LogisticEvaluation *evaluation)
{
	int count;
	const Band *bands =
		array_to_records(evaluation->curve, "curve", sizeof(Band), MAX_BANDS, &count);
	CurvePoint *points = palloc(count * sizeof(CurvePoint));
	double all_rows = 0, all_positives = 0;
	double rows = 0, positives = 0;

	for (int i = 0; i < count; i++)
	{
		check_band(&bands[i]);
		all_rows += bands[i].n;
		all_positives += bands[i].positives;
	}
	for (int i = 0; i < count; i++)
	{
		CurvePoint *point = &points[i];

		point->band = bands[i];
		point->percentile = Min((int) (100 * rows / all_rows) + 1, 100);
		rows += bands[i].n;
		positives += bands[i].positives;
		point->share = rows / all_rows;
		point->true_positive_rate = ratio(positives, all_positives);
		point->false_positive_rate = ratio(rows - positives, all_rows - all_positives);
		point->precision = positives / rows;
		point->lift = point->true_positive_rate / point->share;
	}
	return (Curve){count, points};
}
