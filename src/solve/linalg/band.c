/*
 * band.c
 *	  Symmetric matrices whose elements are all near the diagonal.
 *
 * The factors L D L' of such a matrix stay within its band, so they take time in proportion to its
 * order.  Its inverse is full, but the elements of that within the band follow from the factors and
 * from each other alone (Takahashi, Fagan and Chen 1973).  They are all that the trace of its
 * product with another band needs.
 *
 * Where a function takes two bands, they must have the same order and width.
 */
#include "solve/linalg/band.h"

#include <string.h>

#include "solve/linalg/kernels.h"

static inline int
count_values(const Band *band)
{
	return band->order * (band->width + 1);
}

/* How many elements of column i lie below the diagonal and within the matrix. */
static inline int
count_below(const Band *band, int i)
{
	return LESSER(band->width, band->order - 1 - i);
}

/* A matrix of zeros, in the host's memory. */
Band
band_create(int order, int width)
{
	return (Band){order, width, ALLOCATE(double, (size_t) (order + width) * (width + 1))};
}

/* Replace the elements of one band by another's. */
void
band_copy(Band *to, const Band *from)
{
	memcpy(to->values, from->values, count_values(from) * sizeof(double));
}

/* Add a multiple of one band to another. */
void
band_add(Band *sum, double multiplier, const Band *addend)
{
	kernels->axpy(count_values(sum), multiplier, addend->values, sum->values);
}

/* Set one row, and the column of the same number, to zeros. */
void
band_clear_line(Band *band, int line)
{
	for (int d = 0; d <= band->width; d++)
	{
		band_column(band, line)[d] = 0;
		if (d <= line)
			band_column(band, line - d)[d] = 0;
	}
}

/* Fill a band from the square of a matrix that starts at (first, first). */
void
band_take(Band *band, const Symmetric *matrix, int first)
{
	for (int i = 0; i < band->order; i++)
	{
		for (int d = 0; d <= count_below(band, i); d++)
			band_column(band, i)[d] = matrix->hi[triangle(first + i + d) + first + i];
	}
}

/* Add a multiple of a band to the square of a matrix that starts at (first, first). */
void
band_add_to(const Band *band, double multiplier, Symmetric *matrix, int first)
{
	for (int i = 0; i < band->order; i++)
	{
		for (int d = 0; d <= count_below(band, i); d++)
			symmetric_increase(matrix, first + i + d, first + i,
							   dd_from(multiplier * band_column(band, i)[d]));
	}
}

/* Add a multiple of the band's product with x to "sum". */
void
band_multiply(const Band *band, double multiplier, const double *x, double *sum)
{
	for (int i = 0; i < band->order; i++)
	{
		const double *column = band_column(band, i);
		double product = column[0] * x[i];

		for (int d = 1; d <= count_below(band, i); d++)
		{
			product += column[d] * x[i + d];
			sum[i + d] += multiplier * column[d] * x[i];
		}
		sum[i] += multiplier * product;
	}
}

/* One element of the band's product with x, summed precisely since it may cancel. */
double
band_multiply_row(const Band *band, int row, const double *x)
{
	DD sum = dd_from(0);

	for (int j = GREATER(row - band->width, 0); j <= row + count_below(band, row); j++)
	{
		double element = j < row ? band_column(band, j)[row - j] : band_column(band, row)[j - row];

		if (element != 0)
			sum = dd_add(sum, dd_mul(dd_from(element), dd_from(x[j])));
	}
	return sum.hi;
}

/* Return x' band x, for a band that has no negative eigenvalue. */
double
band_form(const Band *band, const double *x)
{
	double sum = 0;

	for (int i = 0; i < band->order; i++)
	{
		const double *column = band_column(band, i);
		double product = column[0] * x[i];

		for (int d = 1; d <= count_below(band, i); d++)
			product += 2 * column[d] * x[i + d];
		sum += product * x[i];
	}
	return GREATER(sum, 0);
}

/* Return the trace of the product of two bands. */
double
band_trace(const Band *a, const Band *b)
{
	double sum = 2 * kernels->dot(count_values(a), a->values, b->values);

	for (int i = 0; i < a->order; i++)
		sum -= band_column(a, i)[0] * band_column(b, i)[0];
	return sum;
}

/*
 * Replace a band by its factors: L below the diagonal, and the reciprocals of D on it.  A column
 * whose pivot is not positive is left out, so that solutions and the inverse have zeros there.
 */
void
band_factor(Band *band)
{
	int width = band->width;

	for (int i = 0; i < band->order; i++)
	{
		double *restrict column = band_column(band, i);

		column[0] = column[0] > 0 ? 1 / column[0] : 0;
		for (int d = 1; d <= width; d++)
		{
			double *restrict later = band_column(band, i + d);
			double multiplier = column[d] * column[0];

			for (int k = 0; k <= width - d; k++)
				later[k] -= multiplier * column[d + k];
			column[d] = multiplier;
		}
	}
}

/* Replace x by the inverse of the factored matrix times x. */
void
band_solve(const Band *factor, double *x)
{
	for (int i = 0; i < factor->order; i++)
	{
		for (int d = 1; d <= count_below(factor, i); d++)
			x[i + d] -= band_column(factor, i)[d] * x[i];
	}
	for (int i = factor->order - 1; i >= 0; i--)
	{
		double value = x[i] * band_column(factor, i)[0];

		for (int d = 1; d <= count_below(factor, i); d++)
			value -= band_column(factor, i)[d] * x[i + d];
		x[i] = value;
	}
}

/* Find the elements of the factored matrix's inverse that lie within the band. */
void
band_invert(const Band *factor, Band *inverse)
{
	int width = factor->width;

	for (int i = factor->order - 1; i >= 0; i--)
	{
		const double *restrict lower = band_column(factor, i);
		double *restrict column = band_column(inverse, i);

		memset(column, 0, (width + 1) * sizeof(double));
		column[0] = lower[0];
		for (int d = 1; d <= width; d++)
		{
			const double *restrict later = band_column(inverse, i + d);
			double sum = later[0] * lower[d];

			for (int k = 1; k <= width - d; k++)
			{
				sum += later[k] * lower[d + k];
				column[d + k] -= later[k] * lower[d];
			}
			column[d] -= sum;
			column[0] -= column[d] * lower[d];
		}
	}
}

/* The logarithm of the factored matrix's determinant, without the columns that were left out. */
double
band_log_determinant(const Band *factor)
{
	double sum = 0;

	for (int i = 0; i < factor->order; i++)
		sum -= band_column(factor, i)[0] > 0 ? log(band_column(factor, i)[0]) : 0;
	return sum;
}
