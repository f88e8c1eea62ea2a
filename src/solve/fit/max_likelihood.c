/*
 * max_likelihood.c
 *	  Fits that minimise a family's loss by passes over the rows.
 *
 * The rank is settled once, before iterating, since the Hessian's weights would blur it.  A large
 * fit first converges on a sample of its rows, which leaves it a starting point and a Hessian so
 * good that a few passes over all the rows finish the job.
 *
 * That is a fast run, in float8.  On hard data it ends in doubt, and a careful run takes over from
 * where it stopped.  optimize/newton.c describes both, and what a step's "drift" is.
 *
 * A "warm" fit starts from the coefficients of a similar one.  It is accepted only if its fast run
 * converges, which shows that it is at the one minimum.  Any other end, such as separation, depends
 * on the path, so then the fit is made again from the usual start.
 */
#include "solve/fit/max_likelihood.h"

#include <string.h>

#include "solve/fit/covariance.h"
#include "solve/fit/firth.h"
#include "solve/fit/null_model.h"
#include "solve/fit/parts.h"
#include "solve/fit/separation.h"
#include "solve/fit/shape.h"
#include "solve/optimize/descent.h"
#include "solve/optimize/search.h"
#include "solve/smooth/tune.h"

/*
 * A sample has at least SAMPLE_ROWS rows, and SAMPLE_ROWS_PER_TERM of the rarest class for each
 * term, so that its Hessian is close to that of all the rows.  Counts that are not 0 are a class.
 */
#define SAMPLE_ROWS 16384
#define SAMPLE_ROWS_PER_TERM 60

/*
 * A sample's own solution is about a standard error from the truth, so it is found only roughly: to
 * this precision, with a Hessian from within this drift, and in at most this many steps.
 */
#define SAMPLE_PRECISION 0.3
#define SAMPLE_DRIFT 0.3
#define SAMPLE_ITERATIONS 30

/* The default of max_iter.  A lower one may be meant to stop a fit on its way. */
#define AMPLE_ITERATIONS 200

/*
 * Standard errors may come from a Hessian that was taken up to FRESH_DRIFT away, since the drift
 * bounds their relative error.  A Hessian that takes over DEAR_HESSIAN nanoseconds may be
 * DEAR_FRESH_DRIFT away.  Such a fit has many rows and terms, and then the estimated drift is far
 * above the true one.
 */
#define FRESH_DRIFT 1e-9
#define DEAR_FRESH_DRIFT 2e-5
#define DEAR_HESSIAN 5e6

/* With a pivot below this, a float8 Hessian would spoil the sixth digit of a standard error. */
#define ACCURATE_PIVOT 1e-9

/*
 * If only rows with certain margins determine a term, its pivot is about exp(-MARGIN_CERTAIN) of
 * its sum of squares.  Within ten thousand times that, a careful run must look for separation.
 */
#define SUSPECT_PIVOT 2e-12

/* The lambdas are chosen again if the logarithm of an estimated shape then changes by this much. */
#define RETUNING_CHANGE 0.1
#define MOST_TUNINGS 4

/*
 * The sample takes one row in this many; 1 means that there is no sample.  One of more than a third
 * of the rows would save too little, and one of under 1 in 32 already costs next to nothing.
 */
static int
sample_spacing(const Problem *problem, const ResponseTotals *totals)
{
	const FitData *data = problem->data;
	double rarest = data->weight - GREATER(totals->bound_weights[0], totals->bound_weights[1]);
	double spacing;

	if (!data->source->can_sample || problem->options->solver != SOLVER_AUTO ||
		problem->options->search != SEARCH_NONE || problem_is_smooth(problem))
		return 1;
	for (int k = 0; k < data->nclasses; k++)
		rarest = LESSER(rarest, data->class_weights[k]);
	spacing = (double) data->nrows /
			  GREATER(SAMPLE_ROWS, SAMPLE_ROWS_PER_TERM * data->nterms * data->weight / rarest);
	return spacing < 3 ? 1 : (int) LESSER(spacing, 32);
}

