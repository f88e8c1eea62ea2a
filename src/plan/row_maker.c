/*
 * row_maker.c
 *	  Making the value of t.* from a scanned tuple.
 *
 * The executor makes t.* by taking the tuple apart, fetching every value that is stored out of
 * line, and putting it all together again.  Here a tuple is simply copied if it is short.  From
 * any other, the columns that will be read are picked, and the rest are NULL.
 *
 * Either way, a value that is out of line stays there, and is fetched only if it is read.  Other
 * composite values never hold TOAST pointers, since they may be written to a table.  So this is
 * done only for a row that pgfit's functions alone read, in the query that scanned it.  A row that
 * is exposed to anything else is made whole.
 */
#include "postgres.h"

#include "access/heaptoast.h"
#include "access/htup_details.h"
#include "access/tupconvert.h"
#include "executor/executor.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "plan/row_maker.h"

/*
 * The cost of picking, as the number of bytes that could be copied in the same time.  Each column
 * up to the last one picked must be stepped over, and a picked one costs a few steps more.  Bytes
 * are far dearer in a row that will be stored, as by a sort, since they also fill work_mem.
 */
#define BYTES_PER_STEP 48
#define STORED_BYTES_PER_STEP 3
#define STEPS_PER_PICK 3

/* The bits of t_infomask that describe a tuple's data.  The others are about its visibility. */
#define LAYOUT_FLAGS (HEAP_HASNULL | HEAP_HASVARWIDTH | HEAP_HASEXTERNAL)

struct RowMaker
{
	TupleDesc descriptor; /* of the rows that are made */
	bool exposed;
	Size longest_copy; /* a longer tuple is picked from; 0 if no tuple can be copied */

	/* The columns to pick: their numbers in the rows made, and in the tuples scanned. */
	int npicked;
	AttrNumber *targets;
	AttrNumber *sources;
	AttrNumber last_source;

	/* The picked columns as a tuple of their own.  Its descriptor is made when first needed. */
	TupleDesc picked;
	Datum *values;
	bool *isnull;
	bits8 *bitmap;

	/* Each row overwrites the one before, except for the header's fields that give its type. */
	HeapTupleHeader row;
	Size capacity;
};

/* Have the server write a header for the row type, whose form differs among minor releases. */
static void
start_with_null_row(RowMaker *maker)
{
	int ncolumns = maker->descriptor->natts;
	HeapTuple tuple;

	maker->values = palloc0(ncolumns * sizeof(Datum));
	maker->isnull = memset(palloc(ncolumns * sizeof(bool)), true, ncolumns * sizeof(bool));
	tuple = heap_form_tuple(maker->descriptor, maker->values, maker->isnull);
	maker->row = memcpy(palloc(tuple->t_len), tuple->t_data, tuple->t_len);
	maker->capacity = tuple->t_len;
}

/*
 * A maker, in the current memory context, of rows of a table's type from the tuples of that table
 * or of a descendant.  "columns" lists in order the type's columns that will be read; NIL means
 * all, as it must for rows that are exposed.
 */
RowMaker *
row_maker_create(TupleDesc scanned, Oid type, List *columns, RowFate fate)
{
	RowMaker *maker = palloc0(sizeof(RowMaker));
	TupleConversionMap *conversion = NULL;

	Assert(fate != ROWS_EXPOSED || columns == NIL);
	maker->exposed = fate == ROWS_EXPOSED;
	maker->descriptor = scanned;
	if (type != scanned->tdtypeid)
	{
		maker->descriptor = lookup_rowtype_tupdesc_copy(type, -1);
		conversion = convert_tuples_by_name(scanned, maker->descriptor);
	}

	maker->targets = palloc(maker->descriptor->natts * sizeof(AttrNumber));
	maker->sources = palloc(maker->descriptor->natts * sizeof(AttrNumber));
	for (int i = 0; i < (columns ? list_length(columns) : maker->descriptor->natts); i++)
	{
		AttrNumber target = (AttrNumber) (columns ? list_nth_int(columns, i) : i + 1);
		AttrNumber source = conversion ? conversion->attrMap->attnums[target - 1] : target;

		if (TupleDescAttr(maker->descriptor, target - 1)->attisdropped)
			continue;
		maker->targets[maker->npicked] = target;
		maker->sources[maker->npicked++] = source;
		maker->last_source = Max(maker->last_source, source);
	}

	if (conversion)
		maker->longest_copy = 0;
	else if (columns == NIL)
		maker->longest_copy = MaxAllocSize;
	else
		maker->longest_copy = SizeofHeapTupleHeader +
							  (Size) (maker->last_source + STEPS_PER_PICK * maker->npicked) *
								  (fate == ROWS_STORED ? STORED_BYTES_PER_STEP : BYTES_PER_STEP);
	start_with_null_row(maker);
	return maker;
}

