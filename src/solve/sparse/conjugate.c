/*
 * conjugate.c
 *	  A penalised Newton step, from nothing but products with the Hessian.
 *
 * At the parameters b, with the gradient g and the Hessian H, the step d minimises the model
 *
 *	  g' d + d' H d / 2 + sum(l1 |b + d|)
 *
 * Without an L1 penalty that is one run of conjugate gradients, with a diagonal preconditioner M.
 * Progress is measured by the "norm" of the model's slope r, which is the root of r' M^-1 r.
 *
 * With one, the model is a quadratic on each "face", where some parameters are held at zero and the
 * others keep their signs.  Each round frees the zeros whose slope exceeds their penalty, runs
 * conjugate gradients on that face while it still looks like the right one, and then stops at zero
 * the parameters that would cross it.
 */
#include "solve/sparse/conjugate.h"

#include <float.h>
#include <string.h>

/* The most products for one step.  An unfinished step still lowers the objective. */
#define MAX_PRODUCTS 2000

/*
 * Dependent columns make the Hessian singular.  A direction is taken to have at least this fraction
 * of the curvature that M gives it, which keeps the move finite.
 */
#define LEAST_CURVATURE 1e-12

/*
 * With more columns than rows, most of a ridge's eigenvalues are just its penalty, and scaling by
 * the diagonal would spread them out.  So M then has only this share of the loss's diagonal, as in
 * liblinear.
 */
#define WIDE_SHARE 0.01

/* Leave a face once stopping the crossers at zero would cost about this share of the gain. */
#define CROSSING_SHARE 0.1

/* A move that is cut off at zero must gain this share of what its slope promises. */
#define LEAST_GAIN 0.01
#define MAX_CUTS 30

/* The workspace for steps over up to ncolumns columns. */
Conjugate *
conjugate_create(SparseLoss *loss, const Problem *problem, int ncolumns)
{
	Conjugate *conjugate = ALLOCATE(Conjugate, 1);
	size_t count = (size_t) problem->nscores * ncolumns;
	double *memory = ALLOCATE(double, 10 * count + ncolumns);

	*conjugate = (Conjugate){.loss = loss,
							 .nscores = problem->nscores,
							 .first_free = problem->options->intercept ? 0 : problem->nscores,
							 .is_wide = ncolumns > problem->data->nrows,
							 .l1 = memory,
							 .l2 = memory + count,
							 .point = memory + 2 * count,
							 .slope = memory + 3 * count,
							 .sign = memory + 4 * count,
							 .inverse = memory + 5 * count,
							 .residual = memory + 6 * count,
							 .direction = memory + 7 * count,
							 .product = memory + 8 * count,
							 .move = memory + 9 * count,
							 .diagonal = memory + 10 * count};
	return conjugate;
}

/* Choose the face at the point, set the residual and the preconditioner, and return the norm. */
static double
open_face(Conjugate *c)
{
	double squares = 0;
	double share = c->is_wide && !c->has_l1 ? WIDE_SHARE : 1;

	for (int i = 0, column = 0; i < c->count; column++)
	{
		for (int end = i + c->nscores; i < end; i++)
		{
			double point = c->point[i];
			double curvature = share * c->diagonal[column] + c->l2[i];
			bool is_held = i < c->first_free || (point == 0 && c->l1[i] > 0 &&
												 (c->is_cautious || fabs(c->slope[i]) <= c->l1[i]));

			c->sign[i] =
				is_held || c->l1[i] == 0 ? 0 : copysign(1, point != 0 ? point : -c->slope[i]);
			c->residual[i] = -c->slope[i] - c->sign[i] * c->l1[i];

			/* A parameter with next to no curvature would be thrown far past zero. */
			if (c->sign[i] != 0 && c->residual[i] * point < 0)
				curvature = GREATER(curvature, -c->residual[i] / point);
			c->inverse[i] = is_held || !(curvature > DBL_MIN) ? 0 : 1 / curvature;
			squares += c->residual[i] * c->residual[i] * c->inverse[i];
		}
	}
	return sqrt(squares);
}

/* Set the product to the model's Hessian times the direction, and return their dot product. */
static double
multiply(Conjugate *c)
{
	double *restrict product = c->product;

	c->loss->multiply(c->loss, c->direction, product);
	for (int i = 0; i < c->count; i++)
		product[i] += c->l2[i] * c->direction[i];
	return kernels->dot(c->count, c->direction, product);
}

/*
 * Has the move made another face look better?  It has if it takes parameters too far past zero for
 * its gain, or if those held at zero have come to have a greater norm than the free ones.
 */
static bool
has_left_face(const Conjugate *c, double gain, double squares)
{
	double crossing_cost = 0;
	double held_squares = 0;

	for (int i = c->nscores, column = 1; i < c->count; column++)
	{
		for (int end = i + c->nscores; i < end; i++)
		{
			double curvature = c->diagonal[column] + c->l2[i];
			double beyond = LESSER(c->sign[i] * (c->point[i] + c->move[i]), 0);
			double excess = fabs(c->residual[i]) - c->l1[i];

			crossing_cost += curvature * beyond * beyond / 2;
			if (c->sign[i] == 0 && excess > 0 && curvature > 0)
				held_squares += excess * excess / curvature;
		}
	}
	return crossing_cost > CROSSING_SHARE * gain || (held_squares > squares && !c->is_cautious);
}

