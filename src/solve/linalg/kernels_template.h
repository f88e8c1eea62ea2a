/*
 * kernels_template.h
 *	  The kernels of kernels.h, written once with the compiler's vector types.
 *
 * The including file defines:
 *	  KERNELS, KERNELS_NAME  the table to generate
 *	  TARGET                 the function attribute that enables the instructions
 *	  LANES                  doubles in a vector
 *	  BAND_ROWS              rows of a product that fit in registers, at two vectors each
 *	  PRECISE_VECTORS        vectors of four precise rows that fit in registers
 *	  FUSED(a, b, c)         a * b + c with one rounding, if the processor has that
 *	  MULTIPLY_ADD(a, b, c)  a * b + c, whichever way is faster
 *	  SPLAT(x)               a vector with x in every lane
 *	  NONZERO_LANES(v)       an integer with a bit set for each lane that is not zero
 *	  SUM_LANES(v)           the sum of the lanes
 */
#include <string.h>

typedef double Vector __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t Mask __attribute__((vector_size(LANES * sizeof(double))));

/*
 * How far ahead to fetch rows: one page, since processors do not prefetch across pages themselves.
 */
#define PREFETCH_BYTES 4096

#define INLINE static inline __attribute__((always_inline)) TARGET
#define UNROLLED _Pragma("GCC unroll 17")

INLINE Vector
load(const double *from)
{
	Vector value;

	memcpy(&value, from, sizeof(value));
	return value;
}

INLINE void
store(double *to, Vector value)
{
	memcpy(to, &value, sizeof(value));
}

INLINE Vector
choose(Mask condition, Vector if_true, Vector if_false)
{
	return (Vector) (((Mask) if_true & condition) | ((Mask) if_false & ~condition));
}

INLINE Vector
magnitude(Vector value)
{
	return (Vector) ((Mask) value & INT64_MAX);
}

/* A mask that is set in the first "count" lanes. */
INLINE Mask
first_lanes(int count)
{
	static const double lane[] = {0, 1, 2, 3, 4, 5, 6, 7};

	return (Mask) (load(lane) < SPLAT((double) count));
}

/*
 * Columns j to j + LANES - 1 of a row, centred.  Lanes outside the mask, past the row, read as 0.
 */
INLINE Vector
load_centered(const DenseRows *rows, int row, int j, Mask inside)
{
	Vector value = load(rows->x + row * rows->stride + j) - load(rows->center + j);

	return (Vector) ((Mask) value & inside);
}

/*
 * The exact difference between a b and its rounded value, "product".  This avoids fma() on a
 * processor that lacks the instruction, where the C library emulates it slowly.
 */
INLINE Vector
product_error(Vector a, Vector b, Vector product)
{
#ifdef FUSED
	return FUSED(a, b, -product);
#else
	/* Dekker's method: halves of 26 bits multiply exactly. */
	Vector a_spread = a * SPLAT(0x1p27 + 1);
	Vector b_spread = b * SPLAT(0x1p27 + 1);
	Vector a_hi = a_spread - (a_spread - a);
	Vector b_hi = b_spread - (b_spread - b);

	return (((a_hi * b_hi - product) + a_hi * (b - b_hi)) + (a - a_hi) * b_hi) +
		   (a - a_hi) * (b - b_hi);
#endif
}

INLINE double
scalar_product_error(double a, double b, double product)
{
#ifdef FUSED
	return fma(a, b, -product);
#else
	return product_error(SPLAT(a), SPLAT(b), SPLAT(product))[0];
#endif
}

/* Add value + error to the sum hi + lo.  What hi loses to rounding is added to lo. */
INLINE void
accumulate(Vector *hi, Vector *lo, Vector value, Vector error)
{
	Vector sum = *hi + value;
	Vector part = sum - *hi;

	*lo += ((*hi - (sum - part)) + (value - part)) + error;
	*hi = sum;
}

/*
 * As accumulate(), for a sum in memory.  Such a sum takes very many additions, so each one also
 * carries lo into hi, which keeps lo small enough to add to accurately.
 */
INLINE void
accumulate_at(double *hi_at, double *lo_at, Vector value, Vector error)
{
	Vector hi = load(hi_at);
	Vector lo = load(lo_at);
	Vector sum;

	accumulate(&hi, &lo, value, error);
	sum = hi + lo;
	store(hi_at, sum);
	store(lo_at, lo - (sum - hi));
}

