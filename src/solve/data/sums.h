/*
 * sums.h
 *	  The cross-products of a linear fit's rows, by whichever arithmetic loses nothing that matters.
 */
#ifndef PGFIT_SOLVE_SUMS_H
#define PGFIT_SOLVE_SUMS_H

#include "solve/data/block.h"
#include "solve/linalg/symmetric.h"

/* What the rows so far have shown about the arithmetic that their cross-products need. */
typedef struct Precision
{
	bool is_needed;	 /* float8 has been tried in vain, and is not tried again */
	bool lacks_room; /* likewise the test for room to spare */
	bool has_allowance;
	double *allowance; /* by column: the squares that may still be added in float8 without a test */
} Precision;

extern void sums_add_rows(BlockReader *reader, int nfeatures, const int *column_of,
						  Symmetric *products, double *peaks, Precision *precision);

#endif
