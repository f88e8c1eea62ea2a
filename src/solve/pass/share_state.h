/*
 * share_state.h
 *	  What one thread keeps while it works through its share of a pass.
 *
 * share.c takes each span through the stages of a pass.  Most other files in this folder supply one
 * such stage, and work on this state too.
 */
#ifndef PGFIT_SOLVE_SHARE_STATE_H
#define PGFIT_SOLVE_SHARE_STATE_H

#include "solve/pass/span.h"

typedef struct ClusterMeat ClusterMeat;

typedef struct Share
{
	const LocalPass *local;

	/* The current span, and what has been computed for each of its rows. */
	SpanView view;
	LossRows rows;
	double *weights;

	/* For a pass that takes a step.  The first two have as many vectors as rows.scores. */
	SpanVector *changes;   /* what the step adds to the scores */
	SpanVector *uncertain; /* 0 if the margin is beyond MARGIN_CERTAIN, and otherwise 1 */
	double *score_sizes;   /* what subtract_own_score() took off, in magnitude; else 0 */

	/* The sums so far.  Here the vectors are by feature, except for the outlier's terms. */
	PassResult sums;
	DD loss;

	/* The cross-products so far, and what adds rows to each. */
	int nproducts;
	Symmetric *products;
	Gram **grams;

	/* See border.c. */
	double *border_sums;
	double *border_tile;

	ClusterMeat *cluster_meat; /* see cluster_meat.c */

	double *by_term;  /* one row; else all zero */
	double *whitened; /* one row, multiplied by the pass's leverage_root */
} Share;

#endif
