/*
 * counts.c
 *	  A label that is written as cbind(successes, failures).
 */
#include "postgres.h"

#include "common/shortest_dec.h"

#include "formula/counts.h"

/*
 * The range of a count that is not 0.  A float8 holds every whole number up to the largest, so the
 * share of successes is 1 only if there is no failure.
 */
#define LARGEST_COUNT 1e15
#define SMALLEST_COUNT 1e-15

/*
 * Change the options to those of a fit to counts, if the formula has them.  It is an error if the
 * family or another option does not allow that.
 */
void
counts_adapt_options(const Formula *formula, Options *options)
{
	FitOptions *fit = &options->fit;

	if (!formula->has_counts)
		return;
	if (fit->family->for_counts)
		fit->family = fit->family->for_counts;
	if (!fit->family->takes_counts)
		refuse_syntax_if(
			true, "cbind()", describe_fit("in", fit->family),
			family_has_classes(fit->family)
				? "Leave out the option \"multinomial\"."
				: "For successes and failures, use logreg_train, or glm_fit with the family \"binomial\" or \"quasibinomial\".");
	refuse_syntax_if(options->positive != NULL, "cbind()", "with the option \"positive\"",
					 "Leave the option out: the first argument is the positive class.");
	refuse_syntax_if(fit->weights_repeat_rows, "cbind()", "with frequency weights",
					 "Leave out the option \"weight_type\". The estimates are the same.");
	refuse_syntax_if(family_has_classes(fit->family) &&
						 strcmp(level_key(formula_label(formula)->name, &options->text),
								level_key(formula_failures(formula)->name, &options->text)) == 0,
					 "cbind()", "with two arguments of the same name",
					 "The arguments name the classes, so write it as in cbind(wins, losses).");

	/* As in R, the observations are the rows, however many trials they have. */
	fit->frequency_weights = false;
}

static double
read_count(const Reader *reader, int v)
{
	const Variable *variable = &reader->variables[v];
	double count = reader->numbers[v];

	if (likely(count == 0 || (count >= SMALLEST_COUNT && count <= LARGEST_COUNT)))
		return count;
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			variable->expression ? errmsg("%s in cbind() gives the count %s", variable->name,
										  double_to_shortest_decimal(count))
								 : errmsg("column \"%s\" in cbind() contains the count %s",
										  variable->name, double_to_shortest_decimal(count)),
			errdetail("A count must be 0, or from %g to %g.", SMALLEST_COUNT, LARGEST_COUNT),
			errhint("Correct such rows, or filter them out."));
}

/* Return the counts just read, of which neither may be missing.  One out of range is an error. */
Counts
counts_read(const Formula *formula, const Reader *reader)
{
	Counts counts;

	Assert(formula->has_counts);
	counts.successes = read_count(reader, formula->ninputs);
	counts.failures = read_count(reader, formula->ninputs + 1);
	return counts;
}
