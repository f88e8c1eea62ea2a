/*
 * profile.c
 *	  A source in which the eliminated levels always have their best effects.
 *
 * At any coefficients of the other terms, the loss is minimised over the levels' effects.  The
 * result is a function of those coefficients alone, whose Hessian is what projection.c leaves of
 * the products.  So the ordinary solvers can fit it, with their penalties, tests for separation and
 * errors, and never learn of the levels.
 *
 * When the coefficients move by d, the effects first move by -U d, for the last projection's
 * solutions U.  For least squares that is exact.  Otherwise Newton's method finishes the job.
 *
 * Absorbed levels take up any constant, so the fit then has no intercept, and centring changes
 * nothing.  Shrunk levels have a penalty of lambda / 2 times their squares, so their fit keeps its
 * intercept.
 */
#include "solve/absorb/profile.h"

#include <string.h>

#include "solve/fit/fit.h"
#include "solve/fit/null_model.h"
#include "solve/linalg/kernels.h"

/*
 * Least squares needs the terms' means only roughly, so it takes them from about so many rows.  It
 * takes more for each row that is dropped, so that those can never make up the whole sample.
 */
#define SAMPLED_ROWS 4096

/*
 * The effects are settled once a step changes none by more than SETTLED_STEP, since it then leaves
 * an error of about its square.  If some combination of them has no finite value, the steps stay
 * long, and end when they gain less than FLAT_GAIN of the loss.
 */
#define SETTLED_STEP 1e-6
#define FLAT_GAIN 1e-19
#define MOST_STEPS 200

/* While some effect moves by more than this, the steps are softened; see soften(). */
#define LONG_STEP 0.5

/*
 * The other terms are far from their solution if they have more than FAR_GAIN of the loss to gain.
 * The effects may then stop after a step of up to ROUGH_STEP, if the error that it leaves in the
 * loss is under ROUGH_SHARE of that gain.
 */
#define FAR_GAIN 1e-6
#define ROUGH_STEP 0.25
#define ROUGH_SHARE 0.05

/* Under the inverse link, a mean loss above this shows that some score is below 0. */
#define BARRIER_LOSS 1e6

/*
 * The squares of what may be left of the gradient's equations: relative to the gradient, and to the
 * loss, which sets the gradient's rounding.
 */
#define STEP_TOLERANCE 1e-14
#define ROUNDING_TOLERANCE 1e-25

/*
 * Every pass here computes a Hessian anyway.  Claiming this cost for a gradient, and none for a
 * Hessian, makes the solver take a new Hessian at each step.
 */
#define PASS_COST 1e15

static inline int
count_features(const Profile *profile)
{
	return profile->projection->levels->rows.nfeatures;
}

/* The sum of the squares of the levels' effects. */
double
profile_squared_effects(const Profile *profile)
{
	const double *effects = profile->projection->border.effects;

	return kernels->dot(count_features(profile), effects, effects);
}

/*
 * Restate coefficients, or a step in them, for the profile's centres.  "center" may be NULL for
 * zeros, and NaN counts as 0.  With absorbed levels, the constant is set to "fixed_constant".
 */
static void
recenter(const Profile *profile, const double *coef, const double *center, double fixed_constant,
		 double *result)
{
	result[0] = coef[0];
	for (int term = 1; term < profile->source.nterms; term++)
	{
		result[term] = isnan(coef[term]) ? 0 : coef[term];
		result[0] += result[term] * (profile->whole->center[term] - (center ? center[term] : 0));
	}
	if (profile->projection->lambda == 0)
		result[0] = fixed_constant;
}

/* Restate a result's gradient and products for the centres that the solver gave. */
static void
restore_centers(const Profile *profile, const double *center, PassResult *result)
{
	double *shifts = profile->step;

	if (profile->projection->lambda == 0)
		return;
	for (int term = 1; term < profile->source.nterms; term++)
	{
		shifts[term] = center[term] - profile->whole->center[term];
		result->gradient[term] -= shifts[term] * result->gradient[0];
	}
	if (result->products.hi)
		symmetric_center(&result->products, shifts);
}

