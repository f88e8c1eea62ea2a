/*
 * likelihood.c
 *	  A family's loss over the rows, as an objective that makes a pass for each evaluation.
 */
#include "solve/optimize/likelihood.h"

#include <string.h>

/* A pass over the rows that the likelihood now reads, with the arithmetic that it now uses. */
Pass
likelihood_pass(const Likelihood *likelihood, PassKind kind, const double *parameters,
				bool with_hessian)
{
	Pass pass = problem_pass(likelihood->problem, kind, parameters);

	pass.with_hessian = with_hessian;
	pass.expected = likelihood->expected;
	pass.every = likelihood->every;
	pass.precise = pass.careful = likelihood->objective.careful;
	pass.fold = likelihood->fold;
	pass.nfolds = likelihood->nfolds;
	return pass;
}

/*
 * A sample may lack a rare level, or be separated when the table is not.  So add a small ridge to
 * the result, which keeps the sample's solution finite and its Hessian usable, and return its
 * penalty.  For each term it is about the curvature of one average row at that term's reach.
 */
static double
steady_sample(const Problem *problem, const double *parameters, PassResult *result)
{
	double row_weight =
		problem->scales.variance * problem->data->weight / (double) problem->data->nrows;
	double penalty = 0;

	for (int i = 0; i < problem->nparameters; i++)
	{
		double reach = problem->reach[i % problem->nterms];
		double ridge = i % problem->nterms == 0 ? 0 : row_weight * reach * reach / 16;

		penalty += ridge * parameters[i] * parameters[i] / 2;
		result->gradient[i] += ridge * parameters[i];
		if (result->products.hi)
			symmetric_increase(&result->products, i, i, dd_from(ridge));
	}
	return penalty;
}

/*
 * Firth's penalty is -log(det(H)) / 2 for the Hessian H (Firth 1993), which "result" must hold.
 * Its gradient depends on each row's leverage, so it takes a second pass.  This replaces the
 * result's gradient and products by the penalised ones, and returns the penalty, which is infinite
 * if H is singular.
 */
static double
penalize_as_firth(Likelihood *likelihood, const double *parameters, bool with_hessian,
				  PassResult *result)
{
	const Problem *problem = likelihood->problem;
	Source *source = problem->data->source;
	FactorInput input = {
		.matrix = &result->products, .order = problem->nparameters, .fixed = problem->fixed};
	Pass pass = likelihood_pass(likelihood, PASS_FIRTH, parameters, with_hessian);
	PassResult corrected;
	double *root;

	if (pass.precise)
		factor_precise(likelihood->factor, &input, NULL, 0);
	else if (!factor_fast(likelihood->factor, &input, 0))
		return INFINITY;
	if (likelihood->factor->rank < likelihood->factor->size)
		return INFINITY;
	symmetric_free(&result->products);
	pass.leverage_root = root = factor_whitening_root(likelihood->factor);
	source->run(source, &pass, &corrected);
	host_free(root);
	likelihood->largest_variance = corrected.largest_variance;
	likelihood->outlier = corrected.outlier;
	result->gradient = corrected.gradient;
	result->products = corrected.products;
	return -factor_log_determinant(likelihood->factor) / 2;
}

static double
evaluate(Objective *objective, const double *parameters, double *gradient, Symmetric *hessian)
{
	Likelihood *likelihood = (Likelihood *) objective;
	const Problem *problem = likelihood->problem;
	Source *source = problem->data->source;
	Pass pass = likelihood_pass(likelihood, PASS_LOSS, parameters, hessian || likelihood->firth);
	PassResult result;
	double scale = 1;

	if (hessian)
		symmetric_free(hessian);

	/*
	 * A fit that wants errors ends with a Hessian, so let that pass give Pearson's statistic too.
	 */
	pass.expected |= hessian && pass.family->curvature == CURVATURE_CANONICAL;
	pass.with_moments = likelihood->wants_moments && pass.every == 1;
	source->run(source, &pass, &result);
	if (pass.with_moments)
		problem_take_moments(likelihood->problem, &result);
	likelihood->wants_moments &= !pass.with_moments;
	likelihood->pearson = pass.expected && !family_has_classes(pass.family) ? result.pearson : NAN;
	objective->pearson_excess = isnan(likelihood->pearson) ? 0 : result.pearson / 2 - result.loss;
	objective->held_out_loss = result.held_out_loss;
	objective->held_out_weight = result.held_out_weight;

	if (pass.every > 1)
		result.loss += steady_sample(problem, parameters, &result);
	if (likelihood->firth)
	{
		double penalty = penalize_as_firth(likelihood, parameters, hessian != NULL, &result);

		result.loss += penalty;
	}
	if (pass.every > 1 || pass.nfolds > 0)
	{
		scale = problem->data->weight / result.weight;
		symmetric_scale(&result.products, scale);
	}

	for (int i = 0; i < problem->nparameters; i++)
		gradient[i] = scale * result.gradient[i];
	if (hessian)
		*hessian = result.products;
	else
		symmetric_free(&result.products);
	return scale * result.loss;
}

