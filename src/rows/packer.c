/*
 * packer.c
 *	  Choosing which numbers to store densely, and packing rows accordingly.
 *
 * A number that is stored densely takes eight bytes in every record.  As an entry it takes nothing
 * where it is 0, four bytes where it is 1, and twelve bytes otherwise.  A value other than 0 or 1
 * is called "valued" here.
 *
 * The first block stores every number densely.  The layout of each later block is chosen from a
 * sample of the block before, so it follows the data as they change.  Any layout can hold any row,
 * so a poor choice costs time and space but never changes a value.
 */
#include "postgres.h"

#include "rows/packer.h"
#include "solve/linalg/kernels.h"

/* Rows of a block that are sampled to choose the next layout.  A rough estimate is enough. */
#define SURVEYED_ROWS 64

/*
 * Once a sample shows that entries would not pay, this many more blocks are all dense without a new
 * sample, so that dense data seldom pay for sampling.
 */
#define DENSE_RESPITE 15

/* A number is stored densely if it is valued in more than one of this many sampled rows. */
#define DENSE_ONE_IN 3

/*
 * If at most this many numbers are ever valued in the sample, all of those are stored densely.
 * That takes little room, and leaves the rows with no valued entries.  Rows that have at most this
 * many numbers in all are always stored densely.
 */
#define FEW_VALUED 12

/*
 * The largest size, relative to an all-dense row, at which a layout with entries is used.  Entries
 * are slower to read than dense values, so they must save at least a third.
 */
#define SPARSE_SIZE (2.0 / 3)

/*
 * Workspace for repack().  It is sized for the widest row, but pages that are never touched take no
 * memory.
 */
static double dense_values[MAX_ROW_VALUES + 1];
static double entry_values[MAX_ROW_VALUES + 1];
static Feature valued_features[MAX_ROW_VALUES + 1];
static Feature one_features[MAX_ROW_VALUES + 1];
static uint16 nonzero_positions[MAX_ROW_VALUES];

/*
 * Initialise an empty packer for rows of "nnumbers" numbers.  "has_levels" says whether the rows
 * may also come with entries.  Its memory belongs to the pool.
 */
void
packer_init(Packer *packer, Pool *pool, RecordFields fields, int nnumbers, bool has_levels)
{
	Assert(nnumbers >= 0 && FIRST_STORED_FEATURE + nnumbers <= MAX_ROW_VALUES);
	*packer = (Packer){.nnumbers = nnumbers, .has_levels = has_levels, .ndense = nnumbers};
	store_init(&packer->store, pool, fields);
}

/* Return the features of the first "count" numbers, in a static array, for an all-dense layout. */
static const Feature *
all_numbers(int count)
{
	static Feature features[MAX_ROW_VALUES];
	static int filled;

	for (; filled < count; filled++)
		features[filled] = (Feature) (FIRST_STORED_FEATURE + filled);
	return features;
}

/* Decide which numbers the next block stores densely, from a sample of this block's rows. */
static void
choose_layout(Packer *packer, const RowBlock *block)
{
	int nnumbers = packer->nnumbers;
	Size nfeatures = FIRST_STORED_FEATURE + nnumbers;
	int *nonzero = palloc0(2 * nfeatures * sizeof(int));
	int *valued = nonzero + nfeatures;
	int nrows = block_count_features(block, SURVEYED_ROWS, (int) nfeatures, nonzero, valued);
	int nvalued = 0;
	double sparse_bytes = packer->has_levels ? 0 : sizeof(EntryReference);

	if (!packer->dense)
	{
		packer->dense = pool_allocate(packer->store.pool, nnumbers * sizeof(Feature));
		packer->dense_index = pool_allocate(packer->store.pool, nnumbers * sizeof(uint16));
	}
	for (int i = 0; i < nnumbers; i++)
		nvalued += valued[FIRST_STORED_FEATURE + i] > 0;
	packer->ndense = 0;
	for (int i = 0; i < nnumbers; i++)
	{
		int feature = FIRST_STORED_FEATURE + i;
		bool dense = valued[feature] * DENSE_ONE_IN > (nvalued <= FEW_VALUED ? 0 : nrows);

		packer->dense_index[i] = (uint16) (dense ? packer->ndense : nnumbers);
		if (dense)
			packer->dense[packer->ndense++] = (Feature) feature;
		sparse_bytes +=
			dense
				? sizeof(double)
				: (double) (nonzero[feature] * sizeof(Feature) + valued[feature] * sizeof(double)) /
					  nrows;
	}
	if (sparse_bytes > SPARSE_SIZE * nnumbers * sizeof(double))
	{
		packer->ndense = nnumbers;
		packer->respite = DENSE_RESPITE;
	}
	pfree(nonzero);
}

