/*
 * block.c
 *	  Writing and reading single rows of a block.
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
