/*
 * evaluation_tables.c
 *	  The functions that read an evaluation's curve, metrics and deciles as rows.
 */
#include "postgres.h"

#include "funcapi.h"

#include "call/results.h"
#include "evaluate/curve.h"
#include "evaluate/deciles.h"
#include "infer/coefficients.h"
#include "infer/distributions.h"

PG_FUNCTION_INFO_V1(logreg_curve);
PG_FUNCTION_INFO_V1(logreg_metrics);
PG_FUNCTION_INFO_V1(glm_deciles);

/* Add a weight as a bigint if it is a number of rows, and otherwise as NULL. */
static void
add_count(ResultRow *row, double weight, bool is_count)
{
	result_add(row, Int64GetDatum(is_count ? (int64) weight : 0), !is_count);
}

static void
append_curve_point(const CurvePoint *point, bool weights_are_counts, FunctionCallInfo fcinfo)
{
	const Band *band = &point->band;
	ResultRow row = {0};

	result_add_number(&row, band->threshold);
	result_add(&row, Int32GetDatum(point->percentile), false);
	add_count(&row, band->weight, weights_are_counts);
	add_count(&row, band->positives, weights_are_counts);
	result_add_number(&row, band->predicted);
	result_add_number(&row, band->positives / band->weight);
	result_add_number(&row, point->share);
	result_add_number(&row, point->true_positive_rate);
	result_add_number(&row, point->false_positive_rate);
	result_add_number(&row, point->precision);
	result_add_number(&row, point->lift);
	result_append_to_set(&row, fcinfo);
}

/* logreg_curve(evaluation): return a row for each band, from the highest probability down. */
Datum
logreg_curve(PG_FUNCTION_ARGS)
{
	LogisticEvaluation evaluation = logistic_evaluation_read(PG_GETARG_DATUM(0));
	Curve curve = curve_of(&evaluation);

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < curve.count; i++)
		append_curve_point(&curve.points[i], curve.weights_are_counts, fcinfo);
	return (Datum) 0;
}

/* logreg_metrics(evaluation, level): return the measures of the rows' order, as one row. */
Datum
logreg_metrics(PG_FUNCTION_ARGS)
{
	LogisticEvaluation evaluation = logistic_evaluation_read(PG_GETARG_DATUM(0));
	Metrics metrics = curve_of(&evaluation).metrics;
	double level = PG_GETARG_FLOAT8(1);
	double auc = evaluation.auc;
	double margin;
	ResultRow row = {0};

	check_confidence_level(level);
	margin = t_critical_value(level, INFINITY) * sqrt(metrics.auc_variance);
	result_add_number(&row, metrics.ks);
	result_add_number(&row, 2 * auc - 1);
	result_add_number(&row, metrics.average_precision);
	result_add_number(&row, auc);
	result_add_number(&row, sqrt(metrics.auc_variance));
	result_add_number(&row, auc - margin < 0 ? 0 : auc - margin);
	result_add_number(&row, auc + margin > 1 ? 1 : auc + margin);
	return result_as_datum(&row, result_descriptor(fcinfo, &fcinfo->flinfo->fn_extra));
}

/* glm_deciles(evaluation): return a row for each decile that has rows, from the lowest rate up. */
Datum
glm_deciles(PG_FUNCTION_ARGS)
{
	GlmEvaluation evaluation = glm_evaluation_read(PG_GETARG_DATUM(0));
	int count;
	const Decile *deciles = deciles_of(&evaluation, &count);

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < count; i++)
	{
		const Decile *decile = &deciles[i];
		ResultRow row = {0};

		if (decile->exposure == 0)
			continue;
		result_add(&row, Int32GetDatum(i + 1), false);
		result_add_number(&row, decile->exposure);
		result_add_number(&row, decile->actual);
		result_add_number(&row, decile->predicted);
		result_add_number(&row, ratio(decile->actual, decile->exposure));
		result_add_number(&row, ratio(decile->predicted, decile->exposure));
		result_append_to_set(&row, fcinfo);
	}
	return (Datum) 0;
}
