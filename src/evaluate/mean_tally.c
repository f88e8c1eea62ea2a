/*
 * mean_tally.c
 *	  Measuring how close the means of a glm_model come to its labels.
 *
 * The null model has the rows' offsets, and the intercept that suits those rows best.  Neither it
 * nor the deciles can be known until the last row, so the rows are kept, within the budget.  Each
 * has its score before the offsets as its one term.  The solver's passes then give both deviances.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"
#include "utils/memutils.h"

#include "encode/labels.h"
#include "evaluate/deciles.h"
#include "evaluate/tally.h"
#include "solve/family/table.h"
#include "solve/fit/null_model.h"
#include "solve/pass/local.h"

/* A null deviance must be this many times its estimated rounding error to be taken as real. */
#define ROUNDING_MARGIN 100

/* A row on its way into the store, or to another process. */
typedef struct ScoredRow
{
	double label;
	double weight;
	double offset;
	double values[SCORED_VALUES];
} ScoredRow;

struct MeanTally
{
	RowStore rows;
	const char *label; /* the label's name; NULL before the first row */
	const Family *family;
	double shape;

	/* These two sums are made by accumulate(). */
	DD absolute_error;
	DD squared_error;

	/* The rows' models differ in their shapes, or one gave a mean that its family cannot have. */
	bool lacks_deviance;
};

/* Create an empty tally, which lasts until the memory context is reset. */
MeanTally *
mean_tally_create(MemoryContext context)
{
	MeanTally *tally = MemoryContextAllocZero(context, sizeof(MeanTally));

	store_init(&tally->rows, pool_for(context), (RecordFields){.weight = true, .offset = true});
	return tally;
}

/* Note the model of some more rows.  It is an error if its family or its link is another. */
static void
note_model(MeanTally *tally, const char *label, const Family *family, double shape)
{
	if (unlikely(!tally->label))
	{
		tally->label = MemoryContextStrdup(GetMemoryChunkContext(tally), label);
		tally->family = family;
		tally->shape = shape;
	}
	if (family != tally->family)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot evaluate models of different families or links together"),
				errdetail("One is %s with the %s link, and another is %s with the %s link.",
						  tally->family->name, tally->family->link->name, family->name,
						  family->link->name),
				errhint("Group the rows by their model."));
	tally->lacks_deviance |= family->shape != SHAPE_NONE && shape != tally->shape;
}

static void
add_row(MeanTally *tally, const ScoredRow *scored)
{
	static const Feature features[SCORED_VALUES] = {FIRST_STORED_FEATURE, FIRST_STORED_FEATURE + 1,
													FIRST_STORED_FEATURE + 2};
	double error = scored->label - scored->values[SCORED_MEAN];
	Row row = {.response = scored->label,
			   .weight = scored->weight,
			   .offset = scored->offset,
			   .dense = scored->values};

	accumulate(&tally->absolute_error, row.weight * fabs(error));
	accumulate(&tally->squared_error, row.weight * error * error);
	if (!store_append(&tally->rows, &row))
		store_append_to_new_block(&tally->rows, &(Layout){features, SCORED_VALUES, false}, &row);
}

/* Return how much exposure a row of weight 1 has. */
static double
exposure_of(const Link *link, double offset)
{
	if (!link->offset_is_exposure || offset == 0)
		return 1;
	if (fabs(offset) > EXPONENT_LIMIT)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("the offset %g is too large to evaluate", offset),
				errhint("Under the log link, an offset is the logarithm of the exposure."));
	return link->mean(offset);
}

/*
 * Add the row that the scorer has read, which must have a label and a weight above 0.  It is an
 * error if the label is outside the family's range, or the mean so large that sums could overflow.
 */
void
mean_tally_add(MeanTally *tally, const Scorer *scorer, double weight)
{
	const Model *model = scorer->model;
	const Family *family = model_family(model);
	double score = scorer_score_before_offsets(scorer, 0);
	double offset = row_offset(scorer->formula, scorer->reader);
	double mean = scorer_mean(scorer);
	ScoredRow row = {scorer->reader->numbers[scorer->formula->ninputs],
					 weight,
					 offset,
					 {[SCORED_SCORE] = score,
					  [SCORED_MEAN] = mean,
					  [SCORED_EXPOSURE] = weight * exposure_of(family->link, offset)}};

	if (!family_accepts_response(family, row.label))
		report_bad_response(model->design.spec, scorer->reader);
	check_fitted_value(mean, weight);
	note_model(tally, formula_label(scorer->formula)->name, family, model->shape);
	tally->lacks_deviance |= family->link->is_reciprocal && mean < 0;
	add_row(tally, &row);
}

