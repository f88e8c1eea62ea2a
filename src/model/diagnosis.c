/*
 * diagnosis.c
 *	  Why a fit did not converge, and what the user can do about it.
 *
 * Training gives these texts as a warning's detail and hint, and the summary repeats them.  The
 * advice names only options that can be combined with those that the fit already has.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "model/diagnosis.h"

/* The most separated terms that a message lists, so that it stays readable. */
#define NAMED_TERMS 10

/*
 * A category looks like a key if it has at least this many levels for each observation, since most
 * levels then occur in only one row.  It must also have KEY_LEAST_LEVELS levels: in a table of a
 * few rows any category may have that ratio, and it is no sign of a mistake.
 */
#define KEY_LEVELS_PER_ROW 0.8
#define KEY_LEAST_LEVELS 10

/*
 * Name the first category that looks like a key, such as an id that was left in the formula.  The
 * result is empty if there is none.  The model must have its statistics, and the texts are
 * palloc'd.
 */
Diagnosis
diagnose_key_column(const Model *model)
{
	const Formula *formula = &model->design.spec->formula;

	for (int i = 0; i < formula->ncategorical; i++)
	{
		const Variable *variable = &formula->variables[formula->categorical[i]];
		int nlevels = model->design.learned[formula->categorical[i]].nlevels;

		if (!variable->smooth && !variable->absorbed && nlevels >= KEY_LEAST_LEVELS &&
			nlevels >= KEY_LEVELS_PER_ROW * model->statistics.observations)
			return (Diagnosis){
				psprintf(
					"Column \"%s\" has %d levels in %lld rows, so it says nothing about new rows.",
					variable->name, nlevels, (long long) model->n),
				psprintf("%s.%s", advise_leaving_out(variable), advise_using_words(variable))};
	}
	return (Diagnosis){0};
}

/*
 * Return the advice "otherwise", and "with_penalty" as an alternative.  A penalty always gives
 * finite estimates, but it cannot be combined with robust errors or Firth's method, so it is not
 * suggested to a fit that has those.
 */
static const char *
penalty_advice(const FitOptions *options, const char *otherwise, const char *with_penalty)
{
	if (fit_has_robust_errors(options) || options->firth)
		return psprintf("%s.", otherwise);
	return psprintf("%s, or %s.", otherwise, with_penalty);
}

static Diagnosis
diagnose_underdetermined(const Model *model)
{
	Diagnosis key = diagnose_key_column(model);
	int nterms = model->design.nterms - design_first_shown(&model->design);

	if (key.cause)
		return key;
	return (Diagnosis){
		psprintf("The model has %d %s and %lld %s, which leaves nothing to measure errors by.",
				 nterms, nterms == 1 ? "term" : "terms", (long long) model->n,
				 model->n == 1 ? "row" : "rows"),
		penalty_advice(&model_options(model)->fit, "Use more rows or fewer terms",
					   "set the option \"l2\"")};
}

/* Say what the labels are in some rows whose score has no finite estimate. */
const char *
describe_bound(const Family *family)
{
	if (family_has_classes(family))
		return "always the same";
	if (family->separating_direction && family->separating_direction(1) > 0)
		return "always 0, or always 1";
	return family_accepts_response(family, -1) ? "never above 0" : "always 0";
}

/* A fit whose labels are all at one end of their range stops at the null model. */
bool
labels_are_at_bound(const Model *model)
{
	return !family_has_classes(model_family(model)) && model->status == FIT_SEPARATED &&
		   model->iterations == 0 && model->statistics.deviance == model->statistics.null_deviance;
}

static Diagnosis
diagnose_bound_labels(const Model *model)
{
	return (Diagnosis){
		psprintf(
			"Label \"%s\" is %s, so the intercept has no finite estimate and the other terms have no effect.",
			formula_label(&model->design.spec->formula)->name, describe_bound(model_family(model))),
		"Scoring works, and gives every row nearly that limit. For estimates, train on rows whose labels differ."};
}

static Diagnosis
diagnose_separated(const Model *model, bool sharded)
{
	const FitOptions *options = &model_options(model)->fit;
	const Formula *formula = &model->design.spec->formula;
	bool has_classes = family_has_classes(options->family);
	int count = list_length(model->separated);
	StringInfoData cause;
	const char *remedy;

	initStringInfo(&cause);
	appendStringInfoString(&cause, "There is no finite estimate for ");
	for (int i = 0; i < Min(count, NAMED_TERMS); i++)
		appendStringInfo(&cause, "%s\"%s\"", i > 0 ? ", " : "",
						 (const char *) list_nth(model->separated, i));
	if (count > NAMED_TERMS)
		appendStringInfo(&cause, " and %d more", count - NAMED_TERMS);
	appendStringInfoChar(&cause, '.');
	if (!has_classes)
		appendStringInfo(&cause, " %s out rows in which \"%s\" is %s.",
						 count == 1 ? "It singles" : "They single", formula_label(formula)->name,
						 describe_bound(options->family));

	remedy = psprintf("Scoring works, but %s. For finite estimates, %s",
					  has_classes ? "check that no column gives the label away"
								  : "takes such rows' labels as certain",
					  formula->ncategorical > formula->nabsorbed ? "merge rare levels"
																 : "use fewer terms");
	return (Diagnosis){cause.data, penalty_advice(options, remedy,
												  !options->family->takes_firth || sharded ||
														  formula->nabsorbed > 0
													  ? "set the option \"l2\""
													  : "set the option \"l2\" or \"firth\"")};
}

