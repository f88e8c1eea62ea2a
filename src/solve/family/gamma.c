/*
 * gamma.c
 *	  The gamma family: positive amounts, whose spread is in proportion to their mean.
 *
 * With the ratio u of the response to its mean, L = u - 1 - log(u).
 *
 *	  log link		  u = y exp(-s),   -dL/ds = u - 1,     d2L/ds2 = u, of which 1 is expected
 *	  inverse link	  u = y s,         -dL/ds = 1 / s - y,   d2L/ds2 = 1 / s^2
 */
#include "solve/family/numbers.h"
#include "solve/family/table.h"

/*
 * Under the inverse link there is no mean for s <= 0.  Below this u, the loss is continued by a
 * parabola, so that a fit can start anywhere.  It is too steep for any solution to lie on it.
 */
#define LEAST_RATIO 1e-14

static void
set_losses(const LossRows *rows, const double *ratios)
{
	kernels->logarithms(rows->count, ratios, rows->losses);
	for (int i = 0; i < padded(rows->count); i++)
		rows->losses[i] = (ratios[i] - 1) - rows->losses[i];
}

static void
log_loss(const LossRows *rows)
{
	SpanVector limited, means, ratios;

	limit_log_scores(rows, MOST_LOG_SCORE, limited);
	divide_by_means(rows, limited, means, ratios);
	set_losses(rows, ratios);
	for (int i = 0; i < padded(rows->count); i++)
	{
		rows->residuals[0][i] = ratios[i] - 1;
		rows->variances[i] = rows->expected ? 1 : ratios[i];
	}
	extend_losses(rows, limited);
}

static void
inverse_loss(const LossRows *rows)
{
	SpanVector ratios;

	for (int i = 0; i < padded(rows->count); i++)
		ratios[i] = GREATER(rows->responses[i] * rows->scores[0][i], LEAST_RATIO);
	set_losses(rows, ratios);
	for (int i = 0; i < padded(rows->count); i++)
	{
		double response = rows->responses[i];
		double mean = response / ratios[i];
		double beyond = GREATER(1 - response * rows->scores[0][i] * (1 / LEAST_RATIO), 0);

		rows->losses[i] += beyond * (1 - LEAST_RATIO + beyond / 2);
		rows->residuals[0][i] = mean * (1 + beyond) - response;
		rows->variances[i] = mean * mean;
	}
}

static double
saturated(const LossRows *rows, const double *weights, bool weights_repeat_rows)
{
	kernels->logarithms(rows->count, rows->responses, rows->scratch);
	return -kernels->dot(rows->count, weights, rows->scratch);
}

/* As R's logLik() does, this takes the dispersion to be the deviance over the weight. */
static double
log_likelihood(const ResponseTotals *totals, double deviance)
{
	double shape = totals->weight / deviance;

	return totals->saturated +
		   totals->weight * ((log(shape / (2 * M_PI)) - 1) / 2 - stirling_error(shape));
}

#define GAMMA_MEMBERS \
	.name = "gamma", .title = "Gamma regression", .label_phrase = "a gamma label", \
	GENERALIZED_MEMBERS, .least_response = SMALLEST_MAGNITUDE, \
	.greatest_response = LARGEST_MAGNITUDE, .response_phrase = "above 0, from 1e-60 to 1e60", \
	.log_likelihood = log_likelihood, .saturated = saturated, .has_dispersion = true

const Family family_gamma_log = {GAMMA_MEMBERS, .link = &link_log, .loss = log_loss,
								 .curvature = CURVATURE_OBSERVED};
const Family family_gamma_inverse = {GAMMA_MEMBERS, .link = &link_inverse, .loss = inverse_loss};
