/*
 * numbers.c
 *	  What the families of glm_fit have in common.
 *
 * A trial step can give a row any score at all, and its loss must stay finite and convex there, so
 * that the line search can find its way back.  So a family evaluates its loss at limited scores,
 * and continues it beyond them along its tangent.
 *
 * The loops here and in the families run to the padded count, which lets the compiler use vectors.
 */
#include "solve/family/numbers.h"

/* Whole numbers below this are tallied, so that a function of them is taken once for each span. */
#define TALLIED_COUNTS 64

/* From here on, the series in stirling_error() is good to the last digit. */
#define STIRLING_SERIES_FROM 16

/* A Family's separating_direction() under the log link, whose means are all above 0. */
int
falls_unless_positive(double response)
{
	return response > 0 ? 0 : -1;
}

/* A Family's log_likelihood(), if it has no dispersion. */
double
likelihood_from_saturated(const ResponseTotals *totals, double deviance)
{
	return totals->saturated - deviance / 2;
}

/* Copy the scores, each brought within two limits. */
void
limit_scores(const LossRows *rows, double least, double most, double *limited)
{
	for (int i = 0; i < padded(rows->count); i++)
		limited[i] = GREATER(LESSER(rows->scores[0][i], most), least);
}

/*
 * As limit_scores(), for the log link.  A row whose response is not above 0 has no lower limit,
 * since its loss keeps falling with its score.
 */
void
limit_log_scores(const LossRows *rows, double most, double *limited)
{
	for (int i = 0; i < padded(rows->count); i++)
	{
		double least = rows->responses[i] > 0 ? -EXPONENT_LIMIT : -INFINITY;
		double score = LESSER(rows->scores[0][i], most);

		limited[i] = GREATER(score, least);
	}
}

/* Take the losses from the limited scores to the true ones, along their tangents if those rise. */
void
extend_losses(const LossRows *rows, const double *limited)
{
	for (int i = 0; i < padded(rows->count); i++)
		rows->losses[i] += GREATER(rows->residuals[0][i] * (limited[i] - rows->scores[0][i]), 0);
}

/* Under the log link, set each row's mean, and the ratio of its response to that. */
void
divide_by_means(const LossRows *rows, const double *limited, double *means, double *ratios)
{
	kernels->exponentials(rows->count, limited, means);
	for (int i = 0; i < padded(rows->count); i++)
		ratios[i] = rows->responses[i] / means[i];
}

/*
 * Take the logarithms of ratios.  "excesses" has each ratio less 1, computed without cancelling.
 * Near 1 that has digits which the ratio has lost, and they are added by the logarithm's slope.
 */
void
log_ratios(int count, const double *ratios, const double *excesses, double *logs)
{
	kernels->logarithms(count, ratios, logs);
	for (int i = 0; i < padded(count); i++)
		logs[i] += fabs(excesses[i]) < 0.25 ? (excesses[i] - (ratios[i] - 1)) * (2 - ratios[i]) : 0;
}

/* The weighted sum of a costly function of the responses.  It is taken to be 0 at a count of 0. */
double
sum_over_counts(const LossRows *rows, const double *weights, CountFunction function)
{
	double tallies[TALLIED_COUNTS] = {0};
	double sum = 0;

	for (int i = 0; i < rows->count; i++)
	{
		double count = rows->responses[i];

		if (count < TALLIED_COUNTS && count == (int) count)
			tallies[(int) count] += weights[i];
		else
			sum += weights[i] * function(count, rows->shape);
	}
	for (int count = 1; count < TALLIED_COUNTS; count++)
		sum += tallies[count] > 0 ? tallies[count] * function(count, rows->shape) : 0;
	return sum;
}

/*
 * What Stirling's formula leaves of log(Gamma(x)), for x > 0:
 *
 *	  log(Gamma(x)) = (x - 1/2) log(x) - x + log(2 pi) / 2 + stirling_error(x)
 *
 * A likelihood that is written with it does not cancel for large counts (Loader 2000).  Unlike
 * lgamma(), it is safe in a helper thread.  A small x is raised by Gamma(x + 1) = x Gamma(x).
 */
double
stirling_error(double x)
{
	double raised = x;
	double product = 1;
	double r, series;

	while (raised < STIRLING_SERIES_FROM)
		product *= raised++;
	r = 1 / (raised * raised);
	series = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r / 1188)))) / raised;
	if (raised == x)
		return series;
	return series + (raised - 0.5) * log(raised) - (x - 0.5) * log(x) - (raised - x) - log(product);
}
