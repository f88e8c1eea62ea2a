/*
 * roughness.h
 *	  The penalty on a fit's smooth parts.
 *
 * It is b' S b / 2, where S has a block for each smooth part.  A block is a sum of a few fixed
 * "shapes", each times its own smoothing parameter, lambda.
 */
#ifndef PGFIT_SOLVE_ROUGHNESS_H
#define PGFIT_SOLVE_ROUGHNESS_H

#include "solve/linalg/band.h"
#include "solve/optimize/part.h"

#define MAX_SHAPES 3

/* One smooth part's block of S. */
typedef struct Smooth
{
	const Part *part;
	int anchor; /* the position of a term that is held at zero, or -1 */

	int nshapes;
	Band shapes[MAX_SHAPES];
	double lambdas[MAX_SHAPES];
	double weight; /* the sum of the part's block of the Hessian, which bounds the lambdas */

	/* What the sweeps let each lambda over the dispersion rise to; see tune.c. */
	double most_precisions[MAX_SHAPES];

	/* These follow from the lambdas; see smooth_set_lambdas(). */
	Band penalty;
	Band factor;
	double ranks[MAX_SHAPES]; /* the trace of penalty^-1 lambda shape; they sum to the rank */

	Band scratch;
} Smooth;

typedef struct Roughness
{
	int count;
	Smooth *smooths;   /* for the last "count" of the fit's parts */
	double dispersion; /* S over this is the precision of the coefficients' prior */
} Roughness;

static inline bool
smooth_has_bends(const Smooth *smooth)
{
	return smooth->part->kind == PART_CURVE && smooth->part->nknots > 2;
}

extern Roughness *roughness_create(const Part *parts, int nparts, const Symmetric *hessian);
extern double roughness_penalize(const Roughness *roughness, const double *parameters,
								 double *gradient);
extern void roughness_add_to(const Roughness *roughness, double multiplier, Symmetric *matrix);

extern void smooth_start_lambdas(Smooth *smooth, bool stiff);
extern bool smooth_is_stiff(const Smooth *smooth);
extern void smooth_set_lambdas(Smooth *smooth, const double *lambdas);
extern bool smooth_is_at_limit(const Smooth *smooth, int shape, bool upwards);

#endif
