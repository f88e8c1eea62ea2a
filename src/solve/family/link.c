/*
 * link.c
 *	  How a row's score gives the mean of its response.
 *
 * The server's exp() raises an error if it overflows or underflows, so in SQL each exponent is
 * limited.  That uses float8larger(), because GREATEST would turn a NULL or a NaN into a limit.
 */
#include "solve/family/link.h"

#include <string.h>

#include "solve/family/normal.h"
#include "solve/family/portable.h"
#include "solve/linalg/kernels.h"

/* SQL for x within two limits, of which the upper is given negated. */
#define LIMITED_SQL(x, lower, minus_upper) \
	"pg_catalog.float8larger(-pg_catalog.float8larger(-" x ", " minus_upper "), " lower ")"
#define EXP_SQL(x) "pg_catalog.exp(" LIMITED_SQL(x, "-708", "-709") ")"

/* Newton's method finds a probit to a few digits in this many steps, from as far out as 1e-60. */
#define PROBIT_STEPS 8

static double
same(double value)
{
	return value;
}

static double
identity_slope(double score, double *bend)
{
	*bend = 0;
	return 1;
}

const Link link_identity = {.name = "identity",
							.score_phrase = "",
							.score = same,
							.mean = same,
							.mean_sql = "%s",
							.slope = identity_slope};

static double
exponential(double score)
{
	return isnan(score) ? score : portable_exp_dd(dd_from(score));
}

static double
log_slope(double score, double *bend)
{
	return *bend = exponential(score);
}

static void
log_means(int count, const double *scores, double *means, double *slopes)
{
	kernels->exponentials(count, scores, means);
	memcpy(slopes, means, count * sizeof(double));
}

const Link link_log = {.name = "log",
					   .score_phrase = "the log of ",
					   .ratio_phrase = "Ratio of means",
					   .multiplied = "mean",
					   .offset_is_exposure = true,
					   .score = log,
					   .mean = exponential,
					   .mean_sql = EXP_SQL("%s"),
					   .slope = log_slope,
					   .means = log_means,
					   .is_steep = true};

static double
logit(double mean)
{
	return log(mean / (1 - mean));
}

static double
logit_slope(double score, double *bend)
{
	double p = sigmoid(score);
	double q = sigmoid(-score);

	*bend = p * q * (q - p);
	return p * q;
}

/* With the odds e, the mean is e / (1 + e), and its slope is e / (1 + e)^2. */
static void
logit_means(int count, const double *scores, double *means, double *slopes)
{
	kernels->exponentials(count, scores, means);
	for (int i = 0; i < count; i++)
	{
		double complement = 1 / (1 + means[i]);

		means[i] *= complement;
		slopes[i] = means[i] * complement;
	}
}

const Link link_logit = {.name = "logit",
						 .score_phrase = "the log odds of ",
						 .ratio_phrase = "Odds ratio",
						 .multiplied = "odds",
						 .score = logit,
						 .mean = sigmoid,
						 .mean_sql = "(1 / (1 + " EXP_SQL("(-%s)") "))",
						 .slope = logit_slope,
						 .means = logit_means};

/* Solve log(tail(z)) = log(the smaller probability).  The left side's slope is -1 / mills(z). */
static double
probit(double mean)
{
	double log_tail = log(fmin(mean, 1 - mean));
	double z = sqrt(-2 * log_tail);

	for (int i = 0; i < PROBIT_STEPS; i++)
		z += (log(normal_density(z) * mills_ratio(z)) - log_tail) * mills_ratio(z);
	return mean < 0.5 ? -z : z;
}

static double
probit_slope(double score, double *bend)
{
	*bend = -score * normal_density(score);
	return normal_density(score);
}

const Link link_probit = {.name = "probit",
						  .score_phrase = "the probit of ",
						  .score = probit,
						  .mean = normal_probability,
						  .mean_sql = NORMAL_PROBABILITY_SQL(LIMITED_SQL("%s", "-37", "-37")),
						  .slope = probit_slope};

static double
cloglog(double mean)
{
	return log(-log1p(-mean));
}

/* 1 - exp(-x) for x = exp(score).  A small x takes the series, since that would cancel. */
static double
cloglog_mean(double score)
{
	double x = exponential(score);

	return x < 0.25 ? x - exp_series_tail(-x) : 1 - exponential(-x);
}

static double
cloglog_slope(double score, double *bend)
{
	double x = exponential(score < 7 ? score : 7);
	double slope = x * exponential(-x);

	*bend = slope * (1 - x);
	return slope;
}

/* With t = tanh(x / 2), 1 - exp(-x) is 2 - 2 / (1 + t), or without cancelling, 2 / (1 + 1 / t). */
const Link link_cloglog = {.name = "cloglog",
						   .score_phrase = "the complementary log-log of ",
						   .ratio_phrase = "Hazard ratio",
						   .multiplied = "hazard",
						   .score = cloglog,
						   .mean = cloglog_mean,
						   .mean_sql = "(2 / (1 + 1 / pg_catalog.tanh(pg_catalog.exp(" LIMITED_SQL(
							   "%s", "-700", "-7") ") / 2)))",
						   .slope = cloglog_slope,
						   .is_steep = true};

static double
reciprocal(double value)
{
	return 1 / value;
}

static double
inverse_slope(double score, double *bend)
{
	*bend = 2 / (score * score * score);
	return -1 / (score * score);
}

/* In SQL, a tiny addend keeps a score of 0 from raising an error.  Any real score absorbs it. */
const Link link_inverse = {.name = "inverse",
						   .score_phrase = "the reciprocal of ",
						   .score = reciprocal,
						   .mean = reciprocal,
						   .mean_sql = "(1 / (%s + 1e-300))",
						   .slope = inverse_slope,
						   .is_reciprocal = true};
