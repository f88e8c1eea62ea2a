/*
 * ranking.c
 *	  Rows in order of log odds: the area under their ROC curve, and the bands that outline it.
 *
 * The area is the Mann-Whitney statistic: among all pairs of a positive and a negative row, each
 * weighted by the product of the rows' weights, the share in which the positive row has the higher
 * log odds.  A tie counts as half.  Probabilities would not do for the order, because they round to
 * 1 for all log odds above 37.
 *
 * A row is kept as a key of eight bytes, and its weight if it has one.  The sort works on a copy,
 * since a window may add more rows afterwards.  Tied rows always enter the sums together, so
 * nothing depends on the order in which the rows came.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "evaluate/evaluation.h"
#include "evaluate/ranking.h"
#include "solve/family/portable.h"

/* What the sort may use even if the rows have taken all of work_mem, in kB. */
#define LEAST_SORT_MEMORY 8192

/* The bits of the float8 values 2^-256 and 2^256; see make_key(). */
#define EXACT_LOW ((int64) (1023 - 256) << 52)
#define EXACT_HIGH ((int64) (1023 + 256) << 52)

/* Keys alone sort much faster as datums than as tuples, so only weighted rows are tuples. */
typedef struct RowSort
{
	Tuplesortstate *state;
	TupleTableSlot *slot; /* a key and a weight; NULL if all weights are 1 */
} RowSort;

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
	double banded[2]; /* the weight above the open band */
	Steps class_steps[2];
	Steps row_steps;
	DD pairs_in_order; /* the weight of pairs of a positive above a negative; a tie is half */

	/* The open band. */
	DD band[2];
	double probability_sum;
	double squared_weights;
} Descent;

/* Initialise an empty ranking.  The struct must stay in place for as long as the pool lasts. */
void
ranking_init(Ranking *ranking, Pool *pool)
{
	*ranking = (Ranking){0};
	store_init(&ranking->store, pool, (RecordFields){0});
	ranking->store.private_limit = (Size) work_mem * 1024;
}

/* Allow the rows that are added from now on a weight other than 1, at eight more bytes each. */
void
ranking_keep_weights(Ranking *ranking)
{
	ranking->store.fields.weight = true;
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

/*
 * Return the probability for a key's log odds.  A magnitude outside the exact range is moved to the
 * nearer end of that range, which does not change its probability of 0, 0.5 or 1.
 */
static inline double
key_probability(int64 key)
{
	int64 code = (key - key_is_positive(key)) / 2;
	int64 bits = Max(code, -code) - EXACT_LOW / 4 + EXACT_LOW;
	double magnitude;

	bits = Min(Max(bits, EXACT_LOW), EXACT_HIGH);
	memcpy(&magnitude, &bits, sizeof(magnitude));
	return sigmoid(copysign(magnitude, (double) -code));
}

/* Add a row.  Its log odds may be infinite, and its weight must be above 0. */
void
ranking_add(Ranking *ranking, double log_odds, bool positive, double weight)
{
	static const Feature none[1];
	RowStore *store = &ranking->store;
	int64 key = make_key(log_odds, positive);
	Row row = {.weight = weight};

	/* A block that was opened before ranking_keep_weights() has no room for a weight. */
	bool fits_open_block = weight == 1 || (store->open && store->open->weight_at);

	Assert(weight == 1 || store->fields.weight);
	memcpy(&row.response, &key, sizeof(key));
	if (unlikely(!fits_open_block || !store_append(store, &row)))
		store_append_to_new_block(store, &(Layout){.dense = none}, &row);
	accumulate(&ranking->weights[positive], weight);
}

static void
put_row(const RowBlock *block pg_attribute_unused(), const Row *row, void *argument)
{
	RowSort *sort = argument;
	int64 key;

	memcpy(&key, &row->response, sizeof(key));
	if (!sort->slot)
	{
		tuplesort_putdatum(sort->state, Int64GetDatum(key), false);
		return;
	}
	ExecClearTuple(sort->slot);
	sort->slot->tts_values[0] = Int64GetDatum(key);
	sort->slot->tts_values[1] = Float8GetDatum(row->weight);
	sort->slot->tts_isnull[0] = sort->slot->tts_isnull[1] = false;
	tuplesort_puttupleslot(sort->state, ExecStoreVirtualTuple(sort->slot));
}

/* Fetch the next row, or return false at the end. */
static inline bool
next_row(RowSort *sort, int64 *key, double *weight)
{
	Datum datum;
	bool isnull;

	if (!sort->slot)
	{
		if (!tuplesort_next_datum(sort->state, &datum, &isnull))
			return false;
		*key = DatumGetInt64(datum);
		*weight = 1;
		return true;
	}
	if (!tuplesort_gettupleslot(sort->state, true, false, sort->slot, NULL))
		return false;
	slot_getallattrs(sort->slot);
	*key = DatumGetInt64(sort->slot->tts_values[0]);
	*weight = DatumGetFloat8(sort->slot->tts_values[1]);
	return true;
}

/*
 * Begin a sort of keys with weights.  Rows with equal keys are sorted by weight, so that their sum
 * is rounded in the same way whatever order they came in.
 */
static RowSort
begin_weighted_sort(int memory)
{
	TupleDesc descriptor = CreateTemplateTupleDesc(2);
	AttrNumber columns[] = {1, 2};
	Oid operators[] = {Int8LessOperator, Float8LessOperator};
	Oid collations[] = {InvalidOid, InvalidOid};
	bool nulls_first[] = {false, false};

	TupleDescInitEntry(descriptor, 1, "key", INT8OID, -1, 0);
	TupleDescInitEntry(descriptor, 2, "weight", FLOAT8OID, -1, 0);
	return (RowSort){tuplesort_begin_heap(descriptor, 2, columns, operators, collations,
										  nulls_first, memory, NULL, TUPLESORT_NONE),
					 MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple)};
}

