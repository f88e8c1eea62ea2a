/*
 * wald.c
 *	  The Wald F statistic of a linear fit that has robust errors.
 */
#include "solve/fit/wald.h"

#include <string.h>

#include "solve/linalg/kernels.h"
#include "solve/linalg/squares.h"

/* A covariance with a pivot this small is singular but for rounding. */
#define SINGULAR_PIVOT 1e-10

/*
 * The Wald statistic b' V^-1 b of all the coefficients but the intercept, over their number; or NaN
 * if V is singular, as it is with fewer clusters than coefficients.
 *
 * V itself may be too ill-conditioned to invert.  But V = B W B', where the "bread" B is upper
 * triangular and W = C C' is the covariance of z = B^-1 b, which is close to a multiple of the
 * identity.  The intercept comes first, so the other coefficients are zero exactly when the other
 * elements of z are, and testing those gives the same statistic.
 */
double
wald_f(const Problem *problem, const double *parameters, const double *bread,
	   const double *whitened_root)
{
	size_t order = problem->nterms;
	double *square =
		squares_multiply((int) order, CblasNoTrans, whitened_root, CblasTrans, whitened_root);
	double *z = ALLOCATE(double, order);
	double *solved = ALLOCATE(double, order);
	bool *untested = memcpy(ALLOCATE(bool, order), problem->fixed, order * sizeof(bool));
	Symmetric covariance = symmetric_create((int) order, false);
	FactorInput input = {.matrix = &covariance, .order = (int) order, .fixed = untested};
	Factor *factor = factor_create((int) order);
	double statistic = NAN;

	untested[0] = true;
	for (int i = (int) order - 1; i >= 0; i--)
	{
		const double *row = bread + i * order;

		host_check_interrupts();
		memcpy(covariance.hi + triangle(i), square + i * order, (i + 1) * sizeof(double));
		if (!untested[i])
			z[i] = (parameters[i] - kernels->dot((int) order, row, z)) / row[i];
	}
	host_free(square);
	if (factor_fast(factor, &input, 0) && factor->size > 0 && factor->least_pivot > SINGULAR_PIVOT)
	{
		factor_solve(factor, z, solved);
		statistic = kernels->dot((int) order, z, solved) / factor->size;
	}
	factor_free(factor);
	symmetric_free(&covariance);
	return statistic;
}

/*
 * As wald_f(), from the factor L of a well-conditioned Hessian H.  This overwrites the meat M.
 *
 * With V^-1 = H M^-1 H, the statistic is the least value of u' M^-1 u, where u is H b less any
 * multiple of the intercept's column h of H.  Adding a multiple of h h' to M changes only the
 * intercept's variance, and leaves M singular only if the other coefficients' covariance is.
 */
double
wald_f_from_meat(const Problem *problem, const double *parameters, const Factor *hessian,
				 Symmetric *meat)
{
	int order = problem->nterms;
	int nuntested = !problem->fixed[0];
	int ntested = hessian->rank - nuntested;
	double *z = ALLOCATE(double, order);
	double *u = ALLOCATE(double, order);
	double *h = ALLOCATE(double, order);
	double *solved = ALLOCATE(double, order);
	double spread = meat->hi[0] / factor_pivot(hessian, 0);
	FactorInput input = {
		.matrix = meat, .order = order, .fixed = problem->fixed, .only_to_solve = true};
	Factor *factor;
	double statistic = NAN;

	if (problem->options->ncluster_columns == 1 && problem->fit->clusters.count <= ntested)
		return NAN;
	for (int i = 0; i < hessian->size; i++)
	{
		host_check_interrupts();
		if (!problem->fixed[hessian->kept[i]])
			kernels->axpy(i + 1, parameters[hessian->kept[i]], factor_row(hessian, i), z);
	}
	z[0] *= 1 - nuntested;
	for (int i = 0; i < hessian->size; i++)
	{
		int term = hessian->kept[i];

		host_check_interrupts();
		u[term] = kernels->dot(i + 1, factor_row(hessian, i), z);
		h[term] = nuntested * factor_row(hessian, i)[0];
		kernels->axpy(term + 1, spread * h[term], h, meat->hi + triangle(term));
	}

	factor = factor_create(order);
	if (factor_fast(factor, &input, 0) && factor->least_pivot > SINGULAR_PIVOT)
	{
		factor_solve(factor, h, solved);
		if (nuntested > 0)
			kernels->axpy(order, -kernels->dot(order, u, solved) / kernels->dot(order, h, solved),
						  h, u);
		factor_solve(factor, u, solved);
		statistic = kernels->dot(order, u, solved) / ntested;
	}
	factor_free(factor);
	return statistic;
}
