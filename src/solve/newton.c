/*
 * newton.c
 *	  Minimising a convex objective and its penalty by Newton's method.
 *
 * Where a Hessian costs many gradients, it is reused, and corrected by the steps since in the
 * manner of L-BFGS.  A new one is taken when progress is slow enough to pay for it, and at the
 * end if standard errors need it.
 *
 * A step is measured twice.  Its "length" is in the Hessian's norm, that is, in standard errors.
 * Its "drift" estimates the most that it changes any row's score, which also bounds the relative
 * change in the Hessian.  So a step leaves an error of about its length times the drift since the
 * Hessian was taken.  Under separation the length vanishes and the drift does not.
 */
#include "solve/newton.h"

#include <string.h>

#include "solve/kernels.h"

/* Nanoseconds that a pass takes even with no rows. */
#define PASS_OVERHEAD 1000

/* The loss has stopped falling when a step would gain less than this share of it. */
#define FLAT_GAIN 1e-8

#define MAX_HALVINGS 60

/* Far out in a tail a step can be astronomical.  One that fails is cut to this drift. */
#define WILD_DRIFT 100

/* What is known about the step in hand. */
typedef struct Step
{
	double gain; /* the fall in the objective, if it were linear */
	double length;
	double drift;
	double staleness; /* the drift from where the Hessian was taken */
	double rate;	  /* length, over that of the step before */
} Step;

Newton *
newton_create(Problem *problem, Objective *objective)
{
	Newton *newton = ALLOCATE(Newton, 1);
	size_t count = problem->nparameters;

	newton->problem = problem;
	newton->objective = objective;
	newton->parameters = ALLOCATE(double, 6 * count);
	newton->gradient = newton->parameters + count;
	newton->step = newton->gradient + count;
	newton->hessian_taken_at = newton->step + count;
	newton->trial = newton->hessian_taken_at + count;
	newton->trial_gradient = newton->trial + count;
	newton->factor = factor_create(problem->nparameters);
	return newton;
}

static double
evaluate(Newton *newton, const double *parameters, double *gradient, bool with_hessian)
{
	double loss = newton->objective->evaluate(newton->objective, parameters, gradient,
											  with_hessian ? &newton->hessian : NULL);

	if (with_hessian)
	{
		memcpy(newton->hessian_taken_at, parameters, newton->problem->nparameters * sizeof(double));
		newton->hessian_is_borrowed = false;
		newton->hessian_age = 0;
	}
	return loss + problem_penalize(newton->problem, parameters, gradient);
}

static void
adopt_hessian(Newton *newton)
{
	Problem *problem = newton->problem;
	FactorInput input = {&newton->hessian, problem->nparameters, problem->l2, problem->fixed,
						 fit_is_penalized(problem->options)};

	newton->npairs = 0;
	if (problem->has_l1)
	{
		if (!newton->lasso)
			newton->lasso = lasso_create(problem, newton->factor);
		lasso_set_hessian(newton->lasso, &newton->hessian);
	}
	else if (newton->hessian.lo)
		factor_precise(newton->factor, &input, NULL, 0);
	else
		factor_damped(newton->factor, &input);
}

static void
restart_here(Newton *newton, bool with_hessian)
{
	newton->value = evaluate(newton, newton->parameters, newton->gradient, with_hessian);
	adopt_hessian(newton);
}

/* The two-loop recursion of L-BFGS (Nocedal 1980), around the last Hessian. */
static void
find_smooth_step(Newton *newton)
{
	int count = newton->problem->nparameters;
	double *step = newton->step;
	double shares[NEWTON_MEMORY];
	double curvatures[NEWTON_MEMORY];

	for (int i = 0; i < count; i++)
		step[i] = -newton->gradient[i];
	for (int k = newton->npairs - 1; k >= 0; k--)
	{
		curvatures[k] = kernels->dot(count, newton->steps[k], newton->changes[k]);
		shares[k] = kernels->dot(count, newton->steps[k], step) / curvatures[k];
		kernels->axpy(count, -shares[k], newton->changes[k], step);
	}
	factor_solve(newton->factor, step, step);
	for (int k = 0; k < newton->npairs; k++)
		kernels->axpy(count,
					  shares[k] - kernels->dot(count, newton->changes[k], step) / curvatures[k],
					  newton->steps[k], step);
}