/* Add to "effects" what the levels do to make up for a step in the other coefficients. */
static void
follow_step(const Profile *profile, const double *step, double *effects)
{
	const Projection *projection = profile->projection;

	for (int feature = 0; feature < count_features(profile); feature++)
	{
		const double *solution = projection_row(projection, projection->solutions, feature);

		for (int term = 0; term < profile->source.nterms; term++)
			effects[feature] -= solution[term] * step[term];
	}
}

/* Move to other coefficients, and the effects with them.  Returns false if they are the same. */
static bool
move_to(Profile *profile, const double *coef, const double *center)
{
	bool has_moved = false;

	recenter(profile, coef, center, profile->coef[0], profile->step);
	for (int term = 0; term < profile->source.nterms; term++)
	{
		double target = profile->step[term];

		profile->step[term] -= profile->coef[term];
		profile->coef[term] = target;
		has_moved |= profile->step[term] != 0;
	}
	if (has_moved)
		follow_step(profile, profile->step, profile->projection->border.effects);
	return has_moved;
}

/* Make a pass with a Hessian, and add the levels' penalty to its loss and their gradient. */
static void
evaluate(Profile *profile, const Pass *pass, PassResult *result)
{
	Projection *projection = profile->projection;
	int nterms = profile->source.nterms;
	double penalty = projection->lambda * profile_squared_effects(profile);

	projection_sum(projection, pass, result);
	result->gradient = memcpy(profile->gradient, result->gradient, nterms * sizeof(double));
	result->loss += penalty / 2;
	result->pearson += penalty;
	for (int feature = 0; projection->lambda > 0 && feature < count_features(profile); feature++)
		projection_row(projection, projection->border.sums, feature)[nterms] +=
			projection->lambda * projection->border.effects[feature];
}

/* Put minus the levels' Newton step in the last column of the solutions. */
static void
solve_for_step(Profile *profile, const PassResult *result)
{
	Projection *projection = profile->projection;
	double size = 0;

	for (int feature = 0; feature < count_features(profile); feature++)
	{
		const double *sums = projection_row(projection, projection->border.sums, feature);

		size +=
			sums[0] > 0 ? sums[profile->source.nterms] * sums[profile->source.nterms] / sums[0] : 0;
	}
	projection_solve_last(projection, &result->products,
						  GREATER(STEP_TOLERANCE * size, ROUNDING_TOLERANCE * result->loss));
}

/* That step's largest change in an effect, and what it would gain if the loss were linear. */
static double
measure_step(const Profile *profile, double *gain)
{
	const Projection *projection = profile->projection;
	int last = profile->source.nterms;
	double longest = 0;

	*gain = 0;
	for (int feature = 0; feature < count_features(profile); feature++)
	{
		double step = projection_row(projection, projection->solutions, feature)[last];

		*gain += step * projection_row(projection, projection->border.sums, feature)[last];
		longest = GREATER(longest, fabs(step));
	}
	return longest / profile->whole->scales.score;
}

/*
 * Far from its best value, an effect's Newton step is too long on one side and too short on the
 * other.  Under the log link and expected variances, the step is the ratio of the level's responses
 * to their means, less 1, and the logarithm of that ratio is exact for one category.
 */
static inline double
soften(const Link *link, double step)
{
	if (link == &link_log)
		return log1p(GREATER(step, -0.99));
	return link->is_reciprocal ? step : copysign(log1p(fabs(step)), step);
}

/* Set the effects to "from" plus a fraction of the step, or plus the softened step if that is 0. */
static void
take_step(Profile *profile, const double *from, const Link *link, double fraction)
{
	Projection *projection = profile->projection;

	for (int feature = 0; feature < count_features(profile); feature++)
	{
		double step =
			-projection_row(projection, projection->solutions, feature)[profile->source.nterms];

		projection->border.effects[feature] =
			from[feature] + (fraction > 0 ? fraction * step : soften(link, step));
	}
}

/* The size against which a change in the loss is judged, even if the loss is near 0. */
static double
loss_scale(const Profile *profile, const PassResult *result)
{
	LossScales scales = profile->whole->scales;

	return result->loss + result->weight * scales.variance * scales.score * scales.score;
}

/*
 * Is the effects' next step, of this length and gain, the last that is worth a pass?  It is if the
 * error that it leaves is small beside what the solver can still gain.  The solver can gain at
 * least as much as the best move of any one term would, after that step.
 */
