/*
 * test_kernels.c
 *	  Each set of kernels that this processor can run, against quadruple precision.
 *
 * Arrays are no longer than their kernels may assume, so the sanitizer catches a stray access.
 */
#include "solve/linalg/kernels.h"
#include "support.h"

#define ROUNDING 1e-15
#define PRECISE_ROUNDING 1e-29

/* Around the multiples of every vector length and unrolling. */
static const int sizes[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 40, 63, 65, 127};

/* Returns the worst error at one size. */
typedef double (*SizedTest)(int n);

static double *
copy_of(const double *values, int count)
{
	return memcpy(ALLOCATE(double, count), values, count * sizeof(double));
}

static double *
unpadded(int count)
{
	return copy_of(uniforms(count), count);
}

/* Records with other fields between their dense parts, and a block's slack of rubbish after. */
static DenseRows
dense_rows(int nrows, int width)
{
	int stride = width + 2;
	int count = nrows * stride + BLOCK_SLACK / (int) sizeof(double);
	double *x = unpadded(count);

	for (int i = 0; i < count; i++)
	{
		if (i >= nrows * stride || i % stride < 2)
			x[i] = NAN;
	}
	return (DenseRows){x + 2, stride, nrows, width, uniforms(width)};
}

static Quad
centered(const DenseRows *rows, int i, int j)
{
	return (Quad) rows->x[i * rows->stride + j] - rows->center[j];
}

static double
test_in_range(int n)
{
	static const double bad[] = {NAN, INFINITY, -INFINITY, 1.1 * LARGEST_MAGNITUDE, -1e300};
	double *x = unpadded(n);
	double *copy = ALLOCATE(double, n);
	int wrong = !kernels->in_range(x, n);

	for (int i = 0; i < n; i++)
	{
		x[i] = bad[i % COUNT(bad)];
		wrong += kernels->in_range(x, n) + kernels->copy_in_range(copy, x, n);
		x[i] = i % 2 ? LARGEST_MAGNITUDE : -LARGEST_MAGNITUDE;
		wrong += !kernels->in_range(x, n) + !kernels->copy_in_range(copy, x, n);
		wrong += memcmp(copy, x, n * sizeof(double)) != 0;
	}
	return wrong;
}

static double
test_square_roots(int n)
{
	double *x = unpadded(n);
	double *roots = ALLOCATE(double, n);
	double worst = 0;

	for (int i = 0; i < n; i++)
		x[i] = fabs(x[i]);
	kernels->square_roots(n, x, roots);
	for (int i = 0; i < n; i++)
		track_error(&worst, (Quad) roots[i] * roots[i], x[i], x[i]);
	return worst;
}

static double
test_find_nonzero(int n)
{
	static const double values[] = {0.0, -0.0, 5e-324, -1};
	double *x = ALLOCATE(double, n);
	uint16_t *positions = ALLOCATE(uint16_t, MAX_ROW_VALUES);
	int count, expected = 0, wrong = 0;

	for (int i = 0; i < n; i++)
		x[i] = values[(int) (2 + 2 * uniform())];
	count = kernels->find_nonzero(x, n, positions);
	for (int i = 0; i < n; i++)
		wrong += x[i] != 0 && positions[expected++] != i;
	return wrong + (count != expected);
}

static double
test_dense_scores(int width)
{
	double worst = 0;

	for (int nrows = 0; nrows < 20; nrows++)
	{
		DenseRows rows = dense_rows(nrows, width);
		double *coef = uniforms(width);
		double *before = uniforms(nrows);
		double *scores = copy_of(before, nrows);

		kernels->dense_scores(&rows, coef, scores);
		for (int i = 0; i < nrows; i++)
		{
			Quad sum = before[i];

			for (int j = 0; j < width; j++)
				sum += centered(&rows, i, j) * coef[j];
			track_error(&worst, scores[i], sum, width + 1);
		}
	}
	return worst;
}

