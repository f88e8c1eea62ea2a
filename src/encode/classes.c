/*
 * classes.c
 *	  The order of a label's classes, and which of two is the positive one.
 */
#include "postgres.h"

#include "base/notices.h"
#include "encode/classes.h"
#include "transform/categories.h"

/* Pairs of classes whose meaning is plain, with the negative class first. */
static const char *const known_pairs[][2] = {{"false", "true"}, {"no", "yes"}, {"0", "1"}};

static bool
is_known_class(const char *spelling, const char *known)
{
	static const TextRules loosely = {0};

	return strcmp(level_key(spelling, &loosely), known) == 0;
}

/*
 * If a class is one of a known pair, return the other one, and set *is_positive to whether the
 * given one is the positive class.  Otherwise return NULL.
 */
static const char *
known_partner(const char *spelling, bool *is_positive)
{
	for (size_t i = 0; i < lengthof(known_pairs); i++)
	{
		*is_positive = is_known_class(spelling, known_pairs[i][1]);
		if (*is_positive || is_known_class(spelling, known_pairs[i][0]))
			return known_pairs[i][!*is_positive];
	}
	return NULL;
}

/*
 * With one class there is usually nothing to fit, since the intercept runs to infinity.  But a
 * model without an intercept, as for paired comparisons, or with Firth's penalty has an estimate.
 */
static bool
can_fit_lone_class(const Options *options)
{
	return options->fit.firth || !options->fit.intercept;
}

/*
 * Complete *classes when a binary label had only one class.  "named" is 0 if the option "positive"
 * names that class, and otherwise -1.  If it can be told whether the class is the positive one,
 * name the absent class where possible, and put the two in order.
 */
static void
settle_lone_class(const Coder *coder, int label, Classes *classes, int named)
{
	const Options *options = coder->options;
	const char *seen = classes->names[0];
	bool has_estimate = can_fit_lone_class(options);
	bool is_positive;
	const char *partner = known_partner(seen, &is_positive);

	/* A lone 1 may be the positive class of 0 and 1, or the negative class of 1 and 2. */
	bool is_lone_one = partner && strcmp(partner, "0") == 0;

	if (options->positive)
		is_positive = named == 0;
	else if (!partner || is_lone_one)
		return;

	if (options->positive && !is_positive)
		partner = category_named_spelling(&coder->variables[label], options->positive);
	else if (has_estimate)
		partner = partner ? partner : psprintf("not %s", seen);
	else if (is_lone_one)
		partner = NULL;

	if (partner)
	{
		classes->count = 2;
		classes->names[is_positive] = seen;
		classes->names[!is_positive] = partner;
	}
	if (has_estimate)
	{
		classes->nfitted = 2;
		classes->class_of[0] = is_positive;
		classes->weights[is_positive] = classes->weights[0];
		classes->weights[!is_positive] = 0;
	}
	else
		classes->certainty = is_positive;
}

/*
 * Put the positive one of two sorted classes second.  "named" is the position of the class that the
 * option "positive" names, or -1.  Without that option the order stays, and a notice says which
 * class is positive unless the two are a known pair.
 */
static void
settle_pair(const Coder *coder, int variable, SortedLevel *sorted, int named)
{
	const char *positive = coder->options->positive;
	const char *label = coder->variables[variable].name;
	bool is_positive;
	const char *partner = known_partner(sorted[1].spelling, &is_positive);

	if (positive && named < 0)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("label \"%s\" has no class \"%s\"", label, positive),
			errdetail("Its classes are \"%s\" and \"%s\".", sorted[0].spelling, sorted[1].spelling),
			errhint("Set the option \"positive\" to one of them."));
	if (named == 0)
	{
		SortedLevel first = sorted[0];

		sorted[0] = sorted[1];
		sorted[1] = first;
	}
	if (!positive && !(partner && is_positive && is_known_class(sorted[0].spelling, partner)) &&
		coder->gives_notices && notice_count(NOTICE_POSITIVE_CLASS, 1))
		notice_detail(NOTICE_POSITIVE_CLASS,
					  psprintf("For label \"%s\" that is \"%s\", rather than \"%s\".", label,
							   sorted[1].spelling, sorted[0].spelling));
}

/*
 * Fill in *classes, in the current memory context, from the classes that the coder's dictionary has
 * for the variable "label".  It is an error if there are two and the option "positive" names
 * neither.
 */
void
classes_settle(Classes *classes, const Coder *coder, int label)
{
	const Options *options = coder->options;
	int count = category_count_met(coder, label);
	SortedLevel *sorted = category_sort_levels(coder, label);
	int named =
		options->positive ? category_find_named(coder, label, sorted, options->positive) : -1;
	bool binary = family_has_positive_class(options->fit.family);

	if (binary && count == 2)
		settle_pair(coder, label, sorted, named);
	*classes = (Classes){.count = count,
						 .names = palloc((count + 1) * sizeof(char *)),
						 .weights = palloc((count + 1) * sizeof(double)),
						 .class_of = palloc(count * sizeof(int)),
						 .nfitted = count,
						 .certainty = binary ? NAN : 1};
	for (int k = 0; k < count; k++)
	{
		classes->names[k] = sorted[k].spelling;
		classes->weights[k] = sorted[k].weight;
		classes->class_of[sorted[k].level->code] = k;
	}
	if (binary && count == 1)
		settle_lone_class(coder, label, classes, named);
}

/* Fill in *classes with the two that are named after the arguments of cbind(), still unweighed. */
void
classes_of_counts(Classes *classes, const Formula *formula)
{
	*classes = (Classes){.count = 2,
						 .names = palloc(2 * sizeof(char *)),
						 .weights = palloc0(2 * sizeof(double)),
						 .nfitted = 2,
						 .certainty = NAN};
	classes->names[0] = formula_failures(formula)->name;
	classes->names[1] = formula_label(formula)->name;
}

/* Give those classes their weights, and note if that leaves nothing to fit. */
void
classes_weigh_counts(Classes *classes, const double *weights, const Options *options)
{
	memcpy(classes->weights, weights, 2 * sizeof(double));
	if ((weights[0] == 0) == (weights[1] == 0) || can_fit_lone_class(options))
		return;
	classes->nfitted = 1;
	classes->certainty = weights[1] > 0;
}
