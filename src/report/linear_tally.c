/*
 * linear_tally.c
 *	  Measuring how close a linear model comes to its labels.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "report/sample.h"
#include "report/tally.h"
#include "solve/kernels.h"

/* Sums of squares of these cannot overflow. */
#define LARGEST_FITTED 1e140

struct LinearTally
{
	int64 n;
	DD absolute_error;
	DD squared_error;

	/* Labels are measured from the first, so that their variance does not cancel. */
	double origin;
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
	return scorer->nnumbers == 1 && scorer->nslots == 1 && scorer->reader->formula->ninputs == 1;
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
start(LinearTally *tally, const Scorer *scorer, Datum model, double observed)
{
	MemoryContext context = GetMemoryChunkContext(tally);

	tally->origin = observed;
	tally->label = MemoryContextStrdup(context, formula_label(scorer->reader->formula)->name);
	if (!is_line(scorer))
		return;
	tally->predictor =
		MemoryContextStrdup(context, describe_predictor(scorer->model->design.spec, model));
	tally->intercept = scorer->intercepts[0];
	tally->slope = scorer->weights[0];
}

static inline void
add_to_sums(LinearTally *tally, const SamplePoint *point)
{
	double error = point->observed - point->fitted;
	DD from_origin = dd_sum(point->observed, -tally->origin);

	tally->n++;
	tally->label_peak = Max(tally->label_peak, fabs(point->observed));
	tally->absolute_error = dd_add(tally->absolute_error, dd_from(fabs(error)));
	tally->squared_error = dd_add(tally->squared_error, dd_from(error * error));
	tally->label_sum = dd_add(tally->label_sum, from_origin);
	tally->label_squares = dd_add(tally->label_squares, dd_mul(from_origin, from_origin));
}

bool
linear_tally_add(LinearTally *tally, const Scorer *scorer, Datum model)
{
	const Reader *reader = scorer->reader;
	int label = reader->formula->ninputs;
	SamplePoint point;

	if (reader->missing[label])
		return false;
	point = (SamplePoint){reader->numbers[label], scorer_score(scorer, 0),
						  is_line(scorer) ? scorer->values[0] : NAN};
	if (!(fabs(point.observed) <= LARGEST_MAGNITUDE))
		report_out_of_range(formula_label(reader->formula)->name, point.observed);
	if (fabs(point.fitted) > LARGEST_FITTED)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("the fitted value %g is too large to evaluate", point.fitted),
				errhint("Check that the row is in the units that the model was trained on."));

	if (unlikely(tally->n == 0))
		start(tally, scorer, model, point.observed);
	if (!is_line(scorer) || scorer->intercepts[0] != tally->intercept ||
		scorer->weights[0] != tally->slope)
		tally->predictor = NULL;
	add_to_sums(tally, &point);
	sample_add(&tally->sample, &point);
	return true;
}

static double
label_variance(const LinearTally *tally)
{
	DD n = dd_from((double) tally->n);
	DD mean = dd_div(tally->label_sum, n);

	return dd_sub(dd_div(tally->label_squares, n), dd_mul(mean, mean)).hi;
}

LinearEvaluation
linear_tally_evaluate(LinearTally *tally, int64 n_skipped)
{
	double mean_squared_error = mean_of_sum(tally->squared_error, tally->n);
	int count;
	const SamplePoint *points = sample_points(&tally->sample, &count);

	if (tally->label_peak > 0 && tally->label_peak < SMALLEST_MAGNITUDE)
		report_too_small(tally->label);
	return (LinearEvaluation){.n = tally->n,
							  .n_skipped = n_skipped,
							  .rmse = sqrt(mean_squared_error),
							  .mae = mean_of_sum(tally->absolute_error, tally->n),
							  .r2 = 1 - ratio(mean_squared_error, label_variance(tally)),
							  .label = tally->label,
							  .predictor = tally->predictor,
							  .sample = records_to_array(points, sizeof(SamplePoint), count)};
}
