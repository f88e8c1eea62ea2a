/*
 * sort.c
 *	  Rows in the order of their keys, for folds.
 *
 * Each row goes through the server's tuplesort as its key, its weight and a FlatRow.  A FlatRow
 * lists its own features, because the sort mixes rows from blocks with different layouts.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "base/settings.h"
#include "rows/sort.h"

/*
 * A row as one varlena value.  "values" holds the dense values and then the entries' values.  After
 * them come the Features of all those values, and last the Features of the entries that are 1.
 */
typedef struct FlatRow
{
	int32 varlena_header;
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
	TupleTableSlot *slot;
	FlatRow *flat;
} Sorter;

static char *
put(char *at, const void *data, Size size)
{
	return (char *) memcpy(at, data, size) + size;
}

/* A RowVisitor that flattens a row and gives it to the sort. */
static void
put_row(const RowBlock *block, const Row *row, void *argument)
{
	Sorter *sorter = argument;
	FlatRow *flat = sorter->flat;
	const Entries *entries = &row->entries;
	char *at = (char *) flat->values;

	*flat = (FlatRow){.ndense = block->ndense,
					  .nvalued = (uint16) entries->nvalued,
					  .nones = entries->nones,
					  .response = row->response,
					  .weight = row->weight,
					  .offset = row->offset};
	at = put(at, row->dense, block->ndense * sizeof(double));
	at = put(at, entries->values, entries->nvalued * sizeof(double));
	at = put(at, block->dense_features, block->ndense * sizeof(Feature));
	at = put(at, entries->valued, (entries->nvalued + entries->nones) * sizeof(Feature));
	SET_VARSIZE(flat, at - (char *) flat);

	ExecClearTuple(sorter->slot);
	sorter->slot->tts_values[0] = UInt64GetDatum(row->keys[0]);
	sorter->slot->tts_values[1] = Float8GetDatum(row->weight);
	sorter->slot->tts_values[2] = PointerGetDatum(flat);
	memset(sorter->slot->tts_isnull, false, 3 * sizeof(bool));
	tuplesort_puttupleslot(sorter->sort, ExecStoreVirtualTuple(sorter->slot));
}

/*
 * Add a FlatRow to a packer.  The row's numbers, whether its old block held them densely or as
 * entries, are gathered in the workspace "numbers".  The other entries are compacted within *flat,
 * which is overwritten.
 */
static void
append_flat_row(Packer *packer, uint64 key, FlatRow *flat, double *numbers)
{
	int nvalues = flat->ndense + flat->nvalued;
	Feature *features = (Feature *) (flat->values + nvalues);
	Row row = {.response = flat->response,
			   .weight = flat->weight,
			   .offset = flat->offset,
			   .keys = {key},
			   .dense = numbers,
			   .entries = {0, 0, flat->values, features, features + nvalues}};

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

static Sorter
create_sorter(void)
{
	TupleDesc descriptor = CreateTemplateTupleDesc(3);
	AttrNumber keys[] = {1, 2};
	Oid less[] = {Int8LessOperator, Float8LessOperator};
	Oid collations[] = {InvalidOid, InvalidOid};
	bool nulls_first[] = {false, false};

	/*
	 * The FlatRow is declared as an oidvector.  A bytea could be given a one-byte header and lose
	 * its alignment, but an oidvector has plain storage, which never is.
	 */
	TupleDescInitEntry(descriptor, 1, "key", INT8OID, -1, 0);
	TupleDescInitEntry(descriptor, 2, "weight", FLOAT8OID, -1, 0);
	TupleDescInitEntry(descriptor, 3, "row", OIDVECTOROID, -1, 0);
	return (Sorter){tuplesort_begin_heap(descriptor, 2, keys, less, collations, nulls_first,
										 Max(pgfit_work_mem / 2, 64), NULL, TUPLESORT_NONE),
					MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple),
					palloc(sizeof(FlatRow) + MAX_ROW_VALUES * (sizeof(double) + sizeof(Feature)))};
}

/*
 * Return a copy of a packer's rows in which equal keys are adjacent, in the keys' order as signed
 * integers.  Rows with equal keys are in the order of their weights, so that their folds do not
 * depend on how they arrived.  The copy lasts as long as the current memory context.  The sort
 * itself may use half of pgfit.work_mem.
 */
RowStore *
rows_sorted_by_key(Packer *packer)
{
	Packer *sorted = palloc(sizeof(Packer));
	double *numbers = palloc(packer->nnumbers * sizeof(double));
	Sorter sorter = create_sorter();

	store_visit(&packer->store, put_row, &sorter);
	tuplesort_performsort(sorter.sort);

	packer_init(sorted, pool_for(CurrentMemoryContext), packer->store.fields, packer->nnumbers,
				packer->has_levels);
	while (tuplesort_gettupleslot(sorter.sort, true, false, sorter.slot, NULL))
	{
		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(sorter.slot);
		append_flat_row(sorted, DatumGetUInt64(sorter.slot->tts_values[0]),
						(FlatRow *) DatumGetPointer(sorter.slot->tts_values[2]), numbers);
	}
	ExecDropSingleTupleTableSlot(sorter.slot);
	tuplesort_end(sorter.sort);
	return &sorted->store;
}
