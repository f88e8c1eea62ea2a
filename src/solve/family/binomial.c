/*
 * binomial.c
 *	  The binomial and quasi-binomial families: proportions, whose weights are their trials.
 *
 * A link gives the probabilities p and q = 1 - p, and the slopes a = d log(p) / ds and
 * b = -d log(q) / ds.  Then
 *
 *	  L = y log(y / p) + (1 - y) log((1 - y) / q),   -dL/ds = y a - (1 - y) b
 *	  d2L/ds2 = (1 - y) b' - y a', of which a b is expected
 *
 * Neither probability is ever found as 1 less a number near 1.
 */
#include "solve/family/binomial.h"
#include "solve/family/normal.h"
#include "solve/family/table.h"

/*
 * Beyond these scores, the smaller probability is about exp(-EXPONENT_LIMIT).  An outlier on the
 * wrong side can lie there at the solution, so its logarithm stays exact.
 */
#define MOST_PROBIT 24
#define MOST_CLOGLOG 5.7

/* Beyond this, a probit's second derivative would be lost in rounding. */
#define MOST_EXACT_PROBIT 1e6

/* What a link gives for each row and one outcome: log(p), a and -a'; or log(q), b and b'. */
typedef struct Outcome
{
	SpanVector logs;
	SpanVector slopes;
	SpanVector curvatures;
} Outcome;

static void
combine_outcomes(const LossRows *rows, const Outcome *success, const Outcome *failure)
{
	SpanVector log_successes, log_failures;

	for (int i = 0; i < padded(rows->count); i++)
		log_failures[i] = 1 - rows->responses[i];
	kernels->logarithms(rows->count, rows->responses, log_successes);
	kernels->logarithms(rows->count, log_failures, log_failures);
	for (int i = 0; i < padded(rows->count); i++)
	{
		double y = rows->responses[i];

		rows->losses[i] = y * (log_successes[i] - success->logs[i]) +
						  (1 - y) * (log_failures[i] - failure->logs[i]);
		rows->residuals[0][i] = y * success->slopes[i] - (1 - y) * failure->slopes[i];
		rows->variances[i] = rows->expected
								 ? success->slopes[i] * failure->slopes[i]
								 : y * success->curvatures[i] + (1 - y) * failure->curvatures[i];
	}
}

/*
 * Here a = q and b = p.  The logistic kernel gives the likelier outcome's loss and the other's p.
 */
void
binomial_logit_loss(const LossRows *rows)
{
	const double *scores = rows->scores[0];
	SpanVector is_likely, losses, rest;
	Outcome success, failure;

	for (int i = 0; i < padded(rows->count); i++)
		is_likely[i] = scores[i] > 0;
	kernels->logistic(rows->count, scores, is_likely, losses, rest, success.curvatures);
	for (int i = 0; i < padded(rows->count); i++)
	{
		success.logs[i] = LESSER(scores[i], 0) - losses[i];
		failure.logs[i] = LESSER(-scores[i], 0) - losses[i];
		success.slopes[i] = (1 - is_likely[i]) + rest[i];
		failure.slopes[i] = is_likely[i] - rest[i];
		failure.curvatures[i] = success.curvatures[i];
	}
	combine_outcomes(rows, &success, &failure);
}

/* The smaller probability is the density times Mills's ratio.  a' = -a (a + s), b' = b (b - s). */
static void
probit_loss(const LossRows *rows)
{
	int count = padded(rows->count);
	SpanVector scores, densities, ratios, log_tails, bodies, minus_tails, log_bodies;
	Outcome success, failure;

	limit_scores(rows, -MOST_EXACT_PROBIT, MOST_EXACT_PROBIT, scores);
	for (int i = 0; i < count; i++)
	{
		densities[i] = -scores[i] * scores[i] / 2;
		ratios[i] = mills_ratio(fabs(scores[i]));
	}
	kernels->exponentials(count, densities, densities);
	for (int i = 0; i < count; i++)
	{
		densities[i] *= NORMAL_PEAK;
		log_tails[i] = NORMAL_PEAK * ratios[i];
		minus_tails[i] = -densities[i] * ratios[i];
		bodies[i] = 1 + minus_tails[i];
	}
	kernels->logarithms(count, log_tails, log_tails);
	log_ratios(count, bodies, minus_tails, log_bodies);
	for (int i = 0; i < count; i++)
	{
		bool is_likely = scores[i] > 0;
		double in_body = densities[i] / bodies[i];
		double in_tail = 1 / ratios[i];

		log_tails[i] -= scores[i] * scores[i] / 2;
		success.logs[i] = is_likely ? log_bodies[i] : log_tails[i];
		failure.logs[i] = is_likely ? log_tails[i] : log_bodies[i];
		success.slopes[i] = is_likely ? in_body : in_tail;
		failure.slopes[i] = is_likely ? in_tail : in_body;
		success.curvatures[i] = success.slopes[i] * (success.slopes[i] + scores[i]);
		failure.curvatures[i] = failure.slopes[i] * (failure.slopes[i] - scores[i]);
	}
	combine_outcomes(rows, &success, &failure);
	extend_losses(rows, scores);
}

