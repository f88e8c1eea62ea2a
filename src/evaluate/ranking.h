/*
 * ranking.h
 *	  Rows in order of log odds: the area under their ROC curve, and the bands that outline it.
 */
#ifndef PGFIT_RANKING_H
#define PGFIT_RANKING_H

#include "rows/store.h"
#include "solve/linalg/dd.h"

/* A band ends with each hundredth of the weight of all rows, of the positives, of the negatives. */
#define BAND_STEPS 100
#define MAX_BANDS (3 * BAND_STEPS)

/*
 * A sum of weights that is short of a hundredth by this share has reached it.  That covers the
 * rounding of a sum over all the bands, so that scaling the weights does not move a band's end.
 */
#define STEP_SLACK 1e-13

/* Rows that are adjacent in order of log odds.  This is also a row of an evaluation's curve. */
typedef struct Band
{
	double threshold; /* the probability of the last row */
	double weight;
	double positives; /* their weight */
	double predicted; /* the mean probability */

	/* These follow from the above if weights are counts, and are then not stored. */
	double negatives; /* their weight, which may be too small to show in the total */
	double squared_weights;
} Band;

#define COUNTED_BAND_SIZE offsetof(Band, negatives)

typedef struct Ranking
{
	RowStore store;
	DD weights[2]; /* of the negative rows and of the positive */
} Ranking;

typedef struct RankingSummary
{
	double auc;
	int nbands;
	Band bands[MAX_BANDS];
} RankingSummary;

extern void ranking_init(Ranking *ranking, Pool *pool);
extern void ranking_keep_weights(Ranking *ranking);
extern void ranking_add(Ranking *ranking, double log_odds, bool positive, double weight);
extern void ranking_summarize(Ranking *ranking, RankingSummary *summary);

#endif
