/*
 * number_tally.c
 *	  Measuring how close a linear model comes to its labels.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "evaluate/sample.h"
#include "evaluate/tally.h"
#include "solve/linalg/kernels.h"

/* Sums of weighted squares up to this cannot overflow. */
#define LARGEST_SQUARE 1e280

struct LinearTally
{
	/* Sums made by accumulate(). */
	DD weight_sum;
	DD absolute_error;
	DD squared_error;

	/* Labels are measured from the first of the heaviest, so that their variance does not cancel.
	 */
	double origin;
	double origin_weight; /* 0 before the first row */
	DD label_sum;
	DD label_squares;
	double label_peak;

	Sample sample;
	const char *label;

	/* Set while every row has been scored by one and the same line. */
	const char *predictor;
	double intercept;
	double slope;
};

LinearTally *
linear_tally_create(MemoryContext context)
{
	LinearTally *tally = MemoryContextAllocZero(context, sizeof(LinearTally));

	sample_init(&tally->sample, pool_for(context));
	return tally;
}

/* Is the fitted value a straight line over one number? */
static inline bool
is_line(const Scorer *scorer)
{
	return scorer->nnumbers == 1 && scorer->nvalues == 1 && scorer->formula->ninputs == 1 &&
		   !scorer->formula->variables[0].function;
}

/* The name of a line's predictor, with the unit in which a time is counted. */
static const char *
describe_predictor(const Spec *spec, Datum model)
{
	static const char *const units[KIND_OTHER + 1] = {
		[KIND_DATE] = " (days since 1970)",
		[KIND_TIMESTAMP] = " (seconds since 1970)",
		[KIND_TIMESTAMPTZ] = " (seconds since 1970)",
		[KIND_INTERVAL] = " (seconds)",
	};
	const Variable *predictor = &spec->formula.variables[0];

	/* Only the terms, which a scorer does not read, have the names given to an array's elements. */
	if (predictor->kind == KIND_ARRAY)
		return model_read(model)->terms[1];
	return psprintf("%s%s", predictor->name, units[predictor->kind] ? units[predictor->kind] : "");
}

static pg_noinline void
start(LinearTally *tally, const Scorer *scorer, Datum model)
{
	MemoryContext context = GetMemoryChunkContext(tally);

	tally->label = MemoryContextStrdup(context, formula_label(scorer->formula)->name);
	if (!is_line(scorer))
		return;
	tally->predictor =
		MemoryContextStrdup(context, describe_predictor(scorer->model->design.spec, model));
	tally->intercept = scorer->intercepts[0];
	tally->slope = scorer->multipliers[0];
}

/* Restate the labels' sums as if they had been measured from another label. */
static pg_noinline void
move_origin(LinearTally *tally, double label, double weight)
{
	DD shift = dd_sum(tally->origin, -label);
	DD sum = dd_add(tally->label_sum, dd_mul(shift, tally->weight_sum));

	/* The sum of w (d + shift)^2 exceeds that of w d^2 by shift times the old and new sums. */
	tally->label_squares =
		dd_add(tally->label_squares, dd_mul(shift, dd_add(tally->label_sum, sum)));
	tally->label_sum = sum;
	tally->origin = label;
	tally->origin_weight = weight;
}

static pg_attribute_always_inline void
add_to_sums(LinearTally *tally, const SamplePoint *point, double weight)
{
	double error = point->observed - point->fitted;
	DD from_origin, weighted;

	if (unlikely(weight > tally->origin_weight))
		move_origin(tally, point->observed, weight);
	from_origin = dd_sum(point->observed, -tally->origin);
	weighted = weight == 1 ? from_origin : dd_mul(from_origin, dd_from(weight));

	accumulate(&tally->weight_sum, weight);
	tally->label_peak = Max(tally->label_peak, fabs(point->observed));
	accumulate(&tally->absolute_error, weight * fabs(error));
	accumulate(&tally->squared_error, weight * error * error);
	tally->label_sum = dd_add(tally->label_sum, weighted);
	tally->label_squares = dd_add(tally->label_squares, dd_mul(weighted, from_origin));
}

void
linear_tally_add(LinearTally *tally, const Scorer *scorer, Datum model, double weight)
{
	const Reader *reader = scorer->reader;
	int label = scorer->formula->ninputs;
	SamplePoint point;

	Assert(!reader->missing[label]);
	point = (SamplePoint){reader->numbers[label], scorer_mean(scorer),
						  is_line(scorer) ? scorer->values[0] : NAN};
	if (!(fabs(point.observed) <= LARGEST_MAGNITUDE))
		report_out_of_range(formula_label(scorer->formula)->name, point.observed);
	if (Max(weight, 1) * point.fitted * point.fitted > LARGEST_SQUARE)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("the fitted value %g is too large to evaluate", point.fitted),
				errhint("Check that the row is in the units that the model was trained on."));

	if (unlikely(tally->origin_weight == 0))
		start(tally, scorer, model);
	if (!is_line(scorer) || scorer->intercepts[0] != tally->intercept ||
		scorer->multipliers[0] != tally->slope)
		tally->predictor = NULL;

	/* With a constant weight, the compiler drops the multiplications from the usual case. */
	if (weight == 1)
		add_to_sums(tally, &point, 1);
	else
		add_to_sums(tally, &point, weight);
	sample_add(&tally->sample, &point);
}

static double
label_variance(const LinearTally *tally, DD weight)
{
	DD mean = dd_div(tally->label_sum, weight);

	return dd_sub(dd_div(tally->label_squares, weight), dd_mul(mean, mean)).hi;
}

LinearEvaluation
linear_tally_evaluate(LinearTally *tally, RowTotals totals)
{
	double mean_squared_error = mean_of_sum(tally->squared_error, totals.weight);
	int count;
	const SamplePoint *points = sample_points(&tally->sample, &count);

	if (tally->label_peak > 0 && tally->label_peak < SMALLEST_MAGNITUDE)
		report_too_small(tally->label);
	return (LinearEvaluation){.n = totals.n,
							  .n_skipped = totals.n_skipped,
							  .rmse = sqrt(mean_squared_error),
							  .mae = mean_of_sum(tally->absolute_error, totals.weight),
							  .r2 = 1 -
									ratio(mean_squared_error, label_variance(tally, totals.weight)),
							  .label = tally->label,
							  .predictor = tally->predictor,
							  .sample = records_to_array(points, sizeof(SamplePoint), count)};
}
