/*
 * eigen.c
 *	  The eigenvalues and eigenvectors of a symmetric matrix.
 *
 * Householder reflections make the matrix tridiagonal, and implicit QL steps with Wilkinson's shift
 * make that diagonal; see Golub and Van Loan, Matrix Computations, section 8.3.  LAPACK does the
 * same, but a call of it could not be cancelled.
 *
 * The rows of a covariance differ in size as the terms' units do.  Both stages keep the small rows
 * accurate if they come first, so the rows are sorted by size.
 */
#include "solve/linalg/eigen.h"

#include <float.h>
#include <string.h>

#include "solve/linalg/kernels.h"

/* An eigenvalue takes two or three steps.  What is left after this many is only rounding. */
#define MOST_STEPS 60

/*
 * The matrix is vectors' T vectors, where T is tridiagonal and the rows of "vectors" orthonormal.
 */
typedef struct Tridiagonal
{
	int order;
	double *diagonal;
	double *beside; /* element i is T[i][i + 1] */
	double *vectors;
} Tridiagonal;

/* The numbers of the rows, in rising order of their diagonal elements' magnitudes. */
static int *
sort_rows(size_t order, const double *matrix)
{
	int *rows = ALLOCATE(int, order);

	for (size_t i = 0; i < order; i++)
	{
		size_t at = i;

		host_check_interrupts();
		for (; at > 0 && fabs(matrix[rows[at - 1] * (order + 1)]) > fabs(matrix[i * (order + 1)]);
			 at--)
			rows[at] = rows[at - 1];
		rows[at] = (int) i;
	}
	return rows;
}

/*
 * Replace x by the unit vector u for which I - 2 u u' takes x to a multiple of its last axis, and
 * return that multiple.  Zeros stay zeros.
 */
static double
make_mirror(int length, double *x)
{
	double peak = 0;
	double norm, divisor;

	for (int j = 0; j < length; j++)
		peak = GREATER(peak, fabs(x[j]));
	if (peak == 0)
		return 0;
	for (int j = 0; j < length; j++)
		x[j] /= peak;
	norm = copysign(sqrt(kernels->dot(length, x, x)), x[length - 1]);
	x[length - 1] += norm;
	divisor = sqrt(2 * norm * x[length - 1]);
	for (int j = 0; j < length; j++)
		x[j] /= divisor;
	return -norm * peak;
}

/* Reflect the first "length" rows and columns of a packed triangle in a mirror. */
static void
reflect(int length, const double *mirror, double *packed, double *work)
{
	memset(work, 0, length * sizeof(double));
	for (int i = 0; i < length; i++)
	{
		work[i] = kernels->dot(i + 1, packed + triangle(i), mirror);
		kernels->axpy(i, mirror[i], packed + triangle(i), work);
	}
	kernels->axpy(length, -kernels->dot(length, work, mirror), mirror, work);
	for (int i = 0; i < length; i++)
	{
		kernels->axpy(i + 1, -2 * mirror[i], work, packed + triangle(i));
		kernels->axpy(i + 1, -2 * work[i], mirror, packed + triangle(i));
	}
}

/* Fill in *t for a packed triangle.  Each row is overwritten by the mirror that cleared it. */
static void
tridiagonalize(Tridiagonal *t, double *packed, double *work)
{
	for (int i = t->order - 1; i >= 0; i--)
	{
		double *row = packed + triangle(i);

		host_check_interrupts();
		t->diagonal[i] = row[i];
		if (i > 0)
			t->beside[i - 1] = make_mirror(i, row);
		reflect(i, row, packed, work);
	}
	for (int i = 0; i < t->order; i++)
	{
		double *vector = t->vectors + (size_t) i * t->order;

		host_check_interrupts();
		vector[i] = 1;
		for (int k = i + 1; k < t->order; k++)
			kernels->axpy(k, -2 * kernels->dot(k, vector, packed + triangle(k)),
						  packed + triangle(k), vector);
	}
}

static void
rotate(int length, double cosine, double sine, double *restrict upper, double *restrict lower)
{
	for (int j = 0; j < length; j++)
	{
		double old = lower[j];

		lower[j] = sine * upper[j] + cosine * old;
		upper[j] = cosine * upper[j] - sine * old;
	}
}

/* One QL step on the rows from "first" to "last", which chases a bulge from the bottom up. */
static void
take_step(Tridiagonal *t, int first, int last)
{
	double *d = t->diagonal;
	double *e = t->beside;
	double gap = (d[first + 1] - d[first]) / (2 * e[first]);
	double pivot = d[last] - d[first] + e[first] / (gap + copysign(hypot(gap, 1), gap));
	double sine = 1, cosine = 1, moved = 0;

	for (int i = last - 1; i >= first; i--)
	{
		double *vector = t->vectors + (size_t) i * t->order;
		double bulge = sine * e[i];
		double kept = cosine * e[i];
		double radius = hypot(bulge, pivot);
		double mixed;

		e[i + 1] = i + 1 < last ? radius : 0;
		d[i + 1] -= moved;

		/* After an underflow the matrix has split here, and the next step takes the upper part. */
		if (radius == 0)
			return;
		sine = bulge / radius;
		cosine = pivot / radius;
		mixed = (d[i] - d[i + 1]) * sine + 2 * cosine * kept;
		moved = sine * mixed;
		d[i + 1] += moved;
		pivot = cosine * mixed - kept;
		rotate(t->order, cosine, sine, vector, vector + t->order);
	}
	d[first] -= moved;
	e[first] = pivot;
}

static void
diagonalize(Tridiagonal *t)
{
	for (int first = 0; first < t->order; first++)
	{
		for (int count = 0; count < MOST_STEPS; count++)
		{
			int last = first;

			host_check_interrupts();
			while (last + 1 < t->order &&
				   fabs(t->beside[last]) > DBL_EPSILON * sqrt(fabs(t->diagonal[last])) *
											   sqrt(fabs(t->diagonal[last + 1])))
				last++;
			if (last == first)
				break;
			take_step(t, first, last);
		}
	}
}

/*
 * Set the eigenvalues of a square, row-major matrix, in no particular order.  Returns a new square
 * matrix whose rows are their unit eigenvectors.
 */
double *
eigen_decompose(int order, const double *matrix, double *values)
{
	int *rows = sort_rows(order, matrix);
	double *packed = ALLOCATE(double, triangle(order));
	double *work = ALLOCATE(double, order);
	Tridiagonal t = {order, values, ALLOCATE(double, order),
					 ALLOCATE(double, ((size_t) order * order))};

	for (int i = 0; i < order; i++)
	{
		host_check_interrupts();
		for (int j = 0; j <= i; j++)
			packed[triangle(i) + j] = matrix[(size_t) rows[i] * order + rows[j]];
	}
	tridiagonalize(&t, packed, work);
	host_free(packed);
	diagonalize(&t);
	for (int i = 0; i < order; i++)
	{
		double *vector = t.vectors + (size_t) i * order;

		host_check_interrupts();
		memcpy(work, vector, order * sizeof(double));
		for (int j = 0; j < order; j++)
			vector[rows[j]] = work[j];
	}
	return t.vectors;
}
