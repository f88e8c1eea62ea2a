/*
 * influence.c
 *	  The functions that measure a training row's residual and influence.
 *
 * The arguments are a model, and then either a row that holds the label, or a label, the features
 * and perhaps a weight.
 */
#include "postgres.h"

#include "call/calls.h"
#include "call/results.h"
#include "infer/influence.h"
#include "model/cache.h"

PG_FUNCTION_INFO_V1(row_influence_measures);

#define ARG_MODEL 0
#define ARG_ROW 1
#define ARG_LABEL 1
#define ARG_FEATURES 2
#define ARG_WEIGHT 3

/* What the function keeps in fn_extra. */
typedef struct InfluenceSite
{
	ScorerCache *cache;
	int data;	  /* the argument that holds the predictors */
	Column label; /* set only if the label is an argument of its own */
	void *result; /* for result_descriptor() */
} InfluenceSite;

static InfluenceSite *
create_site(FunctionCallInfo fcinfo)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	InfluenceSite *site = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(InfluenceSite));
	Input *input;

	site->data = PG_NARGS() > ARG_FEATURES ? ARG_FEATURES : ARG_ROW;
	input = input_describe(call_argument_type(flinfo, site->data), flinfo->fn_mcxt);
	input->with_label = site->data == ARG_ROW;
	input->with_weight = true;
	if (!input->with_label)
		site->label =
			column_of_type(ARRAY_FORM_LABEL, call_argument_type(flinfo, ARG_LABEL), ARG_LABEL);
	site->cache = scorer_cache_create(input, call_argument_is_constant(flinfo, ARG_MODEL), true);
	return flinfo->fn_extra = site;
}

/* Return the response of the row that the scorer has read, or NaN if its label is missing. */
static double
read_response(Scorer *scorer)
{
	const Family *family = model_family(scorer->model);
	int label = scorer->formula->ninputs;
	double response = scorer->reader->numbers[label];

	if (family_has_classes(family) && !scorer->reads_counts)
	{
		int class = scorer_find_class(scorer);

		return class < 0 ? NAN : class;
	}
	if (scorer->reader->missing[label])
		return NAN;
	if (!scorer->reads_counts && !family_accepts_response(family, response))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("label \"%s\" contains %g", formula_label(scorer->formula)->name, response),
				errdetail("It must be %s.", family->response_phrase),
				errhint("Pass the rows that the model was trained on."));
	return response;
}

/*
 * Return the weight that the row had in training.  Under frequency weights it stands for several
 * rows, and is measured as one of them.  A leverage is in proportion to any other weight, so it is
 * an error if the row lacks that.
 */
static double
read_weight(const Scorer *scorer)
{
	const Options *options = model_options(scorer->model);
	const Reader *reader = scorer->reader;
	double trials = scorer->reads_counts ? counts_trials(scorer->counts) : 1;
	double weight = reader->has_weight ? reader_weight(reader) : 1;

	if (options->weight_type == WEIGHTS_FREQUENCY)
		return trials;
	if (options->weights && !reader->has_weight)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("the model was trained with weights, and the row lacks \"%s\"",
					   options->weights),
				errhint("Pass the weight that the row had in training."));
	return weight * trials;
}

/* As read_weight(), for a weight that is an argument of its own. */
static double
take_weight(const Scorer *scorer, double weight)
{
	if (!(weight >= 0 && isfinite(weight)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("weight must be finite, and not negative"),
				errhint("Pass the weight that the row had in training."));
	return weight > 0 && model_options(scorer->model)->weight_type == WEIGHTS_FREQUENCY ? 1
																						: weight;
}

/*
 * linreg_influence(model, data) and linreg_influence(model, label, features [, weight]): return a
 * pgfit_influence, or NULL for a row that training would skip.
 */
Datum
row_influence_measures(PG_FUNCTION_ARGS)
{
	InfluenceSite *site = fcinfo->flinfo->fn_extra ? fcinfo->flinfo->fn_extra : create_site(fcinfo);
	Scorer *scorer = scorer_cache_get(site->cache, PG_GETARG_DATUM(ARG_MODEL));
	double response, weight;
	Influence influence;
	ResultRow row;

	check_supports_influence(scorer->model);
	if (!model_has_estimates(scorer->model) || !scorer_read(scorer, PG_GETARG_DATUM(site->data)))
		PG_RETURN_NULL();
	if (!scorer->input->with_label)
		scorer_read_label(scorer, PG_GETARG_DATUM(ARG_LABEL), &site->label);
	response = read_response(scorer);
	if (isnan(response))
		PG_RETURN_NULL();
	weight = PG_NARGS() > ARG_WEIGHT ? take_weight(scorer, PG_GETARG_FLOAT8(ARG_WEIGHT))
									 : read_weight(scorer);
	if (weight == 0)
		PG_RETURN_NULL();

	influence = row_influence(scorer, response, weight);
	row.ncolumns = 0;
	result_add_number(&row, influence.fitted);
	result_add_number(&row, influence.residual);
	result_add_number(&row, influence.standardized);
	result_add_number(&row, influence.leverage);
	result_add_number(&row, influence.cooks_distance);
	return result_as_datum(&row, result_descriptor(fcinfo, &site->result));
}
