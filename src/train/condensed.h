/*
 * condensed.h
 *	  Rows that have been replaced by their cross-products, which is all that least squares needs.
 */
#ifndef PGFIT_CONDENSED_H
#define PGFIT_CONDENSED_H

#include "rows/store.h"
#include "solve/data/sums.h"

/* The cross-products of the rows that a group has condensed.  Initialise it to zeros. */
typedef struct Condensed
{
	Symmetric products; /* in double-double, by feature */
	double *peaks;		/* each feature's largest weighted magnitude */
	Precision precision;
} Condensed;

/* Return the memory that a Condensed allocates for so many features. */
static inline Size
condensed_bytes(int nfeatures)
{
	return (2 * triangle(nfeatures) + 2 * (Size) nfeatures) * sizeof(double);
}

extern bool condensing_is_due(const RowStore *store, int nfeatures);
extern void condensed_grow(Condensed *condensed, int nfeatures, MemoryContext context);
extern void condensed_absorb(Condensed *condensed, RowStore *store);
extern void condensed_add_to(const Condensed *condensed, const int *column_of, Symmetric *products,
							 double *peaks);
extern Precision condensed_precision(const Condensed *condensed, const int *column_of, int order);

#endif
