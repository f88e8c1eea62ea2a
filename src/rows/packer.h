/*
 * packer.h
 *	  Choosing which numbers to store densely, and packing rows accordingly.
 */
#ifndef PGFIT_PACKER_H
#define PGFIT_PACKER_H

#include "rows/store.h"

/*
 * A store, with the layout that its next block will have.
 *
 * A row's "numbers" are its first stored features, those of the effects that have no categories.
 * Every row has a value for each, so they can be dense.  The other features belong to cells, and
 * are always entries.
 */
typedef struct Packer
{
	RowStore store;
	int nnumbers;
	bool has_levels; /* rows may have entries besides their numbers */

	/* "dense" and "dense_index" are valid only while ndense is less than nnumbers. */
	Feature *dense;		 /* the features of the dense numbers */
	uint16 *dense_index; /* each number's index in "dense", or nnumbers if it is an entry */
	int ndense;
	int respite; /* blocks until the layout is chosen again */
} Packer;

extern void packer_init(Packer *packer, Pool *pool, RecordFields fields, int nnumbers,
						bool has_levels);
extern void packer_append(Packer *packer, const Row *row);
extern void packer_append_even(Packer *packer, const EvenRows *rows);

#endif
