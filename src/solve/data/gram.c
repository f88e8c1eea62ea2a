/*
 * gram.c
 *	  Weighted cross-products of rows.
 *
 * Columns that are often non-zero are "hot": they are unpacked, centred and scaled by the root
 * of the weight into a tile, and multiplied as a dense matrix.  The few "cold" values of a row
 * each add a multiple of its tile row to one row of a rectangle, and multiply each other one by
 * one.  So the cost follows the non-zeros, whichever way the blocks happen to store them.
 *
 * Only gram_add_span() and gram_add_vector() may run in a helper thread.
 */
#include "solve/data/gram.h"

#include "solve/linalg/kernels.h"
#include "solve/runtime/threads.h"

#define HOT_DENSITY (1.0 / 6)

/* Precise sums lose a little for every row of a tile. */
#define TILE_ROWS 128

/* The fast kernel is held up by anything further away than the first cache. */
#define TILE_BYTES (28 * 1024)

/* From this width on, a tile is copied into panels, whose rows are not a page apart. */
#define PANEL_WIDTH 192

/* So many columns of panels stay in the second cache while all the bands use them. */
#define CACHED_COLUMNS 256

/* A row with this many cold values is far denser than the plan expected, and slow. */
#define SLOW_COLD_VALUES 256

/* A survey reads about one row in SURVEY_SPACING, within these limits. */
#define SURVEY_SPACING 64
#define SURVEY_LEAST_ROWS 32
#define SURVEY_MOST_ROWS 1024

struct Gram
{
	const GramPlan *plan;
	Symmetric *products; /* cold by cold goes straight here */
	double *peaks;
	double *memory; /* of the vectors below, which start on cache lines */

	double *tile;
	int tile_rows;
	int tile_capacity;
	double *panels;
	Tile multiplied;
	double *zeros;
	double *norms;
	double *hot_peaks;

	double *hot_hi; /* width by width */
	double *hot_lo;
	double *mixed_hi; /* order by width */
	double *mixed_lo;

	ColdValues cold; /* of the row being unpacked */
};

/*
 * The share of rows in which each feature is not zero, judged from the start of each block; or NULL
 * if the features are too few for that to matter.
 */
double *
gram_survey(BlockReader *reader, int nfeatures)
{
	int64_t wanted =
		LESSER(GREATER(reader->nrows / SURVEY_SPACING, SURVEY_LEAST_ROWS), SURVEY_MOST_ROWS);
	int every = (int) LESSER(reader->nrows / wanted + 1, INT32_MAX / 2);
	int *counts;
	double *density;
	const RowBlock *const *batch;
	double nrows = 0;
	int nblocks;

	if (nfeatures <= 4 * KERNEL_PADDING)
		return NULL;
	counts = ALLOCATE(int, 2 * nfeatures);
	density = ALLOCATE(double, nfeatures);
	reader->rewind(reader, every);
	while ((nblocks = reader->next(reader, &batch)) > 0)
	{
		for (int i = 0; i < nblocks; i++)
			nrows += block_count_features(batch[i], block_sample_rows(batch[i], every), nfeatures,
										  counts, counts + nfeatures);
	}
	for (int feature = 0; feature < nfeatures; feature++)
		density[feature] = counts[feature] / GREATER(nrows, 1);
	host_free(counts);
	return density;
}

/*
 * A negative column leaves a feature out.  "density" is the share of rows in which each feature is
 * not zero, or NULL to make them all hot.  "center" is by column, or NULL.
 */
