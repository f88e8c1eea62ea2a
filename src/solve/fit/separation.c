/*
 * separation.c
 *	  Telling separation from slow convergence, and naming the terms that it affects.
 *
 * Data are separated if some direction of the coefficients raises some rows' margins and lowers
 * none.  The likelihood then has no maximum (Albert and Anderson 1984).
 *
 * Under separation, each Newton step goes on raising the margins of some rows by about 1 while the
 * other rows come to rest.  If those others are at their own optimum and do not determine every
 * term, the directions that they leave free are the ones in which the likelihood has no maximum.
 * The terms outside those directions have a limit, which is the fit to the rows at rest.
 *
 * Large coefficients and extreme probabilities both occur in well-posed fits, so neither is proof.
 * But a margin beyond MARGIN_CERTAIN never counts towards determining a term, whether or not it is
 * at rest.  The likelihood cannot tell it from infinity, and whether it happens to be at rest would
 * depend on the path that led there.
 */
#include "solve/fit/separation.h"

#include <string.h>

#include "solve/fit/free_directions.h"
#include "solve/linalg/kernels.h"

/*
 * A term is part of a free direction if its coefficient there, times its norm, is above this
 * fraction of the largest such product.  Anything smaller is taken for rounding.
 */
#define INVOLVED 1e-7

/*
 * The rows at rest are at their optimum once a step for them would gain only this fraction of what
 * newton_is_flat() allows.  What is left then changes a standard error in its sixth digit.
 */
#define SETTLED_SHARE 1e-5

/*
 * Mark as separated the parameters of the direction that a dependent column leaves free.
 * "direction" comes in as that column's regression on the earlier ones.  "norms" has the size of
 * each column in the rows at rest, on which an outlier among the other rows has no effect.
 */
static void
mark_direction(Problem *problem, int column, double *direction, const double *norms)
{
	double size = 0;

	direction[column] = -1;
	for (int i = 0; i < problem->nparameters; i++)
		size = GREATER(size, fabs(direction[i]) * norms[i]);

	problem->fit->separated[column] = true;
	for (int first = 0; first < problem->nparameters; first += problem->nterms)
	{
		double intercept = direction[first];

		for (int term = 1; term < problem->nterms; term++)
		{
			if (fabs(direction[first + term]) * norms[first + term] > INVOLVED * size)
				problem->fit->separated[first + term] = true;
			intercept -= direction[first + term] * problem->center[term];
		}
		if (fabs(intercept) * norms[first] > INVOLVED * size)
			problem->fit->separated[first] = true;
	}
}

/*
 * Return a precise factor of the Hessian of the rows at rest, and free that Hessian.  Sets "norms"
 * to a bound on each column's norm before centring.
 */
static Factor *
factor_rows_at_rest(const Problem *problem, Symmetric *hessian, double *norms)
{
	FactorInput input = {.matrix = hessian, .order = problem->nparameters, .fixed = problem->fixed};
	Factor *factor = factor_create(problem->nparameters);

	for (int i = 0; i < problem->nparameters; i++)
	{
		int term = i % problem->nterms;

		norms[i] = sqrt(symmetric_get(hessian, i, i).hi);
		norms[i] += fabs(problem->center[term]) * norms[i - term];
		norms[i] =
			GREATER(norms[i], sqrt(problem->scales.variance) * problem_least_norm(problem, term));
	}
	factor_precise(factor, &input, norms, DEPENDENCE_TOLERANCE);
	symmetric_free(hessian);
	return factor;
}

/*
 * Are the rows at rest at their own optimum, given what a step for them alone would gain?  They may
 * seem at rest only because an outlier, whose margin is still rising, holds them back.  Their
 * Hessian gives the standard errors, so the gain must be far below what counts as flat, or no more
 * than rounding.
 */
static bool
has_reached_limit(const Newton *newton, double gain)
{
	double rounding = newton->objective->loss_unit * newton->rounding * newton->rounding;

	return newton_is_flat(newton, gain) &&
		   newton_is_flat(newton, (gain - rounding) / SETTLED_SHARE);
}

/*
 * If newton->step shows separation, return the factor of the rows at rest, and replace the step by
 * one that takes the terms that they determine to their limit.  Otherwise return NULL.
 */
static Factor *
find_limit(Newton *newton, double *norms)
{
	Problem *problem = newton->problem;
	Source *source = problem->data->source;
	Pass pass = problem_pass(problem, PASS_STEP, newton->parameters);
	double *ascent = newton->trial;
	PassResult result;
	Factor *factor;

	pass.careful = newton->objective->careful;
	pass.step = newton->step;
	source->run(source, &pass, &result);
	if (result.nmoved == 0 || result.nunsettled > 0)
		return NULL;

	pass.with_hessian = true;
	pass.precise = true;
	source->run(source, &pass, &result);
	roughness_add_to(problem->roughness, 1, &result.products);
	roughness_penalize(problem->roughness, newton->parameters, result.gradient);
	factor = factor_rows_at_rest(problem, &result.products, norms);
	factor_solve(factor, result.gradient, ascent);

	if (factor->rank == factor->size ||
		!has_reached_limit(newton, kernels->dot(problem->nparameters, result.gradient, ascent)))
	{
		factor_free(factor);
		return NULL;
	}
	for (int i = 0; i < problem->nparameters; i++)
		newton->step[i] = -ascent[i];
	return factor;
}

/*
 * Does newton->step show separation at newton->parameters?  If so, the step becomes one that takes
 * the other terms to their limit.  Then, unless "argument" is NULL, the fit gets its status and its
 * separated terms, and *(Factor **) argument is set to the factor of the rows at rest.
 */
bool
separation_examine(Newton *newton, void *argument)
{
	Problem *problem = newton->problem;
	double *norms = newton->trial_gradient;
	Factor *factor = find_limit(newton, norms);

	if (!factor || !argument)
		return factor != NULL;
	for (int i = 0; i < factor->size; i++)
	{
		if (factor->dependent[i])
		{
			factor_regress(factor, i, newton->trial);
			mark_direction(problem, factor->kept[i], newton->trial, norms);
		}
	}
	free_directions_note(problem, factor);
	problem->fit->status = FIT_SEPARATED;
	*(Factor **) argument = factor;
	return true;
}