/* The design's cross-products, from about one row in "every" but scaled to all of them. */
static Symmetric
design_products(const Problem *problem, int every, bool precise)
{
	Source *source = problem->data->source;
	Pass pass = problem_pass(problem, PASS_DESIGN, NULL);
	PassResult result;

	pass.every = every;
	pass.precise = precise;
	source->run(source, &pass, &result);
	if (every > 1)
		symmetric_scale(&result.products, problem->data->weight / result.weight);
	return result.products;
}

static bool
has_constant_term(const Problem *problem)
{
	for (int term = 1; term < problem->nplain; term++)
	{
		if (problem->sd[term] == 0)
			return true;
	}
	return false;
}

/*
 * Describe the terms, and alias the plain ones that are dependent.  Returns true if the rest are so
 * ill-conditioned that the run should be careful from the start.  Any cross-products that this had
 * to take are left in *design, for the caller to free.
 */
static bool
settle_rank(Problem *problem, int every, Symmetric *design)
{
	const FitData *data = problem->data;
	Factor *factor = factor_create(problem->nplain);
	FactorInput input = {.matrix = data->products ? data->products : design,
						 .order = problem->nplain,
						 .fixed = problem->fixed};
	bool full_rank = false;
	bool ill_conditioned;

	if (data->products)
	{
		problem_describe_products(problem);
		full_rank = factor_if_comfortable(factor, &input, problem->norms);
	}
	else
	{
		/* What has full rank on a sample has it on all the rows. */
		problem_describe_rows(problem, every);
		if (problem->fit->tiny_term < 0 && !has_constant_term(problem))
		{
			*design = design_products(problem, every, false);
			full_rank = factor_if_comfortable(factor, &input, problem->norms);
		}
		if (!full_rank)
		{
			symmetric_free(design);
			if (every > 1)
			{
				problem->fit->tiny_term = -1;
				problem_describe_rows(problem, 1);
			}
			*design = design_products(problem, 1, true);
		}
	}
	if (!full_rank)
		factor_precise(factor, &input, problem->norms, DEPENDENCE_TOLERANCE);

	if (!data->products && every == 1)
		parts_keep_products(problem, design);
	problem_fix_dependent(problem, factor);
	covariance_note_free_directions(problem, factor);
	ill_conditioned = factor->least_pivot < 100 * ACCURATE_PIVOT;
	factor_free(factor);
	return ill_conditioned;
}

/*
 * Start at the null model.  If that gives every row the same variance, its Hessian is that times
 * the design's products, which saves a pass.  This either hands *design, which may be empty, to the
 * solver or frees it.
 */
static void
move_to_null_model(Newton *newton, const NullModel *null, Symmetric *design, bool precise)
{
	for (int k = 0; k < newton->problem->nscores; k++)
		newton->parameters[(size_t) k * newton->problem->nterms] = null->intercepts[k];
	if (!design->hi || precise || isnan(null->variance))
	{
		symmetric_free(design);
		return;
	}
	if (design->lo)
		host_free(design->lo);
	newton->hessian = (Symmetric){design->order, design->hi, NULL};
	symmetric_scale(&newton->hessian, null->variance);
}

/*
 * Are there too few rows for errors?  Counts have a known variance, so a term for each row, as in
 * a two-by-two table, still leaves them classical ones.
 */
static bool
is_underdetermined(const Problem *problem)
{
	const FitOptions *options = problem->options;
	bool needs_residuals = options->family->has_dispersion ||
						   family_responses_are_classes(options->family) ||
						   fit_estimates_shape(options) || fit_has_robust_errors(options);
	double df = problem->fit->statistics.df_residual;

	return needs_residuals ? df <= 0 : df < 0;
}

static bool
wants_errors(const Problem *problem)
{
	return fit_is_exact(problem->options) && problem->options->errors != ERRORS_NONE &&
		   !is_underdetermined(problem);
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

static bool
is_ridge(const FitOptions *options)
{
	return fit_is_penalized(options) && options->l1 == 0 && options->search != SEARCH_L1;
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
						   : is_dear && is_ridge(problem->options))
		return 0;
	return is_dear ? DEAR_FRESH_DRIFT : FRESH_DRIFT;
}

