/*
 * evaluate.c
 *	  The aggregates that evaluate a model.
 *
 * The arguments of a transition function are the state and a model, and then either a row that
 * holds the label, or a label and the features.  In both forms, the last argument may also hold the
 * column of weights that the model names.  Options may follow.  Scores from elsewhere come without
 * a model, as a label and a number.
 *
 * In a parallel plan each process tallies its own rows, and sends the leader a parcel for each
 * group.  The leader merges the tallies, and sorts all the scores for the AUC or the deciles.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "call/calls.h"
#include "call/partial_states.h"
#include "call/results.h"
#include "entry/score.h"
#include "evaluate/options.h"
#include "evaluate/tally.h"
#include "model/cache.h"

PG_FUNCTION_INFO_V1(logreg_evaluate_transition);
PG_FUNCTION_INFO_V1(logreg_evaluate_final);
PG_FUNCTION_INFO_V1(linreg_evaluate_transition);
PG_FUNCTION_INFO_V1(linreg_evaluate_final);
PG_FUNCTION_INFO_V1(glm_evaluate_transition);
PG_FUNCTION_INFO_V1(glm_evaluate_final);
PG_FUNCTION_INFO_V1(probability_evaluate_transition);
PG_FUNCTION_INFO_V1(fitted_evaluate_transition);
PG_FUNCTION_INFO_V1(evaluate_serialize);
PG_FUNCTION_INFO_V1(parcel_deserialize);
PG_FUNCTION_INFO_V1(evaluate_combine);

#define ARG_MODEL 1
#define ARG_LABEL 2

/* What a transition function keeps in fn_extra. */
typedef struct EvaluateSite
{
	ScorerCache *cache;
	Oid text_model_type;  /* if the model comes as text, the type to read it as */
	Datum constant_model; /* and if that text is constant, the result; otherwise 0 */
	Datum model;		  /* that of the latest row */
	int features_argument;
	bool has_options; /* they are the argument after the features */
	bool options_are_constant;
	EvaluationOptions options; /* those of the latest row */
	Column label;			   /* set only if the label is an argument of its own */
	bool sends_to_leader;	   /* this is a parallel worker, and the aggregate is partial */
} EvaluateSite;

typedef enum TallyKind
{
	TALLY_LOGISTIC,
	TALLY_LINEAR,
	TALLY_MEANS
} TallyKind;

/* The aggregates' state for one group. */
typedef struct EvaluateState
{
	RowCounts rows;
	UnseenRows unseen;
	TallyKind kind;
	union
	{
		LogisticTally *logistic;
		LinearTally *linear;
		MeanTally *means;
	};
} EvaluateState;

/*
 * Return the number of the argument that holds the features.  SQL cannot tell (model, data,
 * options) from (model, label, features), since either may end with jsonb.  But a label is never a
 * row or JSON.
 */
static int
find_features(FunctionCallInfo fcinfo)
{
	Oid type = getBaseType(call_argument_type(fcinfo->flinfo, ARG_LABEL));
	bool is_data = type_is_rowtype(type) || type == JSONBOID || type == JSONOID;

	return PG_NARGS() == ARG_LABEL + 1 || (PG_NARGS() == ARG_LABEL + 2 && is_data) ? ARG_LABEL
																				   : ARG_LABEL + 1;
}

static EvaluationOptions
read_options(FunctionCallInfo fcinfo, const EvaluateSite *site, TallyKind kind)
{
	int last = PG_NARGS() - 1;
	Jsonb *object;

	if (!site->has_options || PG_ARGISNULL(last))
		return evaluation_options_parse(NULL, kind == TALLY_LOGISTIC);
	object = call_argument_json(fcinfo, last);
	if (!object || !JB_ROOT_IS_OBJECT(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("options must be a JSON object"),
				errhint("Write them as in '%s'.",
						kind == TALLY_LOGISTIC ? "{\"threshold\": 0.6}" : "{\"weights\": \"w\"}"));
	return evaluation_options_parse(object, kind == TALLY_LOGISTIC);
}

/* Return the type of model that the aggregates of this kind take. */
static Oid
find_model_type(FmgrInfo *flinfo, TallyKind kind)
{
	static const char *const names[] = {[TALLY_LOGISTIC] = "logreg_model",
										[TALLY_LINEAR] = "linreg_model",
										[TALLY_MEANS] = "glm_model"};

	return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(names[kind]),
						   ObjectIdGetDatum(get_func_namespace(flinfo->fn_oid)));
}

