/*
 * symmetric.c
 *	  Whole-matrix operations on packed symmetric matrices.
 */
#include "solve/linalg/symmetric.h"

#include "solve/linalg/kernels.h"

/* A matrix of zeros, in the host's memory. */
Symmetric
symmetric_create(int order, bool precise)
{
	Symmetric matrix = {order, ALLOCATE(double, triangle(order)), NULL};

	if (precise)
		matrix.lo = ALLOCATE(double, triangle(order));
	return matrix;
}

/* Free the elements, if there are any, and leave a matrix of order 0. */
void
symmetric_free(Symmetric *matrix)
{
	if (matrix->hi)
		host_free(matrix->hi);
	if (matrix->lo)
		host_free(matrix->lo);
	*matrix = (Symmetric){0};
}

/* Multiply every element by "scale".  If the matrix is precise, that must be 1 or -1. */
void
symmetric_scale(Symmetric *matrix, double scale)
{
	for (int i = 0; i < matrix->order; i++)
	{
		host_check_interrupts();
		for (size_t at = triangle(i); at < triangle(i + 1); at++)
			matrix->hi[at] *= scale;
		for (size_t at = triangle(i); matrix->lo && at < triangle(i + 1); at++)
			matrix->lo[at] *= scale;
	}
}

/*
 * Add one matrix to another, in the precision of "sum".  Row and column i of the addend go to
 * map[i], or nowhere if that is negative; no two may go to the same place.  A NULL map is the
 * identity.
 */
void
symmetric_add(Symmetric *sum, const Symmetric *addend, const int *map)
{
	INVARIANT(map || addend->order <= sum->order);
	for (int i = 0; i < addend->order; i++)
	{
		int row = map ? map[i] : i;

		host_check_interrupts();
		if (!map && !addend->lo)
		{
			size_t at = triangle(i);

			if (sum->lo)
				kernels->axpy_precise(i + 1, 1, addend->hi + at, sum->hi + at, sum->lo + at);
			else
				kernels->axpy(i + 1, 1, addend->hi + at, sum->hi + at);
			continue;
		}
		for (int j = 0; j <= i && row >= 0; j++)
		{
			int column = map ? map[j] : j;
			DD value = symmetric_get(addend, i, j);

			if (column >= 0 && value.hi != 0)
				symmetric_increase(sum, row, column, value);
		}
	}
}

/*
 * Set product = matrix v, and return v' matrix v, all in double-double.  The matrix must be
 * precise.
 */
DD
symmetric_multiply(const Symmetric *matrix, const double *v_hi, const double *v_lo,
				   double *product_hi, double *product_lo)
{
	INVARIANT(matrix->lo);
	for (int i = 0; i < matrix->order; i++)
	{
		const double *hi = matrix->hi + triangle(i);
		const double *lo = matrix->lo + triangle(i);
		DD sum = kernels->dot_precise(i + 1, hi, lo, v_hi, v_lo);

		host_check_interrupts();
		product_hi[i] = sum.hi;
		product_lo[i] = sum.lo;
		kernels->axpy(i, v_hi[i], lo, product_lo);
		kernels->axpy(i, v_lo[i], hi, product_lo);
		kernels->axpy_precise(i, v_hi[i], hi, product_hi, product_lo);
	}
	return kernels->dot_precise(matrix->order, v_hi, v_lo, product_hi, product_lo);
}

/*
 * Turn the cross-products of some columns, of which the first is all ones, into those of x[j] -
 * center[j].  center[0] is taken as 0.  With S[i] for the sum of column i and S'[i] for its centred
 * sum, element (i, j) loses center[i] S[j] + center[j] S'[i].  That can cancel badly, so the
 * products should be precise.
 */
void
symmetric_center(Symmetric *products, const double *center)
{
	DD *raw_sum = ALLOCATE(DD, products->order);

	for (int i = 0; i < products->order; i++)
		raw_sum[i] = symmetric_get(products, i, 0);

	for (int i = 1; i < products->order; i++)
	{
		DD shift = dd_from(center[i]);
		DD sum = dd_sub(raw_sum[i], dd_mul(shift, raw_sum[0]));

		host_check_interrupts();
		symmetric_set(products, i, 0, sum);
		for (int j = 1; j <= i; j++)
		{
			DD value = symmetric_get(products, i, j);

			if (center[i] != 0)
				value = dd_sub(value, dd_mul(shift, raw_sum[j]));
			if (center[j] != 0)
				value = dd_sub(value, dd_mul(dd_from(center[j]), sum));
			symmetric_set(products, i, j, value);
		}
	}
	host_free(raw_sum);
}

/* From such cross-products, centred or not, one column's sum of squares about its mean. */
double
symmetric_squares_about_mean(const Symmetric *products, int column)
{
	DD sum = symmetric_get(products, column, 0);
	DD of_mean = dd_div(dd_mul(sum, sum), symmetric_get(products, 0, 0));

	return dd_sub(symmetric_get(products, column, column), of_mean).hi;
}
