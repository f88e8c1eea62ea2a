/*
 * poisson.c
 *	  The Poisson and quasi-Poisson families: counts and rates, with the log link.
 *
 * With the mean m = exp(s) and u = y / m,
 *
 *	  L = m (u log(u) - (u - 1)),   -dL/ds = y - m,   d2L/ds2 = m
 */
#include "solve/family/numbers.h"
#include "solve/family/table.h"

static void
loss(const LossRows *rows)
{
	SpanVector limited, ratios, logs;
	double *means = rows->variances;

	limit_log_scores(rows, MOST_LOG_SCORE, limited);
	divide_by_means(rows, limited, means, ratios);
	kernels->logarithms(rows->count, ratios, logs);
	for (int i = 0; i < padded(rows->count); i++)
	{
		rows->losses[i] = means[i] * (ratios[i] * logs[i] - (ratios[i] - 1));
		rows->residuals[0][i] = rows->responses[i] - means[i];
	}
	extend_losses(rows, limited);
}

/* y log(y) - y - log(y!), which extends to a y that is not whole. */
static double
saturated_row(double count, double shape)
{
	return -log(2 * M_PI * count) / 2 - stirling_error(count);
}

static double
saturated(const LossRows *rows, const double *weights, bool weights_repeat_rows)
{
	return sum_over_counts(rows, weights, saturated_row);
}

const Family family_poisson = {
	.name = "poisson",
	.title = "Poisson regression",
	.label_phrase = "a Poisson label",
	GENERALIZED_MEMBERS,
	NONNEGATIVE_MEMBERS,
	.link = &link_log,
	.loss = loss,
	.log_likelihood = likelihood_from_saturated,
	.saturated = saturated,
	.if_overdispersed = "\"quasipoisson\" or \"negative_binomial\"",
};

const Family family_quasipoisson = {
	.name = "quasipoisson",
	.title = "Quasi-Poisson regression",
	.label_phrase = "a quasi-Poisson label",
	GENERALIZED_MEMBERS,
	NONNEGATIVE_MEMBERS,
	.link = &link_log,
	.loss = loss,
	.has_dispersion = true,
};
