/*
 * sums.h
 *	  The cross-products of a linear fit's rows, by whichever arithmetic loses nothing that matters.
 */
#ifndef PGFIT_SUMS_H
#define PGFIT_SUMS_H

#include "solve/data/block.h"
#include "solve/linalg/symmetric.h"

extern void sums_add_rows(BlockReader *reader, int nfeatures, const int *column_of,
						  Symmetric *products, double *peaks, bool *needs_precision);

#endif
