/*
 * logistic.c
 *	  The logistic family: two classes, and the logit link.
 *
 * With y = 1 for the positive class and 0 for the other, and p = 1 / (1 + exp(-s)),
 *
 *	  L = log(1 + exp(s)) - y s,   -dL/ds = y - p,   d2L/ds2 = p (1 - p)
 *
 * Under cbind(), y is a share of successes, and the loss is the binomial family's.
 */
#include "solve/family/binomial.h"
#include "solve/family/classes.h"
#include "solve/family/portable.h"
#include "solve/family/table.h"

static void
loss(const LossRows *rows)
{
	kernels->logistic(rows->count, rows->scores[0], rows->responses, rows->losses,
					  rows->residuals[0], rows->variances);
}

/* p (1 - p), where p is the positive class's share of the weight, or 1/2 without an intercept. */
static double
null_variance(const ResponseTotals *totals, bool intercept)
{
	if (!intercept)
		return 0.25;
	return totals->class_weights[0] / totals->weight * totals->class_weights[1] / totals->weight;
}

/* The intercept is that of the single trials, but the deviance depends on how they are grouped. */
static double
counts_null_model(const ResponseTotals *totals, bool intercept, int nscores, double *intercepts)
{
	double deviance = classes_null_model(totals, intercept, nscores, intercepts);

	return classes_lack_rows(totals) ? deviance : NAN;
}

/* The first is not computed as 1 minus the second, which would lose the digits of a small one. */
static void
probabilities(int nclasses, double *values)
{
	double score = values[0];

	INVARIANT(nclasses == 2);
	values[0] = sigmoid(-score);
	values[1] = sigmoid(score);
}

#define LOGISTIC_MEMBERS \
	.name = "logistic", .title = "Logistic regression", .label_phrase = "a logistic label", \
	.link = &link_logit, .label = LABEL_TWO_CLASSES, .null_variance = null_variance, \
	.separating_direction = binomial_direction, .probabilities = probabilities, \
	.robust_errors = ERRORS_HC0, .takes_offsets = true, .takes_firth = true

const Family family_logistic = {
	LOGISTIC_MEMBERS,
	.for_many_classes = &family_multinomial,
	.for_counts = &family_logistic_counts,
	.loss = loss,
	.null_model = classes_null_model,
	.log_likelihood = classes_log_likelihood,
};

const Family family_logistic_counts = {
	LOGISTIC_MEMBERS,
	BINOMIAL_LIKELIHOOD_MEMBERS,
	.takes_counts = true,
	.loss = binomial_logit_loss,
	.null_model = counts_null_model,
};