/* Return the argument that holds the model, which must not be NULL, as a value of its type. */
static inline Datum
model_argument(FunctionCallInfo fcinfo, const EvaluateSite *site)
{
	if (likely(!OidIsValid(site->text_model_type)))
		return PG_GETARG_DATUM(ARG_MODEL);
	if (site->constant_model)
		return site->constant_model;
	return OidInputFunctionCall(F_RECORD_IN, TextDatumGetCString(PG_GETARG_DATUM(ARG_MODEL)),
								site->text_model_type, -1);
}

static EvaluateSite *
create_site(FunctionCallInfo fcinfo, TallyKind kind)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	EvaluateSite *site = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(EvaluateSite));
	bool model_is_constant = aggregate_argument_is_constant(fcinfo, ARG_MODEL);
	int features = find_features(fcinfo);
	Input *input = input_describe(call_argument_type(flinfo, features), flinfo->fn_mcxt);

	site->features_argument = features;
	site->has_options = features < PG_NARGS() - 1;
	site->options_are_constant =
		!site->has_options || aggregate_argument_is_constant(fcinfo, features + 1);
	site->options = read_options(fcinfo, site, kind);
	input->with_label = features == ARG_LABEL;
	input->with_weight = !site->options.is_unweighted;
	input->weights = site->options.weights;
	if (!input->with_label)
		site->label =
			column_of_type(ARRAY_FORM_LABEL, call_argument_type(flinfo, ARG_LABEL), ARG_LABEL);
	site->sends_to_leader = aggregate_sends_to_leader(fcinfo);
	if (call_argument_type(flinfo, ARG_MODEL) == TEXTOID)
	{
		MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);

		site->text_model_type = find_model_type(flinfo, kind);
		if (model_is_constant && !PG_ARGISNULL(ARG_MODEL))
			site->constant_model = model_argument(fcinfo, site);
		MemoryContextSwitchTo(caller);
	}
	site->cache = scorer_cache_create(input, model_is_constant, false);
	return flinfo->fn_extra = site;
}

/* Take the current row's options.  The column of weights is fixed, since the scorers read it. */
static pg_noinline void
update_options(FunctionCallInfo fcinfo, EvaluateSite *site, TallyKind kind)
{
	EvaluationOptions options = read_options(fcinfo, site, kind);

	if (options.is_unweighted != site->options.is_unweighted ||
		strcmp(NameStr(options.weights), NameStr(site->options.weights)) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"weights\" must be the same for all rows"),
				errhint("Call the aggregate once for each column of weights."));
	site->options = options;
}

/* Raise an error unless the options suit the scorer's model and the row that it has read. */
static pg_noinline void
check_options(const EvaluationOptions *options, const Scorer *scorer)
{
	if (options->has_threshold)
		require_two_classes(scorer->model, "Leave out the option \"threshold\".");
	if (NameStr(options->weights)[0] && !scorer->reader->has_weight)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("the row has no column \"%s\"", NameStr(options->weights)),
				errhint("Set the option \"weights\" to one of its columns, or to null."));
}

static Scorer *
skip_row(RowCounts *rows, const Scorer *scorer)
{
	row_counts_skip(rows, scorer);
	return NULL;
}

/*
 * Read the arguments' row and its label, and return the scorer that holds them.  If the row has no
 * score or the label's argument is NULL, count the row as skipped and return NULL.
 */
static Scorer *
read_labelled_row(FunctionCallInfo fcinfo, EvaluateState *state)
{
	RowCounts *rows = &state->rows;
	EvaluateSite *site =
		fcinfo->flinfo->fn_extra ? fcinfo->flinfo->fn_extra : create_site(fcinfo, state->kind);
	Scorer *scorer;
	bool has_score;

	if (unlikely(!site->options_are_constant))
		update_options(fcinfo, site, state->kind);
	if (PG_ARGISNULL(ARG_MODEL) || PG_ARGISNULL(site->features_argument))
		return skip_row(rows, NULL);
	site->model = model_argument(fcinfo, site);
	scorer = scorer_cache_get(site->cache, site->model);

	/*
	 * A row without a label is skipped, so it need be read only if it may have a weight to count.
	 */
	if (PG_ARGISNULL(ARG_LABEL) && !scorer->reader->weight_is_optional)
		return skip_row(rows, NULL);
	has_score = scorer_read(scorer, PG_GETARG_DATUM(site->features_argument));
	if (unlikely(site->has_options))
		check_options(&site->options, scorer);
	if (!has_score || PG_ARGISNULL(ARG_LABEL))
	{
		if (site->sends_to_leader)
			unseen_rows_keep(&state->unseen, GetMemoryChunkContext(state));
		return skip_row(rows, scorer);
	}
	if (!scorer->input->with_label)
		scorer_read_label(scorer, PG_GETARG_DATUM(ARG_LABEL), &site->label);
	return scorer;
}