/* The maker's row, with room for so many bytes and marked as that long. */
static inline HeapTupleHeader
resize_row(RowMaker *maker, Size size)
{
	if (unlikely(size > maker->capacity))
	{
		maker->row = repalloc(maker->row, size);
		maker->capacity = size;
	}
	HeapTupleHeaderSetDatumLength(maker->row, size);
	return maker->row;
}

/* A heap tuple differs from a composite value only in its header. */
static inline Datum
copy_tuple(RowMaker *maker, HeapTuple tuple)
{
	HeapTupleHeader source = tuple->t_data;
	HeapTupleHeader row = resize_row(maker, tuple->t_len);

	HeapTupleHeaderSetNatts(row, HeapTupleHeaderGetNatts(source));
	row->t_infomask = (row->t_infomask & ~LAYOUT_FLAGS) | (source->t_infomask & LAYOUT_FLAGS);
	row->t_hoff = source->t_hoff;
	memcpy(row->t_bits, source->t_bits, tuple->t_len - SizeofHeapTupleHeader);
	return PointerGetDatum(row);
}

static pg_noinline void
prepare_picking(RowMaker *maker)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(maker));

	maker->bitmap = palloc(BITMAPLEN(maker->npicked));
	maker->picked = CreateTemplateTupleDesc(maker->npicked);
	for (int i = 0; i < maker->npicked; i++)
		TupleDescCopyEntry(maker->picked, (AttrNumber) (i + 1), maker->descriptor,
						   maker->targets[i]);
	MemoryContextSwitchTo(caller);
}

/*
 * This gives what heap_form_tuple() would, without visiting the columns that are left NULL.  A NULL
 * takes no room, so the row's data are just those of a tuple of the picked columns.
 */
static Datum
pick_columns(RowMaker *maker, TupleTableSlot *slot)
{
	int ncolumns = maker->descriptor->natts;
	Size header_size = MAXALIGN(SizeofHeapTupleHeader + BITMAPLEN(ncolumns));
	Size data_size;
	HeapTupleHeader row;

	if (unlikely(!maker->picked))
		prepare_picking(maker);
	slot_getsomeattrs(slot, maker->last_source);
	for (int i = 0; i < maker->npicked; i++)
	{
		maker->values[i] = slot->tts_values[maker->sources[i] - 1];
		maker->isnull[i] = slot->tts_isnull[maker->sources[i] - 1];
	}

	data_size = heap_compute_data_size(maker->picked, maker->values, maker->isnull);
	row = resize_row(maker, header_size + data_size);
	memset(row->t_bits, 0, header_size + data_size - SizeofHeapTupleHeader);
	heap_fill_tuple(maker->picked, maker->values, maker->isnull, (char *) row + header_size,
					data_size, &row->t_infomask, maker->bitmap);
	HeapTupleHeaderSetNatts(row, ncolumns);
	row->t_infomask |= HEAP_HASNULL;
	row->t_hoff = (uint8) header_size;

	/* The bitmap has a bit set for each column that is not NULL. */
	for (int i = 0; i < maker->npicked; i++)
	{
		int bit = maker->targets[i] - 1;

		row->t_bits[bit / BITS_PER_BYTE] |= !maker->isnull[i] << (bit % BITS_PER_BYTE);
	}
	return PointerGetDatum(row);
}

/* Make a row as the executor would, with its values fetched. */
static pg_noinline Datum
form_whole_row(RowMaker *maker, TupleTableSlot *slot)
{
	slot_getallattrs(slot);
	for (int i = 0; i < maker->npicked; i++)
	{
		maker->values[maker->targets[i] - 1] = slot->tts_values[maker->sources[i] - 1];
		maker->isnull[maker->targets[i] - 1] = slot->tts_isnull[maker->sources[i] - 1];
	}
	return PointerGetDatum(
		toast_build_flattened_tuple(maker->descriptor, maker->values, maker->isnull)->t_data);
}

/*
 * The row for the tuple in a scan's slot.  It lasts until the next call, or until the current
 * memory context is reset, which the caller should do between calls.
 */
Datum
row_maker_make(RowMaker *maker, TupleTableSlot *slot)
{
	/* Only the heap's tuples have the form of a composite value. */
	HeapTuple tuple = TTS_IS_BUFFERTUPLE(slot) ? ExecFetchSlotHeapTuple(slot, false, NULL) : NULL;

	if (!tuple || tuple->t_len > maker->longest_copy ||
		(maker->exposed && HeapTupleHasExternal(tuple)))
		return maker->exposed ? form_whole_row(maker, slot) : pick_columns(maker, slot);

	/* A tuple that is older than a column lacks its default. */
	if (unlikely((int) HeapTupleHeaderGetNatts(tuple->t_data) < maker->last_source))
		tuple = heap_expand_tuple(tuple, slot->tts_tupleDescriptor);
	return copy_tuple(maker, tuple);
}