static double
measure_step(Objective *objective, const double *parameters, const double *step)
{
	Likelihood *likelihood = (Likelihood *) objective;
	Source *source = likelihood->problem->data->source;
	Pass pass = likelihood_pass(likelihood, PASS_STEP, parameters, false);
	PassResult result;

	pass.step = step;
	source->run(source, &pass, &result);
	return result.largest_margin;
}

static void
hold_out(Objective *objective, int fold, int nfolds)
{
	Likelihood *likelihood = (Likelihood *) objective;

	likelihood->fold = fold;
	likelihood->nfolds = nfolds;
}

/* Describe a family's loss, over about one row in "every", to the solver's tests. */
void
objective_set_scales(Objective *objective, const Problem *problem, int every)
{
	const Family *family = problem->options->family;
	const FitData *data = problem->data;
	LossScales scales = problem->scales;

	objective->loss_unit = scales.deviance * every * data->weight / (double) data->nrows;
	objective->score_unit = scales.score * (family->margin ? family->margin_unit : 1);
	objective->cancelled = family_responses_are_classes(family)
							   ? 0
							   : data->weight * scales.variance * scales.score * scales.score;
	objective->inexact_hessian = family->curvature == CURVATURE_RAISED;
	objective->is_steep = family->link->is_steep;
	objective->has_barrier = family->link->is_reciprocal;
}

/*
 * From now on read about one row in "every", and add Firth's penalty if asked to.  This also sets
 * the objective's costs and units to match.
 */
void
likelihood_configure(Likelihood *likelihood, int every, bool firth)
{
	const Problem *problem = likelihood->problem;
	const FitData *data = problem->data;
	Objective *objective = &likelihood->objective;

	likelihood->every = every;
	likelihood->firth = firth;
	objective->gradient_cost = data->source->costs.gradient * problem->nscores / every;
	objective->hessian_cost = data->source->costs.products *
							  hessian_count_parts(problem->options->family, data->nclasses) / every;
	objective_set_scales(objective, problem, every);
	objective->inexact_hessian |= firth;
	objective->measure_step = firth ? NULL : measure_step;
	if (firth && !likelihood->factor)
		likelihood->factor = factor_create(problem->nparameters);
}

/* An objective over all the rows of the problem's source, in float8 and without Firth's penalty. */
Likelihood *
likelihood_create(Problem *problem)
{
	Likelihood *likelihood = ALLOCATE(Likelihood, 1);

	likelihood->objective = (Objective){.evaluate = evaluate, .hold_out = hold_out};
	likelihood->pearson = NAN;
	likelihood->problem = problem;
	likelihood_configure(likelihood, 1, false);
	return likelihood;
}

/* Make a pass with the expected second derivatives, as a fit's results need. */
static PassResult
take_expected(Likelihood *likelihood, const double *parameters, bool with_hessian, bool precise)
{
	Source *source = likelihood->problem->data->source;
	Pass pass = likelihood_pass(likelihood, PASS_LOSS, parameters, with_hessian);
	PassResult result;

	pass.expected = true;
	pass.precise = precise;
	source->run(source, &pass, &result);
	likelihood->pearson = result.pearson;
	return result;
}

/*
 * Make a pass at these parameters, and return a new factor of the expected Hessian.  Sets *loss.
 * The loss has no penalty, and the Hessian only that of any smooth parts.
 */
Factor *
likelihood_factor_at(Likelihood *likelihood, const double *parameters, bool precise, double *loss)
{
	const Problem *problem = likelihood->problem;
	PassResult result = take_expected(likelihood, parameters, true, precise);
	FactorInput input = {
		.matrix = &result.products, .order = problem->nparameters, .fixed = problem->fixed};
	Factor *factor = factor_create(problem->nparameters);

	roughness_add_to(problem->roughness, 1, &result.products);
	if (precise)
		factor_precise(factor, &input, NULL, 0);
	else
		factor_damped(factor, &input);
	symmetric_free(&result.products);
	*loss = result.loss;
	return factor;
}

/* Pearson's statistic at the solution.  This takes a pass, unless the last one gave it. */
double
likelihood_pearson(Likelihood *likelihood, const double *parameters)
{
	if (isnan(likelihood->pearson))
		take_expected(likelihood, parameters, false, false);
	return likelihood->pearson;
}
