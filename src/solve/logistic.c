/*
 * logistic.c
 *	  Binary and multinomial logistic fits.
 *
 * The rank is settled once, before iterating, since the Hessian's weights would blur it.  A large
 * fit first converges on a sample of its rows, which leaves it a starting point and a Hessian so
 * good that a few passes over all the rows finish the job.
 */
#include <string.h>

#include "solve/covariance.h"
#include "solve/descent.h"
#include "solve/likelihood.h"
#include "solve/search.h"
#include "solve/separation.h"

/* A sample has at least this many rows, and this many of the rarest class for each term. */
#define SAMPLE_ROWS 16384
#define SAMPLE_ROWS_PER_TERM 60
#define SAMPLE_PRECISION 0.3
#define SAMPLE_DRIFT 0.3
#define SAMPLE_ITERATIONS 30

/*
 * A Hessian that has drifted no more than this will do for standard errors.  The estimate is far
 * above the truth for the many rows and terms that make a Hessian dear, that is, slower than
 * DEAR_HESSIAN nanoseconds.
 */
#define FRESH_DRIFT 1e-8
#define DEAR_FRESH_DRIFT 2e-5
#define DEAR_HESSIAN 5e6

/* With a pivot below this, a float8 Hessian would spoil the sixth digit of a standard error. */
#define ACCURATE_PIVOT 1e-9

/* One row in how many should the sample take? */
static int
sample_spacing(const Problem *problem)
{
	const FitData *data = problem->data;
	double rarest = data->weight;
	double spacing;

	if (!data->source->can_sample || problem->options->solver != SOLVER_AUTO)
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
	Pass pass = problem_pass(problem, NULL, PRODUCTS_DESIGN);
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
	for (int term = 1; term < problem->nterms; term++)
	{
		if (problem->sd[term] == 0)
			return true;
	}
	return false;
}

/*
 * Describe the terms and alias the dependent ones.  Says if the rest are ill-conditioned.  Any
 * cross-products that this had to take are left in *design.
 */
