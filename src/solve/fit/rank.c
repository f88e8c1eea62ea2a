/*
 * rank.c
 *	  Describing a fit's terms, and finding those that it cannot estimate.
 *
 * The rank is settled once, before iterating, since the Hessian's weights would blur it.
 */
#include "solve/fit/rank.h"

#include "solve/fit/free_directions.h"
#include "solve/fit/parts.h"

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

/* rank_settle() for an exact fit. */
static bool
alias_dependent(Problem *problem, int every, Symmetric *design)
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
	free_directions_note(problem, factor);
	ill_conditioned = factor->least_pivot < 100 * ACCURATE_PIVOT;
	factor_free(factor);
	return ill_conditioned;
}

/*
 * Describe the terms, and alias the plain ones that are dependent; a fit that is not exact only
 * holds its constant terms at zero.  Returns true if the rest are so ill-conditioned that the run
 * should be careful from the start.  Any cross-products that this had to take, from about one row
 * in "every", are left in *design for the caller to free.
 */
bool
rank_settle(Problem *problem, int every, Symmetric *design)
{
	if (fit_is_exact(problem->options))
		return alias_dependent(problem, every, design);
	if (problem->data->products)
		problem_describe_products(problem);
	else
		problem_describe_rows(problem, 1);
	problem_fix_constants(problem);
	return false;
}

/*
 * Are there too few rows for errors?  Counts have a known variance, so a term for each row, as in
 * a two-by-two table, still leaves them classical ones.
 */
bool
rank_is_underdetermined(const Problem *problem)
{
	const FitOptions *options = problem->options;
	bool needs_residuals = options->family->has_dispersion ||
						   family_responses_are_classes(options->family) ||
						   fit_estimates_shape(options) || fit_has_robust_errors(options);
	double df = problem->fit->statistics.df_residual;

	return needs_residuals ? df <= 0 : df < 0;
}
