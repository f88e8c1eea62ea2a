/*
 * newton.c
 *	  Minimising an objective and its penalty by Newton's method.
 *
 * With the gradient g and the Hessian H, the step is d = -H^-1 g; under an L1 penalty, lasso.c
 * finds it.  Its "gain" is -g'd, which is twice what a quadratic objective would fall by.
 *
 * Where a Hessian costs many gradients, it is reused, and corrected by the steps since in the
 * manner of L-BFGS.  A new one is taken when progress is slow enough to pay for it, and at the
 * end if standard errors need it.
 *
 * A step is measured twice.  Its "length" is in the Hessian's norm, that is, in standard errors.
 * Its "drift" estimates the most that it changes any row's score, which also bounds the relative
 * change in the Hessian.  So a step leaves an error of about its length times the drift since the
 * Hessian was taken.  Under separation the length vanishes and the drift does not.
 *
 * A short step alone proves nothing.  One row with a huge value can supply nearly all the
 * curvature, and then each step raises that row's margin by 1 and gains almost nothing, however
 * much the other rows have to gain.  So a run converges only when the drift is small too.
 *
 * A fast run works in float8, and bounds the drift by each term's reach.  Outliers and
 * near-duplicate terms make that bound useless and the steps noisy, so such a run ends in doubt.
 * The caller then makes the objective careful and runs again.  A careful run has its sums in
 * double-double, takes a Hessian at every step, and measures the drift on the rows themselves.
 */
#include "solve/optimize/newton.h"

#include <float.h>
#include <string.h>

#include "solve/linalg/kernels.h"
#include "solve/optimize/line.h"

/*
 * About the nanoseconds that a pass takes with no rows.  It makes a Hessian look cheap in a tiny
 * fit.
 */
#define PASS_OVERHEAD 1000

/*
 * The loss has stopped falling when a step would gain less than this fraction of it.  R's glm()
 * stops at the same figure; here it only starts the tests for convergence and separation.
 */
#define FLAT_GAIN 1e-8

/*
 * Only a step with more drift than this can be a sign of separation, under which a margin rises by
 * about 1 in each step.
 */
#define SETTLED_DRIFT 0.1

/*
 * A well-posed fit needs neither so many steps in all, nor so many exact ones after its loss has
 * stopped falling.  A fast run that does ends in doubt.
 */
#define FAST_STEPS 80
#define FAST_FLAT_STEPS 6

/*
 * A fast run whose steps have stopped shrinking may end if their length and their true drift are
 * below this.  They then change nothing that is reported to eight digits.
 */
#define HARMLESS_NOISE 1e-8

/* Below this pivot, a float8 Hessian's rounding or damping decides the step in some direction. */
#define LEAST_FAST_PIVOT 1e-12

/*
 * A precise Hessian's diagonal is raised by a fraction between these two, which are a little above
 * the rounding of double-double and of float8.
 */
#define LEAST_PRECISE_DAMPING 1e-30
#define MOST_PRECISE_DAMPING 1e-14

/* What is known about the step in hand. */
typedef struct Step
{
	double gain; /* the fall in the objective, if it were linear */
	double length;
	double drift;
	double staleness; /* the drift from where the Hessian was taken */
	double rate;	  /* length, over that of the step before */
} Step;

static NewtonOutcome run_with_hessian(Newton *newton, const NewtonGoal *goal);

/* The state for minimising an objective with the problem's penalty, starting from zero. */
Newton *
newton_create(Problem *problem, Objective *objective)
{
	Newton *newton = ALLOCATE(Newton, 1);
	size_t count = problem->nparameters;

	newton->problem = problem;
	newton->objective = objective;
	newton->run = run_with_hessian;
	newton->parameters = ALLOCATE(double, 7 * count);
	newton->gradient = newton->parameters + count;
	newton->step = newton->gradient + count;
	newton->hessian_taken_at = newton->step + count;
	newton->trial = newton->hessian_taken_at + count;
	newton->trial_gradient = newton->trial + count;
	newton->ridge = newton->trial_gradient + count;
	newton->factor = factor_create(problem->nparameters);
	return newton;
}