static double
test_dense_sums_and_squares(int width)
{
	double worst = 0;

	for (int nrows = 0; nrows < 20; nrows++)
	{
		DenseRows rows = dense_rows(nrows, width);
		double *weights = unpadded(nrows);
		double *before = uniforms(width);
		double *sums = copy_of(before, padded(width));
		double *squares = copy_of(before, padded(width));
		double *peaks = ALLOCATE(double, padded(width));

		for (int i = 0; i < nrows; i++)
			weights[i] = fabs(weights[i]);
		kernels->dense_sums(&rows, weights, sums);
		kernels->dense_squares(&rows, weights, squares, peaks);
		for (int j = 0; j < width; j++)
		{
			Quad sum = before[j], square = before[j];
			double peak = 0;

			for (int i = 0; i < nrows; i++)
			{
				sum += weights[i] * centered(&rows, i, j);
				square += weights[i] * centered(&rows, i, j) * centered(&rows, i, j);
				peak = fmax(peak, fabs((double) centered(&rows, i, j)));
			}
			track_error(&worst, sums[j], sum, nrows + 1);
			track_error(&worst, squares[j], square, 2 * nrows + 1);
			track_error(&worst, peaks[j], peak, 1);
		}
	}
	return worst;
}

static double
test_dense_to_tile(int width)
{
	DenseRows rows = dense_rows(5, width);
	int tile_width = padded(width);
	double *tile = ALLOCATE(double, rows.nrows *tile_width);
	double *scales = unpadded(rows.nrows);
	double worst = 0;

	kernels->dense_to_tile(&rows, scales, tile, tile_width);
	for (int i = 0; i < rows.nrows; i++)
	{
		for (int j = 0; j < tile_width; j++)
			track_error(&worst, tile[i * tile_width + j],
						(j < width ? centered(&rows, i, j) : -rows.center[j]) * scales[i], 1);
	}
	return worst;
}

/* The errors are relative even far out in the tails, down to the kernels' floor of exp(-300). */
static double
test_log_and_exp(int n)
{
	static const double scales[] = {1e-15, 1e-8, 0.3, 1, 40, 299};
	double *exponents = uniforms(n), *powers = uniforms(n), *logarithms = uniforms(n);
	double worst = 0;

	for (int i = 0; i < padded(n); i++)
		exponents[i] *= scales[i % COUNT(scales)];
	kernels->exponentials(n, exponents, powers);
	kernels->logarithms(n, powers, logarithms);
	for (int i = 0; i < n; i++)
	{
		track_error(&worst, powers[i], expl(exponents[i]), powers[i]);
		track_error(&worst, logarithms[i], logl(powers[i]), fabs(logarithms[i]) + 1e-300);
	}
	return worst;
}

static double
test_logistic_and_exp(int n)
{
	static const double scales[] = {0, 1e-300, 1e-8, 1, 5, 40, 260, 800, 1e300};
	double *scores = uniforms(n), *responses = uniforms(n), *powers = uniforms(n);
	double *losses = uniforms(n), *residuals = uniforms(n), *variances = uniforms(n);
	double worst = 0;

	for (int i = 0; i < padded(n); i++)
	{
		scores[i] *= scales[i % COUNT(scales)];
		responses[i] = responses[i] > 0;
		powers[i] = -fabs(scores[i]);
	}
	kernels->logistic(n, scores, responses, losses, residuals, variances);
	kernels->exponentials(n, powers, powers);
	for (int i = 0; i < n; i++)
	{
		double sign = 2 * responses[i] - 1;
		long double margin = sign * scores[i];
		long double power = expl(-fabsl(margin));
		long double expected[] = {power, log1pl(power) + fmaxl(-margin, 0),
								  sign * (margin > 0 ? power : 1) / (1 + power),
								  power / (1 + power) / (1 + power)};
		double got[] = {powers[i], losses[i], residuals[i], variances[i]};

		for (int k = 0; k < COUNT(got); k++)
			track_error(&worst, got[k], expected[k],
						fabs((double) expected[k]) + exp(-300) / ROUNDING);
	}
	return worst;
}

