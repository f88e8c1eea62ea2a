/*
 * block.c
 *	  Writing and reading the rows of a block.
 */
#include "solve/data/block.h"

/*
 * Make an empty block in "size" bytes of the caller's, aligned for doubles.  Its records will have
 * these fields, and these features as their dense values.
 */
void
block_init(RowBlock *block, size_t size, RecordFields fields, bool has_entries,
		   const Feature *dense_features, int ndense)
{
	uint8_t next = 1;

	memset(block, 0, block_header_bytes(ndense));
	block->size = (uint32_t) size;
	block->ndense = (uint16_t) ndense;
	block->weight_at = fields.weight ? next++ : 0;
	block->offset_at = fields.offset ? next++ : 0;
	block->nkeys = fields.nkeys;
	block->key_at = fields.nkeys > 0 ? next : 0;
	next += fields.nkeys;
	block->entries_at = has_entries ? next++ : 0;
	block->dense_at = next;
	block->stride = next + ndense;
	memcpy(block->dense_features, dense_features, ndense * sizeof(Feature));
}

static void
append_entries(RowBlock *block, double *record, const Entries *entries)
{
	EntryReference reference = {.from_end = block->entry_bytes + (uint32_t) entries_bytes(entries),
								.nvalued = (uint16_t) entries->nvalued,
								.nones = (uint16_t) entries->nones};
	double *values = (double *) ((char *) block + block->size - reference.from_end);
	Feature *features = (Feature *) (values + entries->nvalued);

	for (int i = 0; i < entries->nvalued; i++)
	{
		values[i] = entries->values[i];
		features[i] = entries->valued[i];
	}
	if (entries->nones > 0)
		memcpy(features + entries->nvalued, entries->ones, entries->nones * sizeof(Feature));
	memcpy(record + block->entries_at, &reference, sizeof(reference));
	block->entry_bytes = reference.from_end;
}

/* Add a row that is laid out for this block.  Returns false if there is no room. */
bool
block_append(RowBlock *block, const Row *row)
{
	double *record = (double *) block_record(block, block->nrows);
	size_t needed = block->stride * sizeof(double) + entries_bytes(&row->entries);

	if (block_used_bytes(block) + needed > block->size)
		return false;

	record[0] = row->response;
	if (block->weight_at)
		record[block->weight_at] = row->weight;
	if (block->offset_at)
		record[block->offset_at] = row->offset;
	for (int k = 0; k < block->nkeys; k++)
		memcpy(record + block->key_at + k, &row->keys[k], sizeof(uint64_t));
	if (block->entries_at)
		append_entries(block, record, &row->entries);
	if (block->ndense > 0)
		memcpy(record + block->dense_at, row->dense, block->ndense * sizeof(double));
	block->nrows++;
	return true;
}

/* Copy an eight-byte field to each of some records, from values that are "step" apart. */
static inline void
fill_field(double *field, size_t stride, const void *values, size_t step, int count)
{
	for (size_t i = 0; i < (size_t) count; i++)
		memcpy(field + i * stride, (const double *) values + i * step, sizeof(double));
}

/*
 * Do as block_append() does for the rows from "first" on, a field at a time.  Returns how many
 * there was room for.
 */
