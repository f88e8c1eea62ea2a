/*
 * ranking.c
 *	  Rows in order of log odds: all the measures of a model that has one score.
 *
 * The AUC is the Mann-Whitney statistic: among all pairs of a positive and a negative row, each
 * weighted by the product of the rows' weights, the share in which the positive row has the higher
 * log odds.  A tie counts as half.  Probabilities would not do for the order, because they round to
 * 1 for all log odds above 37.
 *
 * A row is kept as a key of eight bytes, and its weight if it has one.  The other measures are
 * computed from the sorted keys too.  That is quicker than measuring each row as it arrives, since
 * one exponential serves them all, and sorted rows make the branches predictable.  Tied rows always
 * enter the sums together, so nothing depends on the order in which the rows came.
 *
 * With log odds s and u = exp(-|s|), the likelier class has the probability 1 / (1 + u).  So a row
 * of that class has the loss log1p(u) and the error u / (1 + u), and a row of the other class has
 * the loss |s| + log1p(u) and the error 1 / (1 + u).  None of these cancels.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "evaluate/evaluation.h"
#include "evaluate/ranking.h"
#include "solve/family/portable.h"

/* The bits of the float8 values 2^-256 and 2^256; see make_key(). */
#define EXACT_LOW ((int64) (1023 - 256) << 52)
#define EXACT_HIGH ((int64) (1023 + 256) << 52)

/*
 * next_log1p() uses its series while the argument is within this fraction of the anchor.  The first
 * term that it omits is then less than 2^-58 of the result.
 */
#define ANCHOR_REACH 0x1p-14

/* The argument of the last call of log1p(), and what follows from it. */
typedef struct Anchor
{
	double odds;
	double log1p;
	double slope; /* 1 / (1 + odds) */
} Anchor;

/* Progress through a total weight, in hundredths. */
typedef struct Steps
{
	double total;
	int next;	/* the hundredth that is yet to be completed, from 1 */
	int last;	/* the last that ends a band */
	double end; /* the weight that completes the next */
} Steps;

/*
 * The state of a walk through the sorted rows, from the highest log odds down.  Arrays of two are
 * indexed by class: negative, then positive.
 */
typedef struct Descent
{
	RankingSummary *summary;
	RankingRules rules;
	MetricSums metric_sums;
	bool weighted;	  /* some row has a weight other than 1 */
	double banded[2]; /* the weight above the open band */
	Steps class_steps[2];
	Steps row_steps;
	DD pairs_in_order; /* the weight of pairs of a positive above a negative; a tie is half */

	Anchor anchor; /* starts as zeros, which is right for odds of 0 */

	/* The open band. */
	DD band[2];
	double probability_sum;
	double squared_weights;

	/* The latest rows, which are tied, and have yet to be added to the area and the band. */
	int64 tie_key;
	DD tie[2];
} Descent;

/* Initialise an empty ranking.  The struct must stay in place for as long as the pool lasts. */
void
ranking_init(Ranking *ranking, Pool *pool)
{
	*ranking = (Ranking){0};
	keys_init(&ranking->rows, pool);
}

/*
 * Return an integer that falls as the log odds rise, and has the row's class in its lowest bit.
 *
 * The bits of a float8's magnitude, read as an integer, rise with the magnitude; but with the sign
 * they fill all 64 bits.  To free one for the class, magnitudes from 2^-256 to 2^256, which are a
 * quarter of the bit patterns, are kept exactly, and the others lose their last two bits.  No real
 * model has scores outside that range, apart from zero and infinity.
 */
static inline int64
make_key(double log_odds, bool positive)
{
	double magnitude = fabs(log_odds);
	int64 bits, exact, code;

	memcpy(&bits, &magnitude, sizeof(bits));
	exact = Min(Max(bits, EXACT_LOW), EXACT_HIGH) - EXACT_LOW;
	code = exact + (bits - exact) / 4;
	return 2 * (log_odds > 0 ? -code : code) + positive;
}

static inline bool
key_is_positive(int64 key)
{
	return key & 1;
}

static inline bool
keys_are_tied(int64 a, int64 b)
{
	return (a | 1) == (b | 1);
}

/* The log odds that make_key() was given, less any bits that it dropped. */
static inline double
key_log_odds(int64 key)
{
	int64 code = (key - key_is_positive(key)) / 2;
	int64 exact = Min(Max(Max(code, -code) - EXACT_LOW / 4, 0), EXACT_HIGH - EXACT_LOW);
	int64 bits = exact + (Max(code, -code) - exact) * 4;
	double magnitude;

	memcpy(&magnitude, &bits, sizeof(magnitude));
	return code > 0 ? -magnitude : magnitude;
}

/* Add a row.  Its log odds may be infinite, and its weight must be above 0. */
void
ranking_add(Ranking *ranking, double log_odds, bool positive, double weight)
{
	keys_add(&ranking->rows, make_key(log_odds, positive), weight);
	accumulate(&ranking->weights[positive], weight);
}

