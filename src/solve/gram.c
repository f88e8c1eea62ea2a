/*
 * gram.c
 *	  Weighted cross-products of rows.
 *
 * Columns that are often non-zero are "hot": they are unpacked, centred and scaled by the root
 * of the weight into a tile, and multiplied as a dense matrix.  The few "cold" values of a row
 * each add a multiple of its tile row to one row of a rectangle, and multiply each other one by
 * one.  So the cost follows the non-zeros, whichever way the blocks happen to store them.
 *
 * Only gram_plan(), gram_begin() and gram_end() call the host.
 */
#include "solve/gram.h"

#include <cblas.h>

#include "solve/kernels.h"
#include "solve/threads.h"

#define HOT_DENSITY (1.0 / 6)

/* Up to this order, telling hot from cold costs more than it saves. */
#define ALL_HOT_ORDER 16

/* Precise sums lose a little for every row of a tile. */
#define TILE_ROWS 128

/* From this width on OpenBLAS's packing pays. */
#define BLAS_WIDTH 256

struct Gram
{
	const GramPlan *plan;
	Symmetric *products; /* cold by cold goes straight here */
	double *peaks;

	double *tile;
	int tile_rows;
	int tile_capacity;
	double *zeros;
	double *norms;
	double *hot_peaks;

	double *hot_hi; /* width by width */
	double *hot_lo;
	double *mixed_hi; /* order by width */
	double *mixed_lo;

	int ncold; /* of the row being unpacked */
	int *cold_columns;
	double *cold_values;
};

/*
 * "density" is the share of rows in which each feature is not zero, or NULL if the order is too
 * small to care.  "center" is by column, or NULL.
 */
void
gram_plan(GramPlan *plan, int order, int nfeatures, const int *column_of, const double *density,
		  const double *center)
{
	*plan = (GramPlan){.order = order, .column_of = column_of};
	plan->hot_column = ALLOCATE(int, order);
	plan->slot_of = ALLOCATE(int, order);
	plan->hot_center = ALLOCATE(double, padded(order));
	for (int i = 0; i < order; i++)
		plan->slot_of[i] = -1;

	/* The implied features come last, so that a dense record is the start of a tile row. */
	for (int i = 0; i < nfeatures; i++)
	{
		int feature = (i + FIRST_STORED_FEATURE) % nfeatures;
		int column = column_of[feature];

		if (column < 0)
			continue;
		if (feature < FIRST_STORED_FEATURE || order <= ALL_HOT_ORDER || !density ||
			density[feature] >= HOT_DENSITY || (center && center[column] != 0))
		{
			plan->hot_center[plan->nhot] = center ? center[column] : 0;
			plan->hot_column[plan->nhot] = column;
			plan->slot_of[column] = plan->nhot++;
		}
		else
			plan->cold_per_row += density[feature];
	}
	plan->width = padded(plan->nhot);
}

/* Roughly, in nanoseconds. */
double
gram_row_cost(const GramPlan *plan)
{
	double hot = plan->width;
	double cold = plan->cold_per_row;

	return 4 + hot * (0.2 + hot / 100) + cold * (6 + hot / 12 + cold / 2);
}

/*
 * Start adding about nrows rows to "products", precisely if it is precise.  In that case "peaks",
 * unless NULL, is raised to the largest weighted magnitude in each column.
 */
Gram *
gram_begin(const GramPlan *plan, Symmetric *products, double *peaks, int64_t nrows)
{
	Gram *gram = ALLOCATE(Gram, 1);
	size_t width = plan->width;
	size_t parts = products->lo ? 2 : 1;

	gram->plan = plan;
	gram->products = products;
	gram->peaks = peaks;
	gram->tile_capacity = (int) LESSER(GREATER(nrows, 1), TILE_ROWS);
	gram->tile = ALLOCATE(double, (gram->tile_capacity + 3) * width);
	gram->zeros = gram->tile + gram->tile_capacity * width;
	gram->norms = gram->zeros + width;
	gram->hot_peaks = gram->norms + width;
	gram->hot_hi = ALLOCATE(double, width *width *parts);
	gram->hot_lo = products->lo ? gram->hot_hi + width * width : NULL;
	gram->cold_columns = ALLOCATE(int, plan->order);
	gram->cold_values = ALLOCATE(double, plan->order);
	if (plan->nhot < plan->order)
	{
		gram->mixed_hi = ALLOCATE(double, width * plan->order * parts);
		gram->mixed_lo = products->lo ? gram->mixed_hi + width * plan->order : NULL;
	}
	return gram;
}

