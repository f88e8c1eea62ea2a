/*
 * accumulator.h
 *	  The state of one group's fit, while its rows arrive.
 */
#ifndef PGFIT_ACCUMULATOR_H
#define PGFIT_ACCUMULATOR_H

#include "datatype/timestamp.h"

#include "encode/encoder.h"
#include "rows/packer.h"
#include "solve/kernels.h"
#include "train/clusters.h"

typedef struct State
{
	/* A plain row touches only these, and the lane at the start of "rows". */
	const struct Setup *setup; /* how its call site reads rows */
	int64 uncounted[2];		   /* plain rows, by binary label, that state_settle() will count */
	int16 binary_codes[2];	   /* the stored response for those labels; -1 until met */

	/* Rows not yet folded; rows.store.pool is NULL until the first. */
	Packer rows;

	const Spec *spec;	   /* NULL while every row has been a NULL record */
	struct Answer *answer; /* on a shard, what it has been asked */
	TimestampTz started;
	MemoryContext context;
	Pool *pool;
	Encoder encoder;
	ClusterIds cluster_ids;

	/* The memory that cannot spill, as last told to the pool. */
	Size charged_bytes;
	Size pinned_bytes;

	/*
	 * The first few groups in a pool encode their rows at once.  Later groups that have levels keep
	 * them in a backlog, and until state_caught_up() the fields below do not count those rows.
	 */
	bool is_early;
	bool waits;
	Spool *backlog;

	int64 nrows;
	int64 nskipped;
	int64 *nmissing; /* by variable, among the skipped rows; NULL until one is */
	double weight;
	double log_weights;
	bool has_fractional_weights;

	/* If wanted, the sum of the rows' hashes, which any change to them would alter. */
	bool keeps_checksum;
	uint64 checksum;

	/* If "folds", rows become precise cross-products, by feature, once they outweigh them. */
	bool folds;
	bool needs_precision; /* see sums_add_rows() */
	Symmetric products;
	double *peaks;
} State;

extern State *state_create(MemoryContext context, TimestampTz started);
extern void state_set_spec(State *state, const Spec *spec);
extern void state_add_row(State *state, Reader *reader, Spelling **spellings);
extern void state_add_encoded(State *state, const Reader *reader, Spelling *const *spellings,
							  Row *row);
extern State *state_caught_up(State *state);
extern void state_count_missing(State *state, int variable, int64 count);
extern void state_charge_memory(State *state);
extern void state_grow_products(State *state);
extern void state_add_products(State *state, const int *column_of, Symmetric *products,
							   double *peaks);
extern void state_report_skipped(const State *state);

/*
 * A shorter way for the commonest row: plain numbers, none missing, with a number or a known 0 or 1
 * as its label.  Returns false, having done nothing, for any other.
 */
static inline bool
state_add_plain_row(State *state, const Reader *reader)
{
	const Formula *formula = reader->formula;
	Lane *lane = &state->rows.store.lane;
	int label = formula->ninputs;
	int class = 0;

	if (lane->room == 0 || reader->nmissing > 0 ||
		(formula->numbers_are_array && reader->arrays[0].count != lane->ndense))
		return false;
	if (formula->variables[label].categorical)
	{
		if (!category_is_binary(&reader->categories[label]))
			return false;
		class = (int) reader->categories[label].integer;
		if (state->binary_codes[class] < 0)
			return false;
		lane->next[0] = state->binary_codes[class];
	}
	else if (fabs(reader->numbers[label]) <= LARGEST_MAGNITUDE)
		lane->next[0] = reader->numbers[label];
	else
		return false;
	if (!kernels->copy_in_range(lane->next + 1, reader_numbers(reader, NULL), lane->ndense))
		return false;

	lane->next += 1 + lane->ndense;
	lane->room--;

	/* When many groups take turns, a store that missed the cache would hold up all later ones. */
	__builtin_prefetch(lane->next + lane->ndense, 1, 2);
	state->uncounted[class]++;
	return true;
}

#endif