/*
 * Return a row in the packer's layout, with the numbers that are not dense turned into entries.
 * The result points into static arrays, and lasts until the next call.
 *
 * The processor could not predict where each number goes, so the loop has no branches.  It writes
 * every value to all three destinations, and advances only the count of the one that applies.  For
 * an entry, the dense write goes to an unused element, dense_values[nnumbers].
 */
static Row
repack(const Packer *packer, const Row *row)
{
	int count = kernels->find_nonzero(row->dense, packer->nnumbers, nonzero_positions);
	Row packed = *row;
	int nvalued = 0;
	int nones = 0;

	memset(dense_values, 0, packer->ndense * sizeof(double));
	for (int i = 0; i < count; i++)
	{
		int position = nonzero_positions[i];
		double value = row->dense[position];
		bool is_entry = packer->dense_index[position] == packer->nnumbers;

		dense_values[packer->dense_index[position]] = entry_values[nvalued] = value;
		valued_features[nvalued] = one_features[nones] =
			(Feature) (FIRST_STORED_FEATURE + position);
		nvalued += is_entry & (value != 1);
		nones += is_entry & (value == 1);
	}
	for (int i = 0; i < row->entries.nvalued; i++, nvalued++)
	{
		entry_values[nvalued] = row->entries.values[i];
		valued_features[nvalued] = row->entries.valued[i];
	}
	for (int i = 0; i < row->entries.nones; i++)
		one_features[nones++] = row->entries.ones[i];

	packed.dense = dense_values;
	packed.entries = (Entries){nvalued, nones, entry_values, valued_features, one_features};
	return packed;
}

/* Start a new block with this row, first choosing the layout again if that is due. */
static pg_noinline void
append_to_new_block(Packer *packer, const Row *row)
{
	if (packer->respite > 0)
		packer->respite--;
	else if (packer->store.open && packer->nnumbers > FEW_VALUED)
		choose_layout(packer, packer->store.open);
	if (packer->ndense == packer->nnumbers)
	{
		Layout layout = {all_numbers(packer->nnumbers), packer->nnumbers, packer->has_levels};

		store_append_to_new_block(&packer->store, &layout, row);
	}
	else
	{
		Layout layout = {packer->dense, packer->ndense, true};
		Row packed = repack(packer, row);

		store_append_to_new_block(&packer->store, &layout, &packed);
	}
}

/*
 * Copy a row into the store.  row->dense must hold all the row's numbers, and the store's inlet
 * must be closed.  This may spill blocks of any store, and so may raise an error.
 */
void
packer_append(Packer *packer, const Row *row)
{
	Row packed;

	if (packer->ndense < packer->nnumbers)
		packed = repack(packer, row);
	if (!store_append(&packer->store, packer->ndense < packer->nnumbers ? &packed : row))
		append_to_new_block(packer, row);
}

/* Do as packer_append() does, for each of some rows. */
void
packer_append_even(Packer *packer, const EvenRows *rows)
{
	for (int done = 0; done < rows->count; done++)
	{
		Row row;

		if (packer->ndense == packer->nnumbers)
			done += store_append_even(&packer->store, rows, done);
		if (done == rows->count)
			return;
		row = even_row(rows, done);
		packer_append(packer, &row);
	}
}