static void
measure_tile(Gram *gram)
{
	static const double ones[TILE_ROWS] = {[0 ... TILE_ROWS - 1] = 1};
	int width = gram->plan->width;
	DenseRows rows = {gram->tile, width, gram->tile_rows, width, gram->zeros};

	memset(gram->norms, 0, width * sizeof(double));
	kernels->dense_squares(&rows, ones, gram->norms, gram->hot_peaks);
	for (int i = 0; i < width; i++)
		gram->norms[i] = sqrt(gram->norms[i]);
}

static void
multiply_wide_tile(Gram *gram)
{
	int width = gram->plan->width;

	for (int first = 0; first < width; first += BLAS_WIDTH)
	{
		int count = LESSER(BLAS_WIDTH, width - first);
		double *band = gram->hot_hi + (size_t) first * width;

		threads_check_interrupts();
		cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, count, first, gram->tile_rows, 1,
					gram->tile + first, width, gram->tile, width, 1, band, width);
		cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, count, gram->tile_rows, 1,
					gram->tile + first, width, 1, band + first, width);
	}
}

static void
multiply_tile(Gram *gram)
{
	int width = gram->plan->width;

	if (gram->hot_lo)
	{
		measure_tile(gram);
		for (int first = 0; first < width; first += KERNEL_PADDING)
		{
			threads_check_interrupts();
			kernels->tile_products_precise(gram->tile, gram->tile_rows, width, first, gram->norms,
										   gram->hot_hi, gram->hot_lo);
		}
	}
	else if (width >= BLAS_WIDTH)
		multiply_wide_tile(gram);
	else
	{
		for (int first = 0; first < width; first += KERNEL_PADDING)
			kernels->tile_products(gram->tile, gram->tile_rows, width, first, gram->hot_hi);
	}
	gram->tile_rows = 0;
}

static double *
next_tile_row(Gram *gram)
{
	if (gram->tile_rows == gram->tile_capacity)
		multiply_tile(gram);
	return gram->tile + (size_t) gram->tile_rows * gram->plan->width;
}

/* Keeps the cold values in column order; they mostly arrive in it. */
static inline void
add_cold(Gram *gram, int column, double value)
{
	int at = gram->ncold++;

	for (; at > 0 && gram->cold_columns[at - 1] > column; at--)
	{
		gram->cold_columns[at] = gram->cold_columns[at - 1];
		gram->cold_values[at] = gram->cold_values[at - 1];
	}
	gram->cold_columns[at] = column;
	gram->cold_values[at] = value;
}

static inline void
place(Gram *gram, double *tile_row, int feature, double value, double scale)
{
	const GramPlan *plan = gram->plan;
	int column = plan->column_of[feature];
	int slot;

	if (column < 0)
		return;
	slot = plan->slot_of[column];
	if (slot >= 0)
		tile_row[slot] = (value - plan->hot_center[slot]) * scale;
	else if (value != 0)
		add_cold(gram, column, value * scale);
}

static void
multiply_cold(Gram *gram, const double *tile_row)
{
	int width = gram->plan->width;
	const int *columns = gram->cold_columns;
	const double *values = gram->cold_values;
	int ncold = gram->ncold;

	for (int i = 0; i < ncold; i++)
	{
		size_t at = (size_t) columns[i] * width;
		double *row = gram->products->hi + triangle(columns[i]);

		if (gram->mixed_lo)
		{
			kernels->axpy_precise(width, values[i], tile_row, gram->mixed_hi + at,
								  gram->mixed_lo + at);
			if (gram->peaks)
				gram->peaks[columns[i]] = GREATER(gram->peaks[columns[i]], fabs(values[i]));
			continue;
		}
		kernels->axpy(width, values[i], tile_row, gram->mixed_hi + at);
		for (int j = 0; j <= i; j++)
			row[columns[j]] += values[i] * values[j];
	}
	if (gram->mixed_lo)
		kernels->scatter_precise(ncold, columns, values, gram->products->hi, gram->products->lo);

	/* A row far denser than the plan expected is slow. */
	if (ncold > BLAS_WIDTH)
		threads_check_interrupts();
	gram->ncold = 0;
}

