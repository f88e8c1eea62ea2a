/*
 * gram.c
 *	  Weighted cross-products of rows.
 *
 * This computes X' W X, the Gram matrix, for rows that may be dense, sparse or some of each.
 *
 * Columns that are often non-zero are "hot".  They are centred, multiplied by the root of the row's
 * weight and unpacked into a tile, and tile' tile is taken as a dense product.  The other columns
 * are "cold".  Each non-zero cold value adds a multiple of its row of the tile to one row of the
 * cold-by-hot, or "mixed", products, and a row's cold values are multiplied by each other one by
 * one.  So the cost follows the non-zeros, whichever way the blocks happen to store them.
 *
 * Only the functions that add rows may run in a helper thread.
 */
#include "solve/data/gram.h"

#include "solve/linalg/kernels.h"
#include "solve/runtime/threads.h"

/*
 * A column is hot if it is non-zero in this fraction of the rows.  A cold value costs several times
 * what a hot one does (see gram_row_cost()), but only in the rows that have it.
 */
#define HOT_DENSITY (1.0 / 6)

/*
 * The most rows in a tile.  The precise kernel sums its rounding errors in float8, so its accuracy
 * falls slowly with the length of a tile.
 */
#define TILE_ROWS 128

_Static_assert(TILE_ROWS <= MAX_SPAN_ROWS, "span_ones must cover a tile");

/* The float8 kernel waits on memory unless its tile fits in a first-level cache of 32 kB. */
#define TILE_BYTES (28 * 1024)

/*
 * From this width on, a tile is copied into panels of KERNEL_PADDING columns.  The kernel reads
 * down columns, and in a wide row-major tile it would reach a new page every few rows.
 */
#define PANEL_WIDTH 192

/* This many columns of panels stay in the second-level cache while all the bands use them. */
#define CACHED_COLUMNS 256

/*
 * A row's cost grows with the square of its cold values.  With more than this, check for interrupts
 * at each row.
 */
#define SLOW_COLD_VALUES 256

/*
 * A survey reads about one row in SURVEY_SPACING, within these limits.  It only has to tell hot
 * columns from cold, and a mistake costs time but no accuracy.
 */
#define SURVEY_SPACING 64
#define SURVEY_LEAST_ROWS 32
#define SURVEY_MOST_ROWS 1024

struct Gram
{
	const GramPlan *plan;
	Symmetric *products; /* cold by cold goes straight here */
	double *peaks;		 /* by column; NULL if they are not wanted */
	double *memory;		 /* of the vectors below, which start on cache lines */

	double *tile;
	int tile_rows; /* filled so far */
	int tile_capacity;
	double *panels;	 /* room for the tile in panels; NULL if it is narrow */
	Tile multiplied; /* the tile or its panels, while threads multiply it */
	double *zeros;
	double *norms; /* of the tile's columns, for the precise kernel */
	double *hot_peaks;

	double *hot_hi; /* width by width */
	double *hot_lo;
	double *mixed_hi; /* order by width */
	double *mixed_lo;

	ColdValues cold; /* of the row being unpacked */
};

/*
 * The fraction of rows in which each feature is not zero, judged from the start of each block, as a
 * new array.  Returns NULL if the features are so few that they may as well all be hot.  This
 * rewinds the reader.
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
 * Plan a product of the given order, in which each feature goes to column_of[feature], or is left
 * out if that is negative.  The constant must have a column.  "density" is from gram_survey(); NULL
 * makes every feature hot.  "center" is by column, or NULL.  A centred column is always hot, since
 * centring fills its zeros.
 */
void
gram_plan(GramPlan *plan, int order, int nfeatures, const int *column_of, const double *density,
		  const double *center)
{
	*plan = (GramPlan){.order = order};
	INVARIANT(column_of[FEATURE_CONSTANT] >= 0);
	plan->places = ALLOCATE(Placement, nfeatures);
	plan->hot_column = ALLOCATE(int, order);
	plan->tile_column_of = ALLOCATE(int, order);
	plan->hot_center = ALLOCATE(double, padded(order + 1));
	for (int i = 0; i < order; i++)
		plan->tile_column_of[i] = -1;

	/*
	 * The constant and the response come last, so that a record's dense values can be copied
	 * straight to the start of a row of the tile.
	 */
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
			plan->tile_column_of[column] = plan->nhot++;
		}
		else
			plan->cold_per_row += density[feature];
	}

	/* No block stores the constant, so it reads as 0, and this centre makes it 1. */
	plan->hot_center[plan->tile_column_of[column_of[FEATURE_CONSTANT]]] = -1;

	plan->width = padded(plan->nhot);
	for (int feature = 0; feature < nfeatures; feature++)
	{
		int column = column_of[feature];
		int tile_column = column < 0 ? -1 : plan->tile_column_of[column];

		if (tile_column >= 0)
			plan->places[feature] =
				(Placement){plan->hot_center[tile_column], column, (uint16_t) tile_column, false};
		else
			plan->places[feature] = (Placement){0, column, (uint16_t) plan->nhot, column >= 0};
		if (tile_column < 0 && feature != FEATURE_RESPONSE)
			plan->width = padded(plan->nhot + 1);
	}
}

