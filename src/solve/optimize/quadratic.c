/*
 * quadratic.c
 *	  Half the squared error, as an objective over a linear fit's cross-products.
 *
 * With the response as the last column of X, the residuals are -X v for v = (parameters, -1).  So
 * with A = X' W X, the loss is v' A v / 2, and its gradient is all but the last element of A v.  No
 * evaluation reads the rows.  A fold is left out by subtracting its own cross-products.
 *
 * The sum v' A v cancels if the fit is nearly perfect.  Once that is seen, it is taken in
 * double-double.
 */
#include "solve/optimize/quadratic.h"

#include <string.h>

#include "solve/linalg/kernels.h"
#include "solve/runtime/blas.h"

/*
 * Below this fraction of the response's sum of squares, a float8 loss has under seven good digits.
 */
#define CANCELLED_LOSS 1e-8

/* A vector in double-double. */
typedef struct PreciseVector
{
	double *hi;
	double *lo;
} PreciseVector;

typedef struct Quadratic
{
	Objective objective;
	const Problem *problem;
	bool has_cancelled; /* the loss has been below CANCELLED_LOSS */

	int fold;
	int nfolds;
	Symmetric held_out; /* the products of the fold that is left out, if one is */

	PreciseVector v;
	PreciseVector product;
	PreciseVector held_out_product;
} Quadratic;

static bool
is_precise(const Quadratic *quadratic)
{
	return quadratic->has_cancelled || quadratic->objective.careful;
}

static void
hold_out(Objective *objective, int fold, int nfolds)
{
	Quadratic *quadratic = (Quadratic *) objective;
	Source *source = quadratic->problem->data->source;
	Pass pass = problem_pass(quadratic->problem, PASS_DESIGN, NULL);
	PassResult result = {0};

	pass.fold = quadratic->fold = fold;
	pass.nfolds = quadratic->nfolds = nfolds;
	pass.precise = is_precise(quadratic);
	symmetric_free(&quadratic->held_out);
	if (nfolds > 0)
		source->run(source, &pass, &result);
	quadratic->held_out = result.products;
	objective->held_out_weight = result.weight;
}

/* Set product = matrix v, and return v' matrix v / 2. */
static double
quadratic_form(const Quadratic *quadratic, const Symmetric *matrix, PreciseVector product)
{
	PreciseVector v = quadratic->v;

	if (is_precise(quadratic))
	{
		double squares = symmetric_multiply(matrix, v.hi, v.lo, product.hi, product.lo).hi;

		kernels->axpy(matrix->order, 1, product.lo, product.hi);
		return GREATER(squares, 0) / 2;
	}
	host_check_interrupts();
	host_blas()->dspmv(CblasRowMajor, CblasLower, matrix->order, 1, matrix->hi, v.hi, 1, 0,
					   product.hi, 1);
	return kernels->dot(matrix->order, v.hi, product.hi) / 2;
}

/* The products of the terms, without the fold that is left out and scaled to make up for it. */
static Symmetric
take_hessian(const Quadratic *quadratic, double scale)
{
	const Symmetric *products = quadratic->problem->data->products;
	const double *held_out = quadratic->held_out.hi;
	int count = quadratic->problem->nterms;
	Symmetric hessian = symmetric_create(count, quadratic->objective.careful);

	for (int i = 0; i < count; i++)
	{
		host_check_interrupts();
		for (size_t at = triangle(i); at < triangle(i + 1); at++)
			hessian.hi[at] = scale * (products->hi[at] - (held_out ? held_out[at] : 0));
	}

	/* A careful run is never one of a search, so it has all the rows. */
	if (hessian.lo)
		memcpy(hessian.lo, products->lo, triangle(count) * sizeof(double));
	return hessian;
}

static double
evaluate(Objective *objective, const double *parameters, double *gradient, Symmetric *hessian)
{
	Quadratic *quadratic = (Quadratic *) objective;
	const Problem *problem = quadratic->problem;
	const Symmetric *products = problem->data->products;
	double scale = problem->data->weight / (problem->data->weight - objective->held_out_weight);
	int count = problem->nterms;
	DD intercept = dd_sum(parameters[0], -problem->center[count]);
	double loss;

	memcpy(quadratic->v.hi, parameters, count * sizeof(double));
	quadratic->v.hi[0] = intercept.hi;
	quadratic->v.lo[0] = intercept.lo;
	quadratic->v.hi[count] = -1;
	loss = quadratic_form(quadratic, products, quadratic->product);
	if (!is_precise(quadratic) && loss < CANCELLED_LOSS * symmetric_get(products, count, count).hi)
	{
		quadratic->has_cancelled = true;
		hold_out(objective, quadratic->fold, quadratic->nfolds);
		loss = quadratic_form(quadratic, products, quadratic->product);
	}

	if (quadratic->held_out.hi)
	{
		objective->held_out_loss =
			quadratic_form(quadratic, &quadratic->held_out, quadratic->held_out_product);
		loss -= objective->held_out_loss;
		kernels->axpy(count, -1, quadratic->held_out_product.hi, quadratic->product.hi);
	}
	for (int i = 0; i < count; i++)
		gradient[i] = scale * quadratic->product.hi[i];
	if (hessian)
	{
		symmetric_free(hessian);
		*hessian = take_hessian(quadratic, scale);
	}
	return loss < 0 ? 0 : scale * loss;
}

static PreciseVector
precise_vector_create(int count)
{
	return (PreciseVector){ALLOCATE(double, count), ALLOCATE(double, count)};
}

/*
 * The objective of a least squares problem, whose products problem_describe_products() must have
 * centred.  Holding a fold out needs the problem's source.
 */
Objective *
quadratic_objective(const Problem *problem)
{
	Quadratic *quadratic = ALLOCATE(Quadratic, 1);
	int order = problem->nterms + 1;
	double spread = problem->sd[order - 1] > 0 ? problem->sd[order - 1] : 1;

	quadratic->objective = (Objective){.evaluate = evaluate,
									   .hold_out = hold_out,
									   .quadratic = true,
									   .loss_unit = spread * spread * problem->data->weight /
													(double) problem->data->nrows,
									   .score_unit = spread};
	quadratic->problem = problem;
	quadratic->v = precise_vector_create(order);
	quadratic->product = precise_vector_create(order);
	quadratic->held_out_product = precise_vector_create(order);
	return &quadratic->objective;
}
