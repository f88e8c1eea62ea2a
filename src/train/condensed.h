/*
 * condensed.h
 *	  Rows that have been replaced by their cross-products, which is all that least squares needs.
 */
#ifndef PGFIT_CONDENSED_H
#define PGFIT_CONDENSED_H

#include "rows/store.h"
#include "solve/linalg/symmetric.h"

/* The cross-products of the rows that a group has condensed.  Initialise it to zeros. */
typedef struct Condensed
{
	Symmetric products;	  /* in double-double, by feature */
	double *peaks;		  /* each feature's largest weighted magnitude */
	bool needs_precision; /* float8 has proved too coarse; see sums_add_rows() */
} Condensed;

/* Return the memory that a Condensed allocates for so many features. */
static inline Size
condensed_bytes(int nfeatures)
{
	return (2 * triangle(nfeatures) + nfeatures) * sizeof(double);
}

extern bool condensing_is_due(const RowStore *store, int nfeatures);
extern void condensed_grow(Condensed *condensed, int nfeatures, MemoryContext context);
extern void condensed_absorb(Condensed *condensed, RowStore *store);
extern void condensed_add_to(const Condensed *condensed, const int *column_of, Symmetric *products,
							 double *peaks);

#endif
