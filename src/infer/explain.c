/*
 * explain.c
 *	  A row's linear predictor, term by term.
 */
#include "postgres.h"

#include "encode/terms.h"
#include "infer/explain.h"

static void
add_contribution(Explanation *explanation, const char *term, double value, double multiplier)
{
	/* An aliased term's coefficient is NaN, and it adds nothing.  Adding 0.0 turns -0 into 0. */
	double amount = isnan(multiplier) ? 0 : value * multiplier + 0.0;

	explanation->contributions[explanation->count++] = (Contribution){term, value, amount};
}

/*
 * Add one contribution for all the terms of a smooth effect, of which the row has "terms".  It
 * shows a curve's x, or else 1; or no value if x is missing or training never met the level.
 */
static void
add_smooth_effect(Explanation *explanation, const Scorer *scorer, int e, RowTerms terms,
				  const double *coef, double sign)
{
	const Design *design = &scorer->model->design;
	const Effect *effect = &scorer->formula->effects[e];
	int v = effect->variables[0];
	Contribution contribution = {effect_name(design, e), terms.count == 0 ? NAN : 1, 0};

	if (effect->order == 1 && !scorer->formula->variables[v].categorical)
		contribution.value = scorer->reader->numbers[v];
	for (const TermValue *item = terms.items; item < terms.items + terms.count; item++)
		contribution.amount += isnan(coef[item->term]) ? 0 : sign * item->value * coef[item->term];
	explanation->contributions[explanation->count++] = contribution;
}

/* Add the contribution of each of the row's terms to one score, multiplied by "sign". */
static void
add_terms(Explanation *explanation, const Scorer *scorer, RowTerms row, int score, double sign)
{
	const Model *model = scorer->model;
	const Design *design = &model->design;
	const Formula *formula = &design->spec->formula;
	const double *coef = model->coef + (Size) score * design->nterms;
	int next = 1;

	if (formula->intercept)
		add_contribution(explanation, model->terms[0], 1, sign * coef[0]);
	for (int e = 0; e < formula->neffects; e++)
	{
		RowTerms terms = {.items = row.items + next};

		for (; next < row.count && row.items[next].term < design->first_term[e + 1]; next++)
			terms.count++;
		if (formula->effects[e].smooth)
		{
			add_smooth_effect(explanation, scorer, e, terms, coef, sign);
			continue;
		}
		for (const TermValue *item = terms.items; item < terms.items + terms.count; item++)
		{
			/* A category may have thousands of terms, so none that is 0 in this row is shown. */
			if (item->value != 0 || formula->effects[e].ncategorical == 0)
				add_contribution(explanation, model->terms[item->term], item->value,
								 sign * coef[item->term]);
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
	RowTerms row;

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

	row = scorer_terms(scorer);
	explanation.contributions = palloc(
		(row.count + scorer->formula->neffects + scorer->formula->ninputs) * sizeof(Contribution));
	add_terms(&explanation, scorer, row, score, sign);
	add_offsets(&explanation, scorer, sign);
	return explanation;
}
