/*
 * tweedie.c
 *	  The Tweedie family: amounts that are often 0, whose variance is the mean to a power p between
 *	  1 and 2.  It has the log link.
 *
 * With the mean m = exp(s), u = y / m, q = 2 - p, and the expected second derivative v = m^q,
 *
 *	  L = v ((u - u^q / q) / (p - 1) + 1 / q),   -dL/ds = v (u - 1),   d2L/ds2 = v (q + (p - 1) u)
 *
 * Its density is an infinite series, so as in R's statmod it has no log-likelihood here.
 */
#include "solve/family/numbers.h"
#include "solve/family/table.h"

static void
loss(const LossRows *rows)
{
	double q = 2 - rows->shape;
	double over_q = 1 / q;
	double over_rest = 1 / (1 - q);
	SpanVector limited, expected, ratios, powers;

	/* For a power near 2 the loss rises so slowly that m itself may overflow at the solution. */
	limit_log_scores(rows, MOST_LOG_SCORE * over_q, limited);
	kernels->logarithms(rows->count, rows->responses, powers);
	for (int i = 0; i < padded(rows->count); i++)
	{
		expected[i] = q * limited[i];
		ratios[i] = LESSER(-limited[i], EXPONENT_LIMIT);
		powers[i] = q * (powers[i] + ratios[i]);
	}
	kernels->exponentials(rows->count, ratios, ratios);
	kernels->exponentials(rows->count, expected, expected);
	kernels->exponentials(rows->count, powers, powers);
	for (int i = 0; i < padded(rows->count); i++)
	{
		double u = rows->responses[i] * ratios[i];

		rows->losses[i] =
			expected[i] * ((u - (u > 0 ? powers[i] * over_q : 0)) * over_rest + over_q);
		rows->residuals[0][i] = expected[i] * (u - 1);
		rows->variances[i] = expected[i] * (rows->expected ? 1 : q + (1 - q) * u);
	}
	extend_losses(rows, limited);
}

/* A row whose response is 0 has the loss exp(q s) / q. */
static double
margin(double score, double power, double *slope)
{
	*slope = 2 - power;
	return *slope * score;
}

const Family family_tweedie = {
	.name = "tweedie",
	.title = "Tweedie regression",
	.label_phrase = "a Tweedie label",
	GENERALIZED_MEMBERS,
	NONNEGATIVE_MEMBERS,
	.link = &link_log,
	.shape = SHAPE_POWER,
	.loss = loss,
	.curvature = CURVATURE_OBSERVED,
	.margin = margin,
	.margin_unit = 1,
	.has_dispersion = true,
};
