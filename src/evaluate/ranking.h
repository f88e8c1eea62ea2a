/*
 * ranking.h
 *	  Rows in order of log odds: all the measures of a model that has one score.
 */
#ifndef PGFIT_RANKING_H
#define PGFIT_RANKING_H

#include "evaluate/metrics.h"
#include "rows/keys.h"
#include "solve/linalg/dd.h"

/*
 * A band ends at each row that completes another hundredth of the weight of all the rows, of the
 * positive rows, or of the negative rows.  So the curve keeps its detail if one class is rare.
 */
#define BAND_STEPS 100
#define MAX_BANDS (3 * BAND_STEPS)

/*
 * A sum of weights counts as having completed a hundredth if it falls short by no more than this
 * fraction.  That covers the rounding of a sum over all the bands, so multiplying every weight by a
 * constant does not move the end of a band.
 */
#define STEP_SLACK 1e-13

/*
 * Some rows that are adjacent in order of log odds.  This is also a row of an evaluation's curve.
 */
typedef struct Band
{
	double threshold; /* the lowest of the rows' probabilities */
	double weight;
	double positives; /* the weight of the positive rows */
	double predicted; /* the mean probability */

	/* If the weights are counts, these follow from the members above and are not stored. */
	double negatives; /* the weight of the negative rows; weight - positives could lose it */
	double squared_weights;
} Band;

#define COUNTED_BAND_SIZE offsetof(Band, negatives)

/* The probability from which a row is called positive, unless the options give another. */
#define DEFAULT_THRESHOLD 0.5

/* What all the rows of a ranking have in common. */
typedef struct RankingRules
{
	double threshold;
	bool of_probabilities; /* the rows' scores are probabilities, and not log odds */
} RankingRules;

typedef struct Ranking
{
	RankingRules rules;
	KeyList rows;
	DD weights[2]; /* of the negative rows and of the positive */
} Ranking;

typedef struct RankingSummary
{
	/* These two are weighted sums, made by accumulate(). */
	DD log_loss;
	DD squared_error;

	DD confusion[2][2]; /* the rows' weight, by whether they are positive, then predicted to be */
	double auc;
	Metrics metrics;
	int nbands;
	Band bands[MAX_BANDS];
} RankingSummary;

extern void ranking_init(Ranking *ranking, Pool *pool);
extern void ranking_add(Ranking *ranking, double log_odds, bool positive, double weight);
extern void ranking_send(Ranking *ranking, ParcelWriter *parcel);
extern void ranking_merge(Ranking *ranking, ParcelReader *parcel);
extern void ranking_summarize(Ranking *ranking, RankingSummary *summary);

#endif
