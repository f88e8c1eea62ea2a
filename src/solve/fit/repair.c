/*
 * repair.c
 *	  Making a multiway clustered covariance positive semi-definite.
 *
 * Its meat is a difference of sums of squares, so some combinations of the coefficients may get a
 * negative variance.  As Cameron, Gelbach and Miller (2011) propose and fixest does, the negative
 * eigenvalues are then set to zero.  The result depends on the terms' units and origins, so it is
 * the covariance of the user's coefficients that is repaired, not that of the centred terms.
 */
#include "solve/fit/repair.h"

#include "solve/linalg/eigen.h"
#include "solve/linalg/kernels.h"
#include "solve/linalg/squares.h"

/*
 * If raising a meat's diagonal by this fraction makes it positive definite, any negative eigenvalue
 * is only rounding, and needs no repair.
 */
#define ROUNDING_DAMPING 1e-12

/* A repair is reported if it raises some variance by more than this fraction. */
#define NOTICEABLE_CHANGE 1e-6

/* Does the meat have a negative eigenvalue, beyond rounding? */
bool
repair_is_needed(const Problem *problem, const Symmetric *meat)
{
	FactorInput input = {.matrix = meat, .order = problem->nterms, .fixed = problem->fixed};
	Factor *factor;
	bool is_needed;

	if (problem->options->ncluster_columns < 2)
		return false;
	for (int i = 0; i < problem->nterms; i++)
	{
		if (!problem->fixed[i] && symmetric_get(meat, i, i).hi < 0)
			return true;
	}
	factor = factor_create(problem->nterms);
	is_needed = !factor_fast(factor, &input, ROUNDING_DAMPING);
	factor_free(factor);
	return is_needed;
}

/* The product rows meat rows', as a new square matrix. */
static double *
multiply_out(const double *rows, const Symmetric *meat)
{
	size_t order = meat->order;
	double *square = ALLOCATE(double, (order * order));
	double *half;

	for (int i = 0; i < meat->order; i++)
	{
		host_check_interrupts();
		for (int j = 0; j < meat->order; j++)
			square[i * order + j] = meat->hi[symmetric_index(i, j)];
	}
	half = squares_multiply(meat->order, CblasNoTrans, rows, CblasNoTrans, square);
	host_free(square);
	square = squares_multiply(meat->order, CblasNoTrans, half, CblasTrans, rows);
	host_free(half);
	return square;
}

/*
 * Return a square root of the repaired sandwich, for the centred terms, or NULL if no eigenvalue is
 * positive.  "inverse" is the inverse Hessian, whose first row must be that of the user's
 * intercept.
 */
double *
repair_sandwich(Problem *problem, const double *inverse, const Symmetric *meat)
{
	size_t order = problem->nterms;
	double *root = multiply_out(inverse, meat);
	double *values = ALLOCATE(double, order);
	double *vectors = eigen_decompose(problem->nterms, root, values);
	bool has_variance = false;

	for (size_t k = 0; k < order; k++)
	{
		has_variance |= values[k] > 0;
		values[k] = sqrt(fmax(values[k], 0));
	}
	for (size_t i = 0; i < order; i++)
	{
		double *row = root + i * order;
		double before = row[i];

		host_check_interrupts();
		for (size_t k = 0; k < order; k++)
			row[k] = problem->fixed[i] ? 0 : vectors[k * order + i] * values[k];
		if (kernels->dot(problem->nterms, row, row) - before > NOTICEABLE_CHANGE * fabs(before))
			problem->fit->clusters.is_repaired = true;
		if (i > 0 && !problem->fixed[0])
			kernels->axpy(problem->nterms, problem->center[i], row, root);
	}
	host_free(vectors);
	return has_variance ? root : NULL;
}
