/*
 * quadratic.c
 *	  Half the squared error, as an objective over a linear fit's cross-products.
 *
 * The residuals are the columns, response included, times v = (parameters, -1).  So with A the
 * cross-products, the gradient is the start of A v, and the loss is v'A v / 2.
 */
#include "solve/quadratic.h"

#include <string.h>

#include "solve/blas.h"
#include "solve/kernels.h"

typedef struct Quadratic
{
	Objective objective;
	const Problem *problem;
	Symmetric held_out; /* the products of the fold that is left out, if one is */
	double *v;
	double *product;
	double *held_out_product;
} Quadratic;

static double
quadratic_form(const Symmetric *matrix, const double *v, double *product)
{
	host_check_interrupts();
	host_blas()->dspmv(CblasRowMajor, CblasLower, matrix->order, 1, matrix->hi, v, 1, 0, product,
					   1);
	return kernels->dot(matrix->order, v, product) / 2;
}

static double
evaluate(Objective *objective, const double *parameters, double *gradient, Symmetric *hessian)
{
	Quadratic *quadratic = (Quadratic *) objective;
	const Problem *problem = quadratic->problem;
	const Symmetric *products = problem->data->products;
	const Symmetric *held_out = &quadratic->held_out;
	double scale = problem->data->weight / (problem->data->weight - objective->held_out_weight);
	int count = problem->nterms;
	double loss;

	memcpy(quadratic->v, parameters, count * sizeof(double));
	quadratic->v[0] -= problem->center[count];
	quadratic->v[count] = -1;
	loss = quadratic_form(products, quadratic->v, quadratic->product);
	if (held_out->hi)
	{
		objective->held_out_loss =
			quadratic_form(held_out, quadratic->v, quadratic->held_out_product);
		loss -= objective->held_out_loss;
		kernels->axpy(count, -1, quadratic->held_out_product, quadratic->product);
	}
	for (int i = 0; i < count; i++)
		gradient[i] = scale * quadratic->product[i];

	if (hessian)
	{
		symmetric_free(hessian);
		*hessian = symmetric_create(count, false);
		for (int i = 0; i < count; i++)
		{
			host_check_interrupts();
			for (size_t at = triangle(i); at < triangle(i + 1); at++)
				hessian->hi[at] =
					scale * (products->hi[at] - (held_out->hi ? held_out->hi[at] : 0));
		}
	}
	return loss < 0 ? 0 : scale * loss;
}

static void
hold_out(Objective *objective, int fold, int nfolds)
{
	Quadratic *quadratic = (Quadratic *) objective;
	Source *source = quadratic->problem->data->source;
	Pass pass = problem_pass(quadratic->problem, NULL, PRODUCTS_DESIGN);
	PassResult result = {0};

	pass.fold = fold;
	pass.nfolds = nfolds;
	symmetric_free(&quadratic->held_out);
	if (nfolds > 0)
		source->run(source, &pass, &result);
	quadratic->held_out = result.products;
	objective->held_out_weight = result.weight;
}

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
	quadratic->v = ALLOCATE(double, order);
	quadratic->product = ALLOCATE(double, order);
	quadratic->held_out_product = ALLOCATE(double, order);
	return &quadratic->objective;
}
