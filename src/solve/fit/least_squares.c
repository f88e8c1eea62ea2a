/*
 * least_squares.c
 *	  Least squares, from cross-products held in double-double.
 *
 * The normal equations are solved with a float8 factor, and the solution refined against the
 * precise products.  That recovers every digit that the float8 data determines, where solving
 * them in float8 would lose twice as many as the data's condition costs.
 *
 * This is iterative refinement (Golub and Van Loan, Matrix Computations, chapter 3).  With the
 * cross-products A and c of the terms and the response, each round takes r = (A + diag(l2)) b - c
 * in double-double, and subtracts the float8 solution for r from b.
 */
#include "solve/fit/least_squares.h"

#include <string.h>

#include "solve/fit/covariance.h"
#include "solve/fit/free_directions.h"
#include "solve/fit/parts.h"
#include "solve/linalg/kernels.h"
#include "solve/optimize/descent.h"
#include "solve/optimize/quadratic.h"
#include "solve/optimize/search.h"
#include "solve/smooth/tune.h"

/*
 * Each round gains several digits (see REFINABLE_PIVOT), so this limit is not reached in practice.
 */
#define MAX_REFINEMENTS 12

/*
 * With pivots above this, a float8 solution has about seven good digits, and each round of
 * refinement gains as many.
 */
#define REFINABLE_PIVOT 1e-9

/*
 * Standard errors come straight from the factor, and are not refined.  A pivot below FLAWLESS_PIVOT
 * costs them a digit or more, so it gets a precise factor if there are few enough terms for that to
 * be cheap.
 */
#define FLAWLESS_PIVOT 0.1
#define CHEAP_PRECISE_TERMS 256

/*
 * The vector (parameters, -1), with the response's centre taken out of the intercept, and its
 * product with the cross-products.
 */
typedef struct Solution
{
	int order;
	double *hi;
	double *lo;
	double *product_hi;
	double *product_lo;
} Solution;

static Solution
solution_create(int nterms)
{
	size_t order = nterms + 1;
	double *memory = ALLOCATE(double, 4 * order);

	memory[nterms] = -1;
	return (Solution){nterms + 1, memory, memory + order, memory + 2 * order, memory + 3 * order};
}

/* Multiply by the cross-products, and return the residual sum of squares. */
static double
solution_multiply(Solution *v, const Symmetric *products)
{
	double squares = symmetric_multiply(products, v->hi, v->lo, v->product_hi, v->product_lo).hi;

	return GREATER(squares, 0);
}

/*
 * Solve for v, starting from zero, and refine it.  A correction's "size" is its squared length in
 * the norm of the cross-products.  Once that stops falling, what is left is rounding.
 */
static void
refine(const Problem *problem, const Factor *factor, Solution *v)
{
	int count = problem->nterms;
	double *residual = ALLOCATE(double, 2 * count);
	double *correction = residual + count;
	double first = 0;
	double previous = INFINITY;

	for (int round = 0; round < MAX_REFINEMENTS; round++)
	{
		double size;

		solution_multiply(v, problem->data->products);
		for (int i = 0; i < count; i++)
			residual[i] = dd_add((DD){v->product_hi[i], v->product_lo[i]},
								 dd_mul(dd_from(problem->l2[i]), (DD){v->hi[i], v->lo[i]}))
							  .hi;
		factor_solve(factor, residual, correction);
		size = kernels->dot(count, residual, correction);
		if (!(size < previous / 4))
			break;
		for (int i = 0; i < count; i++)
		{
			DD corrected = dd_sub((DD){v->hi[i], v->lo[i]}, dd_from(correction[i]));

			v->hi[i] = corrected.hi;
			v->lo[i] = corrected.lo;
		}

		/*
		 * Each round shrinks the error by the same ratio.  Stop if the next correction would be
		 * under 1e-28 of the solution, which is 1e-56 in these squared sizes.
		 */
		first = GREATER(first, size);
		if (size == 0 || (round > 0 && (size / previous) * (size / first) < 1e-56))
			break;
		previous = size;
	}
}

/* Alias the plain terms that depend on earlier ones, and return the factor of the others. */
static Factor *
settle_rank(Problem *problem)
{
	FactorInput input = {problem->data->products, problem->nplain, NULL, problem->fixed, false};
	Factor *factor = factor_create(problem->nplain);

	if (!factor_if_comfortable(factor, &input, problem->norms) ||
		(factor->least_pivot < FLAWLESS_PIVOT && problem->nplain <= CHEAP_PRECISE_TERMS))
		factor_precise(factor, &input, problem->norms, DEPENDENCE_TOLERANCE);
	problem_fix_dependent(problem, factor);
	free_directions_note(problem, factor);
	return factor;
}

/* The factor of the products with their ridge or roughness penalty. */
static Factor *
factor_penalized(const Problem *problem)
{
	FactorInput input = {problem->data->products, problem->nterms, problem->l2, problem->fixed,
						 !fit_is_exact(problem->options)};
	Factor *factor = factor_create(problem->nterms);

	if (!factor_fast(factor, &input, 0) || factor->least_pivot < REFINABLE_PIVOT)
		factor_precise(factor, &input, problem->norms, DEPENDENCE_TOLERANCE);
	return factor;
}