static double
tile_products_error(int nrows, int width, bool precise)
{
	double *tile = uniforms(nrows * width);
	double *norms = ALLOCATE(double, width);
	double *hi = ALLOCATE(double, (width * width));
	double *lo = ALLOCATE(double, (width * width));
	double worst = 0;

	for (int i = 0; i < nrows * width; i++)
	{
		tile[i] *= pow(1e5, i % width % 5 - 2) / 3;
		norms[i % width] = hypot(norms[i % width], tile[i]);
	}

	/* Twice, to see that they add: in whole bands, and then in pieces. */
	for (int piece = width, round = 0; round < 2; round++, piece = 3 * KERNEL_PADDING)
	{
		for (TileBand band = {0, 0, piece}; band.start < width;
			 band.start += piece, band.end += piece)
		{
			Tile whole = {tile, nrows, width, width, KERNEL_PADDING};

			for (band.row = 0; band.row < width; band.row += KERNEL_PADDING)
			{
				if (precise)
					kernels->tile_products_precise(&whole, band, norms, hi, lo);
				else
					kernels->tile_products(&whole, band, hi);
			}
		}
	}
	for (int i = 0; i < width; i++)
	{
		for (int j = 0; j <= i; j++)
		{
			Quad sum = 0;

			for (int row = 0; row < nrows; row++)
				sum += (Quad) tile[row * width + i] * tile[row * width + j];
			track_error(&worst, (Quad) hi[i * width + j] + lo[i * width + j], 2 * sum,
						2 * norms[i] * norms[j] * sqrt(nrows));
		}
	}
	return worst;
}

static double
test_tile_products(int n)
{
	return tile_products_error(n + 1, KERNEL_PADDING * (1 + n % 7), false);
}

static double
test_tile_products_precise(int n)
{
	return tile_products_error(n + 1, KERNEL_PADDING * (1 + n % 7), true);
}

static double
test_axpy_and_dot(int n)
{
	double *x = unpadded(n), *before = unpadded(n), *y = copy_of(before, n);
	double a = uniform();
	Quad sum = 0;
	double worst = 0;

	kernels->axpy(n, a, x, y);
	for (int i = 0; i < n; i++)
	{
		track_error(&worst, y[i], before[i] + (Quad) a * x[i], 1);
		sum += (Quad) x[i] * y[i];
	}
	track_error(&worst, kernels->dot(n, x, y), sum, n + 1);
	return worst;
}

/* The sums must have exactly the bits that scalar arithmetic gives. */
static double
test_add_upper_rows(int n)
{
	double *matrix = unpadded(n * n), *sums = unpadded(n), *expected = copy_of(sums, n);
	UpperRows upper = {.matrix = matrix, .order = n};

	for (int i = 0; i < n; i++)
		memset(matrix + (size_t) i * n, 0, i * sizeof(double));
	for (int i = n % 3; i < n && upper.count < MAX_UPPER_ROWS; i += 1 + upper.count % (1 + n / 16))
	{
		upper.rows[upper.count] = i;
		upper.multipliers[upper.count] = uniform();
		for (int j = i; j < n; j++)
			expected[j] += upper.multipliers[upper.count] * matrix[i * n + j];
		upper.count++;
	}
	kernels->add_upper_rows(&upper, sums);
	return memcmp(sums, expected, n * sizeof(double)) != 0;
}

static double
test_axpy_and_dot_precise(int n)
{
	double *x = unpadded(n), *before = unpadded(n), *hi = copy_of(before, n);
	double *lo = ALLOCATE(double, n), *x_lo = ALLOCATE(double, n);
	double a = uniform();
	Quad sum = 0;
	double worst = 0;
	DD dot;

	kernels->axpy_precise(n, a, x, hi, lo);
	for (int i = 0; i < n; i++)
	{
		track_error(&worst, (Quad) hi[i] + lo[i], before[i] + (Quad) a * x[i], 1);
		x_lo[i] = x[i] * uniform() * 0x1p-54;
		sum += ((Quad) x[i] + x_lo[i]) * ((Quad) hi[i] + lo[i]);
	}
	dot = kernels->dot_precise(n, x, x_lo, hi, lo);
	track_error(&worst, (Quad) dot.hi + dot.lo, sum, n + 1);
	return worst;
}