/* Write all the rows to a parcel, for ranking_merge(). */
void
ranking_send(Ranking *ranking, ParcelWriter *parcel)
{
	parcel_put(parcel, ranking->weights, sizeof(ranking->weights));
	keys_send(&ranking->rows, parcel);
}

/* Add the rows that ranking_send() wrote. */
void
ranking_merge(Ranking *ranking, ParcelReader *parcel)
{
	DD weights[2];

	parcel_get(parcel, weights, sizeof(weights));
	accumulate_sum(&ranking->weights[0], weights[0]);
	accumulate_sum(&ranking->weights[1], weights[1]);
	keys_merge(&ranking->rows, parcel);
}

/* Move on to the first hundredth that this much weight does not complete. */
static void
advance_steps(Steps *steps, double passed)
{
	while (passed >= steps->end)
	{
		steps->next++;
		steps->end = steps->next > steps->last || steps->total == 0
						 ? INFINITY
						 : steps->next * steps->total / BAND_STEPS * (1 - STEP_SLACK);
	}
}

/* Add the band just closed to the weight passed, and start an empty one. */
static void
open_band(Descent *descent)
{
	for (int class = 0; class < 2; class ++)
	{
		descent->banded[class] += accumulated(descent->band[class]);
		advance_steps(&descent->class_steps[class], descent->banded[class]);
	}
	advance_steps(&descent->row_steps, descent->banded[0] + descent->banded[1]);
	descent->band[0] = descent->band[1] = dd_from(0);
	descent->probability_sum = descent->squared_weights = 0;
}

static void
close_band(Descent *descent, double threshold)
{
	Band band = {.threshold = threshold,
				 .negatives = accumulated(descent->band[0]),
				 .positives = accumulated(descent->band[1]),
				 .squared_weights = descent->squared_weights};

	band.weight = band.negatives + band.positives;

	/* The two sums round differently, so their ratio could exceed 1 even if no value does. */
	band.predicted = Min(descent->probability_sum / band.weight, 1);
	Assert(descent->summary->nbands < MAX_BANDS);
	descent->summary->bands[descent->summary->nbands++] = band;
}

/* Add to a sum of weights.  If they are all 1 it is exact, and there is no error to collect. */
static pg_attribute_always_inline void
add_weight(DD *sum, double weight, bool weighted)
{
	if (weighted)
		accumulate(sum, weight);
	else
		sum->hi += weight;
}

static inline double
passed_weight(const Descent *descent, bool positive)
{
	return descent->banded[positive] + accumulated(descent->band[positive]);
}

/*
 * log1p(odds), to within its rounding.  Sorted rows have nearly equal odds, so most need only the
 * series of log1p(d) in log1p(odds) = log1p(a) + log1p(d), where a is the anchor and
 * d = (odds - a) / (1 + a).
 */
static inline double
next_log1p(Anchor *anchor, double odds)
{
	double d;

	if (unlikely(fabs(odds - anchor->odds) > ANCHOR_REACH * anchor->odds))
		*anchor = (Anchor){odds, log1p(odds), 1 / (1 + odds)};
	d = (odds - anchor->odds) * anchor->slope;
	return anchor->log1p + d * (1 - d * (1.0 / 2 - d * (1.0 / 3)));
}

/* Add tied rows, of these weights by class, to the losses.  Returns their probability. */
static pg_attribute_always_inline double
measure_log_odds(Descent *descent, double log_odds, double negatives, double positives)
{
	RankingSummary *summary = descent->summary;
	double magnitude = fabs(log_odds);
	double odds = portable_exp(-magnitude);
	double probability = sigmoid_from_odds(log_odds, odds);
	double complement = sigmoid_from_odds(-log_odds, odds);
	double unlikelier = log_odds >= 0 ? negatives : positives;

	/* Infinite log odds cost nothing if every row is of the class that they make certain. */
	if (unlikely(isinf(magnitude)) && unlikelier == 0)
		magnitude = 0;
	accumulate(&summary->log_loss, (negatives + positives) * next_log1p(&descent->anchor, odds) +
									   unlikelier * magnitude);
	accumulate(&summary->squared_error,
			   negatives * (probability * probability) + positives * (complement * complement));
	return probability;
}

/*
 * As measure_log_odds(), for rows that were given as probabilities.  Converting those to log odds
 * and back would change their last bits.
 */
static double
measure_probability(Descent *descent, double probability, double negatives, double positives)
{
	RankingSummary *summary = descent->summary;

	if (positives > 0)
		accumulate(&summary->log_loss, -positives * log(probability));
	if (negatives > 0)
		accumulate(&summary->log_loss, -negatives * log1p(-probability));
	accumulate(&summary->squared_error, negatives * (probability * probability) +
											positives * ((1 - probability) * (1 - probability)));
	return probability;
}