/*
 * Set the move by conjugate gradients on the present face, whose norm is given, and keep the
 * residual up to date with it.  Returns the number of products that this took.
 */
static int
descend_face(Conjugate *c, double norm, double target, int max_products)
{
	double *restrict direction = c->direction;
	double *restrict scaled = c->product;
	double squares = norm * norm;
	double gain = 0;
	int nproducts = 0;

	memset(c->move, 0, c->count * sizeof(double));
	for (int i = 0; i < c->count; i++)
		direction[i] = c->inverse[i] * c->residual[i];
	while (nproducts++ < max_products)
	{
		double curvature = multiply(c);
		double length = squares / GREATER(curvature, LEAST_CURVATURE * squares);
		double previous = squares;

		kernels->axpy(c->count, length, direction, c->move);
		kernels->axpy(c->count, -length, c->product, c->residual);
		gain += length * squares / 2;

		for (int i = 0; i < c->count; i++)
			scaled[i] = c->inverse[i] * c->residual[i];
		squares = kernels->dot(c->count, scaled, c->residual);
		if (!(squares > target * target) || !(curvature > LEAST_CURVATURE * previous) ||
			(c->has_l1 && has_left_face(c, gain, squares)))
			break;
		for (int i = 0; i < c->count; i++)
			direction[i] = scaled[i] + squares / previous * direction[i];
	}
	return nproducts;
}

/* Set the direction to a fraction of the move, cut off at zero.  Returns true if any was cut. */
static bool
cut_at_zero(Conjugate *c, double fraction)
{
	bool is_cut = false;

	for (int i = 0; i < c->count; i++)
	{
		bool crosses = c->sign[i] * (c->point[i] + fraction * c->move[i]) < 0;

		c->direction[i] = crosses ? -c->point[i] : fraction * c->move[i];
		is_cut |= crosses;
	}
	return is_cut;
}

/* The least fraction of the move that brings a parameter to zero, or 1 if none does. */
static double
first_crossing(const Conjugate *c)
{
	double least = 1;

	for (int i = 0; i < c->count; i++)
	{
		if (c->sign[i] != 0 && c->point[i] * c->move[i] < 0)
			least = LESSER(least, -c->point[i] / c->move[i] * (1 + 4 * DBL_EPSILON));
	}
	return least;
}

/*
 * Take as much of the move as lowers the model, and update the slope.  Adds the products that this
 * took to *nproducts, and returns false if the point could not be moved.
 */
static bool
take_move(Conjugate *c, int *nproducts)
{
	double fraction = 1;

	c->is_cautious = false;
	if (!c->has_l1 || !cut_at_zero(c, 1))
	{
		kernels->axpy(c->count, 1, c->move, c->point);
		for (int i = 0; i < c->count; i++)
			c->slope[i] = -c->residual[i] - c->sign[i] * c->l1[i];
		return true;
	}
	for (int cuts = 0; cuts < MAX_CUTS; cuts++)
	{
		double curvature = multiply(c);
		double promise = 0;
		double crossing, shorter;

		++*nproducts;
		for (int i = 0; i < c->count; i++)
			promise -= (c->slope[i] + c->sign[i] * c->l1[i]) * c->direction[i];
		if (promise > 0 && promise - curvature / 2 >= LEAST_GAIN * promise)
		{
			kernels->axpy(c->count, 1, c->direction, c->point);
			kernels->axpy(c->count, 1, c->product, c->slope);
			return true;
		}

		/* Stopping short of every crossing would leave the face as it is, round after round. */
		crossing = first_crossing(c);
		shorter = fraction * GREATER(LESSER(promise / curvature, 0.5), 0.1);
		fraction = shorter < crossing && crossing < fraction ? crossing : shorter;
		c->is_cautious = true;
		cut_at_zero(c, fraction);
	}
	return false;
}

/* Start on a step for which the caller has set the inputs, and return the norm at its start. */
double
conjugate_begin(Conjugate *conjugate)
{
	conjugate->is_cautious = false;
	return open_face(conjugate);
}

/* Move the point until the norm falls from what conjugate_begin() returned to the target. */
void
conjugate_solve(Conjugate *conjugate, double norm, double target)
{
	int nproducts = 0;

	while (norm > target && nproducts < MAX_PRODUCTS)
	{
		nproducts += descend_face(conjugate, norm, target, MAX_PRODUCTS - nproducts);
		if (!take_move(conjugate, &nproducts) || !conjugate->has_l1)
			break;
		norm = open_face(conjugate);
		if (norm <= target && conjugate->is_cautious)
			norm = conjugate_begin(conjugate);
	}
}
