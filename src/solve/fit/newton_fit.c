/*
 * newton_fit.c
 *	  The runs of Newton's method that take a fit from its start to its solution and errors.
 *
 * A large fit first converges on a sample of its rows, which leaves it a starting point and a
 * Hessian so good that a few passes over all the rows finish the job.
 *
 * That is a fast run, in float8.  On hard data it ends in doubt, and a careful run takes over from
 * where it stopped.  optimize/newton.c describes both, and what a step's "drift" is.
 */
#include "solve/fit/newton_fit.h"

#include <string.h>

#include "solve/fit/covariance.h"
#include "solve/fit/firth.h"
#include "solve/fit/parts.h"
#include "solve/fit/rank.h"
#include "solve/fit/separation.h"
#include "solve/fit/shape.h"
#include "solve/optimize/search.h"
#include "solve/smooth/tune.h"

/*
 * A sample's own solution is about a standard error from the truth, so it is found only roughly: to
 * this precision, with a Hessian from within this drift, and in at most this many steps.
 */
#define SAMPLE_PRECISION 0.3
#define SAMPLE_DRIFT 0.3
#define SAMPLE_ITERATIONS 30

/*
 * Standard errors may come from a Hessian that was taken up to FRESH_DRIFT away, since the drift
 * bounds their relative error.  A Hessian that takes over DEAR_HESSIAN nanoseconds may be
 * DEAR_FRESH_DRIFT away.  Such a fit has many rows and terms, and then the estimated drift is far
 * above the true one.
 */
#define FRESH_DRIFT 1e-9
#define DEAR_FRESH_DRIFT 2e-5
#define DEAR_HESSIAN 5e6

/*
 * Such a fit may also stop this many standard errors from its solution, if its errors take a
 * Hessian of their own.  Each further digit would cost a pass.
 */
#define DEAR_PRECISION 1e-7

/*
 * If only rows with certain margins determine a term, its pivot is about exp(-MARGIN_CERTAIN) of
 * its sum of squares.  Within ten thousand times that, a careful run must look for separation.
 */
#define SUSPECT_PIVOT 2e-12

static bool
wants_errors(const Problem *problem)
{
	return fit_is_exact(problem->options) && problem->options->errors != ERRORS_NONE &&
		   !rank_is_underdetermined(problem);
}

/* Do the errors need another kind of Hessian than the steps take? */
static bool
wants_expected_hessian(const Problem *problem)
{
	return wants_errors(problem) && problem->options->family->curvature != CURVATURE_CANONICAL;
}

/*
 * Is the factor that ended a fast run too near to singular to give errors, or to rule out
 * separation?  Smooth terms do not count, since their penalty determines them.
 */
static bool
is_suspect(const Problem *problem, const Factor *factor)
{
	double curvature = problem->data->weight * problem->scales.variance;

	if (!fit_is_exact(problem->options))
		return false;
	for (int i = 0; i < factor->size; i++)
	{
		int term = factor->kept[i] % problem->nterms;
		double spread = hypot(problem->sd[term], problem->mean[term] - problem->center[term]);

		if (term < problem->nplain &&
			factor_pivot(factor, i) < SUSPECT_PIVOT * curvature * spread * spread)
			return true;
	}
	return factor->least_pivot < ACCURATE_PIVOT && !problem_is_smooth(problem);
}

/* Run in float8.  Unless warm, start from the solution on a sample if "every" is above 1. */
static NewtonOutcome
run_fast(Newton *newton, Likelihood *likelihood, const NewtonGoal *goal, int every)
{
	Problem *problem = newton->problem;
	NewtonOutcome outcome;

	if (every > 1 && !problem->is_warm)
	{
		NewtonGoal rough = {.precision = SAMPLE_PRECISION,
							.max_iter = SAMPLE_ITERATIONS,
							.fresh_drift = SAMPLE_DRIFT};

		likelihood_configure(likelihood, every, false);
		newton_run(newton, &rough);
		likelihood_configure(likelihood, 1, false);
	}
	shape_settle(newton, goal);
	outcome = newton_run(newton, goal);
	if (outcome != NEWTON_CONVERGED || problem->fit->status == FIT_SEPARATED)
		return outcome;
	if (wants_expected_hessian(problem))
	{
		factor_free(newton->factor);
		newton->factor = likelihood_factor_at(likelihood, newton->parameters, false, &(double){0});
	}

	/*
	 * The sample may have missed an outlier, and then the run has underestimated its drift.  Such a
	 * row can have come to matter only by cutting a step short.
	 */
	if (is_suspect(problem, newton->factor) ||
		(every > 1 && newton->has_cut_step && problem_measure_reach(problem)))
		return NEWTON_IN_DOUBT;
	return NEWTON_CONVERGED;
}

/* Switch to a careful run.  That needs each term's true reach, which a sample does not give. */
static void
become_careful(Newton *newton, int every)
{
	if (every > 1)
		problem_measure_reach(newton->problem);
	problem_uncenter(newton->problem, newton->parameters);
	newton->objective->careful = true;
}