void
gram_plan(GramPlan *plan, int order, int nfeatures, const int *column_of, const double *density,
		  const double *center)
{
	*plan = (GramPlan){.order = order};
	plan->places = ALLOCATE(Placement, nfeatures);
	plan->hot_column = ALLOCATE(int, order);
	plan->slot_of = ALLOCATE(int, order);
	plan->hot_center = ALLOCATE(double, padded(order + 1));
	for (int i = 0; i < order; i++)
		plan->slot_of[i] = -1;

	/* The implied features come last, so that a dense record is the start of a tile row. */
	for (int i = 0; i < nfeatures; i++)
	{
		int feature = (i + FIRST_STORED_FEATURE) % nfeatures;
		int column = column_of[feature];

		if (column < 0)
			continue;
		if (feature < FIRST_STORED_FEATURE || !density || density[feature] >= HOT_DENSITY ||
			(center && center[column] != 0))
		{
			plan->hot_center[plan->nhot] = center ? center[column] : 0;
			plan->hot_column[plan->nhot] = column;
			plan->slot_of[column] = plan->nhot++;
		}
		else
			plan->cold_per_row += density[feature];
	}

	/* No block stores the constant, so it reads as 0, and this centre makes it 1. */
	plan->hot_center[plan->slot_of[column_of[FEATURE_CONSTANT]]] = -1;

	plan->width = padded(plan->nhot);
	for (int feature = 0; feature < nfeatures; feature++)
	{
		int column = column_of[feature];
		int slot = column < 0 ? -1 : plan->slot_of[column];

		if (slot >= 0)
			plan->places[feature] =
				(Placement){plan->hot_center[slot], column, (uint16_t) slot, false};
		else
			plan->places[feature] = (Placement){0, column, (uint16_t) plan->nhot, column >= 0};
		if (slot < 0 && feature != FEATURE_RESPONSE)
			plan->width = padded(plan->nhot + 1);
	}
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
 * Start adding about nrows rows to "products", precisely if it is precise.  "peaks", unless NULL,
 * is raised to the largest weighted magnitude in each column.
 */
Gram *
gram_begin(const GramPlan *plan, Symmetric *products, double *peaks, int64_t nrows)
{
	Gram *gram = ALLOCATE(Gram, 1);
	size_t width = plan->width;
	size_t parts = products->lo ? 2 : 1;
	size_t mixed_rows = plan->nhot < plan->order ? plan->order : 0;
	size_t in_cache = plan->width >= PANEL_WIDTH || products->lo
						  ? TILE_ROWS
						  : TILE_BYTES / (width * sizeof(double));
	size_t capacity = LESSER(GREATER(nrows, 1), (int64_t) LESSER(GREATER(in_cache, 32), TILE_ROWS));
	size_t panel_rows = plan->width >= PANEL_WIDTH ? capacity : 0;
	size_t line = KERNEL_PADDING * sizeof(double);

	gram->plan = plan;
	gram->products = products;
	gram->peaks = peaks;
	gram->tile_capacity = (int) capacity;
	gram->memory =
		ALLOCATE(double, (capacity + panel_rows + 3 + parts * (width + mixed_rows)) * width +
							 KERNEL_PADDING);
	gram->tile = gram->memory + (line - (uintptr_t) gram->memory % line) / sizeof(double);
	gram->panels = panel_rows > 0 ? gram->tile + capacity * width : NULL;
	gram->zeros = gram->tile + (capacity + panel_rows) * width;
	gram->norms = gram->zeros + width;
	gram->hot_peaks = gram->norms + width;
	gram->hot_hi = gram->hot_peaks + width;
	gram->mixed_hi = gram->hot_hi + width * width;
	if (products->lo)
	{
		gram->hot_lo = gram->mixed_hi + mixed_rows * width;
		gram->mixed_lo = gram->hot_lo + width * width;
	}
	gram->cold.columns = ALLOCATE(int, plan->order + 1);
	gram->cold.values = ALLOCATE(double, plan->order + 1);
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

static Tile
copy_to_panels(const Gram *gram)
{
	int width = gram->plan->width;
	size_t panel_step = (size_t) gram->tile_rows * KERNEL_PADDING;

	for (size_t i = 0; i < (size_t) gram->tile_rows; i++)
	{
		for (int j = 0; j < width; j += KERNEL_PADDING)
			memcpy(gram->panels + j / KERNEL_PADDING * panel_step + i * KERNEL_PADDING,
				   gram->tile + i * width + j, KERNEL_PADDING * sizeof(double));
	}
	return (Tile){gram->panels, gram->tile_rows, width, KERNEL_PADDING, panel_step};
}

static void
multiply_bands(void *argument, int share, int nshares)
{
	const Gram *gram = argument;
	const Tile *tile = &gram->multiplied;

	for (int start = 0; start < tile->width; start += CACHED_COLUMNS)
	{
		for (int row = start + share * KERNEL_PADDING; row < tile->width;
			 row += nshares * KERNEL_PADDING)
		{
			TileBand band = {row, start, start + CACHED_COLUMNS};

			threads_check_interrupts();
			if (gram->hot_lo)
				kernels->tile_products_precise(tile, band, gram->norms, gram->hot_hi, gram->hot_lo);
			else
				kernels->tile_products(tile, band, gram->hot_hi);
		}
	}
}

/* A wide tile shares its bands among threads, unless the rows are being shared already. */
static void
multiply_tile(Gram *gram)
{
	int width = gram->plan->width;

	if (gram->hot_lo || gram->peaks)
		measure_tile(gram);
	gram->multiplied = gram->panels
						   ? copy_to_panels(gram)
						   : (Tile){gram->tile, gram->tile_rows, width, width, KERNEL_PADDING};
	threads_check_interrupts();
	threads_run(threads_for((double) gram->tile_rows * width * width / 100), multiply_bands, gram);
	gram->tile_rows = 0;
}

static double *
next_tile_row(Gram *gram)
{
	if (gram->tile_rows == gram->tile_capacity)
		multiply_tile(gram);
	return gram->tile + (size_t) gram->tile_rows * gram->plan->width;
}

/* Whether a value is hot or cold cannot be predicted, so it is written as both. */
static inline int
place(const Placement *where, double value, double scale, double *tile_row, ColdValues *cold,
	  int ncold)
{
	tile_row[where->slot] = (value - where->center) * scale;
	cold->columns[ncold] = where->column;
	cold->values[ncold] = value * scale;
	return ncold + (where->cold & (value != 0));
}

/* They mostly arrive in order. */
static inline void
sort_cold(ColdValues *cold)
{
	for (int i = 1; i < cold->count; i++)
	{
		int column = cold->columns[i];
		double value = cold->values[i];
		int at = i;

		if (cold->columns[at - 1] < column)
			continue;
		for (; at > 0 && cold->columns[at - 1] > column; at--)
		{
			cold->columns[at] = cold->columns[at - 1];
			cold->values[at] = cold->values[at - 1];
		}
		cold->columns[at] = column;
		cold->values[at] = value;
	}
}

static void
multiply_cold(Gram *gram, const double *tile_row)
{
	ColdValues *cold = &gram->cold;
	int width = gram->plan->width;

	if (cold->count > SLOW_COLD_VALUES)
		threads_check_interrupts();
	sort_cold(cold);
	if (gram->mixed_lo)
		kernels->cold_products_precise(cold, tile_row, width, gram->mixed_hi, gram->mixed_lo,
									   gram->products);
	else
		kernels->cold_products(cold, tile_row, width, gram->mixed_hi, gram->products->hi);
	for (int i = 0; gram->peaks && i < cold->count; i++)
		gram->peaks[cold->columns[i]] =
			GREATER(gram->peaks[cold->columns[i]], fabs(cold->values[i]));
}

/* How many of the block's dense values can be copied to the start of a tile row as they lie. */
static int
aligned_prefix(const GramPlan *plan, const RowBlock *block)
{
	int count = 0;

	while (count < LESSER(block->ndense, plan->nhot) &&
		   plan->places[block->dense_features[count]].slot == count)
		count++;
	return count;
}

/* Complete a tile row that has its first "prefix" values. */
static inline void
unpack_rest(Gram *gram, double *tile_row, const RowBlock *block, const double *record, int prefix,
			double scale)
{
	const Placement *places = gram->plan->places;
	ColdValues cold = gram->cold;
	int ncold = 0;

	for (int j = prefix; j < block->ndense; j++)
		ncold = place(&places[block->dense_features[j]], record[block->dense_at + j], scale,
					  tile_row, &cold, ncold);
	if (block->entries_at)
	{
		Entries entries = record_entries(block, record);

		for (int j = 0; j < entries.nvalued; j++)
			ncold =
				place(&places[entries.valued[j]], entries.values[j], scale, tile_row, &cold, ncold);
		for (int j = 0; j < entries.nones; j++)
			ncold = place(&places[entries.ones[j]], 1, scale, tile_row, &cold, ncold);
	}
	if (ncold > 0)
	{
		gram->cold.count = ncold;
		multiply_cold(gram, tile_row);
	}
}

/* Add rows with these weights, none negative. */
void
gram_add_span(Gram *gram, const Span *span, const double *weights)
{
	const GramPlan *plan = gram->plan;
	const RowBlock *block = span->block;
	int prefix = aligned_prefix(plan, block);
	Placement response = plan->places[FEATURE_RESPONSE];
	double scales[MAX_SPAN_ROWS];

	kernels->square_roots(span->count, weights, scales);
	for (int done = 0; done < span->count;)
	{
		double *tile = next_tile_row(gram);
		int limit = LESSER(span->count - done, gram->tile_capacity - gram->tile_rows);
		const double *records = block_record(block, span->first + done);
		const double *scale = scales + done;
		DenseRows rows = {records + block->dense_at, block->stride, 0, prefix, plan->hot_center};

		while (rows.nrows < limit && scale[rows.nrows] != 0)
			rows.nrows++;
		kernels->dense_to_tile(&rows, scale, tile, plan->width);
		for (int i = 0; response.column >= 0 && i < rows.nrows; i++)
			tile[i * plan->width + response.slot] =
				(records[i * rows.stride] - response.center) * scale[i];
		for (int i = 0; (block->entries_at || prefix < block->ndense) && i < rows.nrows; i++)
			unpack_rest(gram, tile + i * plan->width, block, records + i * rows.stride, prefix,
						scale[i]);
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

	gram->cold.count = 0;
	for (int column = 0; column < plan->order; column++)
	{
		if (plan->slot_of[column] >= 0)
			tile_row[plan->slot_of[column]] = vector[column];
		else if (vector[column] != 0)
		{
			gram->cold.columns[gram->cold.count] = column;
			gram->cold.values[gram->cold.count++] = vector[column];
		}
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

	host_free(gram->memory);
	host_free(gram->cold.columns);
	host_free(gram->cold.values);
	host_free(gram);
}
