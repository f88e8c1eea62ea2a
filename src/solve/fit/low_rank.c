/*
 * low_rank.c
 *	  The variances of a sandwich whose meat comes from far fewer clusters than there are terms.
 *
 * The meat is then R' R for an R with only a row for each cluster.  With B B' for the inverse
 * Hessian, the variances are the sums of squares of the columns of R B B', which take no cubic
 * work.
 */
#include "solve/fit/low_rank.h"

#include "solve/linalg/kernels.h"
#include "solve/runtime/blas.h"

/* The columns of a product that one BLAS call computes.  A call cannot be cancelled. */
#define PANEL 128

/* Once no more than this fraction of any diagonal element is left, the rest is rounding. */
#define ROUNDING_PIVOT 1e-14

/* Find R by Cholesky's method, each time eliminating the column of which the most is left. */
static double *
find_short_root(const Symmetric *meat, int rank)
{
	size_t order = meat->order;
	double *root = ALLOCATE(double, (rank * order));
	double *explained = ALLOCATE(double, order);

	for (double *row = root; row < root + rank * order; row += order)
	{
		double most = ROUNDING_PIVOT;
		double scale;
		int pivot = -1;

		host_check_interrupts();
		for (int j = 0; j < meat->order; j++)
		{
			double whole = symmetric_get(meat, j, j).hi;

			if (whole > 0 && 1 - explained[j] / whole > most)
			{
				most = 1 - explained[j] / whole;
				pivot = j;
			}
		}
		if (pivot < 0)
			break;
		for (int j = 0; j < meat->order; j++)
			row[j] = meat->hi[symmetric_index(pivot, j)];
		scale = 1 / sqrt(most * row[pivot]);
		for (const double *earlier = root; earlier < row; earlier += order)
			kernels->axpy(meat->order, -earlier[pivot], earlier, row);
		for (int j = 0; j < meat->order; j++)
		{
			row[j] *= scale;
			explained[j] += row[j] * row[j];
		}
	}
	return root;
}

/*
 * The variances of the user's coefficients, as a new vector.  "bread" is the upper triangular B,
 * and "rank" is no less than the meat's.
 */
double *
low_rank_variances(const Problem *problem, const double *bread, const Symmetric *meat, int rank)
{
	int order = problem->nterms;
	double *rows = find_short_root(meat, rank);
	double *whitened = ALLOCATE(double, ((size_t) rank * order));
	double *variances = ALLOCATE(double, order);

	for (int first = 0; first < order; first += PANEL)
	{
		int count = LESSER(PANEL, order - first);

		host_check_interrupts();
		host_blas()->dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rank, count, first + count, 1,
						   rows, order, bread + first, order, 0, whitened + first, order);
	}
	for (int first = 0; first < order; first += PANEL)
	{
		host_check_interrupts();
		host_blas()->dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rank,
						   LESSER(PANEL, order - first), order - first, 1, whitened + first, order,
						   bread + (size_t) first * order + first, order, 0, rows + first, order);
	}
	for (double *row = rows; row < rows + (size_t) rank * order; row += order)
	{
		row[0] -= kernels->dot(order - 1, problem->center + 1, row + 1);
		for (int j = 0; j < order; j++)
			variances[j] += row[j] * row[j];
	}
	host_free(rows);
	host_free(whitened);
	return variances;
}
