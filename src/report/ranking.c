/*
 * ranking.c
 *	  Rows in order of probability: the area under their ROC curve, and the bands that outline it.
 *
 * A row is kept as one double: its probability, with the sign set if its class is negative.  The
 * sort works on a copy, since a window may add more rows afterwards.  Equal probabilities are only
 * ever taken together, so nothing depends on the order in which the rows came.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "report/evaluation.h"
#include "report/ranking.h"

/* What the sort may use even if the rows have taken all of work_mem, in kB. */
#define LEAST_SORT_MEMORY 8192

typedef struct Counts
{
	int64 positives;
	int64 negatives;
} Counts;

/* The way down from the highest probability. */
typedef struct Descent
{
	RankingSummary *summary;
	Counts total;
	Counts passed;
	Counts banded;			/* passed before the open band */
	Counts band_end;		/* it ends on passing either of these, */
	int64 band_end_rows;	/* or this */
	double probability_sum; /* in the open band */
	DD pairs_in_order;		/* of a positive and a negative row; a tie is half of one */
} Descent;

void
ranking_init(Ranking *ranking, Pool *pool)
{
	store_init(&ranking->store, pool, (RecordFields){0});
	ranking->store.private_limit = (Size) work_mem * 1024;
	ranking->positives = 0;
}

void
ranking_add(Ranking *ranking, double probability, bool positive)
{
	static const Feature none[1];
	Row row = {.response = copysign(probability, positive - 0.5)};

	if (unlikely(!store_append(&ranking->store, &row)))
		store_append_to_new_block(&ranking->store, &(Layout){.dense = none}, &row);
	ranking->positives += positive;
}

/*
 * The bits of a probability rise with it.  A key holds them above the class, and is inverted so
 * that the highest comes first.
 */
static void
put_key(const RowBlock *block pg_attribute_unused(), const Row *row, void *sort)
{
	uint64 bits;

	memcpy(&bits, &row->response, sizeof(bits));
	tuplesort_putdatum(sort, UInt64GetDatum(~(bits << 1 | bits >> 63)), false);
}

static inline bool
key_is_positive(uint64 key)
{
	return key & 1;
}

static inline double
key_probability(uint64 key)
{
	uint64 bits = ~key >> 1;
	double probability;

	memcpy(&probability, &bits, sizeof(probability));
	return probability;
}

static Tuplesortstate *
sort_keys(RowStore *store)
{
	int spare = work_mem - (int) (store->memory / 1024);
	Tuplesortstate *sort =
		tuplesort_begin_datum(INT8OID, Int8LessOperator, InvalidOid, false,
							  Max(spare, LEAST_SORT_MEMORY), NULL, TUPLESORT_NONE);

	store_visit(store, put_key, sort);
	tuplesort_performsort(sort);
	return sort;
}

static inline int64
rows_in(Counts counts)
{
	return counts.positives + counts.negatives;
}

/* The least count that completes another step of the total. */
static int64
next_step(int64 count, int64 total)
{
	if (total == 0 || count == total)
		return PG_INT64_MAX;
	return ((count * BAND_STEPS / total + 1) * total + BAND_STEPS - 1) / BAND_STEPS;
}

static void
open_band(Descent *descent)
{
	descent->banded = descent->passed;
	descent->band_end = (Counts){next_step(descent->passed.positives, descent->total.positives),
								 next_step(descent->passed.negatives, descent->total.negatives)};
	descent->band_end_rows = next_step(rows_in(descent->passed), rows_in(descent->total));
	descent->probability_sum = 0;
}

static void
close_band(Descent *descent, double threshold)
{
	double n = (double) (rows_in(descent->passed) - rows_in(descent->banded));

	Assert(descent->summary->nbands < MAX_BANDS);
	descent->summary->bands[descent->summary->nbands++] =
		(Band){threshold, n, (double) (descent->passed.positives - descent->banded.positives),
			   descent->probability_sum / n};
}

/* Pass all the rows that have one probability. */
static inline void
pass_tie(Descent *descent, double probability, Counts tie)
{
	double above = (double) descent->passed.positives + 0.5 * (double) tie.positives;

	descent->pairs_in_order =
		dd_add(descent->pairs_in_order, dd_from(above * (double) tie.negatives));
	descent->probability_sum += probability * (double) rows_in(tie);
	descent->passed.positives += tie.positives;
	descent->passed.negatives += tie.negatives;

	if (descent->passed.positives >= descent->band_end.positives ||
		descent->passed.negatives >= descent->band_end.negatives ||
		rows_in(descent->passed) >= descent->band_end_rows)
	{
		close_band(descent, probability);
		open_band(descent);
	}
}

static void
descend(Descent *descent, Tuplesortstate *sort)
{
	Counts tie = {0};
	double probability = 0;
	Datum datum;
	bool isnull;

	open_band(descent);
	while (tuplesort_next_datum(sort, &datum, &isnull))
	{
		uint64 key = DatumGetUInt64(datum);

		CHECK_FOR_INTERRUPTS();
		if (key_probability(key) != probability)
		{
			pass_tie(descent, probability, tie);
			probability = key_probability(key);
			tie = (Counts){0};
		}
		tie.positives += key_is_positive(key);
		tie.negatives += !key_is_positive(key);
	}
	pass_tie(descent, probability, tie);
}

/* This leaves the rows as they were. */
void
ranking_summarize(Ranking *ranking, RankingSummary *summary)
{
	Counts total = {ranking->positives, ranking->store.nrows - ranking->positives};
	Descent descent = {.summary = summary, .total = total};
	Tuplesortstate *sort = sort_keys(&ranking->store);

	summary->nbands = 0;
	descend(&descent, sort);
	tuplesort_end(sort);
	summary->auc =
		ratio(descent.pairs_in_order.hi, (double) total.positives * (double) total.negatives);
}
