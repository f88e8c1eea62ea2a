/*
 * deciles.c
 *	  Actual against predicted totals, in ten groups of rising predicted rate and equal exposure.
 *
 * Rows of one rate stay together, in the decile where they start, so the order in which they came
 * does not matter.  Only their keys and exposures are sorted, to find where each decile begins.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "evaluate/deciles.h"
#include "evaluate/ranking.h"

typedef struct Division
{
	const Link *link;
	KeyList keys;
	DD exposure; /* of all the rows */

	/* The state of the walk through the sorted keys. */
	DD passed;
	int64 last_key;
	int nbegun;
	int64 first_keys[DECILES]; /* an empty decile has that of the next */

	/* By decile.  These, like the sums above, are made by accumulate(). */
	DD exposures[DECILES];
	DD actual[DECILES];
	DD predicted[DECILES];
} Division;

/* Return an integer that rises with the row's predicted rate. */
static inline int64
rate_key(const Division *division, const Row *row)
{
	double score = row->dense[SCORED_SCORE];
	double magnitude = fabs(score);
	int64 bits;

	memcpy(&bits, &magnitude, sizeof(bits));
	return (score < 0) != division->link->is_reciprocal ? -bits : bits;
}

static void
collect_key(const RowBlock *block pg_attribute_unused(), const Row *row, void *argument)
{
	Division *division = argument;

	keys_add(&division->keys, rate_key(division, row), row->dense[SCORED_EXPOSURE]);
	accumulate(&division->exposure, row->dense[SCORED_EXPOSURE]);
}

static void
find_first_keys(Keys keys, void *argument)
{
	Division *division = argument;
	double tenth = accumulated(division->exposure) / DECILES * (1 - STEP_SLACK);

	for (int64 i = 0; i < keys.count; i++)
	{
		int64 key = keys.words[i * keys.width];

		CHECK_FOR_INTERRUPTS();
		while (key != division->last_key && division->nbegun < DECILES &&
			   accumulated(division->passed) >= division->nbegun * tenth)
			division->first_keys[division->nbegun++] = key;
		division->last_key = key;
		accumulate(&division->passed, keys_weight(keys, i));
	}
}

static void
add_to_decile(const RowBlock *block pg_attribute_unused(), const Row *row, void *argument)
{
	Division *division = argument;
	int64 key = rate_key(division, row);
	int decile = 0;

	for (int i = 1; i < division->nbegun; i++)
		decile += key >= division->first_keys[i];
	accumulate(&division->exposures[decile], row->dense[SCORED_EXPOSURE]);
	accumulate(&division->actual[decile], row->weight * row->response);
	accumulate(&division->predicted[decile], row->weight * row->dense[SCORED_MEAN]);
}

/*
 * Fill in the DECILES deciles of some scored rows.  The sort's memory and file last as long as the
 * current memory context.
 */
void
deciles_total(RowStore *rows, const Link *link, Decile *deciles)
{
	Division *division = palloc(sizeof(Division));

	*division = (Division){.link = link, .last_key = PG_INT64_MIN};
	keys_init(&division->keys, pool_for(CurrentMemoryContext));
	store_visit(rows, collect_key, division);
	keys_visit_sorted(&division->keys, find_first_keys, division);
	store_visit(rows, add_to_decile, division);
	for (int i = 0; i < DECILES; i++)
		deciles[i] = (Decile){accumulated(division->exposures[i]), accumulated(division->actual[i]),
							  accumulated(division->predicted[i])};
}

/* Return an evaluation's deciles, and set *count to their number, which is 0 if it had no rows. */
const Decile *
deciles_of(const GlmEvaluation *evaluation, int *count)
{
	return array_to_records(evaluation->deciles, "deciles", sizeof(Decile), DECILES, count);
}
