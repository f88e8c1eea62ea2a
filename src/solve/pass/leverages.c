/*
 * leverages.c
 *	  The rows' leverages, for HC3 errors and for Firth's penalty.
 *
 * With the Hessian H, a row's score has the variance q = x' H^-1 x.  Its leverage is h = w v q,
 * where w is its weight and v the second derivative of its loss.
 *
 * HC3 (MacKinnon and White 1985) divides each residual by 1 - h.  Under the logit link, the
 * gradient of Firth's penalty (Firth 1993) is that of h / 2 more rows in each class.
 */
#include "solve/pass/leverages.h"

#include "solve/runtime/threads.h"

/*
 * A leverage nearer to 1 than this is 1 but for rounding, and dividing by 1 - h would give noise.
 */
#define FULL_LEVERAGE (1 - 1e-10)

/* Nearer to a score of 0 than this, pair_curvature() would cancel, and is within 1e-7 of 1/4. */
#define SMALL_SCORE 1e-3

/* The variance of a row's score, as |U' x|^2 for the pass's root U. */
static double
score_variance(Share *share, int row)
{
	const double *root = share->local->pass.leverage_root;
	int nterms = share->local->rows->nterms;

	/* The cost of a row grows with the square of the terms, so a whole span can take too long. */
	if (nterms > MAX_SPAN_ROWS)
		threads_check_interrupts();
	span_add_row(&share->view, row, 1, share->by_term);
	memset(share->whitened, 0, nterms * sizeof(double));
	for (int j = 0; j < nterms; j++)
	{
		/* Row j of the root is zero before column j.  Start at the whole vector that holds it. */
		int from = j & ~(KERNEL_PADDING - 1);

		if (share->by_term[j] != 0)
			kernels->axpy(nterms - from, share->by_term[j], root + (size_t) j * nterms + from,
						  share->whitened + from);
		share->by_term[j] = 0;
	}
	return kernels->dot(nterms, share->whitened, share->whitened);
}

/* Divide each of the span's residuals by 1 - h, or note that some row has h = 1. */
void
leverages_inflate_residuals(Share *share)
{
	for (int i = 0; i < share->rows.count; i++)
	{
		double leverage = share->rows.variances[i] * score_variance(share, i);

		/* If the weight is a count, it is the leverage of each one of the copies that matters. */
		if (!share->local->pass.weights_repeat_rows)
			leverage *= share->weights[i];
		if (leverage < FULL_LEVERAGE)
			share->rows.residuals[0][i] /= 1 - leverage;
		else
			share->sums.has_full_leverage = true;
	}
}

/*
 * Firth's penalty adds half a row's leverage to each class.  The loss of such a pair is linear far
 * from a score of zero, where its true curvature would send a Newton step far past the minimum.
 * This is the curvature of the parabola that bounds it (Jaakkola and Jordan 2000).
 */
static double
pair_curvature(double score, double probability)
{
	return fabs(score) < SMALL_SCORE ? 0.25 : (probability - 0.5) / score;
}

/*
 * Estimate what Firth's objective would gain if this row's margin were brought down to log(3), and
 * remember the row if it is the best so far.  A row that has all the leverage settles there, with
 * p = 3/4 and v = 3/16.  The three parts of the gain are the information that the row would add to
 * the determinant, its own loss, and what the move would cost the other rows.
 */
static void
consider_holding(Share *share, int row, double variance)
{
	Outlier *best = &share->sums.outlier;
	double sign = share->local->pass.family->separating_direction(share->rows.responses[row]);
	double weight = share->weights[row];
	double excess = sign * share->rows.scores[0][row] - log(3);
	double gain;

	/* Skip a row whose score the others determine well, or that is all but held already. */
	if (variance <= 1 || excess <= 1)
		return;
	gain = log1p(weight * variance * (3.0 / 16 - share->rows.variances[row])) / 2 -
		   weight * log(4.0 / 3) - excess * excess / (2 * variance);
	if (gain <= best->gain)
		return;
	best->gain = gain;
	best->change = -sign * excess;
	memset(best->terms, 0, share->local->rows->nterms * sizeof(double));
	span_add_row(&share->view, row, 1, best->terms);
}

/* Add Firth's penalty to the span's residuals and variances, and look for an outlier to hold. */
void
leverages_penalize(Share *share)
{
	const LossRows *rows = &share->rows;

	for (int i = 0; i < rows->count; i++)
	{
		double score = rows->scores[0][i];
		double probability = rows->responses[i] - rows->residuals[0][i];
		double variance = score_variance(share, i);

		/*
		 * This is h / w, since the weight multiplies the residual later.  Beyond MARGIN_IGNORED, v
		 * is only the floor of the kernels' exponential, which a huge value would magnify.
		 */
		double leverage = fabs(score) > MARGIN_IGNORED ? 0 : rows->variances[i] * variance;

		share->sums.largest_variance = GREATER(share->sums.largest_variance, variance);
		consider_holding(share, i, variance);
		rows->residuals[0][i] += leverage * (0.5 - probability);
		rows->variances[i] += leverage * pair_curvature(score, probability);
	}
}
