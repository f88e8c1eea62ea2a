/*
 * condensed.c
 *	  Rows that have been replaced by their cross-products, which is all that least squares needs.
 *
 * A group starts with rows, since a few rows are smaller than their cross-products.  It condenses
 * many rows at a time, because that is several times faster than multiplying them one by one.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "train/condensed.h"

/* Setting up to multiply has a fixed cost, which fewer bytes of rows than this would not repay. */
#define LEAST_BYTES 3072

/* Rows are usually condensed at this size, while they are still in the level 2 cache. */
#define USUAL_BYTES (500 * 1024)

/*
 * Condensing touches every cross-product, so with many features the rows should first grow to many
 * times their size.  Past this size they would no longer fit in the last-level cache.
 */
#define LAST_CACHE_BYTES (4 * 1024 * 1024)

/*
 * When the other groups' rows take this much memory, they push each other out of the cache, and a
 * group gains nothing by collecting more rows before it condenses them.
 */
#define CROWDED_BYTES ((Size) 16 * 1024 * 1024)

/*
 * Is it time to condense the store's rows, which have so many features?  Never while they are
 * smaller than twice their cross-products; after that, when they reach the usual size or memory is
 * short.
 */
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

/* Return a longer copy of a vector, padded with zeros.  Frees the old one, which may be NULL. */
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

/*
 * Extend the cross-products and the peaks with zeros to so many features, allocating in "context".
 * The triangle is stored row by row, so the old entries keep their places.
 */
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
	condensed->precision.allowance =
		extend(condensed->precision.allowance, products->order, nfeatures, context);
	products->order = nfeatures;
}

/*
 * Add the cross-products of the store's rows, and empty the store.  condensed_grow() must have made
 * room for all their features.
 */
void
condensed_absorb(Condensed *condensed, RowStore *store)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit condense", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	sums_add_rows(store_reader(store), condensed->products.order, NULL, &condensed->products,
				  condensed->peaks, &condensed->precision);
	store_clear(store);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/*
 * Add the cross-products to another matrix, and copy the peaks to "peaks".  column_of gives each
 * feature's column there, or a negative number to leave it out.  If it is NULL, each feature's
 * column is its own number.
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

/*
 * Return a copy of what the rows have shown about precision, for adding more rows to a matrix of
 * this order that condensed_add_to() has been given with the same column_of.
 */
Precision
condensed_precision(const Condensed *condensed, const int *column_of, int order)
{
	Precision precision = condensed->precision;

	precision.allowance = palloc0(order * sizeof(double));
	for (int feature = 0; feature < condensed->products.order; feature++)
	{
		int column = column_of ? column_of[feature] : feature;

		if (column >= 0)
			precision.allowance[column] = condensed->precision.allowance[feature];
	}
	return precision;
}