static bool
is_near_enough(const Profile *profile, const PassResult *result, double longest, double gain)
{
	const Projection *projection = profile->projection;
	int nterms = profile->source.nterms;
	double *gradient = memcpy(profile->step, result->gradient, nterms * sizeof(double));
	double solver_gain = 0;

	if (longest > ROUGH_STEP)
		return false;
	for (int feature = 0; feature < count_features(profile); feature++)
	{
		const double *sums = projection_row(projection, projection->border.sums, feature);
		double step = projection_row(projection, projection->solutions, feature)[nterms];

		for (int term = 1; term < nterms; term++)
			gradient[term] -= step * sums[term];
	}
	for (int term = 1; term < nterms; term++)
	{
		double curvature = symmetric_get(&result->products, term, term).hi;

		if (curvature > 0)
			solver_gain = GREATER(solver_gain, gradient[term] * gradient[term] / curvature);
	}
	return solver_gain > FAR_GAIN * loss_scale(profile, result) &&
		   gain * longest < ROUGH_SHARE * solver_gain;
}

/*
 * Move along the step to a lower loss, and leave the result there.  Returns false if there is none.
 */
static bool
descend(Profile *profile, const Pass *pass, bool is_long, double *from, PassResult *result)
{
	double highest = result->loss + 1e-13 * loss_scale(profile, result);
	double fraction = is_long ? 0 : 1;

	memcpy(from, profile->projection->border.effects, count_features(profile) * sizeof(double));
	for (int tries = 0; tries < MOST_STEPS; tries++)
	{
		take_step(profile, from, pass->family->link, fraction);
		symmetric_free(&result->products);
		evaluate(profile, pass, result);
		if (result->loss <= highest)
			return true;
		fraction = fraction > 0 ? fraction / 4 : 0.5;
	}
	return false;
}

/*
 * Under the inverse link, a step of the other coefficients can leave some scores below 0.  The loss
 * there is so steep that the effects' equations lose all their digits.  Raise the first category's
 * effects until the scores are positive again, and leave the result there.
 */
static void
leave_barrier(Profile *profile, const Pass *pass, PassResult *result)
{
	Border *border = &profile->projection->border;
	double rise = profile->whole->scales.score;
	double last_loss = INFINITY;

	while (result->loss > BARRIER_LOSS * result->weight && result->loss < last_loss)
	{
		for (int feature = 0; feature < count_features(profile); feature++)
			border->effects[feature] += border->category_of[feature] == 1 ? rise : 0;
		rise *= 2;
		last_loss = result->loss;
		symmetric_free(&result->products);
		evaluate(profile, pass, result);
	}
}

/* Find the best effects for the present coefficients.  The result is that of a PASS_LOSS there. */
static void
settle(Profile *profile, const Pass *wanted, PassResult *result)
{
	Projection *projection = profile->projection;
	double *from = ALLOCATE(double, count_features(profile));
	bool may_be_rough =
		profile->may_be_rough && wanted->kind == PASS_LOSS && !wanted->precise && !wanted->careful;
	Pass pass = *wanted;
	double longest, gain;

	pass.kind = PASS_LOSS;
	pass.with_hessian = true;
	pass.precise = wanted->kind == PASS_LOSS && wanted->precise;
	pass.expected |= !profile->is_settled;
	evaluate(profile, &pass, result);
	if (pass.family->link->is_reciprocal)
		leave_barrier(profile, &pass, result);
	for (int count = 0; count < MOST_STEPS; count++)
	{
		solve_for_step(profile, result);
		longest = measure_step(profile, &gain);
		profile->is_rough = may_be_rough && is_near_enough(profile, result, longest, gain);
		if (profile->is_rough)
			break;
		if (!(longest > SETTLED_STEP && gain > FLAT_GAIN * result->loss) &&
			pass.expected == wanted->expected)
			break;
		pass.expected =
			wanted->expected || (longest > LONG_STEP && gain > FLAT_GAIN * result->loss);
		if (!descend(profile, &pass, longest > LONG_STEP, from, result) || count == MOST_STEPS - 1)
		{
			projection->has_failed = true;
			solve_for_step(profile, result);
			break;
		}
	}
	host_free(from);

	projection_solve_others(projection, &result->products);
	projection_subtract(projection, result);
	if (longest <= SETTLED_STEP || profile->is_rough)
	{
		take_step(profile, projection->border.effects, pass.family->link, 1);
		result->loss -= gain / 2;
	}
	profile->is_settled = true;
	profile->shape = pass.shape;
}