/* The penalised objective and its gradient.  A Hessian, if asked for, replaces newton->hessian. */
static double
evaluate(Newton *newton, const double *parameters, double *gradient, bool with_hessian)
{
	double loss = newton->objective->evaluate(newton->objective, parameters, gradient,
											  with_hessian ? &newton->hessian : NULL);

	if (with_hessian)
	{
		roughness_add_to(newton->problem->roughness, 1, &newton->hessian);
		memcpy(newton->hessian_taken_at, parameters, newton->problem->nparameters * sizeof(double));
		newton->hessian_is_borrowed = false;
		newton->hessian_age = 0;
	}
	return loss + problem_penalize(newton->problem, parameters, gradient);
}

/*
 * Set the damping of a precise Hessian at the current parameters, and newton->rounding.
 *
 * Under separation some directions have next to no curvature, and there the rounding of the
 * gradient would cause a huge step.  The damping keeps such a step to a hundredth of the
 * parameters' size.  It vanishes with the gradient, so it does not hold back a direction that is
 * merely weak.
 */
static void
allow_for_rounding(Newton *newton)
{
	const Problem *problem = newton->problem;
	double unit = sqrt(newton->objective->loss_unit);
	double size = unit;
	double slope = 0;
	double damping;

	for (int i = 0; i < problem->nparameters; i++)
	{
		double norm = sqrt(symmetric_get(&newton->hessian, i, i).hi + problem->l2[i]);

		size += fabs(newton->parameters[i]) * norm;
		slope = GREATER(slope, norm > 0 ? fabs(newton->gradient[i]) / norm : 0);
	}

	/* Damping depends on how the terms are expressed, and the path of a Firth fit must not. */
	damping = problem->options->firth ? 0 : 100 * DBL_EPSILON * slope / size;
	damping = LESSER(GREATER(damping, LEAST_PRECISE_DAMPING), MOST_PRECISE_DAMPING);
	for (int i = 0; i < problem->nparameters; i++)
		newton->ridge[i] = problem->l2[i] + damping * symmetric_get(&newton->hessian, i, i).hi;
	newton->rounding = DBL_EPSILON * size / unit;
}

/* Prepare to step with the Hessian that was just taken, at the current parameters. */
static void
adopt_hessian(Newton *newton)
{
	Problem *problem = newton->problem;
	FactorInput input = {&newton->hessian, problem->nparameters, problem->l2, problem->fixed,
						 fit_is_penalized(problem->options)};

	if (newton->objective->careful)
		allow_for_rounding(newton);
	if (problem->has_l1)
	{
		if (!newton->lasso)
			newton->lasso = lasso_create(problem, newton->factor);
		lasso_set_hessian(newton->lasso, &newton->hessian);
	}
	else if (newton->objective->careful)
	{
		input.ridge = newton->ridge;
		factor_precise(newton->factor, &input, NULL, 0);

		/* Firth's leverages and determinant are only as good as a float8 factor can make them. */
		if (newton->objective->inexact_hessian)
			newton->rounding += 10 * DBL_EPSILON / sqrt(newton->factor->least_pivot);
	}
	else
		factor_damped(newton->factor, &input);
}

/* Evaluate at the current parameters, and forget the corrections to the Hessian. */
static void
restart_here(Newton *newton, bool with_hessian)
{
	newton->value = evaluate(newton, newton->parameters, newton->gradient, with_hessian);
	newton->npairs = 0;
	adopt_hessian(newton);
}

/* The two-loop recursion of L-BFGS (Nocedal 1980), around the last Hessian. */
static void
find_smooth_step(Newton *newton)
{
	int count = newton->problem->nparameters;
	double *step = newton->step;
	double alphas[NEWTON_MEMORY];
	double curvatures[NEWTON_MEMORY];

	for (int i = 0; i < count; i++)
		step[i] = -newton->gradient[i];
	for (int k = newton->npairs - 1; k >= 0; k--)
	{
		curvatures[k] = kernels->dot(count, newton->steps[k], newton->changes[k]);
		alphas[k] = kernels->dot(count, newton->steps[k], step) / curvatures[k];
		kernels->axpy(count, -alphas[k], newton->changes[k], step);
	}
	factor_solve(newton->factor, step, step);
	for (int k = 0; k < newton->npairs; k++)
		kernels->axpy(count,
					  alphas[k] - kernels->dot(count, newton->changes[k], step) / curvatures[k],
					  newton->steps[k], step);
}

