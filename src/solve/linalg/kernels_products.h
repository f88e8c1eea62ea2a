/*
 * kernels_products.h
 *	  The kernels that take cross-products.
 *
 * This is a part of kernels_template.h, and is included only there.
 */

INLINE const double *
tile_column(const Tile *tile, int j)
{
	return tile->values + j / KERNEL_PADDING * tile->panel_step + j % KERNEL_PADDING;
}

/*
 * Start fetching the sums that a patch will add to.  In a wide product they are not in the cache,
 * and they can arrive while the patch is being computed.
 */
INLINE void
prefetch_patch(const double *corner, size_t width, int nrows, int nvectors)
{
	UNROLLED
	for (int a = 0; a < nrows; a++)
	{
		__builtin_prefetch(corner + a * width, 1);
		__builtin_prefetch(corner + a * width + (nvectors - 1) * LANES, 1);
	}
}

/*
 * Add one patch of tile' tile to the products: BAND_ROWS rows from i, by nvectors vectors of
 * columns from j.  Its sums stay in registers for the whole tile.
 */
INLINE void
product_patch(const Tile *tile, int i, int j, int nvectors, double *products)
{
	const double *lefts = tile_column(tile, i);
	const double *rights[2] = {tile_column(tile, j), tile_column(tile, j + (nvectors - 1) * LANES)};
	size_t width = tile->width;
	Vector sums[BAND_ROWS][2] = {{{0}}};

	prefetch_patch(products + i * width + j, width, BAND_ROWS, nvectors);
	for (size_t row = 0; row < tile->nrows * tile->row_step; row += tile->row_step)
	{
		UNROLLED
		for (int a = 0; a < BAND_ROWS; a++)
		{
			UNROLLED
			for (int b = 0; b < nvectors; b++)
				sums[a][b] = MULTIPLY_ADD(SPLAT(lefts[row + a]), load(rights[b] + row), sums[a][b]);
		}
	}
	UNROLLED
	for (int a = 0; a < BAND_ROWS; a++)
	{
		UNROLLED
		for (int b = 0; b < nvectors; b++)
		{
			double *at = products + (i + a) * width + j + b * LANES;

			store(at, load(at) + sums[a][b]);
		}
	}
}

static TARGET void
tile_products(const Tile *tile, TileBand band, double *products)
{
	for (int i = band.row; i < band.row + KERNEL_PADDING; i += BAND_ROWS)
	{
		int end = LESSER(band.end, i + BAND_ROWS);
		int j = band.start;

		for (; j + LANES < end; j += 2 * LANES)
			product_patch(tile, i, j, 2, products);
		if (j < end)
			product_patch(tile, i, j, 1, products);
	}
}

/*
 * Add a b to a sum, and its rounding error to *error.  The sum started from a bias that is larger
 * than all that will be added to it, so it stays within a factor of two of its last value.  Their
 * difference is then exact, and one more fused operation recovers what was rounded away.
 */
INLINE void
add_to_biased(Vector *sum, Vector *error, Vector a, Vector b)
{
	Vector before = *sum;

	*sum = MULTIPLY_ADD(a, b, before);
#ifdef FUSED
	*error += FUSED(a, b, before - *sum);
#else
	*error += ((before - *sum) + a * b) + product_error(a, b, a * b);
#endif
}

/*
 * As product_patch(), for four rows and in double-double.  By the Cauchy-Schwarz inequality no
 * partial sum exceeds the product of the two columns' norms, so four times that serves as the bias.
 */
INLINE void
precise_patch(const Tile *tile, int i, int j, int nvectors, const double *norms, double *hi,
			  double *lo)
{
	const double *lefts = tile_column(tile, i);
	const double *rights[2] = {tile_column(tile, j), tile_column(tile, j + (nvectors - 1) * LANES)};
	size_t width = tile->width;
	Vector sums[4][PRECISE_VECTORS];
	Vector errors[4][PRECISE_VECTORS] = {{{0}}};

	prefetch_patch(hi + i * width + j, width, 4, nvectors);
	prefetch_patch(lo + i * width + j, width, 4, nvectors);
	UNROLLED
	for (int a = 0; a < 4; a++)
	{
		UNROLLED
		for (int b = 0; b < nvectors; b++)
			sums[a][b] = SPLAT(4 * norms[i + a]) * load(norms + j + b * LANES);
	}
	for (size_t row = 0; row < tile->nrows * tile->row_step; row += tile->row_step)
	{
		UNROLLED
		for (int a = 0; a < 4; a++)
		{
			UNROLLED
			for (int b = 0; b < nvectors; b++)
				add_to_biased(&sums[a][b], &errors[a][b], SPLAT(lefts[row + a]),
							  load(rights[b] + row));
		}
	}
	UNROLLED
	for (int a = 0; a < 4; a++)
	{
		UNROLLED
		for (int b = 0; b < nvectors; b++)
		{
			size_t at = (i + a) * width + j + b * LANES;
			Vector bias = SPLAT(4 * norms[i + a]) * load(norms + j + b * LANES);

			accumulate_at(hi + at, lo + at, sums[a][b] - bias, errors[a][b]);
		}
	}
}

static TARGET void
tile_products_precise(const Tile *tile, TileBand band, const double *norms, double *hi, double *lo)
{
	for (int i = band.row; i < band.row + KERNEL_PADDING; i += 4)
	{
		int end = LESSER(band.end, i + 4);
		int j = band.start;

		for (; j + (PRECISE_VECTORS - 1) * LANES < end; j += PRECISE_VECTORS * LANES)
			precise_patch(tile, i, j, PRECISE_VECTORS, norms, hi, lo);
		if (j < end)
			precise_patch(tile, i, j, 1, norms, hi, lo);
	}
}

static TARGET void
cold_products(const ColdValues *cold, const double *tile_row, int width, double *mixed,
			  double *products)
{
	const int *columns = cold->columns;
	const double *values = cold->values;

	for (int i = 0, count = cold->count; i < count; i++)
	{
		double *mixed_row = mixed + (size_t) columns[i] * width;
		double *row = products + triangle(columns[i]);
		double value = values[i];

		for (int j = 0; j < width; j += LANES)
			store(mixed_row + j,
				  MULTIPLY_ADD(SPLAT(value), load(tile_row + j), load(mixed_row + j)));
		for (int j = 0; j <= i; j++)
			row[columns[j]] += value * values[j];
	}
}

static TARGET void
cold_products_precise(const ColdValues *cold, const double *tile_row, int width, double *mixed_hi,
					  double *mixed_lo, Symmetric *products)
{
	const int *columns = cold->columns;
	const double *values = cold->values;

	for (int i = 0, count = cold->count; i < count; i++)
	{
		size_t mixed_row = (size_t) columns[i] * width;
		double *hi = products->hi + triangle(columns[i]);
		double *lo = products->lo + triangle(columns[i]);

		axpy_precise(width, values[i], tile_row, mixed_hi + mixed_row, mixed_lo + mixed_row);
		for (int j = 0; j <= i; j++)
			accumulate_product(hi + columns[j], lo + columns[j], values[i], values[j]);
	}
}
