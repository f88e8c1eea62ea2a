/*
 * linear_tally.c
 *	  Measuring how close a linear model comes to its labels.
 *
 * With weights w, their sum W, labels y and errors e = y - fitted, the measures are
 *
 *		rmse = sqrt(sum(w e^2) / W)
 *		mae  = sum(w |e|) / W
 *		r2   = 1 - rmse^2 / (sum(w d^2) / W - (sum(w d) / W)^2)
 *
 * where d = y - origin.  The subtraction in that variance loses digits if the origin is far from
 * the mean, in standard deviations.  So the sums of d are kept in double-double, and the origin is
 * the label of the heaviest row, which is at most sqrt(W / w) standard deviations from the mean.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "evaluate/sample.h"
#include "evaluate/tally.h"
#include "solve/linalg/kernels.h"

typedef struct LinearSums
{
	/* These three sums are made by accumulate(). */
	DD weight_sum;
	DD absolute_error;
	DD squared_error;

	/* The origin is the label of the first row that has the largest weight so far. */
	double origin;
	double origin_weight; /* 0 before the first row */
	DD label_sum;		  /* of w d */
	DD label_squares;	  /* of w d^2 */
	double label_peak;	  /* the largest |y| */
} LinearSums;

/* A fit that is a straight line over one number. */
typedef struct Line
{
	double intercept;
	double slope;
} Line;

/* This is equal to no line, not even itself. */
#define NO_LINE ((Line){NAN, NAN})

struct LinearTally
{
	LinearSums sums;
	Sample sample;
	const char *label; /* the label's name; NULL before the first row */

	/* The first row's line.  The predictor's name is NULL unless that line scored every row. */
	const char *predictor;
	Line line;
};

/* Create an empty tally, which lasts until the memory context is reset. */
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
		   !scorer->formula->variables[0].function && !scorer->formula->variables[0].smooth;
}

/* Return the name of a line's predictor, followed by its unit if it is a time. */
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

	/* An array's element is named only in the model's terms, which a scorer does not decode. */
	if (predictor->kind == KIND_ARRAY)
		return model_read(model)->terms[1];
	return psprintf("%s%s", predictor->name, units[predictor->kind] ? units[predictor->kind] : "");
}

/* Copy the label's name, and the line if "predictor" is not NULL, from those of the first rows. */
static pg_noinline void
start(LinearTally *tally, const char *label, const char *predictor, Line line)
{
	MemoryContext context = GetMemoryChunkContext(tally);

	tally->label = MemoryContextStrdup(context, label);
	tally->predictor = predictor ? MemoryContextStrdup(context, predictor) : NULL;
	tally->line = line;
}

/* Forget the tally's line unless more rows have the same one. */
static inline void
compare_line(LinearTally *tally, Line line)
{
	if (line.intercept != tally->line.intercept || line.slope != tally->line.slope)
		tally->predictor = NULL;
}

/* Make this label, of a row of this weight, the origin, and restate the sums of d for it. */
static pg_noinline void
move_origin(LinearSums *sums, double label, double weight)
{
	DD shift = dd_sum(sums->origin, -label);
	DD sum = dd_add(sums->label_sum, dd_mul(shift, sums->weight_sum));

	/* sum(w (d + shift)^2) = sum(w d^2) + shift (sum(w d) + sum(w (d + shift))) */
	sums->label_squares = dd_add(sums->label_squares, dd_mul(shift, dd_add(sums->label_sum, sum)));
	sums->label_sum = sum;
	sums->origin = label;
	sums->origin_weight = weight;
}

static pg_attribute_always_inline void
add_to_sums(LinearSums *sums, const SamplePoint *point, double weight)
{
	double error = point->observed - point->fitted;
	DD from_origin, weighted;

	if (unlikely(weight > sums->origin_weight))
		move_origin(sums, point->observed, weight);
	from_origin = dd_sum(point->observed, -sums->origin);
	weighted = weight == 1 ? from_origin : dd_mul(from_origin, dd_from(weight));

	accumulate(&sums->weight_sum, weight);
	sums->label_peak = Max(sums->label_peak, fabs(point->observed));
	accumulate(&sums->absolute_error, weight * fabs(error));
	accumulate(&sums->squared_error, weight * error * error);
	sums->label_sum = dd_add(sums->label_sum, weighted);
	sums->label_squares = dd_add(sums->label_squares, dd_mul(weighted, from_origin));
}

/*
 * Add the row that the scorer has read, which must have a label and a weight above 0.  "model" is
 * the SQL value of the scorer's model.  It is an error if the label or the fitted value is so large
 * that the sums could overflow.
 */