/*
 * Remember the move from the parameters to the trial, and the change in the gradient, as a
 * correction to the Hessian.  A pair without positive curvature would spoil it, and is dropped.
 */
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

/*
 * The size against which a change in the objective is judged.  The objective's own size is not
 * enough, since that may be near zero, as when Firth's penalty cancels the loss.
 */
static double
loss_scale(const Newton *newton)
{
	return fabs(newton->value) + 0.1 * newton->objective->loss_unit;
}

/* Has the loss stopped falling, if a Newton step promises this gain? */
bool
newton_is_flat(const Newton *newton, double gain)
{
	return gain <= FLAT_GAIN * loss_scale(newton);
}

/* Put the next step in newton->step, and return its measures. */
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

		step.gain -= newton->gradient[i] * by + problem->l1[i] * l1_growth(from, by);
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

/*
 * Will this step leave an error within the goal?  An exact Newton step leaves about its length
 * times the drift since the Hessian was taken.  For the other kinds, only the length itself is a
 * safe bound.
 */
static bool
is_last_step(const Newton *newton, const NewtonGoal *goal, const Step *step)
{
	double moved = step->staleness + step->drift;
	bool first_order = newton->objective->inexact_hessian || newton->objective->quadratic ||
					   newton->objective->has_barrier || newton->problem->has_l1;

	if (goal->fresh_drift > 0 && moved > goal->fresh_drift)
		return false;
	return step->length * (first_order ? 1 : LESSER(moved, 1)) <= goal->precision &&
		   step->drift <= 1e4 * goal->precision;
}

/* Would a step of this gain lower the loss per unit of weight by no more than the option "tol"? */
bool
newton_meets_user_tolerance(const Newton *newton, const NewtonGoal *goal, double gain)
{
	const Problem *problem = newton->problem;

	return goal->recorded && gain / 2 <= problem->options->tol * problem->data->weight;
}

static bool
is_flat(const Newton *newton, const NewtonGoal *goal, const Step *step)
{
	return newton_is_flat(newton, step->gain) ||
		   newton_meets_user_tolerance(newton, goal, step->gain);
}

/* The time for a new Hessian and its factor, as a multiple of the time for a step without them. */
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

	if (objective->careful || objective->quadratic)
		return objective->careful;
	/*
	 * A new Hessian discards the corrections.  If it is only approximate those are worth more, so
	 * replace it only after a long move.
	 */
	if (objective->inexact_hessian)
		return step->staleness + step->drift > 1;

	/* A Hessian that costs about one more step always pays for itself. */
	if (price < 1.5)
		return true;

	/* Standard errors need a fresh one, and after this step the run will hardly move. */
	if (goal->fresh_drift > 0 && step->staleness + step->drift > goal->fresh_drift &&
		step->drift * (rate > 0 ? rate : 1) <= goal->fresh_drift)
		return true;

	/* This looks like separation, and the test for that needs an exact step. */
	if (goal->flattened && step->drift > 0.5 && is_flat(newton, goal, step))
		return true;

	/* Far from the solution a new Hessian soon goes stale too, so give each one some steps. */
	if (newton->hessian_age < LESSER(price / 3, NEWTON_MEMORY))
		return false;
	if (newton->hessian_age > 2 * price && rate > 0.25)
		return true;

	/* Take one if, at the present rate, the steps still to come would cost more. */
	shrinkage =
		goal->fresh_drift > 0 ? goal->fresh_drift / step->drift : goal->precision / step->length;
	return rate >= 1 || log(shrinkage) / log(rate) > price + 4;
}

/* The objective along the step, for a line search. */
typedef struct Probe
{
	Line line;
	Newton *newton;
	bool with_hessian;
} Probe;

