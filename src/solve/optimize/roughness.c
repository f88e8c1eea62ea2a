/*
 * roughness.c
 *	  The penalty on a fit's smooth parts.
 *
 * Each shape is a sum of squares:
 *
 *	  curve		the differences between neighbouring knots, which flatten it;
 *				each knot's distance from the chord between its neighbours, which straightens it;
 *				the effect of a missing value
 *	  levels	the effects themselves, as for a random intercept
 *	  pair		the cells' effects;
 *				for each side that is a curve, the differences between neighbouring cells
 *
 * For evenly spaced knots, the distance from the chord is half the second difference.  Unlike that,
 * it is zero for a straight line however the knots are spaced.  Unlike a second derivative, it does
 * not depend on the units, nor become huge or tiny beside a code such as 99999.
 *
 * Adding a constant to a curve changes neither of its first two shapes, and the intercept can take
 * it back.  So one knot, the anchor, is held at zero until the fit is done.  That makes every block
 * positive definite, and has a missing value shrink towards the effect of the median row.
 */
#include "solve/optimize/roughness.h"

#include <string.h>

/*
 * The range of a lambda, as a multiple of the part's weight.  At the top a curve has only a small
 * fraction of a degree of freedom left in that shape, and the Hessian's pivots are still far from
 * rounding.  The bottom is for data with next to no noise.
 */
#define MOST_LAMBDA 1e5
#define LEAST_LAMBDA 1e-10

/*
 * The lambda that straightens a curve grows with the cube of its knots, so with fewer than this
 * many, the top of its range is lower in that proportion.  Any higher, the degrees of freedom left
 * in the bends would be lost in rounding, and the order of the rows would steer the tuning.
 */
#define FEW_KNOTS 32.0

/*
 * The first shape is the one that makes a block definite.  It is kept above this share of the
 * others, or it would be lost in their rounding.
 */
#define LEAST_SHARE 1e-10

/* A lambda starts at this multiple of the weight for each term, which shrinks a little. */
#define FIRST_LAMBDA 0.1

/* The first two shapes of a curve that has bends. */
#define SLOPES 0
#define BENDS 1

/* Add the square of a weighted sum of "count" terms, which lie "stride" apart from "first" on. */
static void
add_square(Band *shape, int first, int stride, const double *weights, int count)
{
	for (int i = 0; i < count; i++)
	{
		for (int j = i; j < count; j++)
			band_column(shape, first + i * stride)[(size_t) (j - i) * stride] +=
				weights[i] * weights[j];
	}
}

static Band *
add_shape(Smooth *smooth)
{
	smooth->shapes[smooth->nshapes] = band_create(smooth->penalty.order, smooth->penalty.width);
	return &smooth->shapes[smooth->nshapes++];
}

static void
add_ridge(Smooth *smooth, int first)
{
	Band *shape = add_shape(smooth);

	for (int i = first; i < shape->order; i++)
		band_column(shape, i)[0] = 1;
}

static const double difference[] = {-1, 1};

static void
shape_curve(Smooth *smooth)
{
	const double *knots = smooth->part->knots;
	int nknots = smooth->part->nknots;
	Band *slopes = nknots > 1 ? add_shape(smooth) : NULL;
	Band *bends = nknots > 2 ? add_shape(smooth) : NULL;

	for (int k = 0; k + 1 < nknots; k++)
		add_square(slopes, k, 1, difference, 2);
	for (int k = 0; k + 2 < nknots; k++)
	{
		double along = (knots[k + 1] - knots[k]) / (knots[k + 2] - knots[k]);

		add_square(bends, k, 1, (double[]){1 - along, -1, along}, 3);
	}
	if (nknots > 0 && nknots < smooth->part->count)
		add_ridge(smooth, nknots);
	for (int i = 0; i < smooth->nshapes; i++)
		band_clear_line(&smooth->shapes[i], smooth->anchor);
}

static void
shape_pair(Smooth *smooth)
{
	const Part *part = smooth->part;
	int strides[2] = {1, part->nbins[0]};

	add_ridge(smooth, 0);
	for (int side = 0; side < 2; side++)
	{
		Band *shape = part->nranges[side] > 1 ? add_shape(smooth) : NULL;

		for (int cell = 0; shape && cell < part->count; cell++)
		{
			if (cell / strides[side] % part->nbins[side] + 1 < part->nranges[side])
				add_square(shape, cell, strides[side], difference, 2);
		}
	}
}

/* The width of the band that holds both a part's penalty and its block of the Hessian. */
static int
band_width(const Part *part)
{
	if (part->kind == PART_CURVE)
		return 2;
	if (part->kind == PART_PAIR && part->nranges[1] > 1)
		return part->nbins[0];
	return part->kind == PART_PAIR && part->nranges[0] > 1;
}

