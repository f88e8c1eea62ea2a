/*
 * tuple.h
 *	  Finding the leading columns of a composite value.
 */
#ifndef PGFIT_TUPLE_H
#define PGFIT_TUPLE_H

#include "access/htup_details.h"
#include "access/tupmacs.h"
#include "utils/typcache.h"

#define TUPLE_NULL (-1)

typedef struct TupleColumn
{
	int32 offset; /* in the data of the tuple last walked, or TUPLE_NULL */
	int16 length;
	uint8 alignment_mask;
	bool by_value;
} TupleColumn;

typedef struct TupleLayout
{
	Oid type;
	int32 typmod;
	TypeCacheEntry *entry; /* NULL for an anonymous record */
	uint64 version;
	uint64 checked_version; /* 1 + the version of the last value checked, or 0 */

	/* So many leading columns are where they would be in any tuple without NULLs. */
	int nplaced;
	int placed_bytes;

	int ncolumns;
	TupleColumn columns[FLEXIBLE_ARRAY_MEMBER];
} TupleLayout;

/* Is none of the layout's columns NULL?  This may say no for a later column's sake. */
static inline bool
tuple_is_complete(const TupleLayout *layout, HeapTupleHeader tuple)
{
	return !(tuple->t_infomask & HEAP_HASNULL) &&
		   (int) HeapTupleHeaderGetNatts(tuple) >= layout->ncolumns;
}

extern TupleLayout *tuple_layout_create(Oid type, int32 typmod, int ncolumns,
										MemoryContext context);
extern bool tuple_layout_fits(const TupleLayout *layout, HeapTupleHeader tuple);
extern const char *tuple_walk(TupleLayout *layout, HeapTupleHeader tuple);

#endif