/*
 * From the null model, choose any penalty, solve, and set the fit's status and standard errors.
 * Returns the loss at the solution, without any penalty.
 */
static double
solve_by_newton(Newton *newton, Likelihood *likelihood, int every, bool ill_conditioned)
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
	if (wants_errors(problem) || is_ridge(options))
		goal.fresh_drift = choose_fresh_drift(newton);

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
	if (is_ridge(options))
		parts_count_ridge_df(problem, factor);
	return GREATER(loss, 0);
}

/* Adding one number to every class's intercept changes nothing; make them sum to zero. */
static void
balance_intercepts(const Problem *problem)
{
	double *coef = problem->fit->coef;
	double mean = 0;

	for (int i = 0; i < problem->nparameters; i += problem->nterms)
		mean += coef[i] / problem->nscores;
	for (int i = 0; i < problem->nparameters; i += problem->nterms)
		coef[i] -= mean;
}

/*
 * Would a fit that converges end at the same place from any start?  Not if the user's tol or
 * max_iter may stop it early.  Firth's penalty can have several minima, and the lasso's need not be
 * unique.  A search for the penalty has starts of its own, and a loss that is not convex may have
 * several minima.
 */
static bool
start_is_immaterial(const FitOptions *options)
{
	return options->solver == SOLVER_AUTO && options->tol == 0 &&
		   options->max_iter >= AMPLE_ITERATIONS && !options->firth && options->l1 == 0 &&
		   options->search == SEARCH_NONE && options->family->curvature != CURVATURE_EXPECTED;
}

/* Move from the null model to FitData.start.  A term that is aliased there or here starts at 0. */
static void
move_to_start(Newton *newton)
{
	Problem *problem = newton->problem;

	for (int first = 0; first < problem->nparameters; first += problem->nterms)
	{
		const double *coef = problem->data->start + first;
		double *parameters = newton->parameters + first;

		parameters[0] = problem->options->intercept ? coef[0] : 0;
		for (int term = 1; term < problem->nterms; term++)
		{
			parameters[term] = problem->fixed[first + term] || isnan(coef[term]) ? 0 : coef[term];
			parameters[0] += parameters[term] * problem->center[term];
		}
	}
	symmetric_free(&newton->hessian);
	problem->is_warm = true;
}

/*
 * Choose the lambdas of a smooth fit, by Fisher's scoring, whose weights do not depend on the
 * responses.  An estimated shape and the lambdas each depend on the other.
 */
static void
tune(Newton *newton, Likelihood *likelihood)
{
	Problem *problem = newton->problem;

	likelihood->expected = true;
	for (int count = 1;; count++)
	{
		tune_run(problem, newton->objective, newton->parameters, &newton->hessian);
		if (!fit_estimates_shape(problem->options) || count == MOST_TUNINGS ||
			shape_improve(problem, newton->parameters) < RETUNING_CHANGE)
			break;
		symmetric_free(&newton->hessian);
	}
	likelihood->expected = false;
}

/* End a fit whose responses are all at one end of their range, such as counts that are all 0. */
static Fit *
end_at_bound(Problem *problem, const NullModel *null)
{
	Fit *fit = problem->fit;

	memset(fit->coef, 0, problem->nterms * sizeof(double));
	fit->coef[0] = null->intercepts[0];
	fit->separated[0] = true;
	fit->status = FIT_SEPARATED;
	fit->statistics.deviance = fit->statistics.null_deviance = null->deviance;
	fit->shape = problem->options->family->shape == SHAPE_NONE ? NAN : problem->shape;
	problem_record_loss(problem, null->deviance / 2);
	for (int p = 0; p < problem->data->nparts; p++)
		fit->parts[p] = (PartFit){0, 0, NAN};
	return fit;
}

