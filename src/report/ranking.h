/*
 * ranking.h
 *	  Rows in order of probability: the area under their ROC curve, and the bands that outline it.
 */
#ifndef PGFIT_RANKING_H
#define PGFIT_RANKING_H

#include "rows/store.h"

/* A band ends with each hundredth of the rows, of the positive rows, and of the negative rows. */
#define BAND_STEPS 100
#define MAX_BANDS (3 * BAND_STEPS)

/* The rows whose probability is at least this band's threshold, and below the previous band's. */
typedef struct Band
{
	double threshold;
	double n;
	double positives;
	double predicted; /* the mean probability */
} Band;

typedef struct Ranking
{
	RowStore store;
	int64 positives;
} Ranking;

typedef struct RankingSummary
{
	double auc;
	int nbands;
	Band bands[MAX_BANDS];
} RankingSummary;

extern void ranking_init(Ranking *ranking, Pool *pool);
extern void ranking_add(Ranking *ranking, double probability, bool positive);
extern void ranking_summarize(Ranking *ranking, RankingSummary *summary);

#endif
