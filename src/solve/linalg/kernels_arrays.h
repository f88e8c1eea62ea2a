/*
 * kernels_arrays.h
 *	  The kernels that add or multiply two arrays.
 *
 * This is a part of kernels_template.h, and is included only there.
 */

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

/* Add the rows' multiples to "nvectors" vectors of sums, which stand for the columns from j on. */
INLINE void
add_upper_columns(const UpperRows *upper, int j, int nvectors, Vector *sums)
{
	for (int k = 0; k < upper->count && upper->rows[k] < j + nvectors * LANES; k++)
	{
		const double *row = upper->matrix + (size_t) upper->rows[k] * upper->order + j;

		UNROLLED
		for (int v = 0; v < nvectors; v++)
			sums[v] += SPLAT(upper->multipliers[k]) * load(row + (size_t) v * LANES);
	}
}

/* No product is fused with its sum, so each lane rounds as a scalar would. */
static TARGET void
add_upper_rows(const UpperRows *upper, double *sums)
{
	int last = upper->order - LANES;
	int j = upper->count > 0 ? upper->rows[0] : upper->order;
	Vector block[4];
	Vector tail;

	if (last < 0)
	{
		for (int k = 0; k < upper->count; k++)
		{
			for (j = upper->rows[k]; j < upper->order; j++)
				sums[j] += upper->multipliers[k] * upper->matrix[upper->rows[k] * upper->order + j];
		}
		return;
	}

	/* The last vector may overlap the one before it, so it is loaded first and stored last. */
	tail = load(sums + last);
	for (; j + 3 * LANES < last; j += 4 * LANES)
	{
		memcpy(block, sums + j, sizeof(block));
		add_upper_columns(upper, j, 4, block);
		memcpy(sums + j, block, sizeof(block));
	}
	for (; j < last; j += LANES)
	{
		Vector single = load(sums + j);

		add_upper_columns(upper, j, 1, &single);
		store(sums + j, single);
	}
	add_upper_columns(upper, last, 1, &tail);
	store(sums + last, tail);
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