static LinePoint
probe_step(Line *line, double fraction)
{
	Probe *probe = (Probe *) line;
	Newton *newton = probe->newton;
	const Problem *problem = newton->problem;
	LinePoint point = {.fraction = fraction};

	for (int i = 0; i < problem->nparameters; i++)
		newton->trial[i] = newton->parameters[i] + fraction * newton->step[i];
	point.value = evaluate(newton, newton->trial, newton->trial_gradient, probe->with_hessian);

	for (int i = 0; i < problem->nparameters; i++)
		point.slope +=
			l1_slope(newton->trial[i], newton->trial_gradient[i], problem->l1[i], newton->step[i]);

	/* Only the whole step is likely enough to be kept to be worth a Hessian. */
	probe->with_hessian = false;
	return point;
}

/*
 * If the slope after a whole step is still more than this fraction of the slope before it, a longer
 * step is worth trying.  Near a minimum the fraction is 0, and in an exponential tail it is 1/e.
 * With an inexact Hessian it is often a half, which the corrections will deal with.  Infinity rules
 * longer steps out: in a fast run, and for a step that is short or only rounding.
 */
static double
steep_slope(const Newton *newton, const Step *step)
{
	if (!newton->objective->careful || step->drift <= SETTLED_DRIFT ||
		step->length <= newton->rounding)
		return INFINITY;
	return newton->objective->inexact_hessian ? 0.9 : 0.25;
}

/* Move along the step to a lower objective.  Returns false if there is none. */
static bool
take_step(Newton *newton, const Step *step, bool with_hessian)
{
	const Objective *objective = newton->objective;
	size_t bytes = newton->problem->nparameters * sizeof(double);
	double sensitivity =
		objective->inexact_hessian ? 1 : LESSER(step->length, 1) + newton->rounding;
	Probe probe = {{.probe = probe_step,
					.start = {0, newton->value, -step->gain},
					.unit = objective->loss_unit,
					.noise = 1e-13 * (loss_scale(newton) + objective->cancelled) +
							 newton->rounding * sensitivity * objective->loss_unit,
					.steep_slope = steep_slope(newton, step),
					.has_exponential_walls = objective->is_steep,
					.has_barrier = objective->has_barrier},
				   newton,
				   with_hessian};
	LinePoint point = line_search(&probe.line);

	newton->has_cut_step |= point.fraction < 1;
	if (point.fraction == 0)
		return false;
	if (point.fraction != probe.line.last_fraction || (with_hessian && probe.line.nprobes > 1))
	{
		probe.with_hessian = with_hessian;
		point = probe_step(&probe.line, point.fraction);
	}

	if (memcmp(newton->trial, newton->parameters, bytes) == 0)
		return false;

	/* Near the solution, an inexact Hessian needs its corrections however new it is. */
	if (with_hessian && !(objective->inexact_hessian && objective->careful && step->length < 1))
		newton->npairs = 0;
	else if (!newton->problem->has_l1)
		remember_pair(newton);
	memcpy(newton->parameters, newton->trial, bytes);
	memcpy(newton->gradient, newton->trial_gradient, bytes);
	newton->value = point.value;
	if (with_hessian)
		adopt_hessian(newton);
	else
		newton->hessian_age++;
	return true;
}

/*
 * Take a run's last step, which is too short to need a line search.  A careful run still checks it,
 * since it may be long for an outlier.
 */
static void
take_last_step(Newton *newton, const Step *step)
{
	int count = newton->problem->nparameters;
	double value = newton->value - step->gain / 2;

	for (int i = 0; i < count; i++)
		newton->trial[i] = newton->parameters[i] + newton->step[i];
	if (newton->objective->careful)
		value = evaluate(newton, newton->trial, newton->trial_gradient, false);
	if (newton_is_flat(newton, value - newton->value))
	{
		memcpy(newton->parameters, newton->trial, count * sizeof(double));
		newton->value = value;
	}
}

/* Report newton->value at the start of a run, or after an iteration. */
void
newton_record(Newton *newton, const NewtonGoal *goal, int iteration)
{
	if (goal->recorded)
		problem_record_loss(newton->problem, newton->value);
	else
		host_progress("searching", iteration, newton->value / newton->problem->data->weight);
}

/*
 * Have the steps stopped shrinking?  Exact steps this short should shrink quadratically, so if they
 * do not, they are only rounding.
 */
static bool
is_stuck(const Newton *newton, const Step *step)
{
	return hessian_is_current(newton) && step->length < 1e-5 && step->rate > 0.9;
}

