/*
 * linear.c
 *	  The linear family: a number with normal errors, and the identity link.
 *
 *	  L = (y - s)^2 / 2,   -dL/ds = y - s,   d2L/ds2 = 1
 */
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

/* As R's logLik() does, this takes the variance at its maximum-likelihood value, deviance / n. */
static double
log_likelihood(const ResponseTotals *totals, double deviance)
{
	double n = totals->observations;

	return (totals->log_weights - n * (1 + log(2 * M_PI * deviance / n))) / 2;
}

static double
dispersion(double deviance, double df_residual)
{
	return deviance / df_residual;
}

const Family family_linear = {
	.name = "linear",
	.title = "Linear regression",
	.label_phrase = "a linear label",
	.score_phrase = "",
	.label = LABEL_NUMBER,
	.least_response = -LARGEST_MAGNITUDE,
	.greatest_response = LARGEST_MAGNITUDE,
	.response_phrase = "a number from -1e60 to 1e60",
	.least_squares = true,
	.loss = loss,
	.log_likelihood = log_likelihood,
	.dispersion = dispersion,
	.inverse_link_sql = "%s",
	.takes_precisions = true,
	.robust_errors = ERRORS_HC1,
	.takes_offsets = true,
};