/* How many of the block's dense values can be copied to the start of a tile row as they lie. */
static int
aligned_prefix(const GramPlan *plan, const RowBlock *block)
{
	int count = 0;

	for (; count < block->ndense; count++)
	{
		int column = plan->column_of[block->dense_features[count]];

		if (column < 0 || plan->slot_of[column] != count)
			break;
	}
	return count;
}

/* Complete a tile row whose first "prefix" slots are filled. */
static inline void
unpack_rest(Gram *gram, double *tile_row, const RowBlock *block, const double *record, int prefix,
			double scale)
{
	const GramPlan *plan = gram->plan;

	for (int slot = prefix; slot < plan->nhot; slot++)
		tile_row[slot] = -plan->hot_center[slot] * scale;
	place(gram, tile_row, FEATURE_CONSTANT, 1, scale);
	place(gram, tile_row, FEATURE_RESPONSE, record[0], scale);
	for (int j = prefix; j < block->ndense; j++)
		place(gram, tile_row, block->dense_features[j], record[block->dense_at + j], scale);
	if (block->entries_at)
	{
		Entries entries = record_entries(block, record);

		for (int j = 0; j < entries.nvalued; j++)
			place(gram, tile_row, entries.valued[j], entries.values[j], scale);
		for (int j = 0; j < entries.nones; j++)
			place(gram, tile_row, entries.ones[j], 1, scale);
	}
	if (gram->ncold > 0)
		multiply_cold(gram, tile_row);
}

/* Add rows with these weights, none negative. */
void
gram_add_span(Gram *gram, const Span *span, const double *weights)
{
	const GramPlan *plan = gram->plan;
	const RowBlock *block = span->block;
	int prefix = aligned_prefix(plan, block);
	double scales[TILE_ROWS];

	for (int done = 0; done < span->count;)
	{
		double *tile = next_tile_row(gram);
		int limit = LESSER(span->count - done, gram->tile_capacity - gram->tile_rows);
		const double *record = block_record(block, span->first + done);
		DenseRows rows = {record + block->dense_at, block->stride, 0, prefix, plan->hot_center};

		for (; rows.nrows < limit && weights[done + rows.nrows] != 0; rows.nrows++)
		{
			double weight = weights[done + rows.nrows];

			scales[rows.nrows] = weight == 1 ? 1 : sqrt(weight);
		}
		kernels->dense_to_tile(&rows, scales, tile, plan->width);
		for (int i = 0; i < rows.nrows; i++, record += block->stride, tile += plan->width)
			unpack_rest(gram, tile, block, record, prefix, scales[i]);
		gram->tile_rows += rows.nrows;
		done += GREATER(rows.nrows, 1);
	}
}

/* Add one row that is given by column, already centred and weighted. */
void
gram_add_vector(Gram *gram, const double *vector)
{
	const GramPlan *plan = gram->plan;
	double *tile_row = next_tile_row(gram);

	for (int column = 0; column < plan->order; column++)
	{
		if (plan->slot_of[column] >= 0)
			tile_row[plan->slot_of[column]] = vector[column];
		else if (vector[column] != 0)
			add_cold(gram, column, vector[column]);
	}
	multiply_cold(gram, tile_row);
	gram->tile_rows++;
}

void
gram_end(Gram *gram)
{
	const GramPlan *plan = gram->plan;

	if (gram->tile_rows > 0)
		multiply_tile(gram);

	for (int column = 0; column < plan->order; column++)
	{
		int slot = plan->slot_of[column];
		bool hot = slot >= 0;
		size_t start = (size_t) (hot ? slot : column) * plan->width;
		const double *hi = hot ? gram->hot_hi : gram->mixed_hi;
		const double *lo = hot ? gram->hot_lo : gram->mixed_lo;

		host_check_interrupts();
		for (int j = 0; j < (hot ? slot + 1 : plan->nhot); j++)
			symmetric_increase(gram->products, column, plan->hot_column[j],
							   (DD){hi[start + j], lo ? lo[start + j] : 0});
		if (hot && gram->peaks)
			gram->peaks[column] = GREATER(gram->peaks[column], gram->hot_peaks[slot]);
	}

	host_free(gram->tile);
	host_free(gram->hot_hi);
	if (gram->mixed_hi)
		host_free(gram->mixed_hi);
}
