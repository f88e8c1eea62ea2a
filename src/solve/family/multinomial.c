/*
 * multinomial.c
 *	  The multinomial family: any number of classes, each with a score.
 *
 * With p[k] = exp(s[k]) / sum(exp(s)), a row of class y has
 *
 *	  L = -log(p[y]),   -dL/ds[k] = (k == y) - p[k],   d2L/ds[k]ds[l] = p[k] ((k == l) - p[l])
 *
 * The second derivatives are not stored: pass/products.c forms them from the probabilities.
 */
#include <float.h>
#include <string.h>

#include "solve/family/classes.h"
#include "solve/family/portable.h"
#include "solve/family/table.h"

/* Below this, x is a better value for log(1 + x) than log() can give once 1 + x is rounded. */
#define SMALL_ODDS 1e-8

/*
 * Replace each score by exp(score - the row's highest score), which cannot overflow, and start each
 * loss at the distance of the row's own score from that highest one.
 */
static void
scores_to_odds(const LossRows *rows)
{
	int count = rows->count;
	SpanVector *scores = rows->scores;
	double *best = rows->scratch;

	memcpy(best, scores[0], count * sizeof(double));
	for (int k = 1; k < rows->nclasses; k++)
	{
		for (int i = 0; i < count; i++)
			best[i] = GREATER(best[i], scores[k][i]);
	}
	for (int i = 0; i < count; i++)
		rows->losses[i] = best[i] - scores[(int) rows->responses[i]][i];

	/*
	 * A score of minus infinity marks a class that is ruled out, and must give exactly 0.  The
	 * kernel never returns that, so it works on a copy, for which the residuals have room.
	 */
	for (int k = 0; k < rows->nclasses; k++)
	{
		double *odds = rows->residuals[k];

		for (int i = 0; i < count; i++)
			odds[i] = scores[k][i] - best[i];
		kernels->exponentials(count, odds, odds);
		for (int i = 0; i < count; i++)
			scores[k][i] = scores[k][i] == -INFINITY ? 0 : odds[i];
	}
}

static void
loss(const LossRows *rows)
{
	int nclasses = rows->nclasses;
	SpanVector *odds = rows->scores;
	SpanVector *residuals = rows->residuals;

	scores_to_odds(rows);
	for (int i = 0; i < rows->count; i++)
	{
		int own = (int) rows->responses[i];
		double others = 0;
		double total, scale;

		/* Summing the other classes apart keeps the digits of 1 - p[y] when p[y] is nearly 1. */
		for (int k = 0; k < nclasses; k++)
			others += k == own ? 0 : odds[k][i];
		total = others + odds[own][i];
		scale = 1 / total;
		rows->losses[i] += others < SMALL_ODDS ? others : log(total);
		for (int k = 0; k < nclasses; k++)
		{
			odds[k][i] *= scale;
			residuals[k][i] = -odds[k][i];
		}
		residuals[own][i] = others * scale;
	}
}

static void
probabilities(int nclasses, double *values)
{
	double best = -DBL_MAX;
	double total = 0;

	for (int k = 0; k < nclasses; k++)
		best = GREATER(best, values[k]);
	for (int k = 0; k < nclasses; k++)
		total += values[k] = portable_exp(values[k] - best);
	for (int k = 0; k < nclasses; k++)
		values[k] /= total;
}

const Family family_multinomial = {
	.name = "multinomial",
	.title = "Multinomial logistic regression",
	.label_phrase = "a logistic label",
	.link = &link_logit,
	.label = LABEL_MANY_CLASSES,
	.for_many_classes = &family_multinomial,
	.loss = loss,
	.null_model = classes_null_model,
	.log_likelihood = classes_log_likelihood,
	.probabilities = probabilities,
	.robust_errors = ERRORS_NONE,
};
