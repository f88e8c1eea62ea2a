/*
 * explain.c
 *	  A row's linear predictor, term by term.
 */
#include "postgres.h"

#include "infer/explain.h"

static void
add_contribution(Explanation *explanation, const char *term, double value, double weight)
{
	/* An aliased term has no effect.  Adding zero turns a negative zero into a plain one. */
	double amount = isnan(weight) ? 0 : value * weight + 0.0;

	explanation->contributions[explanation->count++] = (Contribution){term, value, amount};
}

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
		for (int term = design->first_term[e]; term < design->first_term[e + 1]; term++)
		{
			/* The levels that the row does not have would bury those that it has. */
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

/* For the row last read.  The model must have been read whole. */
Explanation
explain_row(Scorer *scorer, int class)
{
	const Model *model = scorer->model;
	bool scores_each_class = family_scores_each_class(model_family(model));
	double sign = !scores_each_class && class == 0 ? -1 : 1;
	int score = 0;
	Explanation explanation = {0};

	/* Its probability does not come from a linear predictor. */
	if (model->status == FIT_ONE_CLASS)
		return explanation;
	if (scores_each_class)
		score = class == DEFAULT_CLASS ? scorer_classify(scorer, 0) : class;

	/* Refuse the values that scoring refuses. */
	(void) scorer_score(scorer, score);

	explanation.contributions =
		palloc((model->design.nterms + scorer->formula->ninputs) * sizeof(Contribution));
	add_terms(&explanation, scorer, score, sign);
	add_offsets(&explanation, scorer, sign);
	return explanation;
}