/* Set the fit's deviance and log-likelihood.  A new shape changes the totals and the null model. */
static void
report_likelihood(Problem *problem, ResponseTotals totals, double loss)
{
	const Family *family = problem->options->family;
	FitStatistics *statistics = &problem->fit->statistics;

	if (fit_estimates_shape(problem->options))
	{
		totals = problem_total_responses(problem);
		statistics->null_deviance = null_model_fit(problem, &totals).deviance;
	}
	statistics->deviance = 2 * loss;
	if (family->log_likelihood)
		statistics->log_likelihood = family->log_likelihood(&totals, statistics->deviance);
}

/* Make one attempt at fit_max_likelihood().  Returns NULL if it was warm and has not converged. */
static Fit *
attempt_fit(const FitOptions *options, const FitData *data, bool may_be_warm)
{
	const Family *family = options->family;

	/* A penalty would treat a base class unlike the others, so then every class has a score. */
	bool symmetric = family_scores_each_class(family) && fit_is_penalized(options);
	bool has_base_class = family_scores_each_class(family) && !symmetric;
	Problem *problem =
		problem_create(options, data, family_count_scores(family, data->nclasses) - has_base_class);
	Fit *fit = problem->fit;
	FitStatistics *statistics = &fit->statistics;
	Likelihood *likelihood = likelihood_create(problem);
	Newton *newton = newton_create(problem, &likelihood->objective);
	ResponseTotals totals = problem_total_responses(problem);
	NullModel null = null_model_fit(problem, &totals);
	int every = sample_spacing(problem, &totals);
	bool ill_conditioned = false;
	Symmetric design = {0};
	double loss;

	if (null.is_at_bound)
		return end_at_bound(problem, &null);
	if (fit_is_exact(options))
		ill_conditioned = settle_rank(problem, every, &design);
	else
	{
		if (data->products)
			problem_describe_products(problem);
		else
			problem_describe_rows(problem, 1);
		problem_fix_constants(problem);
	}
	if (fit->tiny_term >= 0)
	{
		symmetric_free(&design);
		return fit;
	}

	if (data->products)
		parts_keep_products(problem, data->products);
	likelihood->wants_moments = every > 1 && fit_is_exact(options) && !data->products;
	likelihood_configure(likelihood, 1, false);
	move_to_null_model(newton, &null, &design, ill_conditioned);
	if (fit_estimates_shape(options))
		shape_improve(problem, newton->parameters);
	statistics->null_deviance = null.deviance;
	statistics->df_test = family->has_dispersion ? statistics->df_residual : INFINITY;
	problem_set_penalty(problem, options->l1, options->l2);
	if (problem_is_smooth(problem))
	{
		tune(newton, likelihood);
		if (data->is_rough)
			return tune_end_roughly(problem, newton->parameters, newton->hessian);
		roughness_add_to(problem->roughness, 1, &newton->hessian);
		parts_count_df(problem, NULL);
	}
	if (options->solver == SOLVER_AUTO)
	{
		/* No penalty ties down the common level of the intercepts, so fix one for now. */
		problem->fixed[0] |= symmetric;
		if (may_be_warm && !ill_conditioned && !problem->roughness)
			move_to_start(newton);
		loss = solve_by_newton(newton, likelihood, every, ill_conditioned);
		if (problem->is_warm && fit->status != FIT_CONVERGED)
			return NULL;
	}
	else
	{
		memset(newton->parameters, 0, problem->nparameters * sizeof(double));
		loss = descent_run(problem, newton->objective, newton->parameters);
	}
	if (fit->status == FIT_DIVERGED)
		return fit;

	report_likelihood(problem, totals, loss);
	problem_report(problem, newton->parameters);
	if (symmetric)
		balance_intercepts(problem);
	parts_report(problem);
	if (is_underdetermined(problem))
		fit->status = FIT_UNDERDETERMINED;
	return fit;
}

/*
 * fit_run() for a family that least squares does not solve.  data->source is required.  Every class
 * must have some weight, except that one of two may have none if the fit has Firth's penalty or no
 * intercept.
 */
Fit *
fit_max_likelihood(const FitOptions *options, const FitData *data)
{
	Fit *fit = attempt_fit(options, data, data->start && start_is_immaterial(options));

	return fit ? fit : attempt_fit(options, data, false);
}