static RowSort
sort_rows(RowStore *store)
{
	int memory = Max(work_mem - (int) (store->memory / 1024), LEAST_SORT_MEMORY);
	RowSort sort = {0};

	if (store->fields.weight)
		sort = begin_weighted_sort(memory);
	else
		sort.state = tuplesort_begin_datum(INT8OID, Int8LessOperator, InvalidOid, false, memory,
										   NULL, TUPLESORT_NONE);
	store_visit(store, put_row, &sort);
	tuplesort_performsort(sort.state);
	return sort;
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

	/* The two sums are rounded differently, which could take a mean of ones above 1. */
	band.predicted = Min(descent->probability_sum / band.weight, 1);
	Assert(descent->summary->nbands < MAX_BANDS);
	descent->summary->bands[descent->summary->nbands++] = band;
}

static inline double
passed_weight(const Descent *descent, bool positive)
{
	return descent->banded[positive] + accumulated(descent->band[positive]);
}

/*
 * Add to the area and to the open band all the rows that are tied with this key, given the weight
 * of each class among them.  Close the band if they complete a hundredth.
 */
static inline void
pass_tie(Descent *descent, int64 key, double tied_negatives, double tied_positives, bool is_last)
{
	double probability = key_probability(key);
	double above = passed_weight(descent, true) + 0.5 * tied_positives;
	double negatives, positives;

	accumulate(&descent->pairs_in_order, above * tied_negatives);
	accumulate(&descent->band[0], tied_negatives);
	accumulate(&descent->band[1], tied_positives);
	descent->probability_sum += probability * (tied_negatives + tied_positives);

	negatives = passed_weight(descent, false);
	positives = passed_weight(descent, true);
	if (is_last || negatives >= descent->class_steps[0].end ||
		positives >= descent->class_steps[1].end || negatives + positives >= descent->row_steps.end)
	{
		close_band(descent, probability);
		open_band(descent);
	}
}

static void
descend(Descent *descent, RowSort *sort)
{
	int64 key = 0;
	double weight = 0;
	bool more = next_row(sort, &key, &weight);

	open_band(descent);
	while (more)
	{
		int64 first = key;
		DD negatives = {0}, positives = {0};

		do
		{
			/* A branch on the class would often be mispredicted. */
			double if_positive = weight * key_is_positive(key);

			CHECK_FOR_INTERRUPTS();
			accumulate(&negatives, weight - if_positive);
			accumulate(&positives, if_positive);
			descent->squared_weights += weight * weight;
			more = next_row(sort, &key, &weight);
		} while (more && keys_are_tied(key, first));
		pass_tie(descent, first, accumulated(negatives), accumulated(positives), !more);
	}
}

/*
 * Compute the area, which is NaN unless both classes occur, and the bands.  More rows may be added
 * afterwards.
 */
void
ranking_summarize(Ranking *ranking, RankingSummary *summary)
{
	double negatives = accumulated(ranking->weights[0]);
	double positives = accumulated(ranking->weights[1]);
	RowSort sort = sort_rows(&ranking->store);
	double pairs;

	/* The last row always ends a band, so the last hundredth of all rows need not. */
	Descent descent = {.summary = summary,
					   .class_steps = {{.total = negatives, .last = BAND_STEPS},
									   {.total = positives, .last = BAND_STEPS}},
					   .row_steps = {.total = negatives + positives, .last = BAND_STEPS - 1}};

	summary->nbands = 0;
	descend(&descent, &sort);
	if (sort.slot)
		ExecDropSingleTupleTableSlot(sort.slot);
	tuplesort_end(sort.state);

	/* Fractional weights are rounded as they are multiplied, which could take the area above 1. */
	pairs = descent.banded[0] * descent.banded[1];
	summary->auc = ratio(Min(accumulated(descent.pairs_in_order), pairs), pairs);
}
