/*
 * packer.h
 *	  Choosing which numbers to store densely, and packing rows accordingly.
 */
#ifndef PGFIT_PACKER_H
#define PGFIT_PACKER_H

#include "rows/store.h"

/*
 * A row's "numbers" are its first stored features, which every row has and so could be dense.
 * The rest, which depend on levels, are always entries.
 */
typedef struct Packer
{
	RowStore store;
	int nnumbers;
	bool has_levels;

	/* These two apply only if ndense is less than nnumbers. */
	Feature *dense;
	uint16 *slot_of; /* by number; nnumbers if it is not dense */
	int ndense;
	int respite; /* blocks until the layout is chosen again */
} Packer;

extern void packer_init(Packer *packer, Pool *pool, RecordFields fields, int nnumbers,
						bool has_levels);
extern void packer_append(Packer *packer, const Row *row);

#endif
