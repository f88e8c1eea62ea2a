/*
 * separation.c
 *	  Telling separation from slow convergence, and naming the terms that it affects.
 *
 * Large coefficients and extreme probabilities both occur in well-posed fits, so neither is used.
 * Under separation, each Newton step goes on raising the margins of some rows by about 1 while
 * the other rows come to rest.  If those others do not determine every term, the directions that
 * they leave free are the ones in which the likelihood has no maximum.  The terms outside those
 * directions have a limit, which is the fit to the rows at rest.
 */
#include "solve/separation.h"

#include <string.h>

#include "solve/covariance.h"

/* A term's part in a free direction, relative to the whole, below which it is rounding. */
#define INVOLVED 1e-7

/* Each pair of classes rounds its own weights, so their products cancel only to float8. */
#define MULTINOMIAL_TOLERANCE 1e-6

/* Mark the parameters of the direction that a dependent column leaves free. */
static void
mark_direction(Problem *problem, int column, double *direction)
{
	double size = 0;

	direction[column] = -1;
	for (int i = 0; i < problem->nparameters; i++)
		size = GREATER(size, fabs(direction[i]) * problem->reach[i % problem->nterms]);

	for (int first = 0; first < problem->nparameters; first += problem->nterms)
	{
		double intercept = direction[first];
		double intercept_size = size;

		for (int term = 1; term < problem->nterms; term++)
		{
			if (fabs(direction[first + term]) * problem->reach[term] <= INVOLVED * size)
				continue;
			problem->fit->separated[first + term] = true;
			intercept -= direction[first + term] * problem->center[term];
			intercept_size += fabs(direction[first + term] * problem->center[term]);
		}
		if (fabs(intercept) > INVOLVED * intercept_size)
			problem->fit->separated[first] = true;
	}
}

static Factor *
factor_rows_at_rest(const Problem *problem, Symmetric *hessian)
{
	FactorInput input = {.matrix = hessian, .order = problem->nparameters, .fixed = problem->fixed};
	Factor *factor = factor_create(problem->nparameters);
	double *norms = ALLOCATE(double, problem->nparameters);
	bool binary = problem->options->family == FAMILY_LOGISTIC;

	for (int i = 0; i < problem->nparameters; i++)
	{
		int term = i % problem->nterms;

		norms[i] = sqrt(symmetric_get(hessian, i, i).hi);
		if (binary)
			norms[i] += fabs(problem->center[term]) * sqrt(symmetric_get(hessian, 0, 0).hi);
	}
	factor_precise(factor, &input, norms, binary ? DEPENDENCE_TOLERANCE : MULTINOMIAL_TOLERANCE);
	symmetric_free(hessian);
	return factor;
}

bool
separation_examine(Newton *newton, void *argument)
{
	Problem *problem = newton->problem;
	Source *source = problem->data->source;
	Pass pass = problem_pass(problem, newton->parameters, PRODUCTS_NONE);
	PassResult result;
	Factor *factor;

	pass.step = newton->step;
	source->run(source, &pass, &result);
	if (result.nmoved == 0)
		return result.largest_margin < MARGIN_AT_REST / 100;
	if (result.nunsettled > 0)
		return false;

	pass.products = PRODUCTS_CURVATURE;
	pass.precise = true;
	source->run(source, &pass, &result);
	factor = factor_rows_at_rest(problem, &result.products);
	if (factor->rank == factor->size)
	{
		factor_free(factor);
		return false;
	}

	for (int i = 0; i < factor->size; i++)
	{
		if (factor->dependent[i])
		{
			factor_regress(factor, i, newton->trial);
			mark_direction(problem, factor->kept[i], newton->trial);
		}
	}

	covariance_note_free_directions(problem, factor);

	/* The last step takes the other terms to their limit. */
	for (int i = 0; i < problem->nparameters; i++)
		newton->step[i] = -result.gradient[i];
	factor_solve(factor, newton->step, newton->step);
	problem->fit->status = FIT_SEPARATED;
	*(Factor **) argument = factor;
	return true;
}
