/*
 * classes.c
 *	  From a logistic model's scores to its classes and their probabilities.
 */
#include "postgres.h"

#include "model/scorer.h"
#include "transform/categories.h"

/* The most classes that an error message lists, so that it stays readable. */
#define LISTED_CLASSES 10

/*
 * Return the probability of the positive class for the row last read.  The model must not be
 * multinomial.  The score is computed even for a model of one class, so that the same rows are
 * errors.
 */
double
scorer_positive_probability(const Scorer *scorer)
{
	double mean = scorer_mean(scorer);

	Assert(family_has_positive_class(model_family(scorer->model)));
	return scorer->model->status == FIT_ONE_CLASS ? scorer->model->certainty : mean;
}

/*
 * Return the probability of each of the model's classes, for the row last read.  The array belongs
 * to the scorer, and the next call overwrites it.
 */
const double *
scorer_probabilities(Scorer *scorer)
{
	const Model *model = scorer->model;
	double *probabilities = scorer->probabilities;

	Assert(scorer->can_score && model->nclasses > 0);
	if (model->status == FIT_ONE_CLASS)
	{
		/* If the model lists only one class, the second assignment replaces the first. */
		probabilities[0] = 1 - model->certainty;
		probabilities[model->nclasses - 1] = model->certainty;
	}
	else
	{
		for (int k = 0; k < model->nscores; k++)
			probabilities[k] = scorer_score(scorer, k);
		model_family(model)->probabilities(model->nclasses, probabilities);
	}
	return probabilities;
}

/*
 * Return the number of the predicted class for the row last read.  That is the positive class if
 * its probability is at least "threshold".  A multinomial model ignores the threshold, and takes
 * the first of the likeliest classes.
 */
int
scorer_classify(Scorer *scorer, double threshold)
{
	const Model *model = scorer->model;
	const double *probabilities;
	int best = 0;

	if (family_has_positive_class(model_family(model)))
		return scorer_positive_probability(scorer) >= threshold ? model->nclasses - 1 : 0;
	probabilities = scorer_probabilities(scorer);
	for (int k = 1; k < model->nclasses; k++)
	{
		if (probabilities[k] > probabilities[best])
			best = k;
	}
	return best;
}

static NORETURN void
report_unknown_class(const Model *model, const char *spelling, const char *hint)
{
	StringInfoData known;

	initStringInfo(&known);
	for (int k = 0; k < Min(model->nclasses, LISTED_CLASSES); k++)
		appendStringInfo(&known, "%s\"%s\"", k > 0 ? ", " : "", model->classes[k]);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the model has no class \"%s\" for label \"%s\"", spelling,
				   formula_label(&model->design.spec->formula)->name),
			errdetail("Its classes are %s%s.", known.data,
					  model->nclasses > LISTED_CLASSES ? " and others" : ""),
			errhint("%s", hint));
}

/* Return advice if this looks like R's argument "type" of predict(), or a threshold; else NULL. */
static const char *
advise_on_mistaken_class(const char *argument)
{
	static const char *const probability =
		"logreg_predict() always gives a probability. Pass the class that it is for or, with two classes, leave the argument out.";
	static const char *const advice[][2] = {
		{"response", probability},
		{"prob", probability},
		{"probs", probability},
		{"link", "For the log odds, sum the contributions that logreg_explain(model, x) gives."},
		{"terms", "For each term's contribution, call logreg_explain(model, x)."},
		{"class", "For the predicted class, call logreg_classify(model, x)."}};
	double number;

	for (size_t i = 0; i < lengthof(advice); i++)
	{
		if (pg_strcasecmp(argument, advice[i][0]) == 0)
			return advice[i][1];
	}
	if (text_is_number(argument, &number) && number > 0 && number < 1)
		return "For the class at a threshold, call logreg_classify(model, x, threshold).";
	return NULL;
}

/*
 * Raise an error if an argument, given as text, is not one of the model's classes and was plainly
 * not meant as one.  Reading it as a label would give a message that misses the point.
 */
void
refuse_mistaken_class(const Model *model, const char *argument)
{
	const TextRules *rules = &model_options(model)->text;
	const char *hint = advise_on_mistaken_class(argument);

	if (!hint)
		return;
	for (int k = 0; k < model->nclasses; k++)
	{
		if (strcmp(level_key(model->classes[k], rules), level_key(argument, rules)) == 0)
			return;
	}
	report_unknown_class(model, argument, hint);
}

/*
 * Return the number of the class that the reader holds as its label, or -1 if the label is missing.
 * A class that the model does not have is an error.
 */
int
scorer_find_class(Scorer *scorer)
{
	int label = scorer->formula->ninputs;
	const Spelling *known = dictionary_look_up(scorer->coder->dictionary, scorer->reader, label);
	const char *spelling;
	int class;

	if (known || scorer->reader->missing[label])
		return known ? known->code : -1;
	class = category_find_code(scorer->coder, label, &spelling);
	if (class < 0)
		report_unknown_class(scorer->model, spelling, "Spell the class as the training data did.");
	return class;
}

/*
 * Give the reader a label that was passed as an argument of its own.  "value" must not be NULL, and
 * "column" describes its type.  The predictors of the row last read are not disturbed.
 */
void
scorer_read_label(Scorer *scorer, Datum value, const Column *column)
{
	int label = scorer->formula->ninputs;

	scorer->reader->missing[label] = false;
	reader_bind(scorer->reader, label, column);
	reader_read_datum(scorer->reader, label, value, false);
}