static void
put_row(const RowBlock *block pg_attribute_unused(), const Row *row, void *parcel)
{
	ScoredRow scored = {.label = row->response, .weight = row->weight, .offset = row->offset};

	memcpy(scored.values, row->dense, sizeof(scored.values));
	parcel_put(parcel, &scored, sizeof(scored));
}

/* Write the tally to a parcel, for mean_tally_merge(). */
void
mean_tally_send(MeanTally *tally, ParcelWriter *parcel)
{
	parcel_put_text(parcel, tally->label);
	if (!tally->label)
		return;
	parcel_put(parcel, &(int){family_number(tally->family)}, sizeof(int));
	parcel_put(parcel, &tally->shape, sizeof(double));
	parcel_put(parcel, &tally->lacks_deviance, sizeof(bool));
	parcel_put(parcel, &tally->rows.nrows, sizeof(int64));
	store_visit(&tally->rows, put_row, parcel);
}

/* Add the rows of the tally that mean_tally_send() wrote. */
void
mean_tally_merge(MeanTally *tally, ParcelReader *parcel)
{
	const char *label = parcel_get_text(parcel);
	int family;
	double shape;
	bool lacks_deviance;
	int64 count;
	ScoredRow row;

	if (!label)
		return;
	parcel_get(parcel, &family, sizeof(family));
	parcel_get(parcel, &shape, sizeof(shape));
	parcel_get(parcel, &lacks_deviance, sizeof(lacks_deviance));
	parcel_get(parcel, &count, sizeof(count));
	note_model(tally, label, family_numbered(family), shape);
	tally->lacks_deviance |= lacks_deviance;
	for (int64 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		parcel_get(parcel, &row, sizeof(row));
		add_row(tally, &row);
	}
}

/*
 * Set the mean deviance, and the share of the null model's that it explains.  The share is left
 * alone if the null model is perfect but for rounding, which is so if the rows have one rate.
 */
static void
measure_deviance(MeanTally *tally, double weight, GlmEvaluation *evaluation)
{
	/* The passes see two terms: the constant, and the feature that holds SCORED_SCORE. */
	static const int term_of[FIRST_STORED_FEATURE + SCORED_VALUES] = {0, -1, 1, -1, -1};
	static const double as_scored[] = {0, 1};
	FitOptions options = {.family = tally->family,
						  .intercept = true,
						  .shape = tally->family->shape == SHAPE_NONE ? 0 : tally->shape};
	LocalRows rows = {.reader = store_reader(&tally->rows),
					  .nterms = lengthof(as_scored),
					  .nfeatures = lengthof(term_of),
					  .term_of = term_of,
					  .has_offsets = true};
	FitData data = {.nterms = rows.nterms,
					.nrows = tally->rows.nrows,
					.weight = weight,
					.source = local_source(&rows)};
	Problem *problem = problem_create(&options, &data, 1);
	ResponseTotals totals = problem_total_responses(problem);
	NullModel null = null_model_fit(problem, &totals);
	Pass pass = problem_pass(problem, PASS_LOSS, as_scored);
	double score_scale = Max(problem->scales.score, fabs(null.intercepts[0]));
	double rounding =
		DBL_EPSILON * weight * problem->scales.variance * score_scale *
		(tally->family->least_squares ? DBL_EPSILON * score_scale : problem->scales.score);
	PassResult result;

	data.source->run(data.source, &pass, &result);
	store_reader_free(rows.reader);
	evaluation->mean_deviance = 2 * Max(result.loss, 0) / weight;
	if (!null.is_at_bound && null.deviance > ROUNDING_MARGIN * rounding)
		evaluation->deviance_explained = 1 - evaluation->mean_deviance * weight / null.deviance;
}

/*
 * Return the measures of the rows so far, whose counts are "totals".  The deciles are allocated in
 * the current memory context, and the label's name points into the tally.
 */
GlmEvaluation
mean_tally_evaluate(MeanTally *tally, RowTotals totals)
{
	GlmEvaluation evaluation = {.n = totals.n,
								.n_skipped = totals.n_skipped,
								.mean_deviance = NAN,
								.deviance_explained = NAN,
								.rmse = sqrt(mean_of_sum(tally->squared_error, totals.weight)),
								.mae = mean_of_sum(tally->absolute_error, totals.weight),
								.label = tally->label};
	Decile deciles[DECILES];
	MemoryContext work, caller;

	if (!tally->label)
		return evaluation;

	/* Deleting this context frees the passes' buffers, and the sort's blocks and file. */
	work = AllocSetContextCreate(CurrentMemoryContext, "pgfit evaluation", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(work);
	if (!tally->lacks_deviance)
		measure_deviance(tally, totals.weight.hi, &evaluation);
	deciles_total(&tally->rows, tally->family->link, deciles);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(work);

	evaluation.deciles = records_to_array(deciles, sizeof(Decile), DECILES);
	return evaluation;
}
