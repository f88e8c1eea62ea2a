/*
 * score.c
 *	  The scoring functions.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "call/calls.h"
#include "entry/score.h"
#include "model/cache.h"

PG_FUNCTION_INFO_V1(linreg_predict);
PG_FUNCTION_INFO_V1(logreg_predict);
PG_FUNCTION_INFO_V1(logreg_predict_class);
PG_FUNCTION_INFO_V1(logreg_classify);

/*
 * Return the scorer for a call whose first two arguments are a model and the input to score;
 * neither may be NULL.  It lasts until the next call from the same site, and has not yet read the
 * input.  "whole" asks for the whole model to be decoded, and not only what scoring needs.  This
 * puts a ScoreSite in fn_extra.
 */
Scorer *
scorer_for_call(FunctionCallInfo fcinfo, bool whole)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	ScoreSite *site = flinfo->fn_extra;

	if (unlikely(!site))
	{
		const Input *input = input_describe(call_argument_type(flinfo, 1), flinfo->fn_mcxt);

		site = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(ScoreSite));
		site->cache = scorer_cache_create(input, call_argument_is_constant(flinfo, 0), whole);
		flinfo->fn_extra = site;
	}
	return scorer_cache_get(site->cache, PG_GETARG_DATUM(0));
}

/*
 * Set *class to the number of the class that the last argument names, or return false if that
 * argument counts as a missing value.  *kept remembers the argument's type between calls, and must
 * start as zeros.
 */
bool
read_class(Scorer *scorer, FunctionCallInfo fcinfo, Column *kept, int *class)
{
	int last = PG_NARGS() - 1;

	if (unlikely(!kept->name))
	{
		Oid type = call_argument_type(fcinfo->flinfo, last);
		Oid output;
		bool is_varlena;

		/* Such a mistake is in the query's text, so checking the first call is enough. */
		getTypeOutputInfo(type, &output, &is_varlena);
		refuse_mistaken_class(scorer->model, OidOutputFunctionCall(output, PG_GETARG_DATUM(last)));
		*kept = column_of_type("class", type, last);
	}
	scorer_read_label(scorer, PG_GETARG_DATUM(last), kept);
	*class = scorer_find_class(scorer);
	return *class >= 0;
}

/* Raise an error with this hint if the model has a score for each class, and so no positive one. */
void
require_two_classes(const Model *model, const char *hint)
{
	if (family_scores_each_class(model_family(model)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a %s model has no positive class", model_family(model)->name),
				errhint("%s", hint));
}

/* linreg_predict(model, x): return the fitted value, or NULL if the row has no score. */
Datum
linreg_predict(PG_FUNCTION_ARGS)
{
	Scorer *scorer = scorer_for_call(fcinfo, false);

	if (!scorer_read(scorer, PG_GETARG_DATUM(1)))
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(scorer_mean(scorer));
}

/*
 * logreg_predict(model, x): return the probability of the positive class, or NULL if the row has no
 * score.  A multinomial model is an error.
 */
Datum
logreg_predict(PG_FUNCTION_ARGS)
{
	Scorer *scorer = scorer_for_call(fcinfo, false);

	require_two_classes(scorer->model, "Pass the class as a third argument.");
	if (!scorer_read(scorer, PG_GETARG_DATUM(1)))
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(scorer_positive_probability(scorer));
}

/*
 * logreg_predict(model, x, class): return the probability of that class, or NULL if the row has no
 * score.
 */
Datum
logreg_predict_class(PG_FUNCTION_ARGS)
{
	Scorer *scorer = scorer_for_call(fcinfo, false);
	ScoreSite *site = fcinfo->flinfo->fn_extra;
	int class;

	if (!scorer_read(scorer, PG_GETARG_DATUM(1)) ||
		!read_class(scorer, fcinfo, &site->class_column, &class))
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(scorer_probabilities(scorer)[class]);
}

/*
 * logreg_classify(model, x [, threshold]): return the predicted class, or NULL if the row has no
 * score.  A threshold is an error with a multinomial model.
 */
Datum
logreg_classify(PG_FUNCTION_ARGS)
{
	Scorer *scorer = scorer_for_call(fcinfo, false);
	double threshold = PG_NARGS() > 2 ? PG_GETARG_FLOAT8(2) : 0.5;

	if (PG_NARGS() > 2)
		require_two_classes(scorer->model, "Leave the threshold out, to get the likeliest class.");
	if (!(threshold >= 0 && threshold <= 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("threshold must be from 0 to 1"), errhint("It is a probability."));
	if (!scorer_read(scorer, PG_GETARG_DATUM(1)))
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(scorer->model->classes[scorer_classify(scorer, threshold)]));
}
