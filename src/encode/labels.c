/*
 * labels.c
 *	  The errors for a label that does not suit its family.  Each hint names one that would.
 */
#include "postgres.h"

#include "common/shortest_dec.h"

#include "encode/labels.h"

static const char *
advise_on_response(const Spec *spec, double value)
{
	if (value < 0)
		return "Filter such rows out or, if the label can be negative, use the family \"gaussian\".";
	if (value == 0)
		return "For amounts that can be 0, use the family \"tweedie\".";
	if (!spec->options.fit.family->takes_counts)
		return "Rescale the label, or filter such rows out.";
	return spec->array_form
			   ? "For a count of successes, divide it by the trials, and pass those as the weight."
			   : "For a count of successes, write the label as cbind(successes, failures).";
}

/* Raise the error for a numeric label that is out of range, or that the family does not accept. */
void
report_bad_response(const Spec *spec, const Reader *reader)
{
	const Family *family = spec->options.fit.family;
	double value = reader->numbers[spec->formula.ninputs];

	reader_check_range(reader, LARGEST_MAGNITUDE);
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("label \"%s\" contains %s", formula_label(&spec->formula)->name,
				   double_to_shortest_decimal(value)),
			errdetail("%s it must be %s.", describe_fit("In", family), family->response_phrase),
			errhint("%s", advise_on_response(spec, value)));
}

/* Raise the error for a label of classes that holds a number with a fraction. */
void
report_fractional_class(const Variable *label, double value)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("label \"%s\" contains %s, which is not a whole number", label->name,
			   double_to_shortest_decimal(value)),
		errhint(
			"Compare it with a threshold in a subquery, or use %s.",
			value < 0 ? "linreg_fit"
			: value < 1
				? "glm_fit with the family \"binomial\" for proportions"
				: "glm_fit with the family \"gamma\" or \"tweedie\" for amounts, or else linreg_fit"));
}

/* Raise the error for a label that should have two classes, given a list of three or more Level. */
void
report_third_class(const Spec *spec, const List *classes)
{
	const Variable *label = formula_label(&spec->formula);
	bool can_be_multinomial = !spec->options.fit.firth && !spec->options.positive &&
							  !fit_has_robust_errors(&spec->options.fit) &&
							  spec->formula.ninputs == spec->formula.npredictors;

	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("label \"%s\" has more than two classes", label->name),
		errdetail("They include \"%s\", \"%s\" and \"%s\".",
				  ((Level *) linitial(classes))->spellings->text,
				  ((Level *) lsecond(classes))->spellings->text,
				  ((Level *) lthird(classes))->spellings->text),
		errhint(
			"Make a label of two classes in a subquery%s.%s",
			can_be_multinomial ? ", or set the option \"multinomial\"" : "",
			label->kind == KIND_NUMBER
				? " For counts, use glm_fit with the family \"poisson\", or cbind(successes, failures) if they are out of trials."
				: ""));
}