static double
test_cold_products(int n, bool precise)
{
	Symmetric sums = symmetric_create(2 * n, precise);
	ColdValues cold = {n, ALLOCATE(int, n), unpadded(n)};
	int width = 2 * KERNEL_PADDING;
	double *tile_row = uniforms(width);
	double *mixed_hi = ALLOCATE(double, 2 * n * width), *mixed_lo = ALLOCATE(double, 2 * n * width);
	double *spread = ALLOCATE(double, 2 * n);
	double worst = 0;

	for (int i = 0; i < n; i++)
	{
		cold.columns[i] = 2 * i + (uniform() > 0);
		spread[cold.columns[i]] = cold.values[i];
	}
	for (int round = 0; round < 3; round++)
	{
		if (precise)
			kernels->cold_products_precise(&cold, tile_row, width, mixed_hi, mixed_lo, &sums);
		else
			kernels->cold_products(&cold, tile_row, width, mixed_hi, sums.hi);
	}
	for (int i = 0; i < 2 * n; i++)
	{
		for (int j = 0; j <= i; j++)
		{
			DD sum = symmetric_get(&sums, i, j);

			track_error(&worst, (Quad) sum.hi + sum.lo, 3 * (Quad) spread[i] * spread[j], 1);
		}
		for (int j = 0; j < width; j++)
			track_error(&worst, (Quad) mixed_hi[i * width + j] + mixed_lo[i * width + j],
						3 * (Quad) spread[i] * tile_row[j], 1);
	}
	return worst;
}

static double
test_cold_products_fast(int n)
{
	return test_cold_products(n, false);
}

static double
test_cold_products_precise(int n)
{
	return test_cold_products(n, true);
}

static void
check_sizes(SizedTest test, double limit, const char *name)
{
	double worst = 0;

	for (int i = 0; i < COUNT(sizes); i++)
		track_error(&worst, test(sizes[i]), 0, 1);
	check_error(worst, limit, "%s: %s", kernels->name, name);
	host_free_all();
}

int
main(void)
{
	for (KernelSet set = KERNELS_PLAIN; set < KERNELS_BEST; set++)
	{
		if (!(kernels = kernels_find(set)))
			continue;
		check_sizes(test_in_range, 0, "in_range and copy_in_range");
		check_sizes(test_square_roots, ROUNDING, "square_roots");
		check_sizes(test_find_nonzero, 0, "find_nonzero");
		check_sizes(test_dense_scores, ROUNDING, "dense_scores");
		check_sizes(test_dense_sums_and_squares, ROUNDING, "dense_sums and dense_squares");
		check_sizes(test_dense_to_tile, ROUNDING, "dense_to_tile");
		check_sizes(test_logistic_and_exp, 2 * ROUNDING, "logistic and exponentials");
		check_sizes(test_log_and_exp, 2 * ROUNDING, "logarithms and large exponentials");
		check_sizes(test_tile_products, ROUNDING, "tile_products");
		check_sizes(test_tile_products_precise, PRECISE_ROUNDING, "tile_products_precise");
		check_sizes(test_axpy_and_dot, ROUNDING, "axpy and dot");
		check_sizes(test_add_upper_rows, 0, "add_upper_rows");
		check_sizes(test_axpy_and_dot_precise, PRECISE_ROUNDING, "axpy_precise and dot_precise");
		check_sizes(test_cold_products_fast, ROUNDING, "cold_products");
		check_sizes(test_cold_products_precise, PRECISE_ROUNDING, "cold_products_precise");
	}
	return done_testing();
}
