/*
 * test_families.c
 *	  Each family's derivatives, and each link, against central differences.
 */
#include "support.h"

#define STEP 1e-5
#define TOLERANCE 1e-6

/* What a family gives for one row. */
typedef struct RowLoss
{
	double loss;
	double residual;
	double variance;
	double log_likelihood;
	ShapeSlopes slopes;
} RowLoss;

static RowLoss
evaluate(const Family *family, double shape, double response, double score, bool expected)
{
	SpanVector responses = {response}, scores = {score}, weights = {1};
	SpanVector losses, residuals, variances, scratch;
	LossRows rows = {1,		  2,	  shape,	  expected,	 responses,
					 &scores, losses, &residuals, variances, scratch};
	RowLoss row;

	family->loss(&rows);
	row = (RowLoss){losses[0], residuals[0], variances[0]};
	if (family->shape_slopes)
	{
		row.log_likelihood = family->saturated(&rows, weights, false) - row.loss;
		row.slopes = family->shape_slopes(&rows, weights);
	}
	return row;
}

static void
track_slope(double *worst, double got, double below, double above, double step)
{
	double slope = (above - below) / (2 * step);

	track_error(worst, got, slope, fabs(slope) + 1e-3 * fabs(above) + 1e-3);
}

static void
track_shape(double *worst, const Family *family, double shape, double response, double score)
{
	RowLoss at = evaluate(family, shape, response, score, false);
	RowLoss below = evaluate(family, shape * (1 - STEP), response, score, false);
	RowLoss above = evaluate(family, shape * (1 + STEP), response, score, false);

	track_slope(worst, at.slopes.slope * shape, below.log_likelihood, above.log_likelihood, STEP);
	track_slope(worst, at.slopes.curvature * shape * shape, below.slopes.slope * shape,
				above.slopes.slope * shape, STEP);
}

static void
test_family(const Family *family, double shape)
{
	static const double responses[] = {-2, 0, 1e-3, 0.3, 1, 7, 150};
	static const double scores[] = {-40, -9, -2.5, -0.4, 0.05, 0.7, 2, 4.5, 9};
	double derivatives = 0, at_mean = 0;

	for (int i = 0; i < COUNT(scores); i++)
	{
		double score = scores[i];
		double mean = family_mean(family, score);
		RowLoss perfect;

		if (family->link->is_reciprocal && score < 0)
			continue;
		perfect = evaluate(family, shape, mean, score, false);
		track_error(&at_mean, perfect.loss, 0, 1 + perfect.variance);
		track_error(&at_mean, perfect.residual, 0, 1 + perfect.variance);
		for (int j = 0; j < COUNT(responses); j++)
		{
			double y = responses[j];
			RowLoss at, below, above;

			if (!family_accepts_response(family, y))
				continue;
			at = evaluate(family, shape, y, score, false);
			below = evaluate(family, shape, y, score - STEP, false);
			above = evaluate(family, shape, y, score + STEP, false);
			track_slope(&derivatives, -at.residual, below.loss, above.loss, STEP);
			if (family->curvature != CURVATURE_RAISED || y <= mean)
				track_slope(&derivatives, -at.variance, below.residual, above.residual, STEP);
			if (family->shape_slopes)
				track_shape(&derivatives, family, shape, y, score);

			/* The second derivative is linear in the response, so its mean is its value there. */
			track_error(&at_mean, evaluate(family, shape, y, score, true).variance,
						perfect.variance, 1 + perfect.variance);
		}
	}
	check_error(derivatives, TOLERANCE, "%s, %s, shape %g: the derivatives", family->name,
				family->link->name, shape);
	check_error(at_mean, 1e-12, "%s, %s, shape %g: a response at its mean", family->name,
				family->link->name, shape);
}

/* A trial step may give a row any score, and the line search needs numbers to come back by. */
static void
test_wild_scores(const Family *family, double shape)
{
	static const double responses[] = {-1e12, 0, 1e-9, 1, 1e12};
	static const double scores[] = {-1e30, -1e4, -700, -40, 0, 40, 700, 1e4, 1e30};
	bool finite = true;

	for (int i = 0; i < COUNT(scores); i++)
	{
		for (int j = 0; j < COUNT(responses); j++)
		{
			RowLoss row;

			if (!family_accepts_response(family, responses[j]))
				continue;
			row = evaluate(family, shape, responses[j], scores[i], false);
			finite &= isfinite(row.loss + row.residual + row.variance) && row.variance >= 0;
		}
	}
	check(finite, "%s, %s, shape %g: finite at any score", family->name, family->link->name, shape);
}

/* An outlier can lie far out at the solution, so the loss must still be the true one there. */
static void
test_far_tails(void)
{
	const Family *probit = family_with_link("binomial", &link_probit);
	const Family *cloglog = family_with_link("binomial", &link_cloglog);
	double worst = 0;

	/* R's -pnorm(-100, log.p = TRUE); then exp(s), and exp(q s) / q. */
	track_error(&worst, evaluate(probit, 0, 1, -100, false).loss, 5005.5242086942, 5005);
	track_error(&worst, evaluate(cloglog, 0, 0, 12, false).loss, exp(12), exp(12));
	track_error(&worst, evaluate(family_named("tweedie"), 1.99, 0, 900, false).loss, 100 * exp(9),
				100 * exp(9));
	check_error(worst, 1e-12, "the losses far out in the tails");
}

static void
test_link(const Link *link)
{
	double slopes = 0, inverse = 0;

	for (int i = 0; i < 36; i++)
	{
		double score = i / 4.0 - 6.9;
		double bend, unused;
		double slope = link->slope(score, &bend);

		track_slope(&slopes, slope, link->mean(score - STEP), link->mean(score + STEP), STEP);
		track_slope(&slopes, bend, link->slope(score - STEP, &unused),
					link->slope(score + STEP, &unused), STEP);
		track_error(&inverse, link->score(link->mean(score)), score, 1);
	}
	check_error(slopes, TOLERANCE, "the %s link's derivatives", link->name);
	check_error(inverse, 1e-9, "the %s link inverts its mean", link->name);
}

int
main(void)
{
	static const Link *const links[] = {&link_identity, &link_log,	   &link_logit,
										&link_probit,	&link_cloglog, &link_inverse};
	static const double shapes[][3] = {
		[SHAPE_POWER] = {1.01, 1.5, 1.99}, [SHAPE_THETA] = {1e-4, 2.5, 1e7}};

	for (int number = 0; number < family_count(); number++)
	{
		const Family *family = family_numbered(number);

		for (int i = 0; family->is_generalized && i < (family->shape == SHAPE_NONE ? 1 : 3); i++)
		{
			test_family(family, shapes[family->shape][i]);
			test_wild_scores(family, shapes[family->shape][i]);
		}
	}
	for (int i = 0; i < COUNT(links); i++)
		test_link(links[i]);
	test_far_tails();
	return done_testing();
}
