/*
 * explain.c
 *	  A row's linear predictor, term by term.
 */
#include "postgres.h"

#include "encode/smooth.h"
#include "infer/explain.h"

static void
add_contribution(Explanation *explanation, const char *term, double value, double multiplier)
{
	/* An aliased term's coefficient is NaN, and it adds nothing.  Adding 0.0 turns -0 into 0. */
	double amount = isnan(multiplier) ? 0 : value * multiplier + 0.0;

	explanation->contributions[explanation->count++] = (Contribution){term, value, amount};
}

/*
 * Add one contribution for all the terms of a smooth effect, whose values are among "values".  It
 * shows a curve's x, or else 1; or no value if x is missing or training never met the level.
 */
static void
add_smooth_effect(Explanation *explanation, const Scorer *scorer, int e, const double *values,
				  const double *coef, double sign)
{
	const Design *design = &scorer->model->design;
	const Effect *effect = &scorer->formula->effects[e];
	int v = effect->variables[0];
	SmoothPlace place = smooth_place(design, scorer->coder, e);
	Contribution contribution = {effect_name(design, e), place.term < 0 ? NAN : 1, 0};

	if (effect->order == 1 && !scorer->formula->variables[v].categorical)
		contribution.value = scorer->reader->numbers[v];
	for (int term = design->first_term[e]; term < design->first_term[e + 1]; term++)
		contribution.amount += isnan(coef[term]) ? 0 : sign * values[term] * coef[term];
	explanation->contributions[explanation->count++] = contribution;
}

/* Add the contribution of each term to one score, multiplied by "sign". */
static void
add_terms(Explanation *explanation, const Scorer *scorer, int score, double sign)
{
	const Model *model = scorer->model;
	const Design *design = &model->design;
	const Formula *formula = &design->spec->formula;
	const double *coef = model->coef + (Size) score * design->nterms;
	double *values = palloc(design->nterms * sizeof(double));

	scorer_term_values(scorer, values);
	if (formula->intercept)
		add_contribution(explanation, model->terms[0], 1, sign * coef[0]);
	for (int e = 0; e < formula->neffects; e++)
	{
		if (formula->effects[e].smooth)
		{
			add_smooth_effect(explanation, scorer, e, values, coef, sign);
			continue;
		}
		for (int term = design->first_term[e]; term < design->first_term[e + 1]; term++)
		{
			/*
			 * A category's terms that are 0 in this row are left out, since there may be thousands.
			 */
			if (values[term] != 0 || formula->effects[e].ncategorical == 0)
				add_contribution(explanation, model->terms[term], values[term], sign * coef[term]);
		}
	}
}

static void
add_offsets(Explanation *explanation, const Scorer *scorer, double sign)
{
	const Formula *formula = scorer->formula;

	for (int v = formula->npredictors; v < formula->ninputs; v++)
		add_contribution(explanation, psprintf("offset(%s)", formula->variables[v].name),
						 scorer->reader->numbers[v], sign);
}

/*
 * Break the score of the row last read into a contribution from each plain term, s() and offset.
 * The model must have been read whole, and the result is palloc'd.
 *
 * "class" is the number of the class to explain, or DEFAULT_CLASS.  For the negative one of two
 * classes the signs are reversed, so that the amounts add up to its log odds.
 */
Explanation
explain_row(Scorer *scorer, int class)
{
	const Model *model = scorer->model;
	bool scores_each_class = family_scores_each_class(model_family(model));
	double sign = !scores_each_class && class == 0 ? -1 : 1;
	int score = 0;
	Explanation explanation = {0};

	Assert(model->terms && class >= DEFAULT_CLASS && class < model->nclasses);

	/* A model of one class gives a fixed probability, to which no term contributes. */
	if (model->status == FIT_ONE_CLASS)
		return explanation;
	if (scores_each_class)
		score = class == DEFAULT_CLASS ? scorer_classify(scorer, 0) : class;

	/*
	 * Compute the score only for its errors, so that a row that cannot be scored is refused here
	 * too.
	 */
	(void) scorer_score(scorer, score);

	explanation.contributions =
		palloc((model->design.nterms + scorer->formula->neffects + scorer->formula->ninputs) *
			   sizeof(Contribution));
	add_terms(&explanation, scorer, score, sign);
	add_offsets(&explanation, scorer, sign);
	return explanation;
}
