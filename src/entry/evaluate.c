/*
 * evaluate.c
 *	  The aggregates that evaluate a model, and the curve of an evaluation.
 *
 * The transition functions' arguments are the state and a model, then either a row that holds the
 * label, or a label and the features.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/tuplestore.h"
#include "utils/typcache.h"

#include "model/cache.h"
#include "report/curve.h"
#include "report/tally.h"
#include "server/calls.h"
#include "server/whole_rows.h"

PG_FUNCTION_INFO_V1(logreg_evaluate_transition);
PG_FUNCTION_INFO_V1(logreg_evaluate_final);
PG_FUNCTION_INFO_V1(linreg_evaluate_transition);
PG_FUNCTION_INFO_V1(linreg_evaluate_final);
PG_FUNCTION_INFO_V1(logreg_curve);

#define ARG_MODEL 1
#define ARG_LABEL 2

typedef struct EvaluateSite
{
	ScorerCache *cache;
	bool features_are_literal;
	Column label; /* if it is an argument */
} EvaluateSite;

typedef struct EvaluateState
{
	int64 n_skipped;
	union
	{
		LogisticTally *logistic;
		LinearTally *linear;
	};
} EvaluateState;

static EvaluateSite *
create_site(FunctionCallInfo fcinfo)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	EvaluateSite *site = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(EvaluateSite));
	Oid type = call_argument_type(flinfo, PG_NARGS() - 1);
	Input *input = input_describe(type == UNKNOWNOID ? TEXTOID : type, flinfo->fn_mcxt);

	input->with_label = PG_NARGS() - 1 == ARG_LABEL;
	if (!input->with_label)
		site->label =
			column_of_type(ARRAY_FORM_LABEL, call_argument_type(flinfo, ARG_LABEL), ARG_LABEL);
	if (input->form == INPUT_ROW)
		whole_rows_shorten(flinfo);
	site->features_are_literal = type == UNKNOWNOID;
	site->cache =
		scorer_cache_create(input, aggregate_argument_is_constant(fcinfo, ARG_MODEL), false);
	return flinfo->fn_extra = site;
}

/* A scorer that has read the row and its label, or NULL if the row has no score. */
static Scorer *
read_labelled_row(FunctionCallInfo fcinfo)
{
	EvaluateSite *site = fcinfo->flinfo->fn_extra ? fcinfo->flinfo->fn_extra : create_site(fcinfo);
	Datum features = PG_GETARG_DATUM(PG_NARGS() - 1);
	Scorer *scorer;

	if (PG_ARGISNULL(ARG_MODEL) || PG_ARGISNULL(ARG_LABEL) || PG_ARGISNULL(PG_NARGS() - 1))
		return NULL;
	scorer = scorer_cache_get(site->cache, PG_GETARG_DATUM(ARG_MODEL));
	if (scorer->input->with_label && scorer->model->design.spec->array_form)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the model was trained on arrays, and needs the label as an argument"),
				errhint("Pass the model, the label and the features, in that order."));

	if (unlikely(site->features_are_literal))
		features = CStringGetTextDatum(DatumGetCString(features));
	if (!scorer_read(scorer, features))
		return NULL;
	if (!scorer->input->with_label)
		scorer_read_label(scorer, PG_GETARG_DATUM(ARG_LABEL), &site->label);
	return scorer;
}

static EvaluateState *
group_state(FunctionCallInfo fcinfo, bool logistic)
{
	MemoryContext context;
	EvaluateState *state;

	if (likely(!PG_ARGISNULL(0)))
		return (EvaluateState *) PG_GETARG_POINTER(0);
	context = aggregate_context(fcinfo);
	state = MemoryContextAllocZero(context, sizeof(EvaluateState));
	if (logistic)
		state->logistic = logistic_tally_create(context);
	else
		state->linear = linear_tally_create(context);
	return state;
}

Datum
logreg_evaluate_transition(PG_FUNCTION_ARGS)
{
	EvaluateState *state = group_state(fcinfo, true);
	Scorer *scorer = read_labelled_row(fcinfo);

	if (!scorer || !logistic_tally_add(state->logistic, scorer))
		state->n_skipped++;
	PG_RETURN_POINTER(state);
}

Datum
linreg_evaluate_transition(PG_FUNCTION_ARGS)
{
	EvaluateState *state = group_state(fcinfo, false);
	Scorer *scorer = read_labelled_row(fcinfo);

	if (!scorer || !linear_tally_add(state->linear, scorer, PG_GETARG_DATUM(ARG_MODEL)))
		state->n_skipped++;
	PG_RETURN_POINTER(state);
}

static TupleDesc
result_descriptor(FmgrInfo *flinfo)
{
	if (!flinfo->fn_extra)
	{
		MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);

		flinfo->fn_extra = lookup_rowtype_tupdesc_copy(get_func_rettype(flinfo->fn_oid), -1);
		MemoryContextSwitchTo(caller);
	}
	return flinfo->fn_extra;
}

Datum
logreg_evaluate_final(PG_FUNCTION_ARGS)
{
	EvaluateState *state = (EvaluateState *) PG_GETARG_POINTER(0);
	LogisticEvaluation evaluation = logistic_tally_evaluate(state->logistic, state->n_skipped);

	return logistic_evaluation_write(&evaluation, result_descriptor(fcinfo->flinfo));
}

Datum
linreg_evaluate_final(PG_FUNCTION_ARGS)
{
	EvaluateState *state = (EvaluateState *) PG_GETARG_POINTER(0);
	LinearEvaluation evaluation = linear_tally_evaluate(state->linear, state->n_skipped);

	return linear_evaluation_write(&evaluation, result_descriptor(fcinfo->flinfo));
}

static void
put_curve_point(ReturnSetInfo *result, const CurvePoint *point)
{
	const Band *band = &point->band;
	Datum values[] = {Float8GetDatum(band->threshold),
					  Int32GetDatum(point->percentile),
					  Int64GetDatum((int64) band->n),
					  Int64GetDatum((int64) band->positives),
					  Float8GetDatum(band->predicted),
					  Float8GetDatum(band->positives / band->n),
					  Float8GetDatum(point->share),
					  Float8GetDatum(point->true_positive_rate),
					  Float8GetDatum(point->false_positive_rate),
					  Float8GetDatum(point->precision),
					  Float8GetDatum(point->lift)};
	bool nulls[lengthof(values)];

	for (int i = 0; i < (int) lengthof(values); i++)
		nulls[i] = TupleDescAttr(result->setDesc, i)->atttypid == FLOAT8OID &&
				   isnan(DatumGetFloat8(values[i]));
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
logreg_curve(PG_FUNCTION_ARGS)
{
	LogisticEvaluation evaluation = logistic_evaluation_read(PG_GETARG_DATUM(0));
	Curve curve = curve_of(&evaluation);

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < curve.count; i++)
		put_curve_point((ReturnSetInfo *) fcinfo->resultinfo, &curve.points[i]);
	return (Datum) 0;
}