/* A row's terms in a smooth part sum to 1, so their products with the constant give its weight. */
static void
smooth_init(Smooth *smooth, const Part *part, const Symmetric *hessian)
{
	smooth->part = part;
	smooth->anchor = part->kind == PART_CURVE ? part->anchor : -1;
	smooth->penalty = band_create(part->count, band_width(part));
	smooth->factor = band_create(part->count, band_width(part));
	smooth->scratch = band_create(part->count, band_width(part));
	if (part->kind == PART_CURVE)
		shape_curve(smooth);
	else if (part->kind == PART_PAIR)
		shape_pair(smooth);
	else
		add_ridge(smooth, 0);

	for (int i = 0; i < part->count; i++)
		smooth->weight += symmetric_get(hessian, part->first + i, 0).hi;
	for (int i = 0; i < MAX_SHAPES; i++)
		smooth->most_precisions[i] = INFINITY;
	smooth_start_lambdas(smooth, true);
}

/*
 * Give a part's lambdas their first guesses.  A stiff curve has its bends penalised as much as its
 * slopes are over its whole length, and a supple one as much as they are over one knot.
 */
void
smooth_start_lambdas(Smooth *smooth, bool stiff)
{
	const Part *part = smooth->part;
	double lambdas[MAX_SHAPES];

	for (int i = 0; i < MAX_SHAPES; i++)
		lambdas[i] = FIRST_LAMBDA * smooth->weight / part->count;
	if (stiff && smooth_has_bends(smooth))
		lambdas[BENDS] *= part->nknots * part->nknots;
	smooth_set_lambdas(smooth, lambdas);
}

/* Is a curve that has bends nearer to the stiff start than to the supple one? */
bool
smooth_is_stiff(const Smooth *smooth)
{
	return smooth->lambdas[BENDS] > smooth->part->nknots * smooth->lambdas[SLOPES];
}

/*
 * The penalty for those of a fit's parts that are smooth, with first guesses for its lambdas.  The
 * Hessian, of the loss alone, gives those their scale.
 */
Roughness *
roughness_create(const Part *parts, int nparts, const Symmetric *hessian)
{
	Roughness *roughness = ALLOCATE(Roughness, 1);

	roughness->smooths = ALLOCATE(Smooth, nparts);
	for (const Part *part = parts; part < parts + nparts; part++)
	{
		if (part_is_smooth(part))
			smooth_init(&roughness->smooths[roughness->count++], part, hessian);
	}
	return roughness;
}

static double
most_lambda(const Smooth *smooth, int shape)
{
	double share = 1;

	if (shape == BENDS && smooth_has_bends(smooth))
		share = pow(LESSER(smooth->part->nknots / FEW_KNOTS, 1), 3);
	return share * MOST_LAMBDA * smooth->weight;
}

static double
least_lambda(const Smooth *smooth, int shape)
{
	double least = LEAST_LAMBDA * smooth->weight;

	for (int other = 1; shape == 0 && other < smooth->nshapes; other++)
		least = GREATER(least, LEAST_SHARE * smooth->lambdas[other]);
	return least;
}

/* Set a part's lambdas, as nearly as their limits allow, and all that follows from them. */
void
smooth_set_lambdas(Smooth *smooth, const double *lambdas)
{
	Band *penalty = &smooth->penalty;

	memset(penalty->values, 0, (size_t) penalty->order * (penalty->width + 1) * sizeof(double));
	for (int i = smooth->nshapes - 1; i >= 0; i--)
	{
		smooth->lambdas[i] =
			fmax(fmin(lambdas[i], most_lambda(smooth, i)), least_lambda(smooth, i));
		band_add(penalty, smooth->lambdas[i], &smooth->shapes[i]);
	}
	band_copy(&smooth->factor, penalty);
	band_factor(&smooth->factor);
	band_invert(&smooth->factor, &smooth->scratch);
	for (int i = 0; i < smooth->nshapes; i++)
		smooth->ranks[i] = smooth->lambdas[i] * band_trace(&smooth->scratch, &smooth->shapes[i]);
}

/* Has a shape's lambda reached the end of its range in this direction? */
bool
smooth_is_at_limit(const Smooth *smooth, int shape, bool upwards)
{
	return upwards ? smooth->lambdas[shape] >= most_lambda(smooth, shape)
				   : smooth->lambdas[shape] <= least_lambda(smooth, shape);
}

/*
 * Return the penalty at these parameters, and add its gradient to "gradient" unless that is NULL.
 * A straight curve has a huge lambda on its bends, whose terms cancel.  In float8 their rounding
 * would be larger than what the last steps of a fit gain.
 *
 * Here and below, "roughness" may be NULL for a fit that has no smooth parts.
 */
double
roughness_penalize(const Roughness *roughness, const double *parameters, double *gradient)
{
	double sum = 0;

	for (int s = 0; roughness && s < roughness->count; s++)
	{
		const Smooth *smooth = &roughness->smooths[s];
		int first = smooth->part->first;

		for (int i = 0; i < smooth->part->count; i++)
		{
			double pull = band_multiply_row(&smooth->penalty, i, parameters + first);

			sum += pull * parameters[first + i] / 2;
			if (gradient)
				gradient[first + i] += pull;
		}
	}
	return GREATER(sum, 0);
}

/* Add a multiple of S to a matrix over the terms. */
void
roughness_add_to(const Roughness *roughness, double multiplier, Symmetric *matrix)
{
	for (int s = 0; roughness && s < roughness->count; s++)
		band_add_to(&roughness->smooths[s].penalty, multiplier, matrix,
					roughness->smooths[s].part->first);
}