/* Return the state in argument 0, or a new one if that is NULL. */
static EvaluateState *
group_state(FunctionCallInfo fcinfo, TallyKind kind)
{
	MemoryContext context;
	EvaluateState *state;

	if (likely(!PG_ARGISNULL(0)))
		return (EvaluateState *) PG_GETARG_POINTER(0);
	context = aggregate_context(fcinfo);
	state = MemoryContextAllocZero(context, sizeof(EvaluateState));
	state->kind = kind;
	if (kind == TALLY_LOGISTIC)
		state->logistic = logistic_tally_create(context);
	else if (kind == TALLY_LINEAR)
		state->linear = linear_tally_create(context);
	else
		state->means = mean_tally_create(context);
	return state;
}

/* Add the failures and the successes of the row that the scorer has read, each to its class. */
static void
tally_counts(EvaluateState *state, Scorer *scorer, double threshold)
{
	Counts counts = scorer->counts;
	double each;

	if (scorer->reader->missing[scorer->formula->ninputs])
	{
		row_counts_skip(&state->rows, scorer);
		return;
	}
	each = row_counts_measure(&state->rows, scorer) / counts_trials(counts);
	if (counts.failures > 0)
		logistic_tally_add(state->logistic, scorer, 0, each * counts.failures, threshold);
	if (counts.successes > 0)
		logistic_tally_add(state->logistic, scorer, 1, each * counts.successes, threshold);
}

/* The transition function of logreg_evaluate.  A row with no score or no label is skipped. */
Datum
logreg_evaluate_transition(PG_FUNCTION_ARGS)
{
	EvaluateState *state = group_state(fcinfo, TALLY_LOGISTIC);
	Scorer *scorer = read_labelled_row(fcinfo, state);
	const EvaluateSite *site = fcinfo->flinfo->fn_extra;
	int actual;

	if (!scorer)
		PG_RETURN_POINTER(state);
	if (scorer->reads_counts)
	{
		tally_counts(state, scorer, site->options.threshold);
		PG_RETURN_POINTER(state);
	}
	actual = scorer_find_class(scorer);
	if (actual < 0)
		row_counts_skip(&state->rows, scorer);
	else
		logistic_tally_add(state->logistic, scorer, actual,
						   row_counts_measure(&state->rows, scorer), site->options.threshold);
	PG_RETURN_POINTER(state);
}

/* As read_labelled_row(), for a label that is a number.  A row that lacks it is skipped too. */
static inline Scorer *
read_row_with_number(FunctionCallInfo fcinfo, EvaluateState *state)
{
	Scorer *scorer = read_labelled_row(fcinfo, state);

	if (scorer && scorer->reader->missing[scorer->formula->ninputs])
		return skip_row(&state->rows, scorer);
	return scorer;
}

/* The transition function of linreg_evaluate.  A row with no score or no label is skipped. */
Datum
linreg_evaluate_transition(PG_FUNCTION_ARGS)
{
	EvaluateState *state = group_state(fcinfo, TALLY_LINEAR);
	Scorer *scorer = read_row_with_number(fcinfo, state);
	const EvaluateSite *site = fcinfo->flinfo->fn_extra;

	if (scorer)
		linear_tally_add(state->linear, scorer, site->model,
						 row_counts_measure(&state->rows, scorer));
	PG_RETURN_POINTER(state);
}

/* The transition function of glm_evaluate.  A row with no score or no label is skipped. */
Datum
glm_evaluate_transition(PG_FUNCTION_ARGS)
{
	EvaluateState *state = group_state(fcinfo, TALLY_MEANS);
	Scorer *scorer = read_row_with_number(fcinfo, state);

	if (scorer)
		mean_tally_add(state->means, scorer, row_counts_measure(&state->rows, scorer));
	PG_RETURN_POINTER(state);
}

/* Count a row of a label and a score.  Returns false if it is skipped because either is NULL. */
static bool
count_scored_row(FunctionCallInfo fcinfo, EvaluateState *state)
{
	bool is_complete = !PG_ARGISNULL(1) && !PG_ARGISNULL(2);

	state->rows.measured += is_complete;
	state->rows.skipped += !is_complete;
	return is_complete;
}

/* The transition function of logreg_evaluate(label, probability), for either type of label. */
Datum
probability_evaluate_transition(PG_FUNCTION_ARGS)
{
	EvaluateState *state = group_state(fcinfo, TALLY_LOGISTIC);
	double label, probability;

	if (!count_scored_row(fcinfo, state))
		PG_RETURN_POINTER(state);
	label =
		call_argument_type(fcinfo->flinfo, 1) == BOOLOID ? PG_GETARG_BOOL(1) : PG_GETARG_FLOAT8(1);
	probability = PG_GETARG_FLOAT8(2);
	if (label != 0 && label != 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("label must be 0 or 1, not %g", label),
				errhint("Pass a condition that holds for the positive class, as in label = 2."));
	if (!(probability >= 0 && probability <= 1))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("probability must be from 0 to 1, not %g", probability),
				errhint("Convert log odds with 1 / (1 + exp(-score))."));
	logistic_tally_add_probability(state->logistic, label == 1, probability);
	PG_RETURN_POINTER(state);
}

