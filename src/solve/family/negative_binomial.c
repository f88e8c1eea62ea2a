/*
 * negative_binomial.c
 *	  The negative binomial family: counts whose variance is m + m^2 / theta, with the log link.
 *
 * With the mean m = exp(s), the shape t, and the ratio a = (y + t) / (m + t),
 *
 *	  L = y log(y / (m a)) - t log(a),   -dL/ds = t (a - 1),   d2L/ds2 = a t m / (m + t)
 *
 * The expected second derivative has 1 for a.  Theta may be anything from tiny to huge, so each
 * logarithm is of a ratio whose distance from 1 is known without cancelling.
 */
#include "solve/family/numbers.h"
#include "solve/family/table.h"

/* From here on, the series for the digamma function and its slope are good to the last digit. */
#define DIGAMMA_SERIES_FROM 20

/* For each row: m, a, a - 1 and log(a). */
typedef struct Ratios
{
	SpanVector limited;
	SpanVector means;
	SpanVector ratios;
	SpanVector excesses;
	SpanVector logs;
} Ratios;

static void
take_ratios(const LossRows *rows, Ratios *a)
{
	limit_log_scores(rows, MOST_LOG_SCORE, a->limited);
	kernels->exponentials(rows->count, a->limited, a->means);
	for (int i = 0; i < padded(rows->count); i++)
	{
		double scale = 1 / (a->means[i] + rows->shape);

		a->ratios[i] = (rows->responses[i] + rows->shape) * scale;
		a->excesses[i] = (rows->responses[i] - a->means[i]) * scale;
	}
	log_ratios(rows->count, a->ratios, a->excesses, a->logs);
}

static void
loss(const LossRows *rows)
{
	double theta = rows->shape;
	SpanVector ratios, excesses, logs;
	Ratios a;

	take_ratios(rows, &a);
	for (int i = 0; i < padded(rows->count); i++)
	{
		double scale = 1 / (a.means[i] * a.ratios[i]);

		ratios[i] = rows->responses[i] * scale;
		excesses[i] = theta * a.excesses[i] * scale;
	}
	log_ratios(rows->count, ratios, excesses, logs);
	for (int i = 0; i < padded(rows->count); i++)
	{
		rows->losses[i] = rows->responses[i] * logs[i] - theta * a.logs[i];
		rows->residuals[0][i] = theta * a.excesses[i];
		rows->variances[i] =
			(rows->expected ? 1 : a.ratios[i]) * theta * a.means[i] / (a.means[i] + theta);
	}
	extend_losses(rows, a.limited);
}

static double
saturated_row(double count, double theta)
{
	return stirling_error(theta + count) - stirling_error(theta) - stirling_error(count) -
		   log(2 * M_PI * count * (1 + count / theta)) / 2;
}

static double
saturated(const LossRows *rows, const double *weights, bool weights_repeat_rows)
{
	return sum_over_counts(rows, weights, saturated_row);
}

/* digamma(x) - log(x).  A small x is raised by digamma(x + 1) = digamma(x) + 1 / x. */
static double
digamma_remainder(double x)
{
	double raised = x;
	double sum = 0;
	double r;

	while (raised < DIGAMMA_SERIES_FROM)
		sum -= 1 / raised++;
	r = 1 / (raised * raised);
	sum -= 0.5 / raised +
		   r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r * (1.0 / 240 - r / 132))));
	return raised == x ? sum : sum + log(raised / x);
}

/* The derivative of digamma_remainder(). */
static double
trigamma_remainder(double x)
{
	double raised = x;
	double sum = 0;
	double r;

	while (raised < DIGAMMA_SERIES_FROM)
	{
		sum += 1 / (raised * raised);
		raised++;
	}
	r = 1 / (raised * raised);
	sum += r * (0.5 +
				(1.0 / 6 - r * (1.0 / 30 - r * (1.0 / 42 - r * (1.0 / 30 - r * 5 / 66)))) / raised);
	return sum + (1 / raised - 1 / x);
}

static double
slope_of_count(double count, double theta)
{
	return digamma_remainder(theta + count) - digamma_remainder(theta);
}

static double
curvature_of_count(double count, double theta)
{
	return trigamma_remainder(theta + count) - trigamma_remainder(theta);
}

/*
 * A row's log-likelihood has the slope digamma(y + t) - digamma(t) + log(t / (m + t)) - (a - 1).
 * For a large theta those terms cancel, so the logarithms are taken out of the digammas first.
 */
static ShapeSlopes
shape_slopes(const LossRows *rows, const double *weights)
{
	ShapeSlopes sums = {sum_over_counts(rows, weights, slope_of_count),
						sum_over_counts(rows, weights, curvature_of_count)};
	Ratios a;

	take_ratios(rows, &a);
	for (int i = 0; i < rows->count; i++)
	{
		sums.slope += weights[i] * (a.logs[i] - a.excesses[i]);
		sums.curvature +=
			weights[i] * a.excesses[i] * a.excesses[i] / (rows->responses[i] + rows->shape);
	}
	return sums;
}

const Family family_negative_binomial = {
	.name = "negative_binomial",
	.title = "Negative binomial regression",
	.label_phrase = "a negative binomial label",
	GENERALIZED_MEMBERS,
	NONNEGATIVE_MEMBERS,
	.link = &link_log,
	.shape = SHAPE_THETA,
	.loss = loss,
	.curvature = CURVATURE_OBSERVED,
	.log_likelihood = likelihood_from_saturated,
	.saturated = saturated,
	.shape_slopes = shape_slopes,
};