/* Add the exact product a b to the sum hi + lo. */
INLINE void
accumulate_product(double *hi, double *lo, double a, double b)
{
	double product = a * b;
	DD sum = dd_sum(*hi, product);
	double error = sum.lo + (*lo + scalar_product_error(a, b, product));

	*hi = sum.hi + error;
	*lo = error - (*hi - sum.hi);
}

/* Which lanes from position i on are in range?  They are also copied, unless "to" is NULL. */
INLINE Mask
check_vector(const double *from, double *to, int i)
{
	Vector value = load(from + i);

	if (to)
		store(to + i, value);
	return (Mask) (magnitude(value) <= SPLAT(LARGEST_MAGNITUDE));
}

/*
 * Are all n values in range?  They are also copied, unless "to" is NULL.  The last vector overlaps
 * the one before it, so nothing past the end is touched.
 */
INLINE bool
check_range(const double *from, double *to, int n)
{
	Mask inside;
	bool all = true;

	if (n < LANES)
	{
		for (int i = 0; i < n; i++)
		{
			all &= fabs(from[i]) <= LARGEST_MAGNITUDE;
			if (to)
				to[i] = from[i];
		}
		return all;
	}
	inside = check_vector(from, to, 0);
	for (int i = LANES; i + LANES < n; i += LANES)
		inside &= check_vector(from, to, i);
	inside &= check_vector(from, to, n - LANES);
	return NONZERO_LANES((Vector) ~inside) == 0;
}

static TARGET bool
in_range(const double *x, int n)
{
	return check_range(x, NULL, n);
}

static TARGET __attribute__((nonnull(1))) bool
copy_in_range(double *to, const double *from, int n)
{
	return check_range(from, to, n);
}

static TARGET int
find_nonzero(const double *x, int n, uint16_t *positions)
{
	int count = 0;

	for (int start = 0; start < n; start += 64)
	{
		int end = LESSER(n - start, 64);
		uint64_t bits = 0;
		int i = 0;

		for (; i + LANES <= end; i += LANES)
			bits |= (uint64_t) NONZERO_LANES(load(x + start + i)) << i;
		for (; i < end; i++)
			bits |= (uint64_t) (x[start + i] != 0) << i;
		for (; bits != 0; bits &= bits - 1)
			positions[count++] = (uint16_t) (start + __builtin_ctzll(bits));
	}
	return count;
}

/* Add to the scores of up to four rows, which share each load of the coefficients. */
INLINE void
score_rows(const DenseRows *rows, int first, int count, const double *coef, double *scores)
{
	/*
	 * Interleaving the rows keeps the processor from seeing that memory is read in order, so it
	 * does not prefetch by itself.
	 */
	const char *ahead = (const char *) (rows->x + (first + count) * rows->stride) + PREFETCH_BYTES;
	Vector sums[4] = {{0}};

	for (int j = 0; j < rows->width; j += LANES)
	{
		Mask inside = first_lanes(rows->width - j);

		UNROLLED
		for (int i = 0; i < count; i++)
		{
			__builtin_prefetch(ahead);
			ahead += sizeof(Vector);
			sums[i] =
				MULTIPLY_ADD(load_centered(rows, first + i, j, inside), load(coef + j), sums[i]);
		}
	}
	UNROLLED
	for (int i = 0; i < count; i++)
		scores[first + i] += SUM_LANES(sums[i]);
}

static TARGET void
dense_scores(const DenseRows *given, const double *coef, double *scores)
{
	DenseRows rows = *given;
	int i = 0;

	for (; i + 4 <= rows.nrows; i += 4)
		score_rows(&rows, i, 4, coef, scores);
	for (; i < rows.nrows; i++)
		score_rows(&rows, i, 1, coef, scores);
}

static TARGET void
dense_sums(const DenseRows *rows, const double *multipliers, double *sums)
{
	/* Scoring has brought these rows into the cache, so use the time to fetch the next span. */
	const char *ahead = (const char *) (rows->x + rows->nrows * rows->stride);

	for (int j = 0; j < rows->width; j += LANES)
	{
		Mask inside = first_lanes(rows->width - j);
		Vector partial[4] = {{0}};
		int i = 0;

		for (; i + 4 <= rows->nrows; i += 4)
		{
			UNROLLED
			for (int k = 0; k < 4; k++)
			{
				__builtin_prefetch(ahead, 0, 2);
				ahead += sizeof(Vector);
				partial[k] = MULTIPLY_ADD(load_centered(rows, i + k, j, inside),
										  SPLAT(multipliers[i + k]), partial[k]);
			}
		}
		for (; i < rows->nrows; i++)
			partial[0] += load_centered(rows, i, j, inside) * SPLAT(multipliers[i]);
		store(sums + j, load(sums + j) + ((partial[0] + partial[1]) + (partial[2] + partial[3])));
	}
}

