/*
 * tuple.c
 *	  Finding the leading columns of a composite value.
 *
 * heap_deform_tuple() cannot stop early in a wide row, and visits even the columns whose offsets
 * never change.  This walks only from the first variable offset to the last column needed.
 */
#include "postgres.h"

#include "access/htup_details.h"

#include "base/compat.h"
#include "input/tuple.h"

/*
 * Describe the first "ncolumns" attributes of a row type, dropped ones included.  The layout is a
 * single allocation in the given context.
 */
TupleLayout *
tuple_layout_create(Oid type, int32 typmod, int ncolumns, MemoryContext context)
{
	TupleDesc descriptor = lookup_rowtype_tupdesc(type, typmod);
	TupleLayout *layout =
		MemoryContextAllocZero(context, sizeof(TupleLayout) + ncolumns * sizeof(TupleColumn));

	layout->type = type;
	layout->typmod = typmod;
	layout->ncolumns = ncolumns;
	for (int i = 0; i < ncolumns; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);

		layout->columns[i] =
			(TupleColumn){.length = attribute->attlen,
						  .alignment_mask = (uint8) (att_align_nominal(1, attribute->attalign) - 1),
						  .by_value = attribute->attbyval};
	}
	ReleaseTupleDesc(descriptor);

	if (type != RECORDOID)
	{
		layout->entry = lookup_type_cache(type, TYPECACHE_TUPDESC);
		layout->version = layout->entry->tupDesc_identifier;
	}
	return layout;
}

/*
 * Can this layout be used to read the tuple?  It cannot if the tuple is of another type, or the
 * type has been altered since the layout was made.  That can happen because PL/pgSQL keeps a call's
 * cached data from one statement to the next.
 */
bool
tuple_layout_fits(const TupleLayout *layout, HeapTupleHeader tuple)
{
	return HeapTupleHeaderGetTypeId(tuple) == layout->type &&
		   HeapTupleHeaderGetTypMod(tuple) == layout->typmod &&
		   (!layout->entry || layout->entry->tupDesc_identifier == layout->version);
}

/*
 * Check that a value was built for the present definition of its type.  A value can outlive an
 * ALTER TYPE, after which the layout would misread its bytes.  Recent minor releases record the
 * type's version in each value, and heap_deform_tuple() checks it; we bypass that function, so we
 * make the same check.
 */
void
tuple_check_version(TupleLayout *layout, HeapTupleHeader tuple)
{
#ifdef VersionedDatumOffsetNumber
	if (layout->entry && HeapTupleHeaderIsVersionedDatum(tuple) &&
		unlikely(HeapTupleHeaderGetVersion(tuple) + 1 != layout->checked_version))
	{
		TupleDesc descriptor = lookup_rowtype_tupdesc(layout->type, layout->typmod);

		heap_datum_check(tuple, descriptor);
		ReleaseTupleDesc(descriptor);
		layout->checked_version = HeapTupleHeaderGetVersion(tuple) + 1;
	}
#endif
}

/* Set the offset of a column that is not NULL and begins at or after "offset".  Returns its end. */
static pg_attribute_always_inline Size
step_over(TupleColumn *column, const char *data, Size offset)
{
	/* A varlena with a one-byte header is stored unaligned; padding bytes are always 0. */
	if (column->length == -1 &&
		likely(VARATT_IS_SHORT(data + offset) && !VARATT_IS_EXTERNAL(data + offset)))
	{
		column->offset = (int32) offset;
		return offset + VARSIZE_SHORT(data + offset);
	}
	if (column->length != -1 || !VARATT_NOT_PAD_BYTE(data + offset))
		offset = (offset + column->alignment_mask) & ~(Size) column->alignment_mask;
	column->offset = (int32) offset;
	return att_addlength_pointer(offset, column->length, data + offset);
}

/*
 * Set each column's offset for this tuple, and return the start of the data, from which the offsets
 * count.  The tuple must be of the layout's type.  A column that the tuple is too short to have is
 * NULL.
 */
const char *
tuple_walk(TupleLayout *layout, HeapTupleHeader tuple)
{
	const char *data = (const char *) tuple + tuple->t_hoff;
	const bits8 *bitmap = tuple->t_infomask & HEAP_HASNULL ? tuple->t_bits : NULL;
	int stored = Min((int) HeapTupleHeaderGetNatts(tuple), layout->ncolumns);
	TupleColumn *column, *end = layout->columns + layout->ncolumns;
	Size offset;

	if (bitmap || stored < layout->nplaced)
		layout->nplaced = layout->placed_bytes = 0;
	offset = layout->placed_bytes;
	column = layout->columns + layout->nplaced;

	if (unlikely(bitmap || stored < layout->ncolumns))
	{
		for (int i = layout->nplaced; column < end; i++, column++)
		{
			if (i >= stored || (bitmap && att_isnull(i, bitmap)))
				column->offset = TUPLE_NULL;
			else
				offset = step_over(column, data, offset);
		}
		return data;
	}
	for (; column < end && column->length > 0; column++)
	{
		offset = step_over(column, data, offset);
		layout->nplaced++;
		layout->placed_bytes = (int) offset;
	}
	for (; column < end; column++)
		offset = step_over(column, data, offset);
	return data;
}

/* Do as tuples_walk() does, for tuples that are all complete. */
static void
walk_complete_tuples(TupleLayout *layout, HeapTupleHeader *tuples, int count, const char ***places)
{
	const char **data = palloc(count * sizeof(char *));
	Size *ends = palloc(count * sizeof(Size));

	tuple_walk(layout, tuples[0]);
	for (int row = 0; row < count; row++)
	{
		data[row] = (const char *) tuples[row] + tuples[row]->t_hoff;
		ends[row] = layout->placed_bytes;
	}
	for (int c = 0; c < layout->ncolumns; c++)
	{
		TupleColumn column = layout->columns[c];
		const char **place = places[c];

		for (int row = 0; c < layout->nplaced && place && row < count; row++)
			place[row] = data[row] + column.offset;
		for (int row = 0; c >= layout->nplaced && row < count; row++)
		{
			ends[row] = step_over(&column, data[row], ends[row]);
			if (place)
				place[row] = data[row] + column.offset;
		}
	}
}

/*
 * Find the columns of several tuples.  For each column c whose places[c] is not NULL, this sets
 * places[c][row] to the address of the value, or to NULL.  Returns true if surely none is NULL.
 *
 * Within a tuple, each offset must wait for the one before.  So where it can, this finds one column
 * in all the tuples before it goes on to the next.
 */
bool
tuples_walk(TupleLayout *layout, HeapTupleHeader *tuples, int count, const char ***places)
{
	bool complete = true;

	for (int row = 0; row < count; row++)
		complete &= tuple_is_complete(layout, tuples[row]);
	if (complete)
		walk_complete_tuples(layout, tuples, count, places);
	for (int row = 0; row < count && !complete; row++)
	{
		const char *data = tuple_walk(layout, tuples[row]);

		for (int c = 0; c < layout->ncolumns; c++)
		{
			if (places[c])
				places[c][row] = layout->columns[c].offset == TUPLE_NULL
									 ? NULL
									 : data + layout->columns[c].offset;
		}
	}
	return complete;
}
