/*
 * test_block.c
 *	  Rows come out of a block as they went in, however it is filled and moved.
 */
#include "support.h"

#define BLOCK_BYTES 2048

static const Feature dense_features[] = {2, 5, 3};
static const Feature valued[] = {4, 6, 2000000};
static const Feature ones[] = {7, 8, 9, 10, 11};
static const double numbers[] = {0, 1, 0.5, -2, 1e60, 1e-300, 3};

static Row
nth_row(int i, RecordFields fields, bool has_entries)
{
	return (Row){.response = i,
				 .weight = fields.weight ? i + 0.5 : 1,
				 .offset = fields.offset ? -i : 0,
				 .keys = {fields.nkeys > 0 ? UINT64_MAX - i : 0, fields.nkeys > 1 ? i : 0},
				 .dense = numbers + i % 4,
				 .entries = {has_entries * (i % 4), has_entries * (i % 6), numbers + 2 + i % 3,
							 valued, ones}};
}

static bool
same_row(Row a, Row b, int ndense)
{
	bool same = a.response == b.response && a.weight == b.weight && a.offset == b.offset &&
				memcmp(a.keys, b.keys, sizeof(a.keys)) == 0 &&
				a.entries.nvalued == b.entries.nvalued && a.entries.nones == b.entries.nones;

	for (int j = 0; same && j < ndense; j++)
		same = a.dense[j] == b.dense[j];
	for (int j = 0; same && j < a.entries.nvalued; j++)
		same = a.entries.values[j] == b.entries.values[j] &&
			   a.entries.valued[j] == b.entries.valued[j];
	for (int j = 0; same && j < a.entries.nones; j++)
		same = a.entries.ones[j] == b.entries.ones[j];
	return same;
}

/* Fill a block, move it to a larger one, add a row, then shrink that in place to fit. */
static bool
rows_survive(RecordFields fields, bool has_entries, int ndense)
{
	RowBlock *small = host_alloc(BLOCK_BYTES);
	RowBlock *block = host_alloc(2 * (size_t) BLOCK_BYTES);
	Row row = nth_row(0, fields, has_entries);
	int count = 0;
	bool intact;

	block_init(small, BLOCK_BYTES, fields, has_entries, dense_features, ndense);
	while (block_append(small, &row))
		row = nth_row(++count, fields, has_entries);
	intact = block_used_bytes(small) <= BLOCK_BYTES && block_used_bytes(small) > BLOCK_BYTES - 128;

	block_move(block, 2 * (size_t) BLOCK_BYTES, small);
	intact &= block_append(block, &row);
	block_move(block, block_used_bytes(block), block);
	intact &= !block_append(block, &row) && (int) block->nrows == count + 1;
	for (int i = 0; i <= count; i++)
		intact &= same_row(block_row(block, i), nth_row(i, fields, has_entries), ndense);
	return intact;
}

static void
test_counts(Storage storage)
{
	Table table = table_random(100, 12);
	BlockReader *reader = table_reader(&table, storage);
	const RowBlock *const *batch;
	int nonzero[13] = {0}, not_one[13] = {0};
	bool right;

	reader->next(reader, &batch);
	right = block_count_features(batch[0], 70, 13, nonzero, not_one) == 70;
	for (int j = 1; j < table.nterms; j++)
	{
		for (int i = 0; i < 70; i++)
		{
			nonzero[j + 1] -= X(&table, i, j) != 0;
			not_one[j + 1] -= X(&table, i, j) != 0 && X(&table, i, j) != 1;
		}
		right &= nonzero[j + 1] == 0 && not_one[j + 1] == 0;
	}
	check(right, "features are counted in a %s block", storage_names[storage]);
}

int
main(void)
{
	for (int ndense = 0; ndense <= COUNT(dense_features); ndense++)
	{
		bool intact = true;

		for (int bits = 0; bits < 8 * (MAX_KEYS + 1); bits++)
			intact &= rows_survive((RecordFields){bits & 1, bits & 2, bits / 8}, bits & 4, ndense);
		check(intact, "rows with %d dense values survive, with any optional fields", ndense);
	}
	for (Storage storage = 0; storage < NUM_STORAGES; storage++)
		test_counts(storage);
	return done_testing();
}