/* The transition function of linreg_evaluate(label, fitted). */
Datum
fitted_evaluate_transition(PG_FUNCTION_ARGS)
{
	EvaluateState *state = group_state(fcinfo, TALLY_LINEAR);

	if (count_scored_row(fcinfo, state))
		linear_tally_add_fitted(state->linear, PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2));
	PG_RETURN_POINTER(state);
}

/* The serial function of the aggregates: return a parcel that holds the state. */
Datum
evaluate_serialize(PG_FUNCTION_ARGS)
{
	EvaluateState *state = (EvaluateState *) PG_GETARG_POINTER(0);
	ParcelWriter *parcel = aggregate_parcel_writer(fcinfo);

	parcel_put(parcel, &state->kind, sizeof(TallyKind));
	parcel_put(parcel, &state->rows, sizeof(RowCounts));
	unseen_rows_send(&state->unseen, parcel);
	if (state->kind == TALLY_LOGISTIC)
		logistic_tally_send(state->logistic, parcel);
	else if (state->kind == TALLY_LINEAR)
		linear_tally_send(state->linear, parcel);
	else
		mean_tally_send(state->means, parcel);
	PG_RETURN_BYTEA_P(parcel_end(parcel));
}

/*
 * The deserial function of these aggregates and of _margins.  Building a state only to merge it
 * would copy its contents twice, so the parcel stands for the state.
 */
Datum
parcel_deserialize(PG_FUNCTION_ARGS)
{
	/*
	 * A parcel may name a file, so it must come from this query.  An extension that calls us from
	 * within its own aggregate, and so without an expression, has it from another server or a user.
	 */
	if (!fcinfo->flinfo->fn_expr)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot combine partial results that were made outside this query"));
	PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_PP(0));
}

/*
 * The combine function of the aggregates: merge a parcel into the state.  The parcel is NULL if
 * its process had no rows.
 */
Datum
evaluate_combine(PG_FUNCTION_ARGS)
{
	ParcelReader *parcel;
	EvaluateState *state;
	TallyKind kind;
	RowCounts rows;

	if (PG_ARGISNULL(1))
	{
		fcinfo->isnull = PG_ARGISNULL(0);
		return PG_GETARG_DATUM(0);
	}
	parcel = parcel_open((const bytea *) PG_GETARG_POINTER(1));
	parcel_get(parcel, &kind, sizeof(kind));
	parcel_get(parcel, &rows, sizeof(rows));
	unseen_rows_receive(parcel);

	state = group_state(fcinfo, kind);
	row_counts_merge(&state->rows, &rows);
	if (kind == TALLY_LOGISTIC)
		logistic_tally_merge(state->logistic, parcel);
	else if (kind == TALLY_LINEAR)
		linear_tally_merge(state->linear, parcel);
	else
		mean_tally_merge(state->means, parcel);
	parcel_close(parcel);
	PG_RETURN_POINTER(state);
}

/* The final function of logreg_evaluate.  A window may add more rows to the state afterwards. */
Datum
logreg_evaluate_final(PG_FUNCTION_ARGS)
{
	EvaluateState *state = (EvaluateState *) PG_GETARG_POINTER(0);
	LogisticEvaluation evaluation =
		logistic_tally_evaluate(state->logistic, row_counts_totals(&state->rows));

	return logistic_evaluation_write(&evaluation,
									 result_descriptor(fcinfo, &fcinfo->flinfo->fn_extra));
}

/* The final function of linreg_evaluate.  A window may add more rows to the state afterwards. */
Datum
linreg_evaluate_final(PG_FUNCTION_ARGS)
{
	EvaluateState *state = (EvaluateState *) PG_GETARG_POINTER(0);
	LinearEvaluation evaluation =
		linear_tally_evaluate(state->linear, row_counts_totals(&state->rows));

	return linear_evaluation_write(&evaluation,
								   result_descriptor(fcinfo, &fcinfo->flinfo->fn_extra));
}

/* The final function of glm_evaluate.  A window may add more rows to the state afterwards. */
Datum
glm_evaluate_final(PG_FUNCTION_ARGS)
{
	EvaluateState *state = (EvaluateState *) PG_GETARG_POINTER(0);
	GlmEvaluation evaluation = mean_tally_evaluate(state->means, row_counts_totals(&state->rows));

	return glm_evaluation_write(&evaluation, result_descriptor(fcinfo, &fcinfo->flinfo->fn_extra));
}