/* A rough estimate of the nanoseconds that one row takes in float8. */
double
gram_row_cost(const GramPlan *plan)
{
	double hot = plan->width;
	double cold = plan->cold_per_row;

	return 4 + hot * (0.2 + hot / 100) + cold * (6 + hot / 12 + cold / 2);
}

/*
 * Start adding about nrows rows to "products", in double-double if it is precise.  Unless "peaks"
 * is NULL, each of its elements is raised to the column's largest magnitude times the root of that
 * row's weight.  Neither is complete until gram_end(), and they and the plan must last until then.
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

	INVARIANT(products->order == plan->order);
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

/* Set the norms of the tile's columns, and raise their peaks. */
static void
measure_tile(Gram *gram)
{
	int width = gram->plan->width;
	DenseRows rows = {gram->tile, width, gram->tile_rows, width, gram->zeros};

	memset(gram->norms, 0, width * sizeof(double));
	kernels->dense_squares(&rows, span_ones, gram->norms, gram->hot_peaks);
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

/* A thread's share of tile' tile.  Bands are dealt in turn, since the later ones are longer. */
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

/*
 * Add the tile's products to the sums, and empty it.  A wide tile is divided among threads, unless
 * this is already running as one thread's share of a pass.
 */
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

/* The first free row of the tile, which is multiplied and emptied first if it is full. */
static double *
next_tile_row(Gram *gram)
{
	if (gram->tile_rows == gram->tile_capacity)
		multiply_tile(gram);
	return gram->tile + (size_t) gram->tile_rows * gram->plan->width;
}

/*
 * Put a value in the tile or among the cold values, and return the new count of those.  A branch on
 * which it is would often be mispredicted.  So the value is written to both, and the copy that does
 * not apply lands in a spare column or is overwritten.
 */
static inline int
place(const Placement *where, double value, double scale, double *tile_row, ColdValues *cold,
	  int ncold)
{
	tile_row[where->tile_column] = (value - where->center) * scale;
	cold->columns[ncold] = where->column;
	cold->values[ncold] = value * scale;
	return ncold + (where->cold & (value != 0));
}

/* Sort the cold values by column.  They mostly arrive in order, which suits an insertion sort. */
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

/* Add the products of a row's cold values with its hot values, and with each other. */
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
		   plan->places[block->dense_features[count]].tile_column == count)
		count++;
	return count;
}

/*
 * Place the values of a record that follow its first "prefix" dense ones, and multiply the cold
 * ones.
 */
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

/*
 * Add a span's rows, with one weight for each.  No weight may be negative.  Rows of weight 0 are
 * skipped.
 */
void
gram_add_span(Gram *gram, const Span *span, const double *weights)
{
	const GramPlan *plan = gram->plan;
	const RowBlock *block = span->block;
	int prefix = aligned_prefix(plan, block);
	Placement response = plan->places[FEATURE_RESPONSE];
	double scales[MAX_SPAN_ROWS];

	/* If the prefix, the constant and the response are all the columns, no entry has one. */
	bool has_rest = prefix + 1 + (response.column >= 0) < plan->order;

	INVARIANT(span->count <= MAX_SPAN_ROWS);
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
			tile[i * plan->width + response.tile_column] =
				(records[i * rows.stride] - response.center) * scale[i];
		for (int i = 0; has_rest && i < rows.nrows; i++)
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
		if (plan->tile_column_of[column] >= 0)
			tile_row[plan->tile_column_of[column]] = vector[column];
		else if (vector[column] != 0)
		{
			gram->cold.columns[gram->cold.count] = column;
			gram->cold.values[gram->cold.count++] = vector[column];
		}
	}
	multiply_cold(gram, tile_row);
	gram->tile_rows++;
}

/* As gram_add_vector(), for a row given as its values by column of a tile, and its cold values. */
void
gram_add_sparse(Gram *gram, const double *hot, const ColdValues *cold)
{
	double *tile_row = memcpy(next_tile_row(gram), hot, gram->plan->nhot * sizeof(double));

	gram->cold.count = cold->count;
	memcpy(gram->cold.columns, cold->columns, cold->count * sizeof(int));
	memcpy(gram->cold.values, cold->values, cold->count * sizeof(double));
	multiply_cold(gram, tile_row);
	gram->tile_rows++;
}

/* Add what remains to the products and peaks that gram_begin() was given, and free the Gram. */
void
gram_end(Gram *gram)
{
	const GramPlan *plan = gram->plan;

	if (gram->tile_rows > 0)
		multiply_tile(gram);

	for (int column = 0; column < plan->order; column++)
	{
		int tile_column = plan->tile_column_of[column];
		bool hot = tile_column >= 0;
		size_t start = (size_t) (hot ? tile_column : column) * plan->width;
		const double *hi = hot ? gram->hot_hi : gram->mixed_hi;
		const double *lo = hot ? gram->hot_lo : gram->mixed_lo;

		host_check_interrupts();
		for (int j = 0; j < (hot ? tile_column + 1 : plan->nhot); j++)
			symmetric_increase(gram->products, column, plan->hot_column[j],
							   (DD){hi[start + j], lo ? lo[start + j] : 0});
		if (hot && gram->peaks)
			gram->peaks[column] = GREATER(gram->peaks[column], gram->hot_peaks[tile_column]);
	}

	host_free(gram->memory);
	host_free(gram->cold.columns);
	host_free(gram->cold.values);
	host_free(gram);
}
