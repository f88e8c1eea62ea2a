/*
 * block.h
 *	  The compact form in which training rows are kept.
 *
 * A row is a response and a vector over "features", the columns of the design in the order in
 * which the scan met them.  Each block names the features that it stores densely; the others are
 * entries, present only when not zero.  An entry of value 1, such as a level, is just its
 * four-byte feature number.
 *
 *	  header | dense feature numbers | records -->   free   <-- entries
 *
 * A record is a fixed number of eight-byte fields: the response; the weight, offset, keys and
 * entry reference where the block has them; then the dense values.  A block holds no pointer,
 * so it can be moved, grown or written to a file as it is.
 */
#ifndef PGFIT_SOLVE_BLOCK_H
#define PGFIT_SOLVE_BLOCK_H

#include <string.h>

#include "solve/runtime/host.h"

/* Two features are not stored as such: the constant, and the response, which has its own field. */
#define FEATURE_CONSTANT 0
#define FEATURE_RESPONSE 1
#define FIRST_STORED_FEATURE 2

/* The most values, dense or entries, that one row can have.  A block counts them in two bytes. */
#define MAX_ROW_VALUES UINT16_MAX

/* Free bytes kept after the last record, so that kernels may read a whole vector there. */
#define BLOCK_SLACK 64

/* A record has a key for each cluster column, or one that orders the rows for folds, or none. */
#define MAX_KEYS 4

/* The most fields that precede the dense values of a record. */
#define MAX_RECORD_FIELDS (4 + MAX_KEYS)

typedef int32_t Feature;

/* Which optional fields the records have. */
typedef struct RecordFields
{
	bool weight;
	bool offset;
	uint8_t nkeys;
} RecordFields;

typedef struct RowBlock
{
	uint32_t size; /* of the whole block, in bytes */
	uint32_t nrows;
	uint32_t entry_bytes; /* used by entries, at the block's end */
	uint32_t stride;	  /* fields in a record */
	uint16_t ndense;
	uint8_t nkeys;

	/* Positions in a record; 0 if absent. */
	uint8_t weight_at;
	uint8_t offset_at;
	uint8_t key_at;
	uint8_t entries_at;
	uint8_t dense_at;

	_Alignas(double) Feature dense_features[];
} RowBlock;

/* A row's entries are its values, the features of those values, then the features that are 1. */
typedef struct EntryReference
{
	uint32_t from_end; /* bytes from the row's entries to the end of the block */
	uint16_t nvalued;  /* entries that have a value */
	uint16_t nones;	   /* entries that are 1 */
} EntryReference;

/* A row's entries in memory.  In a block, "ones" directly follows "valued". */
typedef struct Entries
{
	int nvalued;
	int nones;
	const double *values;
	const Feature *valued;
	const Feature *ones;
} Entries;

/* A row on its way into or out of a block. */
typedef struct Row
{
	double response;
	double weight;
	double offset;
	uint64_t keys[MAX_KEYS];
	const double *dense;
	Entries entries;
} Row;

/* Rows that all have the same numbers of dense values and of entries, which are all 1. */
typedef struct EvenRows
{
	int count;
	int ndense;
	int nones;

	/* By row.  A field that the records lack may be NULL. */
	const double *responses;
	const double *weights;
	const double *offsets;
	const uint64_t *keys[MAX_KEYS];

	/* By row, and then by value. */
	const double *dense;
	const Feature *ones;
} EvenRows;

/* Some consecutive rows of a block. */
typedef struct Span
{
	const RowBlock *block;
	int first;
	int count;
	double position; /* of the first row, along the line that folds.c describes */
	int64_t number;	 /* of the first row, among those that the pass reads */
} Span;

/*
 * All the rows of a fit, in order.  After rewind(), next() yields blocks in batches until it
 * returns 0; a batch stays valid until the next call.  With "every" above 1, only the first
 * block_sample_rows() rows of each block will be looked at.
 */
typedef struct BlockReader BlockReader;
struct BlockReader
{
	int64_t nrows;
	void (*rewind)(BlockReader *reader, int every);
	int (*next)(BlockReader *reader, const RowBlock *const **batch);
};

static inline size_t
round_to_double(size_t bytes)
{
	return (bytes + sizeof(double) - 1) & ~(sizeof(double) - 1);
}

static inline size_t
block_header_bytes(int ndense)
{
	return sizeof(RowBlock) + round_to_double(ndense * sizeof(Feature));
}

/* Bytes from the start of the block to the end of its first nrows records. */
static inline size_t
block_front_bytes(const RowBlock *block, size_t nrows)
{
	return block_header_bytes(block->ndense) + nrows * block->stride * sizeof(double);
}

/* The smallest size that would hold the block as it is. */
static inline size_t
block_used_bytes(const RowBlock *block)
{
	return block_front_bytes(block, block->nrows) + BLOCK_SLACK + block->entry_bytes;
}

/* How many more records fit, if they have no entries. */
static inline int
block_room(const RowBlock *block)
{
	return (int) ((uint32_t) (block->size - block_used_bytes(block)) /
				  (uint32_t) (block->stride * sizeof(double)));
}

static inline const double *
block_record(const RowBlock *block, size_t row)
{
	return (const double *) ((const char *) block + block_front_bytes(block, row));
}

/* How many of the block's first rows belong to a sample of one row in "every". */
static inline int
block_sample_rows(const RowBlock *block, int every)
{
	return (int) ((block->nrows + every - 1) / every);
}

static inline double
record_weight(const RowBlock *block, const double *record)
{
	return block->weight_at ? record[block->weight_at] : 1;
}

static inline EntryReference
record_reference(const RowBlock *block, const double *record)
{
	EntryReference reference = {0};

	if (block->entries_at)
		memcpy(&reference, record + block->entries_at, sizeof(reference));
	return reference;
}

static inline Entries
record_entries(const RowBlock *block, const double *record)
{
	EntryReference reference = record_reference(block, record);
	Entries entries = {.nvalued = reference.nvalued, .nones = reference.nones};

	entries.values = (const double *) ((const char *) block + block->size - reference.from_end);
	entries.valued = (const Feature *) (entries.values + entries.nvalued);
	entries.ones = entries.valued + entries.nvalued;
	return entries;
}

/* One of the record's keys, counted from 0. */
static inline uint64_t
record_key(const RowBlock *block, const double *record, int which)
{
	uint64_t key;

	memcpy(&key, record + block->key_at + which, sizeof(key));
	return key;
}

static inline size_t
entries_bytes(const Entries *entries)
{
	return entries->nvalued * sizeof(double) +
		   round_to_double((entries->nvalued + entries->nones) * sizeof(Feature));
}

extern void block_init(RowBlock *block, size_t size, RecordFields fields, bool has_entries,
					   const Feature *dense_features, int ndense);
extern bool block_append(RowBlock *block, const Row *row);
extern int block_append_even(RowBlock *block, const EvenRows *rows, int first);
extern Row even_row(const EvenRows *rows, int row);
extern Row block_row(const RowBlock *block, int row);
extern void block_move(RowBlock *to, size_t size, const RowBlock *from);
extern int block_count_features(const RowBlock *block, int max_rows, int nfeatures, int *nonzero,
								int *valued);

#endif
