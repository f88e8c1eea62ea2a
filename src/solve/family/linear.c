/*
 * linear.c
 *	  A number with normal errors: the linear family of linreg_fit, and glm_fit's gaussian.
 *
 *	  identity link	  L = (y - s)^2 / 2,   -dL/ds = y - s,       d2L/ds2 = 1
 *	  log link		  L = (y - m)^2 / 2,   -dL/ds = (y - m) m,   for m = exp(s)
 *
 * The second loss is not convex.  Its expected second derivative is m^2.
 */
#include "solve/family/numbers.h"
#include "solve/family/table.h"

static void
loss(const LossRows *rows)
{
	for (int i = 0; i < rows->count; i++)
	{
		double residual = rows->responses[i] - rows->scores[0][i];

		rows->residuals[0][i] = residual;
		rows->losses[i] = residual * residual / 2;
		rows->variances[i] = 1;
	}
}

static void
log_loss(const LossRows *rows)
{
	SpanVector limited, means;

	limit_log_scores(rows, limited);
	kernels->exponentials(rows->count, limited, means);
	for (int i = 0; i < padded(rows->count); i++)
	{
		double error = rows->responses[i] - means[i];

		rows->losses[i] = error * error / 2;
		rows->residuals[0][i] = error * means[i];
		rows->variances[i] = means[i] * means[i];
	}
	extend_losses(rows, limited);
}

/* As R's logLik() does, this takes the variance at its maximum-likelihood value, deviance / n. */
static double
log_likelihood(const ResponseTotals *totals, double deviance)
{
	double n = totals->observations;

	return (totals->log_weights - n * (1 + log(2 * M_PI * deviance / n))) / 2;
}

#define NORMAL_MEMBERS \
	.least_response = -LARGEST_MAGNITUDE, .greatest_response = LARGEST_MAGNITUDE, \
	.response_phrase = "a number from -1e60 to 1e60", .log_likelihood = log_likelihood, \
	.has_dispersion = true
#define GAUSSIAN_MEMBERS \
	.name = "gaussian", .title = "Gaussian regression", .label_phrase = "a gaussian label", \
	GENERALIZED_MEMBERS, NORMAL_MEMBERS

const Family family_linear = {
	.name = "linear",
	.title = "Linear regression",
	.label_phrase = "a linear label",
	NORMAL_MEMBERS,
	.link = &link_identity,
	.label = LABEL_NUMBER,
	.least_squares = true,
	.loss = loss,
	.takes_precisions = true,
	.robust_errors = ERRORS_HC1,
	.takes_offsets = true,
};

const Family family_gaussian_identity = {GAUSSIAN_MEMBERS, .link = &link_identity,
										 .least_squares = true, .loss = loss};
const Family family_gaussian_log = {GAUSSIAN_MEMBERS, .link = &link_log, .loss = log_loss,
									.curvature = CURVATURE_EXPECTED,
									.separating_direction = falls_unless_positive};