void
linear_tally_add(LinearTally *tally, const Scorer *scorer, Datum model, double weight)
{
	const Reader *reader = scorer->reader;
	int label = scorer->formula->ninputs;
	Line line = is_line(scorer) ? (Line){scorer->intercepts[0], scorer->multipliers[0]} : NO_LINE;
	SamplePoint point;

	Assert(!reader->missing[label] && weight > 0);
	point = (SamplePoint){reader->numbers[label], scorer_mean(scorer),
						  is_line(scorer) ? scorer->values[0] : NAN};
	if (!(fabs(point.observed) <= LARGEST_MAGNITUDE))
		report_out_of_range(formula_label(scorer->formula)->name, point.observed);
	check_fitted_value(point.fitted, weight);

	if (unlikely(!tally->label))
		start(tally, formula_label(scorer->formula)->name,
			  is_line(scorer) ? describe_predictor(scorer->model->design.spec, model) : NULL, line);
	compare_line(tally, line);

	/* With a constant weight, the compiler drops the multiplications from the usual case. */
	if (weight == 1)
		add_to_sums(&tally->sums, &point, 1);
	else
		add_to_sums(&tally->sums, &point, weight);
	sample_add(&tally->sample, &point);
}

/* Add a row that no model scored.  It is an error if either number is not finite, or too large. */
void
linear_tally_add_fitted(LinearTally *tally, double label, double fitted)
{
	SamplePoint point = {label, fitted, NAN};

	if (!(fabs(label) <= LARGEST_MAGNITUDE))
		report_out_of_range("label", label);
	if (!isfinite(fitted))
		report_out_of_range("fitted", fitted);
	check_fitted_value(fitted, 1);
	if (unlikely(!tally->label))
		start(tally, "label", NULL, NO_LINE);
	add_to_sums(&tally->sums, &point, 1);
	sample_add(&tally->sample, &point);
}

/* Write the tally to a parcel, for linear_tally_merge(). */
void
linear_tally_send(LinearTally *tally, ParcelWriter *parcel)
{
	parcel_put_text(parcel, tally->label);
	if (!tally->label)
		return;
	parcel_put_text(parcel, tally->predictor);
	parcel_put(parcel, &tally->line, sizeof(Line));
	parcel_put(parcel, &tally->sums, sizeof(LinearSums));
	sample_send(&tally->sample, parcel);
}

static void
merge_sums(LinearSums *sums, LinearSums other)
{
	if (other.origin_weight > sums->origin_weight)
		move_origin(sums, other.origin, other.origin_weight);
	else
		move_origin(&other, sums->origin, sums->origin_weight);
	accumulate_sum(&sums->weight_sum, other.weight_sum);
	accumulate_sum(&sums->absolute_error, other.absolute_error);
	accumulate_sum(&sums->squared_error, other.squared_error);
	sums->label_sum = dd_add(sums->label_sum, other.label_sum);
	sums->label_squares = dd_add(sums->label_squares, other.label_squares);
	sums->label_peak = Max(sums->label_peak, other.label_peak);
}

/* Add the rows of the tally that linear_tally_send() wrote. */
void
linear_tally_merge(LinearTally *tally, ParcelReader *parcel)
{
	const char *label = parcel_get_text(parcel);
	const char *predictor;
	Line line;
	LinearSums sums;

	if (!label)
		return;
	predictor = parcel_get_text(parcel);
	parcel_get(parcel, &line, sizeof(line));
	parcel_get(parcel, &sums, sizeof(sums));

	if (!tally->label)
		start(tally, label, predictor, line);
	compare_line(tally, predictor ? line : NO_LINE);
	merge_sums(&tally->sums, sums);
	sample_merge(&tally->sample, parcel);
}

static double
label_variance(const LinearTally *tally, DD weight)
{
	DD mean = dd_div(tally->sums.label_sum, weight);

	return dd_sub(dd_div(tally->sums.label_squares, weight), dd_mul(mean, mean)).hi;
}

/*
 * Return the measures of the rows so far, whose counts are "totals".  The sample is allocated in
 * the current memory context, and the names point into the tally.  It is an error if the labels are
 * so small that their squares underflow.
 */
LinearEvaluation
linear_tally_evaluate(LinearTally *tally, RowTotals totals)
{
	double mean_squared_error = mean_of_sum(tally->sums.squared_error, totals.weight);
	int count;
	const SamplePoint *points = sample_points(&tally->sample, &count);

	if (tally->sums.label_peak > 0 && tally->sums.label_peak < SMALLEST_MAGNITUDE)
		report_too_small(tally->label);
	return (LinearEvaluation){.n = totals.n,
							  .n_skipped = totals.n_skipped,
							  .rmse = sqrt(mean_squared_error),
							  .mae = mean_of_sum(tally->sums.absolute_error, totals.weight),
							  .r2 = 1 -
									ratio(mean_squared_error, label_variance(tally, totals.weight)),
							  .label = tally->label,
							  .predictor = tally->predictor,
							  .sample = records_to_array(points, sizeof(SamplePoint), count)};
}