static TARGET void
dense_squares(const DenseRows *rows, const double *weights, double *squares, double *peaks)
{
	for (int j = 0; j < rows->width; j += LANES)
	{
		Mask inside = first_lanes(rows->width - j);
		Vector sum[4] = {{0}};
		Vector peak[4] = {load(peaks + j)};

		/* Four rows at a time, since each comparison would otherwise wait for the one before. */
		for (int first = 0; first < rows->nrows; first += 4)
		{
#pragma GCC unroll 4
			for (int k = 0; k < 4; k++)
			{
				Vector value;

				if (first + k >= rows->nrows)
					break;
				value = magnitude(load_centered(rows, first + k, j, inside));
				sum[k] += value * value * SPLAT(weights[first + k]);
				peak[k] = choose((Mask) (value > peak[k]), value, peak[k]);
			}
		}
		for (int k = 1; k < 4; k++)
			peak[0] = choose((Mask) (peak[k] > peak[0]), peak[k], peak[0]);
		store(squares + j, load(squares + j) + ((sum[0] + sum[1]) + (sum[2] + sum[3])));
		store(peaks + j, peak[0]);
	}
}

static TARGET void
square_roots(int n, const double *restrict x, double *restrict roots)
{
	for (int i = 0; i < n; i++)
		roots[i] = sqrt(x[i]);
}

static TARGET void
dense_to_tile(const DenseRows *given, const double *scales, double *tile, int width)
{
	DenseRows rows = *given;

	for (int i = 0; i < rows.nrows; i++, tile += width, rows.x += rows.stride)
	{
		Vector scale = SPLAT(scales[i]);
		int j = 0;

		for (; j < rows.width; j += LANES)
		{
			Vector value = (Vector) ((Mask) load(rows.x + j) & first_lanes(rows.width - j));

			store(tile + j, (value - load(rows.center + j)) * scale);
		}
		for (; j < width; j += LANES)
			store(tile + j, -load(rows.center + j) * scale);
	}
}

/*
 * exp(x) for x <= 0, as 2^k exp(r) with r = x - k ln 2 and |r| <= ln 2 / 2, where 14 terms of
 * Taylor's series suffice.
 *
 * Adding 1.5 * 2^52 rounds x / ln 2 to the integer k and leaves k in the low bits, from which 2^k
 * is built.  ln 2 is split in two, so that k times the first part is exact.
 */
INLINE Vector
vector_exp(Vector x)
{
	static const double series[] = {1.0 / 6227020800,
									1.0 / 479001600,
									1.0 / 39916800,
									1.0 / 3628800,
									1.0 / 362880,
									1.0 / 40320,
									1.0 / 5040,
									1.0 / 720,
									1.0 / 120,
									1.0 / 24,
									1.0 / 6,
									1.0 / 2,
									1.0,
									1.0};
	const Vector rounder = SPLAT(0x1.8p52);
	Vector shifted, k, r;
	Vector sum = SPLAT(series[0]);

	/* Stopping at exp(-300) keeps products of the results clear of slow subnormal numbers. */
	x = choose((Mask) (x < SPLAT(-300.0)), SPLAT(-300.0), x);
	shifted = MULTIPLY_ADD(x, SPLAT(0x1.71547652b82fep0), rounder);
	k = shifted - rounder;
	r = MULTIPLY_ADD(k, SPLAT(-0x1.62e42fee00000p-1), x);
	r = MULTIPLY_ADD(k, SPLAT(-0x1.a39ef35793c76p-33), r);
	UNROLLED
	for (int i = 1; i < 14; i++)
		sum = MULTIPLY_ADD(sum, r, SPLAT(series[i]));
	return sum * (Vector) ((((Mask) shifted + 1023) & 0x7ff) << 52);
}

/*
 * log(1 + x) for 0 <= x <= 1.  It equals 2 atanh(s) with s = x / (2 + x), which is at most 1/3, so
 * 16 terms of the series 2 (s + s^3 / 3 + s^5 / 5 + ...) suffice.
 */
INLINE Vector
vector_log1p(Vector x)
{
	Vector s = x / (x + SPLAT(2.0));
	Vector square = s * s;
	Vector sum = SPLAT(2.0 / 31);

	UNROLLED
	for (int i = 14; i >= 0; i--)
		sum = MULTIPLY_ADD(sum, square, SPLAT(2.0 / (2 * i + 1)));
	return sum * s;
}