int
block_append_even(RowBlock *block, const EvenRows *rows, int first)
{
	double *records = (double *) block_record(block, block->nrows);
	size_t stride = block->stride;
	size_t nones = rows->nones;
	uint32_t bytes = (uint32_t) entries_bytes(&(Entries){.nones = rows->nones});
	int count = (int) LESSER((size_t) rows->count - first, (block->size - block_used_bytes(block)) /
															   (stride * sizeof(double) + bytes));
	EntryReference reference = {.from_end = block->entry_bytes, .nones = (uint16_t) nones};
	char *end = (char *) block + block->size;

	INVARIANT(block->ndense == rows->ndense && (block->entries_at || nones == 0));
	fill_field(records, stride, rows->responses + first, 1, count);
	if (block->weight_at)
		fill_field(records + block->weight_at, stride, rows->weights + first, 1, count);
	if (block->offset_at)
		fill_field(records + block->offset_at, stride, rows->offsets + first, 1, count);
	for (int k = 0; k < block->nkeys; k++)
		fill_field(records + block->key_at + k, stride, rows->keys[k] + first, 1, count);
	for (int j = 0; j < rows->ndense; j++)
		fill_field(records + block->dense_at + j, stride,
				   rows->dense + (size_t) first * rows->ndense + j, rows->ndense, count);
	for (size_t j = 0; j < nones; j++)
	{
		char *to = end - reference.from_end + j * sizeof(Feature);

		for (size_t i = 0; i < (size_t) count; i++)
			*(Feature *) (to -= bytes) = rows->ones[(first + i) * nones + j];
	}
	for (int i = 0; block->entries_at && i < count; i++)
	{
		reference.from_end += bytes;
		memcpy(records + i * stride + block->entries_at, &reference, sizeof(reference));
	}
	block->entry_bytes = reference.from_end;
	block->nrows += count;
	return count;
}

/* One of some even rows.  Its dense values and entries point into their arrays. */
Row
even_row(const EvenRows *rows, int row)
{
	Row result = {
		.response = rows->responses[row],
		.weight = rows->weights ? rows->weights[row] : 1,
		.offset = rows->offsets ? rows->offsets[row] : 0,
		.dense = rows->dense + (size_t) row * rows->ndense,
		.entries = {.nones = rows->nones, .ones = rows->ones + (size_t) row * rows->nones}};

	for (int k = 0; k < MAX_KEYS && rows->keys[k]; k++)
		result.keys[k] = rows->keys[k][row];
	return result;
}

/* One row of a block.  Its dense values and entries point into the block. */
Row
block_row(const RowBlock *block, int row)
{
	const double *record = block_record(block, row);
	Row result = {.response = record[0],
				  .weight = record_weight(block, record),
				  .offset = block->offset_at ? record[block->offset_at] : 0,
				  .dense = record + block->dense_at,
				  .entries = record_entries(block, record)};

	INVARIANT(row >= 0 && (uint32_t) row < block->nrows);
	for (int k = 0; k < block->nkeys; k++)
		result.keys[k] = record_key(block, record, k);
	return result;
}

/*
 * Copy a block into "size" bytes at "to", which may be where it is now.  The entries move to the
 * new end.  The size must hold all that is in the block.
 */
void
block_move(RowBlock *to, size_t size, const RowBlock *from)
{
	size_t entry_bytes = from->entry_bytes;

	memmove((char *) to + size - entry_bytes, (const char *) from + from->size - entry_bytes,
			entry_bytes);
	if (to != from)
		memcpy(to, from, block_front_bytes(from, from->nrows));
	to->size = (uint32_t) size;
}

/*
 * Look at up to max_rows first rows of a block.  For each feature below nfeatures, add to "nonzero"
 * how often it is not 0, and to "valued" how often it is neither 0 nor 1.  nfeatures must cover the
 * dense features.  Returns the number of rows looked at.
 */
int
block_count_features(const RowBlock *block, int max_rows, int nfeatures, int *nonzero, int *valued)
{
	int nrows = LESSER((int) block->nrows, max_rows);

	for (int i = 0; i < nrows; i++)
	{
		Row row = block_row(block, i);

		for (int j = 0; j < block->ndense; j++)
		{
			nonzero[block->dense_features[j]] += row.dense[j] != 0;
			valued[block->dense_features[j]] += (row.dense[j] != 0) & (row.dense[j] != 1);
		}
		for (int j = 0; j < row.entries.nvalued + row.entries.nones; j++)
		{
			int feature = row.entries.valued[j];

			if (feature < nfeatures)
			{
				nonzero[feature]++;
				valued[feature] += j < row.entries.nvalued;
			}
		}
	}
	return nrows;
}