/* The least squares, ridge or smooth solution.  Returns the factor that gave it. */
static Factor *
solve_directly(Problem *problem, Solution *v)
{
	bool is_plain = fit_is_exact(problem->options) && !problem->roughness;
	Factor *factor = is_plain ? settle_rank(problem) : factor_penalized(problem);

	refine(problem, factor, v);
	if (!fit_is_exact(problem->options))
		parts_count_ridge_df(problem, factor);
	return factor;
}

/* Choose the roughness penalty and, unless the fit is rough, add it to the products. */
static void
tune(Problem *problem)
{
	double *parameters = ALLOCATE(double, problem->nterms);
	Symmetric hessian = {0};

	factor_free(settle_rank(problem));
	parameters[0] = problem->options->intercept ? problem->mean[problem->nterms] : 0;
	tune_run(problem, quadratic_objective(problem), parameters, &hessian);
	if (problem->data->is_rough)
	{
		tune_end_roughly(problem, parameters, hessian);
		return;
	}
	symmetric_free(&hessian);
	roughness_add_to(problem->roughness, 1, problem->data->products);
	parts_count_df(problem, NULL);
}

/*
 * Choose the penalty by cross-validation if asked to.  Then, for the lasso and the gradient
 * solvers, solve for v and return true.  Otherwise return false: the problem can be solved
 * directly.
 */
static bool
solve_iteratively(Problem *problem, Solution *v)
{
	const FitOptions *options = problem->options;
	Newton *newton;

	if (options->solver == SOLVER_AUTO && options->search == SEARCH_NONE && !problem->has_l1)
		return false;

	newton = newton_create(problem, quadratic_objective(problem));
	if (options->solver != SOLVER_AUTO)
		descent_run(problem, newton->objective, newton->parameters);
	else
	{
		NewtonGoal goal = {NEWTON_EXACT, options->max_iter, .recorded = true};
		NewtonOutcome outcome;

		newton->parameters[0] = options->intercept ? problem->mean[problem->nterms] : 0;
		if (options->search != SEARCH_NONE)
			search_penalty(newton);
		if (!problem->has_l1)
			return false;
		outcome = newton_run(newton, &goal);
		if (outcome == NEWTON_IN_DOUBT)
		{
			newton->objective->careful = true;
			outcome = newton_run(newton, &goal);
		}
		if (outcome != NEWTON_CONVERGED)
			problem->fit->status = FIT_ITERATION_LIMIT;
	}
	memcpy(v->hi, newton->parameters, problem->nterms * sizeof(double));
	v->hi[0] -= problem->center[problem->nterms];
	return true;
}

/*
 * The null model's deviance: the response's sum of squares about its mean, or without an intercept
 * about 0.
 */
static double
total_squares(const Problem *problem)
{
	const Symmetric *products = fit_describing_products(problem->data);

	if (!problem->options->intercept)
		return symmetric_get(products, problem->nterms, problem->nterms).hi;
	if (problem->sd[problem->nterms] == 0)
		return 0;
	return symmetric_squares_about_mean(products, problem->nterms);
}

/*
 * Set the fit's coefficients.  The intercept may be a small difference of large numbers, so it is
 * recomputed here from the solution's low parts too.
 */
static void
report_coefficients(Problem *problem, Solution *v)
{
	DD intercept = {v->hi[0], v->lo[0]};

	for (int i = 1; i < v->order; i++)
		intercept =
			dd_sub(intercept, dd_mul((DD){v->hi[i], v->lo[i]}, dd_from(problem->center[i])));
	v->hi[0] += problem->center[problem->nterms];
	problem_report(problem, v->hi);
	problem->fit->coef[0] = intercept.hi;
}

/*
 * fit_run() for a family that least squares solves.  data->products is required, and is centred in
 * place.
 */
Fit *
fit_least_squares(const FitOptions *options, const FitData *data)
{
	Problem *problem = problem_create(options, data, 1);
	Fit *fit = problem->fit;
	FitStatistics *statistics = &fit->statistics;
	Solution v = solution_create(data->nterms);
	Factor *factor = NULL;
	ResponseTotals totals = problem_total_responses(problem);

	INVARIANT(data->products && data->products->order == data->nterms + 1);
	problem_describe_products(problem);
	if (fit->tiny_term >= 0)
		return fit;
	if (!fit_is_exact(options))
		problem_fix_constants(problem);
	problem_set_penalty(problem, options->l1, options->l2);
	statistics->null_deviance = total_squares(problem);
	parts_keep_products(problem, fit_describing_products(data));
	if (problem_is_smooth(problem))
		tune(problem);
	if (data->is_rough)
		return fit;

	if (!solve_iteratively(problem, &v))
		factor = solve_directly(problem, &v);
	if (fit->status == FIT_DIVERGED)
		return fit;

	statistics->deviance = fmax(solution_multiply(&v, data->products) -
									2 * roughness_penalize(problem->roughness, v.hi, NULL),
								0);
	if (factor)
	{
		double norm = problem->norms[data->nterms];

		problem_record_loss(problem, norm * norm / 2);
		problem_record_loss(problem,
							statistics->deviance / 2 + problem_penalize(problem, v.hi, NULL));
	}
	statistics->log_likelihood = options->family->log_likelihood(&totals, statistics->deviance);
	statistics->df_test = statistics->df_residual;
	fit->pearson = statistics->deviance;
	report_coefficients(problem, &v);

	if (statistics->df_residual <= 0)
		fit->status = FIT_UNDERDETERMINED;
	else if (fit_is_exact(options) && options->errors != ERRORS_NONE)
		covariance_report(problem, v.hi, factor);
	parts_report(problem);
	return fit;
}
