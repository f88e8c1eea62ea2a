/*
 * sort.c
 *	  Rows in the order of their keys, for clusters and folds.
 *
 * Each row goes through the server's sort as a bytea that starts with its key, big-endian, and
 * holds its own layout, since rows of different blocks end up side by side.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/tuplesort.h"

#include "rows/sort.h"
#include "server/compat.h"
#include "server/settings.h"

/* Followed by the dense values, the entries' values, then the features of both. */
typedef struct FlatRow
{
	int32 varlena_header;
	char key[sizeof(uint64)];
	uint16 ndense;
	uint16 nvalued;
	int64 nones;
	double response;
	double weight;
	double offset;
	double values[FLEXIBLE_ARRAY_MEMBER];
} FlatRow;

typedef struct Sorter
{
	Tuplesortstate *sort;
	FlatRow *flat;
} Sorter;

static char *
put(char *at, const void *data, Size size)
{
	return (char *) memcpy(at, data, size) + size;
}

static void
put_row(const RowBlock *block, const Row *row, void *argument)
{
	Sorter *sorter = argument;
	FlatRow *flat = sorter->flat;
	const Entries *entries = &row->entries;
	uint64 key = pg_hton64(row->key);
	char *at = (char *) flat->values;

	*flat = (FlatRow){.ndense = block->ndense,
					  .nvalued = (uint16) entries->nvalued,
					  .nones = entries->nones,
					  .response = row->response,
					  .weight = row->weight,
					  .offset = row->offset};
	memcpy(flat->key, &key, sizeof(key));
	at = put(at, row->dense, block->ndense * sizeof(double));
	at = put(at, entries->values, entries->nvalued * sizeof(double));
	at = put(at, block->dense_features, block->ndense * sizeof(Feature));
	at = put(at, entries->valued, (entries->nvalued + entries->nones) * sizeof(Feature));
	SET_VARSIZE(flat, at - (char *) flat);
	tuplesort_putdatum(sorter->sort, PointerGetDatum(flat), false);
}

/* Sort the row's values back into numbers and entries, the latter in place. */
static void
append_flat_row(Packer *packer, FlatRow *flat, double *numbers)
{
	int nvalues = flat->ndense + flat->nvalued;
	Feature *features = (Feature *) (flat->values + nvalues);
	Row row = {flat->response, flat->weight, flat->offset, .dense = numbers,
			   .entries = {0, 0, flat->values, features, features + nvalues}};

	memcpy(&row.key, flat->key, sizeof(row.key));
	memset(numbers, 0, packer->nnumbers * sizeof(double));
	for (int i = 0; i < nvalues + flat->nones; i++)
	{
		int number = features[i] - FIRST_STORED_FEATURE;

		if (number < packer->nnumbers)
			numbers[number] = i < nvalues ? flat->values[i] : 1;
		else if (i < nvalues)
		{
			flat->values[row.entries.nvalued] = flat->values[i];
			features[row.entries.nvalued++] = features[i];
		}
		else
			features[nvalues + row.entries.nones++] = features[i];
	}
	packer_append(packer, &row);
}

/* A sorted copy, which lasts as long as the current memory context. */
RowStore *
rows_sorted_by_key(Packer *packer)
{
	Packer *sorted = palloc(sizeof(Packer));
	double *numbers = palloc(packer->nnumbers * sizeof(double));
	Sorter sorter;
	Datum datum;
	bool isnull;

	sorter.flat = palloc(sizeof(FlatRow) + MAX_FEATURES * (sizeof(double) + sizeof(Feature)));
	sorter.sort = tuplesort_begin_datum(BYTEAOID, ByteaLessOperator, InvalidOid, false,
										Max(pgfit_work_mem / 2, 64), NULL, TUPLESORT_NONE);
	store_visit(&packer->store, put_row, &sorter);
	tuplesort_performsort(sorter.sort);

	packer_init(sorted, pool_for(CurrentMemoryContext), packer->store.fields, packer->nnumbers,
				packer->has_levels);
	while (tuplesort_next_datum(sorter.sort, &datum, &isnull))
	{
		CHECK_FOR_INTERRUPTS();
		append_flat_row(sorted, (FlatRow *) DatumGetPointer(datum), numbers);
		pfree(DatumGetPointer(datum));
	}
	tuplesort_end(sorter.sort);
	return &sorted->store;
}