/*
 * Is a fast run's Hessian too near to singular to step by?  That does not apply under an L1
 * penalty, where the factor is often singular and lasso.c allows for it.
 */
static bool
has_useless_factor(const Newton *newton)
{
	return !newton->objective->careful && !newton->problem->has_l1 &&
		   newton->factor->least_pivot < LEAST_FAST_PIVOT;
}

/* Make a pass to measure the step's true drift, or return 0 if the objective needs none. */
static double
measure_drift(Newton *newton)
{
	Objective *objective = newton->objective;

	if (!objective->measure_step)
		return 0;
	return objective->measure_step(objective, newton->parameters, newton->step);
}

/* Should a fast run end with this step, because it has converged or has shown separation? */
static bool
ends_fast_run(Newton *newton, const NewtonGoal *goal, const Step *step)
{
	if (is_last_step(newton, goal, step))
		return true;

	/* Rounding in a direction that changes no score, as duplicate terms have, does no harm. */
	if (is_stuck(newton, step) && step->length <= HARMLESS_NOISE && !newton->objective->quadratic &&
		measure_drift(newton) <= HARMLESS_NOISE)
		return true;
	if (!goal->flattened)
		return newton_meets_user_tolerance(newton, goal, step->gain);
	if (!hessian_is_current(newton) || !is_flat(newton, goal, step))
		return false;
	if (step->drift < MARGIN_AT_REST)
		return newton_meets_user_tolerance(newton, goal, step->gain);
	return step->drift > SETTLED_DRIFT && goal->flattened(newton, goal->argument);
}

/*
 * Should a careful run end with this step?  This replaces the step's drift by the true one if the
 * loss is flat, and otherwise by infinity.
 */
static bool
ends_careful_run(Newton *newton, const NewtonGoal *goal, Step *step)
{
	step->drift = INFINITY;
	if (!is_flat(newton, goal, step))
		return false;

	step->drift = measure_drift(newton);
	if (step->drift > MARGIN_AT_REST)
		return step->drift > SETTLED_DRIFT && goal->flattened &&
			   goal->flattened(newton, goal->argument);
	return step->length <= goal->precision + newton->rounding ||
		   newton_meets_user_tolerance(newton, goal, step->gain);
}

static NewtonOutcome
run_with_hessian(Newton *newton, const NewtonGoal *goal)
{
	const Objective *objective = newton->objective;
	const Fit *fit = newton->problem->fit;
	Step step = {0};
	int nflat = 0;

	newton->hessian_is_borrowed = true;
	newton->has_cut_step = false;
	restart_here(newton, !newton->hessian.hi || objective->quadratic || objective->careful);
	newton->held_out_at_start = objective->held_out_loss;
	if (!goal->recorded || fit->nhistory == 0)
		newton_record(newton, goal, 0);
	if (!isfinite(newton->value))
		return NEWTON_IN_DOUBT;

	for (int iteration = goal->recorded ? fit->nhistory : 1; iteration <= goal->max_iter;
		 iteration++)
	{
		bool is_exact = hessian_is_current(newton);

		if (goal->recorded && has_useless_factor(newton))
			return NEWTON_IN_DOUBT;
		step = find_step(newton, &step);
		if (objective->careful ? ends_careful_run(newton, goal, &step)
							   : ends_fast_run(newton, goal, &step))
		{
			take_last_step(newton, &step);
			newton_record(newton, goal, iteration);
			return NEWTON_CONVERGED;
		}

		nflat += is_exact && newton_is_flat(newton, step.gain);
		if (!objective->careful &&
			(iteration > FAST_STEPS || nflat > FAST_FLAT_STEPS || is_stuck(newton, &step)))
			return NEWTON_IN_DOUBT;

		if (!take_step(newton, &step, wants_hessian(newton, goal, &step)))
		{
			bool was_corrected = newton->npairs > 0;

			/* Try again with a fresh Hessian, unless the step that failed already had one. */
			restart_here(newton, true);
			if (is_exact && !was_corrected)
				return NEWTON_IN_DOUBT;
		}
		newton_record(newton, goal, iteration);
	}
	return NEWTON_OUT_OF_STEPS;
}
