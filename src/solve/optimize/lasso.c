/*
 * lasso.c
 *	  The Newton step under an L1 penalty.
 *
 * At the parameters b, with the gradient g and the Hessian H, the step d minimises
 *
 *	  g' d + d' H d / 2 + sum(l1 |b + d|)
 *
 * Coordinate descent (Friedman, Hastie and Tibshirani 2010) soon finds which parameters are zero,
 * but converges slowly among correlated ones.  So it alternates with an exact solution for the
 * "active" parameters, those that are not zero.  While their signs are held, the penalty is linear,
 * and that solution takes one Cholesky solve.
 */
#include "solve/optimize/lasso.h"

#include <string.h>

#include "solve/linalg/kernels.h"

/*
 * A round is a few sweeps of coordinate descent and an exact solution.  The limit only guards
 * against cycling: an unfinished step still lowers the objective, and the next one goes on from it.
 */
#define MAX_ROUNDS 500
#define SWEEPS_PER_ROUND 4

/*
 * Stop once a sweep gains only this fraction of the total.  The next Newton step takes up the rest.
 */
#define NEGLIGIBLE_GAIN 1e-5

/*
 * Factor afresh if more than one column in this many has changed, since updating would cost more.
 */
#define UPDATES_PER_FACTOR 12

/*
 * Duplicate terms make the Hessian singular, so its diagonal is raised by this fraction, which is
 * well above the rounding of a float8 or a precise one.  That shortens the step, but does not move
 * the optimum, where the step is zero.
 */
#define DAMPING 1e-11
#define PRECISE_DAMPING 1e-22

/* Two terms are equal if their squares and their product agree to this fraction. */
#define EQUAL_TERMS 1e-14

/* One huge row can make unequal terms pass that test, so their gradients must agree as well. */
#define EQUAL_GRADIENTS 1e-8 /* of the L1 penalty */

struct Lasso
{
	const Problem *problem;
	int count;
	const Symmetric *hessian;
	double *square; /* the Hessian in full, with the L2 penalty and damping */
	double *ridge;	/* what those two add to the diagonal */
	bool *is_copy;	/* the term equals an earlier one, and is not to leave zero */

	Factor *factor;
	bool *inactive; /* what the factor leaves out */
	bool factor_is_valid;

	double *point;	   /* the parameters after the step */
	double *slope;	   /* of the smooth part of the model there */
	double *direction; /* from the point to the exact solution for the current signs */
	double *start;	   /* the point before that solution */
	double *pull;	   /* minus the slope, L1 penalty included */
};

/*
 * The workspace for a problem's steps.  It overwrites "factor", which must be of the problem's
 * order.
 */
Lasso *
lasso_create(const Problem *problem, Factor *factor)
{
	Lasso *lasso = ALLOCATE(Lasso, 1);
	size_t count = problem->nparameters;

	lasso->problem = problem;
	lasso->count = problem->nparameters;
	lasso->factor = factor;
	lasso->square = ALLOCATE(double, (count * count));
	lasso->inactive = ALLOCATE(bool, count);
	lasso->is_copy = ALLOCATE(bool, count);
	lasso->ridge = ALLOCATE(double, 6 * count);
	lasso->point = lasso->ridge + count;
	lasso->slope = lasso->point + count;
	lasso->direction = lasso->slope + count;
	lasso->start = lasso->direction + count;
	lasso->pull = lasso->start + count;
	return lasso;
}

static inline double *
row_of(const Lasso *lasso, int i)
{
	return lasso->square + (size_t) i * lasso->count;
}

/*
 * Without an L2 penalty, equal terms could share their effect in any way.  Giving it all to the
 * first makes the fit the same from any start, and the same as that of solve/sparse.
 */
static bool
is_copy(const Lasso *lasso, const double *gradient, int i)
{
	const Problem *problem = lasso->problem;
	const double *hessian = lasso->hessian->hi;
	const double *row = hessian + triangle(i);
	double tolerance = EQUAL_TERMS * row[i];

	if (problem->l2[i] > 0 || lasso->hessian->lo)
		return false;
	for (int j = i - i % problem->nterms + 1; j < i; j++)
	{
		if (fabs(row[j] - row[i]) <= tolerance &&
			fabs(hessian[triangle(j) + j] - row[i]) <= tolerance && !problem->fixed[j] &&
			fabs(gradient[j] - gradient[i]) <= EQUAL_GRADIENTS * problem->l1[i] &&
			fabs(problem->l1[j] - problem->l1[i]) <= EQUAL_TERMS * problem->l1[i])
			return true;
	}
	return false;
}