/*
 * With the margin m, which is the score if the response is 1 and minus the score if it is 0, the
 * loss is log(1 + exp(-|m|)) + max(-m, 0).  Working from exp(-|m|) cannot overflow, and gives both
 * classes' probabilities without subtracting from 1.
 */
static TARGET void
logistic(int n, const double *scores, const double *responses, double *losses, double *residuals,
		 double *variances)
{
	for (int i = 0; i < n; i += LANES)
	{
		Vector sign = MULTIPLY_ADD(load(responses + i), SPLAT(2.0), SPLAT(-1.0));
		Vector margin = sign * load(scores + i);
		Mask wrong_side = (Mask) (margin < SPLAT(0.0));
		Vector odds = vector_exp(-magnitude(margin));
		Vector likelier = SPLAT(1.0) / (SPLAT(1.0) + odds);
		Vector unlikelier = odds * likelier;

		store(losses + i, vector_log1p(odds) - choose(wrong_side, margin, SPLAT(0.0)));
		store(residuals + i, sign * choose(wrong_side, likelier, unlikelier));
		store(variances + i, likelier * unlikelier);
	}
}

static TARGET void
exp_nonpositive(int n, double *x)
{
	for (int i = 0; i < n; i += LANES)
		store(x + i, vector_exp(load(x + i)));
}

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
axpy(int n, double a, const double *x, double *y)
{
	int i = 0;

	for (; i + LANES <= n; i += LANES)
		store(y + i, MULTIPLY_ADD(SPLAT(a), load(x + i), load(y + i)));
	for (; i < n; i++)
		y[i] += a * x[i];
}

static TARGET void
axpy_precise(int n, double a, const double *x, double *hi, double *lo)
{
	Vector factor = SPLAT(a);
	int i = 0;

	for (; i + LANES <= n; i += LANES)
	{
		Vector value = load(x + i);
		Vector product = factor * value;

		accumulate_at(hi + i, lo + i, product, product_error(factor, value, product));
	}
	for (; i < n; i++)
		accumulate_product(hi + i, lo + i, a, x[i]);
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

static TARGET double
dot(int n, const double *a, const double *b)
{
	Vector even = {0};
	Vector odd = {0};
	double sum;
	int i = 0;

	for (; i + 2 * LANES <= n; i += 2 * LANES)
	{
		even = MULTIPLY_ADD(load(a + i), load(b + i), even);
		odd = MULTIPLY_ADD(load(a + i + LANES), load(b + i + LANES), odd);
	}
	even += odd;
	sum = SUM_LANES(even);
	for (; i < n; i++)
		sum += a[i] * b[i];
	return sum;
}

/* The dot product of two double-double vectors.  Products of two low parts are negligible. */
static TARGET DD
dot_precise(int n, const double *a_hi, const double *a_lo, const double *b_hi, const double *b_lo)
{
	Vector hi = {0};
	Vector lo = {0};
	double sum = 0;
	double error;
	int i = 0;

	for (; i + LANES <= n; i += LANES)
	{
		Vector a = load(a_hi + i);
		Vector b = load(b_hi + i);
		Vector product = a * b;
		Vector rest = MULTIPLY_ADD(a, load(b_lo + i), product_error(a, b, product));

		accumulate(&hi, &lo, product, MULTIPLY_ADD(load(a_lo + i), b, rest));
	}
	error = SUM_LANES(lo);
	for (int lane = 0; lane < LANES && n >= LANES; lane++)
	{
		DD step = dd_sum(sum, hi[lane]);

		sum = step.hi;
		error += step.lo;
	}
	for (; i < n; i++)
	{
		double product = a_hi[i] * b_hi[i];
		DD step = dd_sum(sum, product);

		sum = step.hi;
		error += step.lo + (scalar_product_error(a_hi[i], b_hi[i], product) +
							(a_hi[i] * b_lo[i] + a_lo[i] * b_hi[i]));
	}
	return dd_sum(sum, error);
}

const Kernels KERNELS = {
	.name = KERNELS_NAME,
	.in_range = in_range,
	.copy_in_range = copy_in_range,
	.find_nonzero = find_nonzero,
	.dense_scores = dense_scores,
	.dense_sums = dense_sums,
	.dense_squares = dense_squares,
	.square_roots = square_roots,
	.dense_to_tile = dense_to_tile,
	.logistic = logistic,
	.exp_nonpositive = exp_nonpositive,
	.tile_products = tile_products,
	.tile_products_precise = tile_products_precise,
	.axpy = axpy,
	.axpy_precise = axpy_precise,
	.cold_products = cold_products,
	.cold_products_precise = cold_products_precise,
	.dot = dot,
	.dot_precise = dot_precise,
};
