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

/* A named type can be altered while PL/pgSQL holds on to a layout. */
bool
tuple_layout_fits(const TupleLayout *layout, HeapTupleHeader tuple)
{
	return HeapTupleHeaderGetTypeId(tuple) == layout->type &&
		   HeapTupleHeaderGetTypMod(tuple) == layout->typmod &&
		   (!layout->entry || layout->entry->tupDesc_identifier == layout->version);
}

/*
 * A value can outlive an ALTER TYPE, after which the layout would misread its bytes.  Recent minor
 * releases record the type's version in each value, and heap_deform_tuple() checks it.  So must we.
 */
static inline void
check_version(TupleLayout *layout, HeapTupleHeader tuple)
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

/* Set each column's offset, and return the data that they are offsets in. */
const char *
tuple_walk(TupleLayout *layout, HeapTupleHeader tuple)
{
	const char *data = (const char *) tuple + tuple->t_hoff;
	const bits8 *bitmap = tuple->t_infomask & HEAP_HASNULL ? tuple->t_bits : NULL;
	int stored = Min((int) HeapTupleHeaderGetNatts(tuple), layout->ncolumns);
	Size offset;

	check_version(layout, tuple);
	if (bitmap || stored < layout->nplaced)
		layout->nplaced = layout->placed_bytes = 0;
	offset = layout->placed_bytes;

	for (int i = layout->nplaced; i < layout->ncolumns; i++)
	{
		TupleColumn *column = &layout->columns[i];

		if (unlikely(i >= stored || (bitmap && att_isnull(i, bitmap))))
		{
			column->offset = TUPLE_NULL;
			continue;
		}
		if (column->length != -1 || !VARATT_NOT_PAD_BYTE(data + offset))
			offset = (offset + column->alignment_mask) & ~(Size) column->alignment_mask;
		column->offset = (int32) offset;
		offset = att_addlength_pointer(offset, column->length, data + offset);
		if (i == layout->nplaced && column->length > 0)
		{
			layout->nplaced++;
			layout->placed_bytes = (int) offset;
		}
	}
	return data;
}
