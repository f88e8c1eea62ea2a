/*
 * lasso.c
 *	  The Newton step under an L1 penalty.
 *
 * The step minimises a quadratic model of the loss plus the penalty.  Coordinate descent soon
 * finds which parameters are zero, but crawls among correlated ones; so it alternates with an
 * exact solution for those that are not zero, with their signs held.
 */
#include "solve/lasso.h"

#include <string.h>

#include "solve/kernels.h"

#define MAX_ROUNDS 500
#define SWEEPS_PER_ROUND 5

/* Duplicate terms make the model singular.  Damping the step does not move the optimum. */
#define DAMPING 1e-11

struct Lasso
{
	const Problem *problem;
	int count;
	const Symmetric *hessian;
	double *square; /* the Hessian in full, with the L2 penalty and damping */
	double *ridge;

	Factor *factor;
	bool *inactive; /* what the factor leaves out */
	bool factor_is_valid;

	double *point; /* the parameters after the step */
	double *slope; /* of the smooth part of the model there */
	double *direction;
	double *move;
	double *curved;
};

Lasso *
lasso_create(const Problem *problem, Factor *factor)
{
	Lasso *lasso = ALLOCATE(Lasso, 1);
	size_t count = problem->nparameters;

	lasso->problem = problem;
	lasso->count = problem->nparameters;
	lasso->factor = factor;
	lasso->square = ALLOCATE(double, count *count);
	lasso->inactive = ALLOCATE(bool, count);
	lasso->ridge = ALLOCATE(double, 6 * count);
	lasso->point = lasso->ridge + count;
	lasso->slope = lasso->point + count;
	lasso->direction = lasso->slope + count;
	lasso->move = lasso->direction + count;
	lasso->curved = lasso->move + count;
	return lasso;
}

static inline double *
row_of(const Lasso *lasso, int i)
{
	return lasso->square + (size_t) i * lasso->count;
}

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
		lasso->ridge[i] = lasso->problem->l2[i] + DAMPING * packed[i];
		row_of(lasso, i)[i] += lasso->ridge[i];
	}
}

/* Minimise along each coordinate in turn.  Returns a lower bound on twice the gain. */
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

		if (problem->fixed[i] || curvature <= 0)
			continue;
		pull = curvature * old - lasso->slope[i];

		/* The margin keeps rounding from reviving the twin of a term that is in the model. */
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

static void
solve_active(Lasso *lasso)
{
	const Problem *problem = lasso->problem;
	FactorInput input = {lasso->hessian, lasso->count, lasso->ridge, lasso->inactive};

	for (int i = 0; i < lasso->count; i++)
	{
		bool inactive = problem->fixed[i] || (lasso->point[i] == 0 && problem->l1[i] > 0);

		lasso->factor_is_valid &= inactive == lasso->inactive[i];
		lasso->inactive[i] = inactive;
		lasso->direction[i] = -lasso->slope[i] - copysign(problem->l1[i], lasso->point[i]);
	}
	if (!lasso->factor_is_valid)
		factor_damped(lasso->factor, &input);
	lasso->factor_is_valid = true;
	factor_solve(lasso->factor, lasso->direction, lasso->direction);
}

/* The share of the direction at which a parameter reaches zero, if it is penalised. */
static double
crossing(const Lasso *lasso, int i)
{
	if (lasso->problem->l1[i] > 0 && lasso->point[i] * lasso->direction[i] < 0)
		return -lasso->point[i] / lasso->direction[i];
	return INFINITY;
}

/* Go a share of the way, stopping each parameter at zero, if that lowers the model. */
static bool
try_move(Lasso *lasso, double share)
{
	double change = 0;

	host_check_interrupts();
	memset(lasso->curved, 0, lasso->count * sizeof(double));
	for (int i = 0; i < lasso->count; i++)
	{
		double move = crossing(lasso, i) <= share ? -lasso->point[i] : share * lasso->direction[i];

		lasso->move[i] = move;
		change += move * (lasso->slope[i] + copysign(lasso->problem->l1[i], lasso->point[i]));
		if (move != 0)
			kernels->axpy(lasso->count, move, row_of(lasso, i), lasso->curved);
	}
	if (change + kernels->dot(lasso->count, lasso->move, lasso->curved) / 2 > 0)
		return false;
	kernels->axpy(lasso->count, 1, lasso->move, lasso->point);
	kernels->axpy(lasso->count, 1, lasso->curved, lasso->slope);
	return true;
}

/* Move towards the exact solution for the current signs.  Returns true on reaching it. */
static bool
move_active(Lasso *lasso)
{
	double nearest = INFINITY;
	double share = 1;

	solve_active(lasso);
	for (int i = 0; i < lasso->count; i++)
		nearest = LESSER(nearest, crossing(lasso, i));
	for (int tries = 0; tries < 4 && share > nearest; tries++)
	{
		if (try_move(lasso, share))
			return false;
		share /= 4;
	}
	try_move(lasso, LESSER(nearest, 1));
	return nearest > 1;
}

void
lasso_find_step(Lasso *lasso, const double *parameters, const double *gradient, double *step)
{
	double total_gain = 0;
	bool solved = false;

	memcpy(lasso->point, parameters, lasso->count * sizeof(double));
	memcpy(lasso->slope, gradient, lasso->count * sizeof(double));
	for (int round = 0; round < MAX_ROUNDS; round++)
	{
		bool signs_changed = false;
		double gain = sweep(lasso, &signs_changed);

		total_gain += gain;
		if ((solved && !signs_changed) || gain <= 1e-8 * total_gain)
			break;
		for (int i = 1; i < SWEEPS_PER_ROUND && signs_changed; i++)
		{
			signs_changed = false;
			total_gain += sweep(lasso, &signs_changed);
		}
		solved = move_active(lasso);
	}
	for (int i = 0; i < lasso->count; i++)
		step[i] = lasso->point[i] - parameters[i];
}