/* A step of the other coefficients is judged together with the effects' response to it. */
static void
run_step(Profile *profile, Pass pass, const double *center, PassResult *result)
{
	Projection *projection = profile->projection;

	recenter(profile, pass.step, center, 0, profile->step);
	pass.step = profile->step;
	projection->border.step = ALLOCATE(double, count_features(profile));
	follow_step(profile, pass.step, projection->border.step);
	if (pass.with_hessian)
	{
		evaluate(profile, &pass, result);
		solve_for_step(profile, result);
		projection_solve_others(projection, &result->products);
		projection_subtract(projection, result);
	}
	else
		projection->source->run(projection->source, &pass, result);
	host_free(projection->border.step);
}

/* A Source's run().  It brings the effects up to date for the pass's coefficients first. */
static void
run_pass(Source *source, const Pass *wanted, PassResult *result)
{
	Profile *profile = (Profile *) source;
	Projection *projection = profile->projection;
	Pass pass = *wanted;
	bool is_stale;

	INVARIANT(pass.kind != PASS_DESIGN && pass.kind != PASS_RESIDUALS &&
			  !pass_takes_leverages(&pass));
	if (!pass_takes_coefficients(&pass) || pass.kind == PASS_NULL)
	{
		projection->source->run(projection->source, &pass, result);
		return;
	}

	is_stale = move_to(profile, pass.coef, pass.center) || profile->is_rough ||
			   pass.shape != profile->shape;
	pass.coef = profile->coef;
	pass.center = profile->whole->center;
	if (pass.kind == PASS_LOSS || (is_stale && !pass.family->least_squares))
	{
		settle(profile, &pass, result);
		if (pass.kind != PASS_LOSS || !pass.with_hessian)
			symmetric_free(&result->products);
	}
	if (pass.kind == PASS_STEP)
		run_step(profile, pass, wanted->center, result);
	else if (pass_takes_meat(&pass))
		projection_run(projection, &pass, projection->lambda * profile->dispersion, result);
	else if (pass.kind != PASS_LOSS)
		projection->source->run(projection->source, &pass, result);
	restore_centers(profile, wanted->center, result);
}

static Symmetric
copy_products(const Symmetric *products)
{
	Symmetric copy = symmetric_create(products->order, true);

	symmetric_add(&copy, products, NULL);
	return copy;
}

static void
uncenter(const Profile *profile, Symmetric *products)
{
	for (int i = 0; i < products->order; i++)
		profile->step[i] = -profile->whole->center[i];
	symmetric_center(products, profile->step);
}

static double
find_mean_response(const Problem *problem, int every)
{
	Pass pass = problem_pass(problem, PASS_RESPONSES, NULL);
	PassResult result;

	pass.every = every;
	problem->data->source->run(problem->data->source, &pass, &result);
	return result.response_sum / result.weight;
}

/* Take the products of the other terms, and the levels' sums. */
static void
take_design(Profile *profile)
{
	Projection *projection = profile->projection;
	Pass pass = problem_pass(profile->whole, PASS_DESIGN, NULL);
	PassResult result;

	pass.precise = true;
	projection_sum(projection, &pass, &result);
	profile->centered = result.products;
	profile->uncentered = copy_products(&result.products);
	uncenter(profile, &profile->uncentered);
	for (int feature = 0; feature < count_features(profile); feature++)
		profile->level_weights[feature] =
			projection_row(projection, projection->border.sums, feature)[0];
}

/*
 * Read the rows for what every profile_fit() needs.  Absorbed levels must have been surveyed, and
 * have left some rows.  "memory" is as for crossing_create().
 */