/*
 * Use this Hessian, and the problem's present L2 penalty, for the steps that follow.  The Hessian
 * must last until it is replaced.
 */
void
lasso_set_hessian(Lasso *lasso, const Symmetric *hessian)
{
	lasso->hessian = hessian;
	lasso->factor_is_valid = false;
	for (int i = 0; i < lasso->count; i++)
	{
		const double *packed = hessian->hi + triangle(i);

		host_check_interrupts();
		for (int j = 0; j <= i; j++)
			row_of(lasso, i)[j] = row_of(lasso, j)[i] = packed[j];
		lasso->ridge[i] =
			lasso->problem->l2[i] + (hessian->lo ? PRECISE_DAMPING : DAMPING) * packed[i];
		row_of(lasso, i)[i] += lasso->ridge[i];
	}
}

/*
 * Minimise along each coordinate in turn, by soft thresholding.  Sets *signs_changed if a parameter
 * leaves, reaches or crosses zero.  Returns a lower bound on twice the gain.
 */
static double
sweep(Lasso *lasso, bool *signs_changed)
{
	const Problem *problem = lasso->problem;
	double gain = 0;

	host_check_interrupts();
	for (int i = 0; i < lasso->count; i++)
	{
		double curvature = row_of(lasso, i)[i];
		double old = lasso->point[i];
		double pull, updated;

		if (problem->fixed[i] || curvature <= 0 || (old == 0 && lasso->is_copy[i]))
			continue;
		pull = curvature * old - lasso->slope[i];

		/*
		 * A duplicate of an active term has a pull of exactly l1.  Allow for rounding, so that it
		 * stays at zero.
		 */
		if (fabs(pull) <= problem->l1[i] * (1 + 1e-13))
			updated = 0;
		else
			updated = (pull - copysign(problem->l1[i], pull)) / curvature;
		if (updated == old)
			continue;
		*signs_changed |= updated * old <= 0;
		gain += curvature * (updated - old) * (updated - old);
		kernels->axpy(lasso->count, updated - old, row_of(lasso, i), lasso->slope);
		lasso->point[i] = updated;
	}
	return gain;
}

static inline bool
is_inactive(const Lasso *lasso, int i)
{
	return lasso->problem->fixed[i] || row_of(lasso, i)[i] <= 0 ||
		   (lasso->point[i] == 0 && lasso->problem->l1[i] > 0);
}

static void
drop_inactive(Lasso *lasso)
{
	Factor *factor = lasso->factor;

	for (int position = factor->size - 1; position >= 0; position--)
	{
		if (is_inactive(lasso, factor->kept[position]))
		{
			lasso->inactive[factor->kept[position]] = true;
			factor_drop_column(factor, position);
		}
	}
}

/* Bring the factor up to date, so that it covers exactly the active parameters. */
static void
update_factor(Lasso *lasso)
{
	FactorInput input = {.matrix = lasso->hessian,
						 .order = lasso->count,
						 .ridge = lasso->ridge,
						 .fixed = lasso->inactive};
	int nchanged = 0;

	for (int i = 0; i < lasso->count; i++)
		nchanged += is_inactive(lasso, i) != lasso->inactive[i];

	/* Adding a column in float8 would spoil a precise factor. */
	if (!lasso->factor_is_valid ||
		nchanged > (lasso->hessian->lo ? 0 : lasso->factor->size / UPDATES_PER_FACTOR))
	{
		for (int i = 0; i < lasso->count; i++)
			lasso->inactive[i] = is_inactive(lasso, i);
		if (lasso->hessian->lo)
			factor_precise(lasso->factor, &input, NULL, 0);
		else
			factor_damped(lasso->factor, &input);
		lasso->factor_is_valid = true;
		return;
	}

	drop_inactive(lasso);
	for (int i = 0; i < lasso->count; i++)
	{
		if (lasso->inactive[i] && !is_inactive(lasso, i))
		{
			lasso->inactive[i] = false;
			factor_add_column(lasso->factor, row_of(lasso, i), i);
		}
	}
}

