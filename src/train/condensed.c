/*
 * condensed.c
 *	  Rows that have been replaced by their cross-products, which is all that least squares needs.
 *
 * A group starts with rows, since a few rows are smaller than their cross-products.  It condenses
 * them in batches, because multiplying many rows at once is several times faster than one by one.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "solve/data/sums.h"
#include "train/condensed.h"

/* Setting up to multiply has a fixed cost, which fewer bytes of rows than this would not repay. */
#define LEAST_BYTES 3072

/* A batch of this size is still in the second cache when it is multiplied. */
#define USUAL_BYTES (500 * 1024)

/*
 * Each batch adds to every cross-product, so with many features a batch should be several times
 * their size, as long as it fits in the last cache.
 */
#define LAST_CACHE_BYTES (4 * 1024 * 1024)

/* When the other groups' rows take this much, no batch stays in cache, so waiting gains nothing. */
#define CROWDED_BYTES ((Size) 16 * 1024 * 1024)

/* Are there now enough rows in the store to be worth condensing? */
bool
condensing_is_due(const RowStore *store, int nfeatures)
{
	int64 bytes = store_bytes(store);
	int64 products = (int64) (2 * sizeof(double) * triangle(nfeatures));
	int64 usual = Max(Max(USUAL_BYTES, 4 * products), Min(24 * products, LAST_CACHE_BYTES));

	if (bytes < Max(2 * products, LEAST_BYTES))
		return false;
	return bytes >= usual ||
		   budget_used() > Min(CROWDED_BYTES + (Size) (usual + products), budget_limit() / 2);
}

/* A longer copy of a vector, with zeros at its end.  Frees the old one, which may be NULL. */
static double *
extend(double *old, Size old_count, Size count, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	double *values = ALLOCATE(double, count);

	MemoryContextSwitchTo(caller);
	if (old)
	{
		memcpy(values, old, old_count * sizeof(double));
		pfree(old);
	}
	return values;
}

/* Make room for so many features, in the given memory context. */
void
condensed_grow(Condensed *condensed, int nfeatures, MemoryContext context)
{
	Symmetric *products = &condensed->products;

	Assert(nfeatures >= products->order);
	if (nfeatures == products->order)
		return;
	products->hi = extend(products->hi, triangle(products->order), triangle(nfeatures), context);
	products->lo = extend(products->lo, triangle(products->order), triangle(nfeatures), context);
	condensed->peaks = extend(condensed->peaks, products->order, nfeatures, context);
	products->order = nfeatures;
}

/* Add the store's rows, for all of whose features there must be room, and empty the store. */
void
condensed_absorb(Condensed *condensed, RowStore *store)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit condense", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	sums_add_rows(store_reader(store), condensed->products.order, NULL, &condensed->products,
				  condensed->peaks, &condensed->needs_precision);
	store_clear(store);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/*
 * Add the cross-products to another matrix, and set the peaks.  Each feature goes to the column
 * given for it, or nowhere if that is negative.  If column_of is NULL they stay by feature.
 */
void
condensed_add_to(const Condensed *condensed, const int *column_of, Symmetric *products,
				 double *peaks)
{
	symmetric_add(products, &condensed->products, column_of);
	for (int feature = 0; feature < condensed->products.order; feature++)
	{
		int column = column_of ? column_of[feature] : feature;

		if (column >= 0)
			peaks[column] = condensed->peaks[feature];
	}
}
