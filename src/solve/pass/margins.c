/*
 * margins.c
 *	  What a step does to each row's margins.
 *
 * A margin is the distance of a score in the direction in which the row's loss keeps falling: for
 * classes, the log odds of the row's own class against another.  Under separation each Newton step
 * raises some margins by about 1, for ever, while the others come to rest.  A PASS_STEP counts the
 * margins of each kind, and takes the rising ones to their limit.  fit/separation.c draws the
 * conclusions.
 */
#include "solve/pass/margins.h"

#include <float.h>

/*
 * How far a change in a margin goes beyond rounding.  No coefficients can place a margin more
 * finely than a few units in the last place of the scores whose difference it is; "size" is their
 * magnitude.  The allowance is capped well below 1, so that it never hides a separating step.
 */
static inline double
real_change(double change, double size)
{
	return fabs(change) - LESSER(4 * DBL_EPSILON * size, 0.1);
}

/*
 * Count what the step does to one margin, and set *uncertain.  Returns true if the margin is on its
 * way to infinity.
 */
static bool
judge_margin(PassResult *sums, double margin, double change, double size, double *uncertain)
{
	double distance = real_change(change, size);
	bool at_rest = distance <= MARGIN_AT_REST;

	/*
	 * The margins that steer the step rise by 1 each time, so they are certain within
	 * MARGIN_CERTAIN steps.  One that falls is no obstacle to them if it will still be certain by
	 * then.
	 */
	bool leaving = !at_rest && (change > 0 || margin + MARGIN_CERTAIN * change > MARGIN_CERTAIN);

	if (LESSER(margin, margin + change) < MARGIN_IGNORED)
		sums->largest_margin = GREATER(sums->largest_margin, distance);
	*uncertain = margin <= MARGIN_CERTAIN;
	sums->nmoved += leaving || margin > MARGIN_CERTAIN;
	sums->nunsettled += !leaving && !at_rest;
	return leaving;
}

/*
 * A row with one score has one margin.  At its limit the row has no loss, so it loses its weight.
 */
static void
judge_one_score(Share *share, int row)
{
	const Family *family = share->local->pass.family;
	PassResult *sums = &share->sums;
	double score = share->rows.scores[0][row];
	double change = share->changes[0][row];
	double slope = 1;
	double *uncertain = &share->uncertain[0][row];
	int direction =
		family->separating_direction ? family->separating_direction(share->rows.responses[row]) : 0;

	if (direction == 0 && family->has_levelled_off &&
		family->has_levelled_off(share->rows.responses[row], score))
		direction = -1;

	/* Such a score has the units of the response, so only its relative change means anything. */
	if (family->link->is_reciprocal)
		change /= score;

	/* A row whose loss has a minimum cannot be separated, so it has to come to rest. */
	if (direction == 0)
	{
		*uncertain = 1;
		sums->largest_margin = GREATER(sums->largest_margin, fabs(change));
		sums->nunsettled += fabs(change) > MARGIN_AT_REST;
		return;
	}
	if (family->margin)
		score = family->margin(score, share->rows.shape, &slope);
	if (judge_margin(sums, direction * score, direction * slope * change, 0, uncertain))
		share->weights[row] = 0;
}

/* A row has a margin against each other class.  At its limit that class has the probability 0. */
static void
judge_each_class(Share *share, int row)
{
	SpanVector *scores = share->rows.scores;
	SpanVector *changes = share->changes;
	int own = (int) share->rows.responses[row];

	share->uncertain[own][row] = 1;
	for (int k = 0; k < share->rows.nclasses; k++)
	{
		if (k != own && judge_margin(&share->sums, scores[own][row] - scores[k][row],
									 changes[own][row] - changes[k][row], share->score_sizes[row],
									 &share->uncertain[k][row]))
			scores[k][row] = -INFINITY;
	}
}

/*
 * Count what the step does to the span's margins, and take those on their way to infinity to that
 * limit.  This comes after the scores are set, and before the family turns them into losses.
 */
void
margins_judge_step(Share *share)
{
	bool each_class = family_scores_each_class(share->local->pass.family);

	for (int row = 0; row < share->rows.count; row++)
	{
		if (share->weights[row] == 0)
			continue;
		if (each_class)
			judge_each_class(share, row);
		else
			judge_one_score(share, row);
	}
}
