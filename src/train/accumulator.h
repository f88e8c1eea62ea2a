/*
 * accumulator.h
 *	  All that one group's fit keeps while its rows arrive.
 *
 * Rows come in by accumulator_add() in batches, or by accumulator_add_sheet().  partial.h writes an
 * accumulator as bytes, and merges those into another.  To read its totals, sums or rows, call
 * accumulator_complete().
 */
#ifndef PGFIT_ACCUMULATOR_H
#define PGFIT_ACCUMULATOR_H

#include "datatype/timestamp.h"

#include "encode/ordering.h"
#include "encode/terms.h"
#include "input/sheet.h"
#include "rows/packer.h"
#include "solve/linalg/kernels.h"
#include "solve/pass/local_pass.h"
#include "train/clusters.h"
#include "train/condensed.h"
#include "train/totals.h"

/* Some rows of one group.  "read" puts the row of a given number into the coder's reader. */
typedef struct Batch
{
	Coder *coder;
	int count;
	void (*read)(void *argument, Reader *reader, int row);
	void *argument;
	HeapTupleHeader *tuples; /* the rows, if "read" just calls reader_read_tuple(); else NULL */
} Batch;

typedef struct Accumulator
{
	/* A plain row touches only these two and the inlet at the start of "rows": one cache line. */
	int64 plain_rows[2]; /* by the label 0 or 1; they are added to the totals when those are read */
	int16 plain_codes[2]; /* the response that is stored for each of those; -1 until it is known */

	/* Encoded rows that have not been condensed.  rows.store.pool is NULL until the first. */
	Packer rows;

	const Spec *spec; /* NULL until accumulator_set_spec() */
	MemoryContext context;
	Pool *pool;
	TimestampTz started; /* for progress notices */
	Encoder *encoder;
	Totals totals;
	ClusterIds cluster_ids;

	/* The caller may change these two between accumulator_set_spec() and the first row. */
	bool condenses;		 /* the fit needs only cross-products, so the rows need not be kept */
	bool keeps_checksum; /* in the totals */
	Condensed condensed;

	/*
	 * The first few groups in a pool learn from their rows at once.  Later groups that have levels
	 * wait: their rows go to the backlog unseen, and are in none of the fields above.  Otherwise
	 * the backlog has the rows that have been learned from, if a transform must see them all first.
	 */
	bool is_early;
	bool waits;
	struct Backlog *backlog;

	bool has_added_pairs;	 /* accumulator_with_pairs() made it */
	struct WarmStart *start; /* in a window, where its fit starts from; else NULL */
	Holding holding;		 /* the memory that cannot spill */
} Accumulator;

extern void accumulator_init(Accumulator *accumulator, MemoryContext context, TimestampTz started);
extern Accumulator *accumulator_create(MemoryContext context, TimestampTz started);
extern void accumulator_set_spec(Accumulator *accumulator, const Spec *spec);
extern void accumulator_require_products(Accumulator *accumulator);
extern void accumulator_add_general_row(Accumulator *accumulator, Coder *coder);
extern int accumulator_add_alike_rows(Accumulator *accumulator, Batch batch, int row);
extern void accumulator_prepare_store(Accumulator *accumulator);
extern void accumulator_charge_memory(Accumulator *accumulator);
extern void accumulator_make_room(Accumulator *accumulator);
extern void accumulator_condense(Accumulator *accumulator);
extern Accumulator *accumulator_complete(Accumulator *accumulator);
extern void accumulator_add_products(Accumulator *accumulator, const int *column_of,
									 Symmetric *products, double *peaks);
extern LocalRows accumulator_rows(Accumulator *accumulator, const Ordering *ordering);
extern Source *accumulator_source(Accumulator *accumulator, const Ordering *ordering);

/* In sheet_rows.c. */
extern bool accumulator_takes_sheets(const Spec *spec);
extern void accumulator_add_sheet(Accumulator *accumulator, Coder *coder, Sheet *sheet);

/* In pairs_added.c. */
extern Accumulator *accumulator_with_pairs(Accumulator *complete, const Ordering *ordering,
										   const int (*variables)[2], const Grid *grids, int count);

/*
 * Turn the label of a plain row into its stored response, and count the row.  Returns false, having
 * done nothing, if the label is a new class, is not 0 or 1, or is a number that the family refuses.
 */
static inline bool
accumulator_count_plain_row(Accumulator *accumulator, const Spec *spec, double *label)
{
	int class = 0;

	if (formula_label(&spec->formula)->categorical)
	{
		class = (int) *label;
		if ((unsigned) class > 1 || accumulator->plain_codes[class] < 0)
			return false;
		*label = accumulator->plain_codes[class];
	}
	else if (!family_accepts_response(spec->options.fit.family, *label))
		return false;
	accumulator->plain_rows[class]++;
	return true;
}

/*
 * The short way for the commonest kind of row: numbers that need no transform, none missing, with a
 * number or a known 0 or 1 as the label.  Returns false, having done nothing, for any other row.
 * Without it, the benchmark's dense and grouped fits take 10% to 30% longer.
 */
static inline bool
accumulator_add_plain_row(Accumulator *accumulator, const Spec *spec, const Reader *reader)
{
	const Formula *formula = &spec->formula;
	Inlet *inlet = &accumulator->rows.store.inlet;
	int label = formula->ninputs;

	if (inlet->room == 0 || reader->nmissing > 0 ||
		(formula->numbers_are_array && reader->arrays[0].count != inlet->ndense))
		return false;
	if (!formula->variables[label].categorical)
		inlet->next[0] = reader->numbers[label];
	else if (category_is_binary(&reader->categories[label]))
		inlet->next[0] = (double) reader->categories[label].integer;
	else
		return false;
	if (!kernels->copy_in_range(inlet->next + 1, row_numbers(formula, reader, NULL),
								inlet->ndense) ||
		!accumulator_count_plain_row(accumulator, spec, inlet->next))
		return false;

	inlet->next += 1 + inlet->ndense;
	inlet->room--;

	/* When many groups take turns, the next record would miss the cache and stall later writes. */
	__builtin_prefetch(inlet->next + inlet->ndense, 1, 2);
	return true;
}

/*
 * Take in a batch of rows.  "spec" must be the accumulator's; the caller has it in cache.  Reading
 * and encoding may allocate in the current memory context, which the caller should reset.
 */
static pg_attribute_always_inline void
accumulator_add(Accumulator *accumulator, const Spec *spec, Batch batch)
{
	Reader *reader = batch.coder->reader;

	Assert(spec == accumulator->spec);
	for (int row = 0; row < batch.count; row++)
	{
		reader_begin(reader);
		batch.read(batch.argument, reader, row);
		if (!accumulator_add_plain_row(accumulator, spec, reader))
			accumulator_add_general_row(accumulator, batch.coder);
		else if (batch.tuples && row + 1 < batch.count)
			row += accumulator_add_alike_rows(accumulator, batch, row);
	}
}

#endif