/*
 * Minimise the loss and any L1 or L2 penalty.  If some rows are separated, this sets *factor to
 * that of the Hessian of the others.
 */
static NewtonOutcome
maximize_likelihood(Newton *newton, Likelihood *likelihood, NewtonGoal *goal, int every,
					bool ill_conditioned, Factor **factor)
{
	Problem *problem = newton->problem;
	NewtonOutcome outcome = NEWTON_IN_DOUBT;

	if (fit_is_exact(problem->options))
	{
		goal->flattened = separation_examine;
		goal->argument = factor;
	}
	if (!ill_conditioned)
		outcome = run_fast(newton, likelihood, goal, every);
	if (outcome != NEWTON_IN_DOUBT || problem->is_warm)
		return outcome;

	become_careful(newton, every);
	shape_settle(newton, goal);
	outcome = newton_run(newton, goal);

	/* The margins are all at rest, but those that alone determine some term may be certain. */
	if (outcome == NEWTON_CONVERGED && goal->flattened && problem->fit->status != FIT_SEPARATED)
	{
		memset(newton->step, 0, problem->nparameters * sizeof(double));
		separation_examine(newton, factor);
	}
	return outcome;
}

/* Starting from the null model, minimise the loss with Firth's penalty. */
static NewtonOutcome
solve_as_firth(Newton *newton, Likelihood *likelihood, int every, bool ill_conditioned)
{
	Problem *problem = newton->problem;
	NewtonGoal rough = {.precision = NEWTON_ROUGH, .max_iter = SAMPLE_ITERATIONS};
	double null_intercept = newton->parameters[0];

	if (!ill_conditioned && run_fast(newton, likelihood, &rough, every) == NEWTON_CONVERGED &&
		firth_correct(newton, likelihood))
		return NEWTON_CONVERGED;

	memset(newton->parameters, 0, problem->nparameters * sizeof(double));
	newton->parameters[0] = null_intercept;
	become_careful(newton, every);
	return firth_search(newton, likelihood);
}

/*
 * How near to the solution must the last Hessian be taken?  Returns 0 if whichever the run ends
 * with will do.  That is so where a new one is dear and would change only the effective degrees of
 * freedom, or errors that rest on estimated lambdas, in their third digit.  It is also so if the
 * errors take a Hessian of their own.
 */
static double
choose_fresh_drift(const Newton *newton)
{
	const Problem *problem = newton->problem;
	bool is_dear = newton->objective->hessian_cost > DEAR_HESSIAN;

	if (wants_expected_hessian(problem))
		return 0;
	if (problem->roughness ? problem->nterms > FEW_SMOOTH_TERMS
						   : is_dear && fit_is_ridge(problem->options))
		return 0;
	return is_dear ? DEAR_FRESH_DRIFT : FRESH_DRIFT;
}

/*
 * From the null model, choose any penalty, solve, and set the fit's status and standard errors.
 * Returns the loss at the solution, without any penalty.
 */
double
newton_fit(Newton *newton, Likelihood *likelihood, int every, bool ill_conditioned)
{
	Problem *problem = newton->problem;
	const FitOptions *options = problem->options;
	Fit *fit = problem->fit;
	NewtonGoal goal = {NEWTON_EXACT, options->max_iter, .recorded = true};
	NewtonOutcome outcome;
	Factor *factor = NULL;
	double loss;

	if (options->search != SEARCH_NONE)
		search_penalty(newton);
	if (wants_errors(problem) || fit_is_ridge(options))
		goal.fresh_drift = choose_fresh_drift(newton);
	if (wants_expected_hessian(problem) && newton->objective->hessian_cost > DEAR_HESSIAN)
		goal.precision = DEAR_PRECISION;

	if (options->firth)
	{
		outcome = solve_as_firth(newton, likelihood, every, ill_conditioned);
		factor = likelihood_factor_at(likelihood, newton->parameters, true, &loss);
	}
	else
	{
		outcome = maximize_likelihood(newton, likelihood, &goal, every, ill_conditioned, &factor);
		loss = newton->value - problem_penalize(problem, newton->parameters, NULL);

		/* A careful run's own factor is damped, and a step old. */
		if (!factor && wants_errors(problem) && newton->objective->careful)
			factor = likelihood_factor_at(likelihood, newton->parameters, true, &loss);
		else if (!factor)
			factor = newton->factor;
	}
	symmetric_free(&newton->hessian);
	if (!family_has_classes(options->family))
		fit->pearson = likelihood_pearson(likelihood, newton->parameters);
	if (outcome != NEWTON_CONVERGED)
		fit->status = FIT_ITERATION_LIMIT;
	else if (wants_errors(problem))
		covariance_report(problem, newton->parameters, factor);
	if (fit_is_ridge(options) && !problem->data->is_sparse)
		parts_count_ridge_df(problem, factor);
	return GREATER(loss, 0);
}
