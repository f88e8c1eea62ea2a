/*
 * row_maker.h
 *	  Making the value of t.* from a scanned tuple.
 */
#ifndef PGFIT_ROW_MAKER_H
#define PGFIT_ROW_MAKER_H

#include "executor/tuptable.h"

/* What becomes of the rows that are made. */
typedef enum RowFate
{
	ROWS_READ,	 /* pgfit's functions read each, and that is all */
	ROWS_STORED, /* likewise, but first the plan keeps them, as in a sort or a hash table */
	ROWS_EXPOSED /* anything may be done with them */
} RowFate;

typedef struct RowMaker RowMaker;

extern RowMaker *row_maker_create(TupleDesc scanned, Oid type, List *columns, RowFate fate);
extern Datum row_maker_make(RowMaker *maker, TupleTableSlot *slot);

#endif
