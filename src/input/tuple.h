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
	int32 offset;		  /* in the data of the tuple last walked, or TUPLE_NULL */
	int16 length;		  /* attlen */
	uint8 alignment_mask; /* the alignment in bytes, less 1 */
	bool by_value;
} TupleColumn;

typedef struct TupleLayout
{
	Oid type;
	int32 typmod;
	TypeCacheEntry *entry;	/* NULL for an anonymous record */
	uint64 version;			/* entry->tupDesc_identifier when the layout was made */
	uint64 checked_version; /* 1 + the version of the last value checked, or 0 */

	/*
	 * The first "nplaced" columns have fixed widths, and their offsets are already right for any
	 * tuple without NULLs.  A walk starts after them, at the offset "placed_bytes".
	 */
	int nplaced;
	int placed_bytes;

	int ncolumns;
	TupleColumn columns[FLEXIBLE_ARRAY_MEMBER];
} TupleLayout;

/*
 * Is it certain that none of the layout's columns is NULL in this tuple?  Only the header is read,
 * so a NULL in a later column also gives false.
 */
static inline bool
tuple_is_complete(const TupleLayout *layout, HeapTupleHeader tuple)
{
	return !(tuple->t_infomask & HEAP_HASNULL) &&
		   (int) HeapTupleHeaderGetNatts(tuple) >= layout->ncolumns;
}

extern TupleLayout *tuple_layout_create(Oid type, int32 typmod, int ncolumns,
										MemoryContext context);
extern bool tuple_layout_fits(const TupleLayout *layout, HeapTupleHeader tuple);
extern void tuple_check_version(TupleLayout *layout, HeapTupleHeader tuple);
extern const char *tuple_walk(TupleLayout *layout, HeapTupleHeader tuple);
extern bool tuples_walk(TupleLayout *layout, HeapTupleHeader *tuples, int count,
						const char ***places);

#endif
