/*
 * prerequisites.c
 *	  The errors for a model that lacks what a test, an interval or a leverage needs.
 *
 * Each function takes a plural noun for what was asked for, such as "intervals", as its "purpose".
 */
#include "postgres.h"

#include "infer/prerequisites.h"

static NORETURN void
report_no_covariance(const char *purpose, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the model has no covariance, which %s need", purpose),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

/* Raise an error if the model's options gave it no standard errors, and say what to change. */
void
check_has_errors(const Model *model, const char *purpose)
{
	const Options *options = model_options(model);
	const Family *family = model_family(model);

	refuse_imported(model, "standard errors");
	if (fit_is_penalized(&options->fit))
		report_no_covariance(purpose, "A penalized fit has no valid standard errors.",
							 "Train it without the options \"l1\" and \"l2\".");
	if (!fit_is_exact(&options->fit))
		report_no_covariance(purpose, "A gradient solver computes no standard errors.",
							 "Train it without the option \"solver\".");
	if (options->lacks_robust_errors && !options->fit.firth)
		report_no_covariance(
			purpose,
			psprintf("A %s fit has no standard errors under sampling weights.", family->name),
			"If the weights are counts, train it with the option \"weight_type\" set to "
			"\"frequency\".");
	if (options->lacks_robust_errors)
		report_no_covariance(purpose, "A Firth fit has no standard errors under sampling weights.",
							 "Train it without the option \"firth\".");
	if (options->fit.errors == ERRORS_NONE)
		report_no_covariance(purpose, "Its option \"errors\" is \"none\".",
							 "Train it without that option.");
}

/*
 * As check_has_errors(), but the model must also be one that keeps its covariance.  A model that
 * lacks it because of its data passes, and none of its combinations is determined.
 */
void
check_has_covariance(const Model *model, const char *purpose)
{
	int nshown = design_unabsorbed_terms(&model->design) - design_first_shown(&model->design);
	int most_terms = design_covariance_terms(&model->design);

	check_has_errors(model, purpose);
	if (model->nscores > 1)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a multinomial model keeps no covariance, which %s need", purpose),
				errhint("Train a model of two classes."));
	if (nshown > most_terms)
		report_no_covariance(
			purpose,
			most_terms > 0
				? psprintf("It has %d terms, and by default the covariance is kept for up to %d.",
						   nshown, most_terms)
				: "Its option \"covariance\" is false.",
			"Train it with the option \"covariance\" set to true.");
}

/*
 * As check_has_covariance(), but the model must also show which combinations its data determine.
 * One of format 1 does not, if it has aliased or separated terms.
 */
void
check_knows_determined(const Model *model, const char *purpose)
{
	check_has_covariance(model, purpose);
	if (!model->center || model->parts)
		return;
	for (int term = design_first_shown(&model->design); term < model->design.nterms; term++)
	{
		if (isnan(model->std_err[term]))
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the model does not record what \"%s\" depends on, which %s need",
					   model->terms[term], purpose),
				errdetail("That term is aliased or separated, and pgfit 0.1.0 wrote the model."),
				errhint("Train it again."));
	}
}

/* Raise an error if the model has absorbed effects, which its covariance does not cover. */
void
check_absorbs_nothing(const Model *model, const char *purpose)
{
	if (model->design.spec->formula.nabsorbed > 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a model with absorbed effects has no %s", purpose),
				errdetail("The errors of the levels' effects are not computed."),
				errhint("Train it with those categories as terms, before the \"|\"."));
}
