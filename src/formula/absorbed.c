/*
 * absorbed.c
 *	  What absorbed effects mean for a fit's options.
 */
#include "postgres.h"

#include "formula/absorbed.h"

/*
 * Change the options to those of a fit that absorbs effects, if the formula has any.  It is an
 * error if the family or an option does not allow that.
 */
void
absorbed_adapt_options(const Formula *formula, Options *options)
{
	FitOptions *fit = &options->fit;

	if (formula->nabsorbed == 0)
		return;
	refuse_syntax_if(family_scores_each_class(fit->family), "absorbed effects",
					 "in a multinomial fit",
					 "Add the categories as terms, or fit each class against the rest.");
	refuse_syntax_if(fit->search != SEARCH_NONE, "absorbed effects", "with a penalty of \"cv\"",
					 "Give the penalty as a number, or add the categories as terms.");
	refuse_syntax_if(fit->solver != SOLVER_AUTO, "absorbed effects", "with a gradient solver",
					 "Leave out the options \"solver\" and \"learning_rate\".");
	refuse_syntax_if(fit->firth, "absorbed effects", "with the option \"firth\"",
					 "Leave the option out, or add the categories as terms.");
	refuse_syntax_if(fit->errors == ERRORS_HC3, "absorbed effects", "with \"hc3\" errors",
					 "Set the option \"errors\" to \"hc1\", or add the categories as terms.");

	/* As in fixest, a row is one observation unless its weight is said to be a count. */
	if (options->weight_type == WEIGHTS_UNSTATED)
		fit->frequency_weights = false;

	/* The levels may take much of the degrees of freedom, which HC0 would ignore. */
	if (fit_has_robust_errors(fit) && !options->errors_given)
		fit->errors = ERRORS_HC1;
}