/* Remember the move from the parameters to the trial. */
static void
remember_pair(Newton *newton)
{
	int count = newton->problem->nparameters;
	double *step, *change;

	if (newton->npairs == NEWTON_MEMORY)
	{
		step = newton->steps[0];
		change = newton->changes[0];
		newton->npairs--;
		memmove(newton->steps, newton->steps + 1, newton->npairs * sizeof(double *));
		memmove(newton->changes, newton->changes + 1, newton->npairs * sizeof(double *));
		newton->steps[newton->npairs] = step;
		newton->changes[newton->npairs] = change;
	}
	else if (!newton->steps[newton->npairs])
	{
		newton->steps[newton->npairs] = ALLOCATE(double, count);
		newton->changes[newton->npairs] = ALLOCATE(double, count);
	}

	step = newton->steps[newton->npairs];
	change = newton->changes[newton->npairs];
	for (int i = 0; i < count; i++)
	{
		step[i] = newton->trial[i] - newton->parameters[i];
		change[i] = newton->trial_gradient[i] - newton->gradient[i];
	}
	if (kernels->dot(count, step, change) > 0)
		newton->npairs++;
}

static Step
find_step(Newton *newton, const Step *previous)
{
	const Problem *problem = newton->problem;
	const Objective *objective = newton->objective;
	Step step = {0};

	if (problem->has_l1)
		lasso_find_step(newton->lasso, newton->parameters, newton->gradient, newton->step);
	else
		find_smooth_step(newton);

	for (int i = 0; i < problem->nparameters; i++)
	{
		double reach = problem->reach[i % problem->nterms] / objective->score_unit;
		double from = newton->parameters[i];
		double by = newton->step[i];
		double since = from - newton->hessian_taken_at[i];

		/* Short of a change of sign, this difference of magnitudes need not cancel. */
		double growth =
			from * (from + by) > 0 ? copysign(1, from) * by : fabs(from + by) - fabs(from);

		step.gain -= newton->gradient[i] * by + problem->l1[i] * growth;
		step.drift += (by * reach) * (by * reach);
		step.staleness += (since * reach) * (since * reach);
	}
	step.gain = GREATER(step.gain, 0);
	step.length = sqrt(step.gain / objective->loss_unit);
	step.drift = sqrt(step.drift);
	step.staleness = newton->hessian_is_borrowed ? 1 : sqrt(step.staleness);
	step.rate = previous->length > 0 ? step.length / previous->length : 0;
	return step;
}

static bool
hessian_is_current(const Newton *newton)
{
	return !newton->hessian_is_borrowed &&
		   (newton->hessian_age == 0 || newton->objective->quadratic);
}

/* Will this step leave an error within the goal? */
static bool
is_last_step(const Newton *newton, const NewtonGoal *goal, const Step *step)
{
	double moved = step->staleness + step->drift;
	bool first_order = newton->objective->inexact_hessian || newton->objective->quadratic ||
					   newton->problem->has_l1;

	if (goal->fresh_drift > 0 && moved > goal->fresh_drift)
		return false;
	return step->length * (first_order ? 1 : LESSER(moved, 1)) <= goal->precision &&
		   step->drift <= 1e4 * goal->precision;
}

static bool
meets_user_tolerance(const Newton *newton, const NewtonGoal *goal, const Step *step)
{
	const Problem *problem = newton->problem;

	return goal->recorded && step->gain / 2 <= problem->options->tol * problem->data->weight;
}

/* The objective's own size will not do, since Firth's penalty may cancel the loss. */
static double
loss_scale(const Newton *newton)
{
	return fabs(newton->value) + 0.1 * newton->objective->loss_unit;
}

static bool
is_flat(const Newton *newton, const NewtonGoal *goal, const Step *step)
{
	return step->gain <= FLAT_GAIN * loss_scale(newton) || meets_user_tolerance(newton, goal, step);
}

/* What a Hessian and its factor cost, in steps without one. */
static double
hessian_price(const Newton *newton)
{
	const Objective *objective = newton->objective;
	double size = newton->problem->nparameters;
	double dense = size - newton->factor->ndiagonal;

	return (objective->hessian_cost + 2 * size * size + size * dense * dense / 100) /
		   (PASS_OVERHEAD + objective->gradient_cost + size * dense / 2);
}

