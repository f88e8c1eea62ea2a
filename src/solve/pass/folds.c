/*
 * folds.c
 *	  Dealing rows to the folds of a cross-validation.
 *
 * Lay the rows end to end along a line, and give the stretch from n to n + 1 to fold n modulo the
 * number of folds.  A row has length 1, or its weight if weights are counts.  So a count is shared
 * among the folds exactly as that many copies of the row would be.
 */
#include "solve/pass/folds.h"

static bool
splits_rows(const Pass *pass, const Span *span)
{
	return pass->weights_are_counts && span->block->weight_at;
}

/* Move along the line by "length", modulo nfolds, and set *nlaps to how often that wrapped. */
static inline double
advance(double position, double length, int nfolds, double *nlaps)
{
	double end = position + length;

	*nlaps = 0;
	if (end < nfolds)
		return end;
	position = end < 2 * nfolds ? end - nfolds : fmod(end, nfolds);
	*nlaps = (end - position) / nfolds;
	return position;
}

/* How much of the stretch from fold to fold + 1 lies before a position: from 0 to 1. */
static inline double
covered(double position, int fold)
{
	return LESSER(GREATER(position - fold, 0), 1);
}

/* The position of the row that follows a span; 0 if the pass has no folds. */
double
folds_position_after(const Pass *pass, const Span *span)
{
	const RowBlock *block = span->block;
	double position = span->position;
	double nlaps;

	if (pass->nfolds == 0)
		return 0;
	if (!splits_rows(pass, span))
		return advance(position, span->count, pass->nfolds, &nlaps);
	for (int i = span->first; i < span->first + span->count; i++)
		position =
			advance(position, block_record(block, i)[block->weight_at], pass->nfolds, &nlaps);
	return position;
}

/*
 * Set held_out[i] to the part of weights[i] that belongs to the pass's fold, for each row of the
 * span.  The pass must have folds.
 */
void
folds_held_out(const Pass *pass, const Span *span, const double *weights, double *held_out)
{
	double position = span->position;

	INVARIANT(pass->nfolds > 0);
	if (!splits_rows(pass, span))
	{
		int first = (pass->fold + pass->nfolds - (int) position) % pass->nfolds;

		memset(held_out, 0, span->count * sizeof(double));
		for (int i = first; i < span->count; i += pass->nfolds)
			held_out[i] = weights[i];
		return;
	}
	for (int i = 0; i < span->count; i++)
	{
		double before = covered(position, pass->fold);
		double nlaps, share;

		position = advance(position, weights[i], pass->nfolds, &nlaps);
		share = nlaps + covered(position, pass->fold) - before;
		held_out[i] = LESSER(share, weights[i]);
	}
}