/* The fraction of the direction at which a penalised parameter reaches zero; infinite if never. */
static double
crossing(const Lasso *lasso, int i)
{
	if (lasso->problem->l1[i] > 0 && lasso->point[i] * lasso->direction[i] < 0)
		return -lasso->point[i] / lasso->direction[i];
	return INFINITY;
}

/*
 * Move towards the exact solution for the current signs.  If a parameter reaches zero on the way,
 * stop there, drop it from the factor, and solve again for the rest.
 */
static void
solve_active(Lasso *lasso)
{
	int count = lasso->count;
	double fraction = 0;

	update_factor(lasso);
	memcpy(lasso->start, lasso->point, count * sizeof(double));
	for (int i = 0; i < count; i++)
		lasso->pull[i] = -lasso->slope[i] - copysign(lasso->problem->l1[i], lasso->point[i]);

	while (fraction < 1)
	{
		factor_solve(lasso->factor, lasso->pull, lasso->direction);
		fraction = 1;
		for (int i = 0; i < count; i++)
			fraction = LESSER(fraction, crossing(lasso, i));
		for (int i = 0; i < count; i++)
		{
			lasso->point[i] = crossing(lasso, i) <= fraction
								  ? 0
								  : lasso->point[i] + fraction * lasso->direction[i];
			lasso->pull[i] *= 1 - fraction;
		}
		drop_inactive(lasso);
	}

	for (int i = 0; i < count; i++)
	{
		if (lasso->point[i] != lasso->start[i])
			kernels->axpy(count, lasso->point[i] - lasso->start[i], row_of(lasso, i), lasso->slope);
	}
}

/*
 * Recompute the slope from a precise Hessian.  Along near-duplicate terms a long step barely
 * changes the slope, and the float8 updates leave more rounding error than that change.
 */
static void
refresh_slope(Lasso *lasso, const double *parameters, const double *gradient)
{
	double *step = lasso->direction;
	double *step_lo = lasso->start;
	double *slope_lo = lasso->pull;

	for (int i = 0; i < lasso->count; i++)
	{
		DD difference = dd_sum(lasso->point[i], -parameters[i]);

		step[i] = difference.hi;
		step_lo[i] = difference.lo;
	}
	symmetric_multiply(lasso->hessian, step, step_lo, lasso->slope, slope_lo);
	for (int i = 0; i < lasso->count; i++)
		lasso->slope[i] = (lasso->slope[i] + slope_lo[i]) + gradient[i] + lasso->ridge[i] * step[i];
}

/*
 * Set "step" to the penalised Newton step from these parameters.  The gradient includes the L2
 * penalty but not the L1.  lasso_set_hessian() must have been called.
 */
void
lasso_find_step(Lasso *lasso, const double *parameters, const double *gradient, double *step)
{
	double total_gain = 0;

	INVARIANT(lasso->hessian);
	memcpy(lasso->point, parameters, lasso->count * sizeof(double));
	memcpy(lasso->slope, gradient, lasso->count * sizeof(double));
	for (int i = 0; i < lasso->count; i++)
		lasso->is_copy[i] = is_copy(lasso, gradient, i);
	for (int round = 0; round < MAX_ROUNDS; round++)
	{
		bool signs_changed = false;
		double gain = sweep(lasso, &signs_changed);

		total_gain += gain;
		if (gain == 0 || (round > 0 && (!signs_changed || gain <= NEGLIGIBLE_GAIN * total_gain)))
			break;
		for (int i = 1; i < SWEEPS_PER_ROUND && signs_changed; i++)
		{
			signs_changed = false;
			total_gain += sweep(lasso, &signs_changed);
		}
		solve_active(lasso);
		if (lasso->hessian->lo)
			refresh_slope(lasso, parameters, gradient);
	}
	for (int i = 0; i < lasso->count; i++)
		step[i] = lasso->point[i] - parameters[i];
}
