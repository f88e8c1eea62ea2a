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

#include "solve/family/classes.h"
#include "solve/fit/covariance.h"
#include "solve/fit/firth.h"
#include "solve/fit/parts.h"
#include "solve/fit/separation.h"
#include "solve/optimize/descent.h"
#include "solve/optimize/search.h"
#include "solve/smooth/tune.h"

/*
 * A sample has at least SAMPLE_ROWS rows, and SAMPLE_ROWS_PER_TERM of the rarest class for each
 * term, so that its Hessian is close to that of all the rows.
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

/*
 * The sample takes one row in this many; 1 means that there is no sample.  One of more than a third
 * of the rows would save too little, and one of under 1 in 32 already costs next to nothing.
 */
static int
sample_spacing(const Problem *problem)
{
	const FitData *data = problem->data;
	double rarest = data->weight;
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
 * Save the pass for the first Hessian, if the family can.  Without offsets, the null model gives
 * every row the same variance, so its Hessian is that variance times the design's products.  This
 * either hands *design, which may be empty, to the solver or frees it.
 */
static void
reuse_as_null_hessian(Newton *newton, Symmetric *design, const ResponseTotals *totals, bool precise)
{
	const FitOptions *options = newton->problem->options;

	if (!design->hi || precise || !options->family->null_variance ||
		newton->problem->data->source->has_offsets)
	{
		symmetric_free(design);
		return;
	}
	if (design->lo)
		host_free(design->lo);
	newton->hessian = (Symmetric){design->order, design->hi, NULL};
	symmetric_scale(&newton->hessian, options->family->null_variance(totals, options->intercept));
}

/* Move to the best model that has nothing but intercepts, and return its deviance. */
static double
fit_null_model(Newton *newton, const ResponseTotals *totals)
{
	Problem *problem = newton->problem;
	bool intercept = problem->options->intercept;
	double *intercepts = ALLOCATE(double, problem->nscores);
	double deviance =
		problem->options->family->null_model(totals, intercept, problem->nscores, intercepts);

	for (int k = 0; k < problem->nscores; k++)
		newton->parameters[(size_t) k * problem->nterms] = intercepts[k];

	/*
	 * With offsets there is no closed form.  But if a class has no rows, the intercept runs to
	 * infinity and the deviance to 0, whatever the offsets.
	 */
	if (isnan(deviance) ||
		(problem->data->source->has_offsets && !(intercept && classes_lack_rows(totals))))
	{
		Problem null = *problem;
		NewtonGoal goal = {.precision = NEWTON_ROUGH * NEWTON_ROUGH, .max_iter = 100};

		null.fixed = ALLOCATE(bool, null.nparameters);
		memset(null.fixed + 1, true, null.nparameters - 1);
		null.fixed[0] = !intercept;
		null.has_l1 = false;
		newton->problem = &null;
		newton_run(newton, &goal);
		newton->problem = problem;
		symmetric_free(&newton->hessian);
		deviance = 2 * newton->value;
	}
	return deviance;
}

/*
 * Is the factor that ended a fast run too near to singular to give errors, or to rule out
 * separation?  Smooth terms do not count, since their penalty determines them.
 */
static bool
is_suspect(const Problem *problem, const Factor *factor)
{
	if (!fit_is_exact(problem->options))
		return false;
	for (int i = 0; i < factor->size; i++)
	{
		int term = factor->kept[i] % problem->nterms;
		double spread = hypot(problem->sd[term], problem->mean[term] - problem->center[term]);

		if (term < problem->nplain &&
			factor_pivot(factor, i) < SUSPECT_PIVOT * problem->data->weight * spread * spread)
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
	outcome = newton_run(newton, goal);
	if (outcome != NEWTON_CONVERGED || problem->fit->status == FIT_SEPARATED)
		return outcome;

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
 * Minimise the loss and any L1 or L2 penalty.  Sets *factor to that of the Hessian, less any
 * separated rows, if the goal asks for a fresh one.
 */
static NewtonOutcome
maximize_likelihood(Newton *newton, Likelihood *likelihood, NewtonGoal *goal, int every,
					bool ill_conditioned, Factor **factor)
{
	Problem *problem = newton->problem;
	NewtonOutcome outcome = NEWTON_IN_DOUBT;

	*factor = newton->factor;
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
 * freedom, or errors that rest on estimated lambdas, in their third digit.
 */
static double
choose_fresh_drift(const Newton *newton)
{
	const Problem *problem = newton->problem;
	bool is_dear = newton->objective->hessian_cost > DEAR_HESSIAN;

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
	bool wants_errors =
		fit_is_exact(options) && options->errors != ERRORS_NONE && fit->statistics.df_residual > 0;
	NewtonGoal goal = {NEWTON_EXACT, options->max_iter, .recorded = true};
	NewtonOutcome outcome;
	Factor *factor;
	double loss;

	if (options->search != SEARCH_NONE)
		search_penalty(newton);
	if (wants_errors || is_ridge(options))
		goal.fresh_drift = choose_fresh_drift(newton);

	if (options->firth)
	{
		outcome = solve_as_firth(newton, likelihood, every, ill_conditioned);
		factor = likelihood_factor_at(likelihood, newton->parameters, &loss);
	}
	else
	{
		outcome = maximize_likelihood(newton, likelihood, &goal, every, ill_conditioned, &factor);
		loss = newton->value - problem_penalize(problem, newton->parameters, NULL);

		/* A careful run's own factor is damped, and a step old. */
		if (wants_errors && newton->objective->careful && fit->status != FIT_SEPARATED)
			factor = likelihood_factor_at(likelihood, newton->parameters, &loss);
	}
	symmetric_free(&newton->hessian);
	if (outcome != NEWTON_CONVERGED)
		fit->status = FIT_ITERATION_LIMIT;
	else if (wants_errors)
		covariance_report(problem, newton->parameters, factor, 2 * loss);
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
 * unique.  A search for the penalty has starts of its own.
 */
static bool
start_is_immaterial(const FitOptions *options)
{
	return options->solver == SOLVER_AUTO && options->tol == 0 &&
		   options->max_iter >= AMPLE_ITERATIONS && !options->firth && options->l1 == 0 &&
		   options->search == SEARCH_NONE;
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
	int every = sample_spacing(problem);
	bool ill_conditioned = false;
	Symmetric design = {0};
	ResponseTotals totals;
	double loss;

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
	totals = problem_total_responses(problem);
	reuse_as_null_hessian(newton, &design, &totals, ill_conditioned);
	statistics->null_deviance = fit_null_model(newton, &totals);
	statistics->df_test = family->dispersion ? statistics->df_residual : INFINITY;
	problem_set_penalty(problem, options->l1, options->l2);
	if (problem_is_smooth(problem))
	{
		tune_run(problem, newton->objective, newton->parameters, &newton->hessian);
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

	statistics->deviance = 2 * loss;
	statistics->log_likelihood = family->log_likelihood(&totals, statistics->deviance);
	problem_report(problem, newton->parameters);
	if (symmetric)
		balance_intercepts(problem);
	parts_report(problem);
	if (statistics->df_residual <= 0)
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
