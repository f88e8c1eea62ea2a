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