/*
 * With x = exp(s), log(q) = -x, so b = b' = x.  Then a = x q / p, and a' = -a (x / p - 1).  For a
 * small x, both p and x - p come from the series of exp(-x).
 */
static void
cloglog_loss(const LossRows *rows)
{
	int count = padded(rows->count);
	double *x;
	SpanVector scores, p, q, minus_q, rest;
	Outcome success, failure;

	x = failure.slopes;
	limit_scores(rows, -EXPONENT_LIMIT, MOST_LOG_SCORE, scores);
	kernels->exponentials(count, scores, x);
	for (int i = 0; i < count; i++)
		failure.logs[i] = -x[i];
	kernels->exponentials(count, failure.logs, q);
	for (int i = 0; i < count; i++)
	{
		double series = exp_series_tail(-LESSER(x[i], 0.25));

		p[i] = x[i] < 0.25 ? x[i] - series : 1 - q[i];
		rest[i] = x[i] < 0.25 ? series : x[i] - p[i];
		minus_q[i] = -q[i];
	}
	log_ratios(count, p, minus_q, success.logs);
	for (int i = 0; i < count; i++)
	{
		/* q has stopped falling by the limit, so its multipliers must stop rising. */
		success.slopes[i] = LESSER(x[i], EXPONENT_LIMIT) * q[i] / p[i];
		success.curvatures[i] = success.slopes[i] * LESSER(rest[i], EXPONENT_LIMIT) / p[i];
		failure.curvatures[i] = x[i];
	}
	combine_outcomes(rows, &success, &failure);
	extend_losses(rows, scores);
}

/* A Family's separating_direction(). */
int
binomial_direction(double response)
{
	return (response == 1) - (response == 0);
}

/* These two margins are near the log odds in the tails, and rise with the score everywhere. */
static double
probit_margin(double score, double shape, double *slope)
{
	*slope = 1 + LESSER(fabs(score), MOST_PROBIT);
	return score * (1 + fabs(score) / 2);
}

static double
cloglog_margin(double score, double shape, double *slope)
{
	double limited = GREATER(LESSER(score, MOST_CLOGLOG + 1), 0);

	*slope = exp(limited);
	return *slope * (1 + (score - limited)) - 1;
}

/* The log-likelihood of so many successes and failures at their own proportion. */
double
binomial_saturated_counts(double successes, double failures)
{
	double trials = successes + failures;

	if (successes == 0 || failures == 0)
		return 0;
	return stirling_error(trials) - stirling_error(successes) - stirling_error(failures) -
		   log(2 * M_PI * successes * (failures / trials)) / 2;
}

/* If weights are counts, each row is that many single trials, whose order then matters. */
double
binomial_saturated(const LossRows *rows, const double *weights, bool weights_repeat_rows)
{
	double sum = 0;

	for (int i = 0; i < rows->count; i++)
	{
		double y = rows->responses[i];

		if (y == 0 || y == 1)
			continue;
		sum += weights_repeat_rows
				   ? weights[i] * (y * log(y) + (1 - y) * log1p(-y))
				   : binomial_saturated_counts(weights[i] * y, weights[i] * (1 - y));
	}
	return sum;
}

#define PROPORTION_MEMBERS \
	GENERALIZED_MEMBERS, .least_response = 0, .greatest_response = 1, \
						 .response_phrase = "a proportion from 0 to 1", \
						 .separating_direction = binomial_direction, .takes_counts = true
#define BINOMIAL_MEMBERS \
	.name = "binomial", .title = "Binomial regression", .label_phrase = "a binomial label", \
	PROPORTION_MEMBERS, BINOMIAL_LIKELIHOOD_MEMBERS, .if_overdispersed = "\"quasibinomial\""
#define QUASIBINOMIAL_MEMBERS \
	.name = "quasibinomial", .title = "Quasi-binomial regression", \
	.label_phrase = "a quasi-binomial label", PROPORTION_MEMBERS, .has_dispersion = true

#define LOGIT_MEMBERS .link = &link_logit, .loss = binomial_logit_loss
#define PROBIT_MEMBERS \
	.link = &link_probit, .loss = probit_loss, .curvature = CURVATURE_OBSERVED, \
	.margin = probit_margin, .margin_unit = 1.0 / 4
#define CLOGLOG_MEMBERS \
	.link = &link_cloglog, .loss = cloglog_loss, .curvature = CURVATURE_OBSERVED, \
	.margin = cloglog_margin, .margin_unit = 1.0 / 8

const Family family_binomial_logit = {BINOMIAL_MEMBERS, LOGIT_MEMBERS};
const Family family_binomial_probit = {BINOMIAL_MEMBERS, PROBIT_MEMBERS};
const Family family_binomial_cloglog = {BINOMIAL_MEMBERS, CLOGLOG_MEMBERS};
const Family family_quasibinomial_logit = {QUASIBINOMIAL_MEMBERS, LOGIT_MEMBERS};
const Family family_quasibinomial_probit = {QUASIBINOMIAL_MEMBERS, PROBIT_MEMBERS};
const Family family_quasibinomial_cloglog = {QUASIBINOMIAL_MEMBERS, CLOGLOG_MEMBERS};
