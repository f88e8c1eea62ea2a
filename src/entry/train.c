/*
 * train.c
 *	  The training aggregates.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "call/site.h"
#include "solve/family/table.h"
#include "train/finish.h"

PG_FUNCTION_INFO_V1(logreg_row_transition);
PG_FUNCTION_INFO_V1(logreg_array_transition);
PG_FUNCTION_INFO_V1(linreg_row_transition);
PG_FUNCTION_INFO_V1(linreg_array_transition);
PG_FUNCTION_INFO_V1(glm_row_transition);
PG_FUNCTION_INFO_V1(glm_array_transition);
PG_FUNCTION_INFO_V1(model_final);

/* The transition function of logreg_train(row, formula [, options]). */
Datum
logreg_row_transition(PG_FUNCTION_ARGS)
{
	static const SiteKind kind = {.family = &family_logistic};

	PG_RETURN_POINTER(site_add_row(fcinfo, &kind));
}

/* The transition function of logreg_train(label, features [, options [, weight]]). */
Datum
logreg_array_transition(PG_FUNCTION_ARGS)
{
	static const SiteKind kind = {.family = &family_logistic, .array_form = true};

	PG_RETURN_POINTER(site_add_row(fcinfo, &kind));
}

/* The transition function of linreg_fit(row, formula [, options]). */
Datum
linreg_row_transition(PG_FUNCTION_ARGS)
{
	static const SiteKind kind = {.family = &family_linear};

	PG_RETURN_POINTER(site_add_row(fcinfo, &kind));
}

/* The transition function of linreg_fit(label, features [, options [, weight]]). */
Datum
linreg_array_transition(PG_FUNCTION_ARGS)
{
	static const SiteKind kind = {.family = &family_linear, .array_form = true};

	PG_RETURN_POINTER(site_add_row(fcinfo, &kind));
}

/* The transition function of glm_fit(row, formula, options). */
Datum
glm_row_transition(PG_FUNCTION_ARGS)
{
	static const SiteKind kind = {.family = &family_poisson};

	PG_RETURN_POINTER(site_add_row(fcinfo, &kind));
}

/* The transition function of glm_fit(label, features, options [, weight]). */
Datum
glm_array_transition(PG_FUNCTION_ARGS)
{
	static const SiteKind kind = {.family = &family_poisson, .array_form = true};

	PG_RETURN_POINTER(site_add_row(fcinfo, &kind));
}

/*
 * The final function of every aggregate that returns a model.  The state can take more rows
 * afterwards, as a window requires.  Returns NULL if the group had only NULL records, whose
 * columns are unknown.
 */
Datum
model_final(PG_FUNCTION_ARGS)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	Training *training = (Training *) PG_GETARG_POINTER(0);
	Accumulator *accumulator = training_accumulator(training);

	if (!accumulator->spec)
		PG_RETURN_NULL();
	if (!flinfo->fn_extra)
		flinfo->fn_extra = model_writer_create(get_func_rettype(flinfo->fn_oid), flinfo->fn_mcxt);
	if (training->window)
		accumulator->start = window_warm_start(training->window, fcinfo);
	return finish_model(accumulator, NULL, flinfo->fn_extra);
}