Profile *
profile_create(Levels *levels, const FitOptions *options, size_t memory)
{
	bool is_linear = options->family->least_squares;
	Profile *profile = ALLOCATE(Profile, 1);
	Projection *projection = projection_create(levels, !is_linear || levels->is_weighted, memory);
	FitOptions *with_intercept = memcpy(ALLOCATE(FitOptions, 1), options, sizeof(FitOptions));
	int nterms = levels->data.nterms;
	int64_t sampled = SAMPLED_ROWS + 4 * (levels->rows.reader->nrows - levels->data.nrows);
	int every = is_linear ? (int) LESSER(levels->data.nrows / sampled + 1, 1 << 20) : 1;

	with_intercept->intercept |= levels->parts[0]->kind == PART_ABSORBED;
	levels->data.source = projection->source;
	*profile = (Profile){.source = {.nterms = nterms,
									.nrows = levels->data.nrows,
									.has_offsets = levels->rows.has_offsets,
									.costs.gradient = PASS_COST,
									.run = run_pass},
						 .projection = projection,
						 .absorbed_deviance = NAN,
						 .whole = problem_create(with_intercept, &levels->data, 1),
						 .level_weights = ALLOCATE(double, levels->rows.nfeatures),
						 .coef = ALLOCATE(double, nterms + 1),
						 .step = ALLOCATE(double, nterms + 1),
						 .gradient = ALLOCATE(double, nterms + 1)};
	problem_describe_rows(profile->whole, every);
	profile->totals = problem_total_responses(profile->whole);
	if (is_linear)
		profile->whole->center[nterms] =
			with_intercept->intercept ? find_mean_response(profile->whole, every) : 0;
	else
		profile->coef[0] = null_model_fit(profile->whole, &profile->totals).intercepts[0];
	take_design(profile);
	return profile;
}

/* The products of what the levels leave of the terms.  For least squares this sets the effects. */
static Symmetric
project_design(Profile *profile)
{
	Projection *projection = profile->projection;
	int nterms = profile->source.nterms;
	PassResult result = {.products = copy_products(&profile->centered),
						 .gradient = profile->gradient};

	projection_solve_last(projection, &result.products, 0);
	projection_solve_others(projection, &result.products);
	projection_subtract(projection, &result);
	if (projection->lambda > 0)
		uncenter(profile, &result.products);
	if (result.products.order > nterms)
	{
		profile->absorbed_deviance = GREATER(symmetric_get(&result.products, nterms, nterms).hi, 0);
		memset(profile->coef, 0, nterms * sizeof(double));
		profile->coef[0] = profile->whole->center[nterms];
		for (int feature = 0; feature < count_features(profile); feature++)
			projection->border.effects[feature] =
				projection_row(projection, projection->solutions, feature)[nterms];
	}
	return result.products;
}

/*
 * Fit the other terms, and leave the levels' effects at their best for that fit.  Lambda is 0 for
 * absorbed levels, and then this may be called only once.  "earlier" is NULL, or a fit at another
 * lambda to start from.  The deviance and Pearson's statistic include the levels' penalty.
 */
Fit *
profile_fit(Profile *profile, const FitOptions *options, double lambda, const Fit *earlier)
{
	FitData *data =
		memcpy(ALLOCATE(FitData, 1), &profile->projection->levels->data, sizeof(FitData));
	double *peaks = ALLOCATE(double, data->nterms + 1);
	Symmetric products;
	Fit *fit;

	/* Under a penalty the gradient does not show how far the solution is. */
	profile->may_be_rough = lambda == 0 && fit_is_exact(options) && options->tol == 0 &&
							!options->family->link->is_reciprocal;

	/* Only least squares solves from the products.  Shrunk levels cannot change their rank. */
	profile->projection->lambda = lambda;
	profile->projection->has_failed = false;
	products = options->family->least_squares || lambda == 0 ? project_design(profile)
															 : copy_products(&profile->uncentered);
	for (int term = 0; term < data->nterms; term++)
		peaks[term] = profile->whole->reach[term] + fabs(profile->whole->center[term]);
	data->source = &profile->source;
	data->products = &products;
	data->whole_products = &profile->uncentered;
	data->peaks = peaks;
	data->start = earlier && earlier->status == FIT_CONVERGED ? earlier->coef : NULL;

	fit = fit_run(options, data);
	symmetric_free(&products);
	move_to(profile, fit->coef, NULL);
	if (profile->projection->has_failed && fit->status == FIT_CONVERGED)
		fit->status = FIT_ITERATION_LIMIT;
	return fit;
}
