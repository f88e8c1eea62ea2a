/*
 * linear.c
 *	  A number with normal errors: the linear family of linreg_fit, and glm_fit's gaussian.
 *
 *	  identity link	  L = (y - s)^2 / 2,   -dL/ds = y - s,       d2L/ds2 = 1
 *	  log link		  L = (y - m)^2 / 2,   -dL/ds = (y - m) m,   for m = exp(s)
 *
 * The second loss is not convex: d2L/ds2 = (2 m - y) m, of which m^2 is expected.  Steps take the
 * true value where that is not too small.  The expected one alone would make them huge where a
 * response is below 0 and its mean is near 0.
 */
#include "solve/family/numbers.h"
#include "solve/family/table.h"

/* Steps take at least this share of the expected second derivative. */
#define LEAST_CURVATURE 0.5

/* A mean below this share of its response hardly affects the row's loss. */
#define NEGLIGIBLE_MEAN 1e-4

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

	limit_log_scores(rows, MOST_LOG_SCORE, limited);
	kernels->exponentials(rows->count, limited, means);
	for (int i = 0; i < padded(rows->count); i++)
	{
		double error = rows->responses[i] - means[i];

		rows->losses[i] = error * error / 2;
		rows->residuals[0][i] = error * means[i];
		rows->variances[i] =
			means[i] *
			(rows->expected ? means[i] : GREATER(means[i] - error, LEAST_CURVATURE * means[i]));
	}
	extend_losses(rows, limited);
}

static bool
has_levelled_off(double response, double score)
{
	return score < log(NEGLIGIBLE_MEAN * response);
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
const Family family_gaussian_log = {GAUSSIAN_MEMBERS,
									.link = &link_log,
									.loss = log_loss,
									.curvature = CURVATURE_RAISED,
									.separating_direction = falls_unless_positive,
									.has_levelled_off = has_levelled_off};
