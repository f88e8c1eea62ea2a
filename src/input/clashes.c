/*
 * clashes.c
 *	  The options that cannot be used with an aggregate, or with each other.
 */
#include "postgres.h"

#include "input/given.h"
#include "input/options.h"
#include "solve/family/table.h"

/* Return a palloc'd phrase such as "in a negative binomial fit". */
char *
describe_fit(const char *preposition, const Family *family)
{
	char *phrase = psprintf("%s a %s fit", preposition, family->name);

	for (char *underscore; (underscore = strchr(phrase, '_')) != NULL;)
		*underscore = ' ';
	return phrase;
}

/* If "clash" is set, raise the error that an option cannot be used; "with" says in what case. */
static void
refuse_if(bool clash, Key key, const char *with, const char *hint)
{
	if (clash)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"%s\" cannot be used %s", option_names[key], with),
				errhint("%s", hint));
}

/* As refuse_if(), for an option that does not suit the family.  The message names the family. */
static void
refuse_in_family(bool clash, Key key, const char *preposition, const Family *family,
				 const char *hint)
{
	if (clash)
		refuse_if(true, key, describe_fit(preposition, family), hint);
}

/*
 * Refuse the options that do not suit the aggregate that was called, or the form of its arguments.
 */
static void
check_form(const Options *options, const Given given, const Family *family, bool array_form)
{
	static const Key class_keys[] = {KEY_POSITIVE, KEY_MULTINOMIAL, KEY_FIRTH};
	static const Key row_keys[] = {KEY_CLUSTER, KEY_REFERENCE, KEY_PAIRS, KEY_MIN_COUNT};
	static const Key glm_keys[] = {KEY_FAMILY, KEY_LINK, KEY_POWER, KEY_THETA};

	for (size_t i = 0; i < lengthof(class_keys); i++)
		refuse_in_family(!family_has_classes(family) && is_given(given, class_keys[i]),
						 class_keys[i], "in", family, "It applies to logreg_train.");
	for (size_t i = 0; i < lengthof(glm_keys); i++)
		refuse_in_family(!family->is_generalized && is_given(given, glm_keys[i]), glm_keys[i], "in",
						 family, "It applies to glm_fit.");
	for (size_t i = 0; i < lengthof(row_keys); i++)
		refuse_if(array_form && is_given(given, row_keys[i]), row_keys[i], "with an array",
				  "Pass a row and a formula.");
	refuse_if(array_form && options->weights, KEY_WEIGHTS, "with an array",
			  "Pass the weight as the fourth argument.");
	refuse_if(!array_form && is_given(given, KEY_NAMES), KEY_NAMES, "with a formula",
			  "Terms are named after their columns.");
	refuse_in_family(!family->takes_precisions && options->weight_type == WEIGHTS_PRECISION,
					 KEY_WEIGHT_TYPE, "for precisions in", family,
					 "Set it to \"frequency\" or \"sampling\".");
}

/*
 * Return a palloc'd phrase for the fits that have no robust errors, such as "a multinomial or Firth
 * fit".  It names each family that has none.
 */
char *
describe_fits_without_robust_errors(void)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < family_count(); i++)
	{
		const Family *family = family_numbered(i);

		if (family->robust_errors == ERRORS_NONE)
			appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "", family->name);
	}
	return psprintf("a %s%sFirth fit", names.data, names.len > 0 ? " or " : "");
}

/* Refuse the options that contradict each other. */
static void
check_combination(const Options *options, const Given given)
{
	const char *use_exact_solver = "Leave out the options \"solver\" and \"learning_rate\".";
	const FitOptions *fit = &options->fit;
	bool descends = fit->solver != SOLVER_AUTO;
	const Family *family = fit->family;
	bool robust = fit_has_robust_errors(fit);
	Key errors = fit_is_clustered(fit) ? KEY_CLUSTER : KEY_ERRORS;

	refuse_if(!descends && is_given(given, KEY_LEARNING_RATE), KEY_LEARNING_RATE,
			  "with the exact solver", "Set \"solver\" to \"gd\" or \"adagrad\".");
	refuse_if(fit->search == SEARCH_NONE && is_given(given, KEY_FOLDS), KEY_FOLDS,
			  "without cross-validation", "Set \"l1\" or \"l2\" to \"cv\".");
	refuse_if(descends && (fit->l1 > 0 || fit->search == SEARCH_L1), KEY_L1,
			  "with a gradient solver", use_exact_solver);
	refuse_if(descends && fit->search == SEARCH_L2, KEY_L2, "for \"cv\" with a gradient solver",
			  use_exact_solver);
	refuse_in_family(is_given(given, KEY_POWER) && family->shape != SHAPE_POWER, KEY_POWER, "in",
					 family, "It applies to the family \"tweedie\".");
	refuse_in_family(is_given(given, KEY_THETA) && family->shape != SHAPE_THETA, KEY_THETA, "in",
					 family, "It applies to the family \"negative_binomial\".");
	refuse_if(descends && fit_estimates_shape(fit), KEY_SOLVER, "while theta is estimated",
			  "Set the option \"theta\", or leave out \"solver\".");
	refuse_if(fit->firth && fit_is_penalized(fit), KEY_FIRTH, "with a penalty",
			  "Either one alone gives finite estimates.");
	refuse_if(fit->firth && descends, KEY_FIRTH, "with a gradient solver", use_exact_solver);
	refuse_in_family(fit->firth && !family->takes_firth, KEY_FIRTH, "in", family,
					 "Use \"l2\" in its place for finite estimates.");
	refuse_in_family(options->positive && !family_has_positive_class(family), KEY_POSITIVE, "in",
					 family, "Pass the class to logreg_predict.");
	refuse_if(fit_is_clustered(fit) && fit->errors != ERRORS_HC0 && fit->errors != ERRORS_HC1,
			  KEY_CLUSTER, "with this kind of errors",
			  "Set \"errors\" to \"hc0\" or \"hc1\", or leave it out.");
	refuse_if(robust && !fit_is_exact(fit), errors, "with a penalty or a gradient solver",
			  "Such fits have no standard errors.");
	if (robust && (family->robust_errors == ERRORS_NONE || fit->firth))
		refuse_if(true, errors, psprintf("in %s", describe_fits_without_robust_errors()),
				  "Such fits have classical standard errors only.");
}

/* Raise an error if any options clash.  "family" and "array_form" describe the aggregate. */
void
refuse_clashes(const Options *options, const Given given, const Family *family, bool array_form)
{
	check_form(options, given, family->is_generalized ? options->fit.family : family, array_form);
	check_combination(options, given);
}