/* Add tied rows to the losses, the metrics and the confusion matrix.  Returns their probability. */
static pg_attribute_always_inline double
measure_tie(Descent *descent, double score, double negatives, double positives, bool weighted)
{
	RankingSummary *summary = descent->summary;
	double probability = descent->rules.of_probabilities
							 ? measure_probability(descent, score, negatives, positives)
							 : measure_log_odds(descent, score, negatives, positives);

	/* This must agree with logreg_classify(), which compares the rounded probability. */
	bool predicted = probability >= descent->rules.threshold;

	metric_sums_add(&descent->metric_sums, negatives, positives);
	add_weight(&summary->confusion[false][predicted], negatives, weighted);
	add_weight(&summary->confusion[true][predicted], positives, weighted);
	return probability;
}

/*
 * Add the latest tied rows to the measures and to the open band, and close that if they complete a
 * hundredth.
 */
static pg_attribute_always_inline void
pass_tie(Descent *descent, bool is_last, bool weighted)
{
	double tied_negatives = accumulated(descent->tie[0]);
	double tied_positives = accumulated(descent->tie[1]);
	double probability = measure_tie(descent, key_log_odds(descent->tie_key), tied_negatives,
									 tied_positives, weighted);
	double above = passed_weight(descent, true) + 0.5 * tied_positives;
	double negatives, positives;

	accumulate(&descent->pairs_in_order, above * tied_negatives);
	add_weight(&descent->band[0], tied_negatives, weighted);
	add_weight(&descent->band[1], tied_positives, weighted);
	descent->probability_sum += probability * (tied_negatives + tied_positives);
	descent->tie[0] = descent->tie[1] = dd_from(0);

	negatives = passed_weight(descent, false);
	positives = passed_weight(descent, true);
	if (is_last || negatives >= descent->class_steps[0].end ||
		positives >= descent->class_steps[1].end || negatives + positives >= descent->row_steps.end)
	{
		close_band(descent, probability);
		open_band(descent);
	}
}

static inline bool
has_tie(const Descent *descent)
{
	return descent->tie[0].hi + descent->tie[1].hi > 0;
}

/* The body of descend(), which is compiled once with weights and once without. */
static pg_attribute_always_inline void
pass_rows(Descent *descent, Keys keys, bool weighted)
{
	for (int64 i = 0; i < keys.count; i++)
	{
		int64 key = keys.words[i * keys.width];
		double weight = weighted ? keys_weight(keys, i) : 1;

		/* A branch on the class would often be mispredicted. */
		double if_positive = weight * key_is_positive(key);

		CHECK_FOR_INTERRUPTS();
		if (!keys_are_tied(key, descent->tie_key) && has_tie(descent))
			pass_tie(descent, false, weighted);
		descent->tie_key = key;
		add_weight(&descent->tie[0], weight - if_positive, weighted);
		add_weight(&descent->tie[1], if_positive, weighted);
		descent->squared_weights += weight * weight;
	}
}

/*
 * Take the next rows in order.  Those with equal keys come in order of weight, so their sum is
 * rounded in the same way however the rows arrived, and in whichever processes.
 */
static void
descend(Keys keys, void *argument)
{
	Descent *descent = argument;

	if (descent->weighted)
		pass_rows(descent, keys, true);
	else
		pass_rows(descent, keys, false);
}

/*
 * Compute the measures and the bands.  The AUC is NaN unless both classes occur.  More rows may be
 * added afterwards.
 */
void
ranking_summarize(Ranking *ranking, RankingSummary *summary)
{
	double negatives = accumulated(ranking->weights[0]);
	double positives = accumulated(ranking->weights[1]);
	double pairs;

	/* The last row always ends a band, so the last hundredth of all rows need not. */
	Descent descent = {.summary = summary,
					   .rules = ranking->rules,
					   .metric_sums = {.negatives = negatives, .positives = positives},
					   .weighted = keys_width(&ranking->rows) == 2,
					   .class_steps = {{.total = negatives, .last = BAND_STEPS},
									   {.total = positives, .last = BAND_STEPS}},
					   .row_steps = {.total = negatives + positives, .last = BAND_STEPS - 1}};

	memset(summary, 0, offsetof(RankingSummary, bands));
	open_band(&descent);
	keys_visit_sorted(&ranking->rows, descend, &descent);
	if (has_tie(&descent))
		pass_tie(&descent, true, descent.weighted);

	/* Fractional weights are rounded as they are multiplied, which could take the area above 1. */
	pairs = descent.banded[0] * descent.banded[1];
	summary->auc = ratio(Min(accumulated(descent.pairs_in_order), pairs), pairs);
	summary->metrics = metrics_of_sums(&descent.metric_sums);
}