static Diagnosis
diagnose_one_class(const Model *model)
{
	const char *label = formula_label(&model->design.spec->formula)->name;

	if (isnan(model->certainty))
		return (Diagnosis){
			psprintf(
				"Label \"%s\" is always \"%s\". Scores are NULL, since that might be either class.",
				label, model->classes[0]),
			"Name the positive class with the option \"positive\", or train on rows of both classes."};
	if (model->design.spec->formula.has_counts)
		return (Diagnosis){
			psprintf("The count \"%s\" is always 0, so every row gets the other class.",
					 model->classes[model->certainty == 0]),
			"Train on rows that have both successes and failures."};
	return (Diagnosis){psprintf("Label \"%s\" is always \"%s\", so every row gets that class.",
								label,
								model->classes[model->certainty > 0 ? model->nclasses - 1 : 0]),
					   "Train on rows of more than one class."};
}

/*
 * Add to the diagnosis of a label that does not vary.  A column may be missing in just the rows
 * that have other labels, as a wage is for those who do not work.
 */
static Diagnosis
mention_skipped_rows(const Model *model, Diagnosis diagnosis)
{
	if (!model->most_missing)
		return diagnosis;
	return (Diagnosis){
		psprintf("%s Rows were skipped for missing values, most often in column \"%s\".",
				 diagnosis.cause, model->most_missing),
		psprintf("If the skipped rows have other labels, leave \"%s\" out or fill it in. %s",
				 model->most_missing, diagnosis.advice)};
}

static Diagnosis
diagnose_no_rows(const Model *model)
{
	if (model->nsingletons + model->nperfect_rows > 0)
		return (Diagnosis){
			"Every row was dropped with one of its absorbed levels, so scores are NULL.",
			"Absorb only categories whose levels have several rows, with labels that differ."};
	if (model->n_skipped == 0)
		return (Diagnosis){"Every row has the weight 0, so scores are NULL.", "Check the weights."};
	return (Diagnosis){"The rows were skipped for missing values, so scores are NULL.",
					   "Fill in the column that is missing, or leave it out."};
}

/* The exact solver refuses a learning rate, so advice to use it must mention both options. */
#define USE_EXACT_SOLVER "leave out \"solver\" and \"learning_rate\" to get the exact solution."

static Diagnosis
diagnose_iteration_limit(const FitOptions *options)
{
	const char *cause =
		psprintf("The solver reached \"max_iter\", which is %d%s.", options->max_iter,
				 options->solver != SOLVER_AUTO && options->tol == 0
					 ? ", since \"tol\" is 0 and nothing else can stop it"
					 : "");

	if (options->solver == SOLVER_AUTO)
		return (Diagnosis){cause, "Raise the option \"max_iter\"."};
	return (Diagnosis){cause, "Raise the option \"max_iter\", or " USE_EXACT_SOLVER};
}

static Diagnosis
diagnose_stall(const FitOptions *options)
{
	return (Diagnosis){
		psprintf("Steps at the learning rate %g changed the loss by less than \"tol\".",
				 options->learning_rate),
		"Raise \"learning_rate\" or lower \"tol\", or " USE_EXACT_SOLVER};
}

static Diagnosis
diagnose_divergence(const FitOptions *options)
{
	return (Diagnosis){
		psprintf("Steps at the learning rate %g made the loss grow, so scores are NULL.",
				 options->learning_rate),
		"Lower \"learning_rate\", or " USE_EXACT_SOLVER};
}

/*
 * Add to the diagnosis of a fit that did not reach its optimum.  Under the log link, the usual
 * cause is an exposure that was given as an offset without its logarithm.  An offset whose name has
 * "log" in it, as a function or as part of a column's name, is not suspected.
 */
static Diagnosis
mention_raw_offset(const Model *model, Diagnosis diagnosis)
{
	const Formula *formula = &model->design.spec->formula;

	if (!model_family(model)->link->offset_is_exposure)
		return diagnosis;
	for (int v = formula->npredictors; v < formula->ninputs; v++)
	{
		const char *offset = spell_value(&formula->variables[v]);

		if (!strstr(offset, "log"))
			return (Diagnosis){
				diagnosis.cause,
				psprintf(
					"If the offset is an exposure, write offset(log(%s)), since the link is the logarithm. %s",
					offset, diagnosis.advice)};
	}
	return diagnosis;
}

/*
 * Explain why the model's status is not FIT_CONVERGED; the result is empty if it is.  The model
 * must be fresh from a fit, or have been read whole.  If "sharded", the advice leaves out the
 * option "firth", which a sharded fit refuses.
 */
Diagnosis
diagnose_status(const Model *model, bool sharded)
{
	const FitOptions *options = &model_options(model)->fit;

	switch (model->status)
	{
		case FIT_CONVERGED:
		case FIT_IMPORTED:
			break;
		case FIT_UNDERDETERMINED:
			return diagnose_underdetermined(model);
		case FIT_SEPARATED:
			return labels_are_at_bound(model)
					   ? mention_skipped_rows(model, diagnose_bound_labels(model))
					   : diagnose_separated(model, sharded);
		case FIT_ITERATION_LIMIT:
			return mention_raw_offset(model, diagnose_iteration_limit(options));
		case FIT_STALLED:
			return mention_raw_offset(model, diagnose_stall(options));
		case FIT_DIVERGED:
			return mention_raw_offset(model, diagnose_divergence(options));
		case FIT_ONE_CLASS:
			return mention_skipped_rows(model, diagnose_one_class(model));
		case FIT_NO_ROWS:
			return diagnose_no_rows(model);
	}
	return (Diagnosis){0};
}