/* Should the evaluation that ends this step take the Hessian too? */
static bool
wants_hessian(const Newton *newton, const NewtonGoal *goal, const Step *step)
{
	const Objective *objective = newton->objective;
	double price = hessian_price(newton);
	double rate = newton->hessian_age == 0 ? LESSER(step->drift, 1) : step->rate;
	double shrinkage;

	if (objective->quadratic)
		return false;
	/* An inexact Hessian is worth less than the corrections that it would discard. */
	if (objective->inexact_hessian)
		return step->staleness + step->drift > 1;
	if (price < 1.5)
		return true;
	if (goal->fresh_drift > 0 && step->staleness + step->drift > goal->fresh_drift &&
		step->drift * (rate > 0 ? rate : 1) <= goal->fresh_drift)
		return true;
	if (goal->flattened && step->drift > MARGIN_MOVED && is_flat(newton, goal, step))
		return true;

	/* Far from the solution a new Hessian soon goes stale too, so give each one some steps. */
	if (newton->hessian_age < LESSER(price / 3, NEWTON_MEMORY))
		return false;
	if (newton->hessian_age > 2 * price && rate > 0.25)
		return true;
	shrinkage =
		goal->fresh_drift > 0 ? goal->fresh_drift / step->drift : goal->precision / step->length;
	return rate >= 1 || log(shrinkage) / log(rate) > price + 4;
}

/* Move along the step until the objective falls.  Returns false if it will not. */
static bool
take_step(Newton *newton, const Step *step, bool with_hessian)
{
	int count = newton->problem->nparameters;
	double rounding = 1e-13 * loss_scale(newton);
	double share = 1;

	for (int halvings = 0; halvings < MAX_HALVINGS; halvings++)
	{
		double value;

		for (int i = 0; i < count; i++)
			newton->trial[i] = newton->parameters[i] + share * newton->step[i];
		value = evaluate(newton, newton->trial, newton->trial_gradient, with_hessian);
		if (value <= newton->value - 1e-4 * share * step->gain + rounding)
		{
			if (with_hessian)
				adopt_hessian(newton);
			else
			{
				newton->hessian_age++;
				if (!newton->problem->has_l1)
					remember_pair(newton);
			}
			memcpy(newton->parameters, newton->trial, count * sizeof(double));
			memcpy(newton->gradient, newton->trial_gradient, count * sizeof(double));
			newton->value = value;
			return true;
		}

		/* To the minimum of a parabola through what is known, within reason. */
		share *= fmax(share * step->gain / (2 * (value - newton->value + share * step->gain)), 0.1);
		share = LESSER(share, WILD_DRIFT / step->drift);
	}
	return false;
}

static void
record(Newton *newton, const NewtonGoal *goal, int iteration)
{
	if (goal->recorded)
		problem_record_loss(newton->problem, newton->value);
	else
		host_progress("searching", iteration, newton->value / newton->problem->data->weight);
}

/* Is rounding all that is left?  Exact steps this short should shrink at once. */
static bool
is_noise(const Step *step)
{
	return step->length < 1e-5 && step->rate > 0.9;
}

static bool
should_stop(Newton *newton, const NewtonGoal *goal, const Step *step)
{
	if (is_last_step(newton, goal, step))
		return true;
	if (!goal->flattened)
		return meets_user_tolerance(newton, goal, step) ||
			   (hessian_is_current(newton) && is_noise(step));
	if (!hessian_is_current(newton) || !is_flat(newton, goal, step))
		return false;
	if (step->drift < MARGIN_AT_REST)
		return meets_user_tolerance(newton, goal, step) || is_noise(step);
	return (step->drift > MARGIN_MOVED / 10 || is_noise(step)) &&
		   goal->flattened(newton, goal->argument);
}

/* Returns false if the iterations ran out. */
bool
newton_run(Newton *newton, const NewtonGoal *goal)
{
	Step step = {0};
	bool converged = false;

	newton->hessian_is_borrowed = true;
	restart_here(newton, newton->hessian.hi == NULL || newton->objective->quadratic);
	newton->held_out_at_start = newton->objective->held_out_loss;
	record(newton, goal, 0);

	for (int iteration = 1; iteration <= goal->max_iter; iteration++)
	{
		step = find_step(newton, &step);
		converged = should_stop(newton, goal, &step);
		if (converged)
		{
			/* So short a step needs no pass to confirm it. */
			kernels->axpy(newton->problem->nparameters, 1, newton->step, newton->parameters);
			newton->value -= step.gain / 2;
		}
		else
		{
			bool was_current = hessian_is_current(newton);

			if (!take_step(newton, &step, wants_hessian(newton, goal, &step)))
			{
				restart_here(newton, true);
				if (was_current)
					return step.length < NEWTON_ROUGH;
			}
		}
		record(newton, goal, iteration);
		if (converged)
			break;
	}
	return converged;
}