static bool
settle_rank(Problem *problem, int every, Symmetric *design)
{
	const FitData *data = problem->data;
	Factor *factor = factor_create(problem->nterms);
	FactorInput input = {.matrix = data->products ? data->products : design,
						 .order = problem->nterms,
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

	problem_fix_dependent(problem, factor);
	covariance_note_free_directions(problem, factor);
	ill_conditioned = factor->least_pivot < 100 * ACCURATE_PIVOT;
	factor_free(factor);
	return ill_conditioned;
}

/* Where all rows have one probability, the Hessian is a multiple of the design's products. */
static void
reuse_as_null_hessian(Newton *newton, Symmetric *design, bool precise)
{
	const FitData *data = newton->problem->data;
	const FitOptions *options = newton->problem->options;
	double variance = data->class_weights[0] / data->weight * data->class_weights[1] / data->weight;

	if (!design->hi || precise || options->family != FAMILY_LOGISTIC || options->firth ||
		data->source->has_offsets)
	{
		symmetric_free(design);
		return;
	}
	if (design->lo)
		host_free(design->lo);
	newton->hessian = (Symmetric){design->order, design->hi, NULL};
	symmetric_scale(&newton->hessian, options->intercept ? variance : 0.25);
}

/* Move to the best model that has nothing but intercepts, and return its deviance. */
static double
fit_null_model(Newton *newton)
{
	Problem *problem = newton->problem;
	const FitData *data = problem->data;
	int first_scored = data->nclasses - problem->nscores;
	bool intercept = problem->options->intercept;
	double deviance = 0;

	for (int k = 0; k < data->nclasses; k++)
	{
		double weight = data->class_weights[k];

		deviance += 2 * weight * log(intercept ? data->weight / weight : data->nclasses);
		if (intercept && k >= first_scored)
			newton->parameters[(k - first_scored) * problem->nterms] =
				log(weight / data->class_weights[0]);
	}

	/* With offsets there is no closed form. */
	if (data->source->has_offsets)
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

/* Returns the loss at the solution, without any penalty. */
static double
solve_by_newton(Newton *newton, Likelihood *likelihood, int every)
{
	Problem *problem = newton->problem;
	const FitOptions *options = problem->options;
	Fit *fit = problem->fit;
	bool wants_errors =
		fit_is_exact(options) && options->errors != ERRORS_NONE && fit->statistics.df_residual > 0;
	Factor *factor = newton->factor;
	NewtonGoal goal = {NEWTON_EXACT, options->max_iter, .recorded = true, .argument = &factor};
	double loss;

	if (options->search != SEARCH_NONE)
		search_penalty(newton);
	else if (every > 1)
	{
		NewtonGoal rough = {.precision = SAMPLE_PRECISION,
							.max_iter = SAMPLE_ITERATIONS,
							.fresh_drift = SAMPLE_DRIFT};

		likelihood_configure(likelihood, every, false);
		newton_run(newton, &rough);
	}

	likelihood_configure(likelihood, 1, options->firth);
	if (fit_is_exact(options) && !options->firth)
	{
		if (wants_errors)
			goal.fresh_drift =
				newton->objective->hessian_cost > DEAR_HESSIAN ? DEAR_FRESH_DRIFT : FRESH_DRIFT;
		goal.flattened = separation_examine;
	}
	if (!newton_run(newton, &goal))
		fit->status = FIT_ITERATION_LIMIT;
	loss = newton->value - problem_penalize(problem, newton->parameters, NULL);

	if (options->firth || (wants_errors && fit->status == FIT_CONVERGED && !likelihood->precise &&
						   factor->least_pivot < ACCURATE_PIVOT))
		factor = likelihood_factor_at(problem, newton->parameters, &loss);
	symmetric_free(&newton->hessian);
	if (wants_errors && fit->status != FIT_ITERATION_LIMIT)
		covariance_report(problem, newton->parameters, factor, 1);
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

/* Every class must have some weight. */
Fit *
fit_logistic(const FitOptions *options, const FitData *data)
{
	/* A penalty would treat a base class unlike the others, so then every class has a score. */
	bool symmetric = options->family == FAMILY_MULTINOMIAL && fit_is_penalized(options);
	Problem *problem = problem_create(options, data, data->nclasses - !symmetric);
	Fit *fit = problem->fit;
	FitStatistics *statistics = &fit->statistics;
	Likelihood *likelihood = likelihood_create(problem);
	Newton *newton = newton_create(problem, &likelihood->objective);
	int every = sample_spacing(problem);
	double loss;

	if (fit_is_exact(options))
	{
		Symmetric design = {0};

		likelihood->precise = settle_rank(problem, every, &design);
		reuse_as_null_hessian(newton, &design, likelihood->precise);
	}
	else
	{
		if (data->products)
			problem_describe_products(problem);
		else
			problem_describe_rows(problem, 1);
		problem_fix_constants(problem);
	}
	if (fit->tiny_term >= 0)
		return fit;

	statistics->null_deviance = fit_null_model(newton);
	statistics->df_test = INFINITY;
	problem_set_penalty(problem, options->l1, options->l2);
	if (options->solver == SOLVER_AUTO)
	{
		problem->fixed[0] |= symmetric;
		loss = solve_by_newton(newton, likelihood, every);
	}
	else
	{
		memset(newton->parameters, 0, problem->nparameters * sizeof(double));
		loss = descent_run(problem, newton->objective, newton->parameters);
	}
	if (fit->status == FIT_DIVERGED)
		return fit;

	statistics->log_likelihood = -loss;
	statistics->deviance = 2 * loss;
	problem_report(problem, newton->parameters);
	if (symmetric)
		balance_intercepts(problem);
	if (statistics->df_residual <= 0)
		fit->status = FIT_UNDERDETERMINED;
	return fit;
}
