/*
 * packer.c
 *	  Choosing which numbers to store densely, and packing rows accordingly.
 *
 * The first block is all dense.  Each later one takes its layout from the block before, so the
 * choice follows the data as it changes, and a bad one only ever costs time.
 */
#include "postgres.h"

#include "rows/packer.h"
#include "solve/kernels.h"

#define SURVEYED_ROWS 64

/* Blocks that keep an all-dense layout without another look. */
#define DENSE_RESPITE 15

/* A number is dense if more than one row in this many has it neither 0 nor 1. */
#define DENSE_ONE_IN 3

/* If no more numbers than this ever are, all of those are dense, and rows more alike. */
#define FEW_VALUED 12

/* Entries are slower to read than dense values, so they must save at least a third. */
#define SPARSE_SIZE (2.0 / 3)

/* A row being repacked.  Untouched pages of these cost nothing. */
static double dense_values[MAX_FEATURES + 1];
static double entry_values[MAX_FEATURES + 1];
static Feature valued_features[MAX_FEATURES + 1];
static Feature one_features[MAX_FEATURES + 1];
static uint16 nonzero_positions[MAX_FEATURES];

void
packer_init(Packer *packer, Pool *pool, RecordFields fields, int nnumbers, bool has_levels)
{
	*packer = (Packer){.nnumbers = nnumbers, .has_levels = has_levels, .ndense = nnumbers};
	store_init(&packer->store, pool, fields);
}

static const Feature *
all_numbers(int count)
{
	static Feature features[MAX_FEATURES];
	static int filled;

	for (; filled < count; filled++)
		features[filled] = (Feature) (FIRST_STORED_FEATURE + filled);
	return features;
}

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
		packer->slot_of = pool_allocate(packer->store.pool, nnumbers * sizeof(uint16));
	}
	for (int i = 0; i < nnumbers; i++)
		nvalued += valued[FIRST_STORED_FEATURE + i] > 0;
	packer->ndense = 0;
	for (int i = 0; i < nnumbers; i++)
	{
		int feature = FIRST_STORED_FEATURE + i;
		bool dense = valued[feature] * DENSE_ONE_IN > (nvalued <= FEW_VALUED ? 0 : nrows);

		packer->slot_of[i] = (uint16) (dense ? packer->ndense : nnumbers);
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

/* Move the numbers that are not dense in among the entries.  Branches here would be guesses. */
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
		bool is_entry = packer->slot_of[position] == packer->nnumbers;

		dense_values[packer->slot_of[position]] = entry_values[nvalued] = value;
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

/* Add a row whose dense part is all its numbers. */
void
packer_append(Packer *packer, const Row *row)
{
	Row packed;

	if (packer->ndense < packer->nnumbers)
		packed = repack(packer, row);
	if (!store_append(&packer->store, packer->ndense < packer->nnumbers ? &packed : row))
		append_to_new_block(packer, row);
}
