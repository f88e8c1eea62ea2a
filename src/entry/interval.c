/*
 * interval.c
 *	  The functions that score a row with an interval.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "call/results.h"
#include "entry/score.h"
#include "infer/coefficients.h"
#include "infer/interval.h"

PG_FUNCTION_INFO_V1(linreg_interval);
PG_FUNCTION_INFO_V1(logreg_interval);

static IntervalKind
parse_kind(const char *name)
{
	if (pg_strcasecmp(name, "prediction") == 0)
		return INTERVAL_PREDICTION;
	if (pg_strcasecmp(name, "confidence") == 0)
		return INTERVAL_CONFIDENCE;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unrecognized kind of interval: \"%s\"", name),
			errhint("The kinds are \"prediction\" and \"confidence\"."));
}

/*
 * Check the model and the confidence level, and return a scorer that has read the row.  Returns
 * NULL if the row has no score.
 */
static const Scorer *
read_arguments(FunctionCallInfo fcinfo, IntervalKind kind)
{
	Scorer *scorer = scorer_for_call(fcinfo, true);

	require_two_classes(scorer->model, "Intervals are for models of two classes.");
	check_supports_intervals(scorer->model, kind);
	check_confidence_level(PG_GETARG_FLOAT8(2));
	return scorer_read(scorer, PG_GETARG_DATUM(1)) ? scorer : NULL;
}

static Datum
bounds_as_datum(Bounds bounds, FunctionCallInfo fcinfo)
{
	ScoreSite *site = fcinfo->flinfo->fn_extra;
	ResultRow row = {0};

	result_add_number(&row, bounds.fit);
	result_add_number(&row, bounds.low);
	result_add_number(&row, bounds.high);
	return result_as_datum(&row, result_descriptor(fcinfo, &site->result));
}

/*
 * linreg_interval(model, x, level, kind): return the fitted value with its prediction or confidence
 * interval, or NULL if the row has no score.
 */
Datum
linreg_interval(PG_FUNCTION_ARGS)
{
	IntervalKind kind = parse_kind(text_to_cstring(PG_GETARG_TEXT_PP(3)));
	const Scorer *scorer = read_arguments(fcinfo, kind);

	if (!scorer)
		PG_RETURN_NULL();
	return bounds_as_datum(row_interval(scorer, PG_GETARG_FLOAT8(2), kind), fcinfo);
}

/*
 * logreg_interval(model, x, level): return the probability of the positive class with its
 * confidence interval, or NULL if the row has no score.
 */
Datum
logreg_interval(PG_FUNCTION_ARGS)
{
	const Scorer *scorer = read_arguments(fcinfo, INTERVAL_CONFIDENCE);

	if (!scorer)
		PG_RETURN_NULL();
	return bounds_as_datum(row_interval(scorer, PG_GETARG_FLOAT8(2), INTERVAL_CONFIDENCE), fcinfo);
}
