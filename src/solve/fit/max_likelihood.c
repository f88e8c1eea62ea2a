/*
 * max_likelihood.c
 *	  Fits that minimise a family's loss by passes over the rows.
 *
 * A fit finds its null model, settles its rank and tunes any smooth parts.  Then newton_fit.c or a
 * gradient solver takes it from the null model to the solution.
 *
 * A "warm" fit starts from the coefficients of a similar one.  It is accepted only if its fast run
 * converges, which shows that it is at the one minimum.  Any other end, such as separation, depends
 * on the path, so then the fit is made again from the usual start.
 */
#include "solve/fit/max_likelihood.h"

#include <string.h>

#include "solve/fit/newton_fit.h"
#include "solve/fit/null_model.h"
#include "solve/fit/parts.h"
#include "solve/fit/rank.h"
#include "solve/fit/shape.h"
#include "solve/optimize/descent.h"
#include "solve/smooth/tune.h"
#include "solve/sparse/sparse.h"

/*
 * A sample has at least SAMPLE_ROWS rows, and SAMPLE_ROWS_PER_TERM of the rarest class for each
 * term, so that its Hessian is close to that of all the rows.  Counts that are not 0 are a class.
 */
#define SAMPLE_ROWS 16384
#define SAMPLE_ROWS_PER_TERM 60

/* The lambdas are chosen again if the logarithm of an estimated shape then changes by this much. */
#define RETUNING_CHANGE 0.02
#define MOST_TUNINGS 10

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

	if (!data->source->can_sample || data->is_sparse || problem->options->solver != SOLVER_AUTO ||
		problem->options->search != SEARCH_NONE || problem_is_smooth(problem))
		return 1;
	for (int k = 0; k < data->nclasses; k++)
		rarest = LESSER(rarest, data->class_weights[k]);
	spacing = (double) data->nrows /
			  GREATER(SAMPLE_ROWS, SAMPLE_ROWS_PER_TERM * data->nterms * data->weight / rarest);
	return spacing < 3 ? 1 : (int) LESSER(spacing, 32);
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
		   options->max_iter >= DEFAULT_MAX_ITER && !options->firth && options->l1 == 0 &&
		   options->search == SEARCH_NONE && options->family->curvature != CURVATURE_RAISED;
}

/* A curve is reported with a mean of zero.  Shift each back, so that its anchor is zero. */
static void
anchor_curves(const Problem *problem, double *parameters)
{
	const FitData *data = problem->data;

	for (const Part *part = data->parts; part < data->parts + data->nparts; part++)
	{
		double shift = part->kind == PART_CURVE && part->count > 0
						   ? parameters[part->first + part->anchor]
						   : 0;

		for (int term = part->first; term < part->first + part->count && shift != 0; term++)
		{
			parameters[term] -= shift;
			parameters[0] -= shift * problem->center[term];
		}
		parameters[0] += shift;
	}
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
	anchor_curves(problem, newton->parameters);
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
	ResponseTotals totals = problem_total_responses(problem);
	NullModel null = null_model_fit(problem, &totals);
	int every = sample_spacing(problem, &totals);
	bool ill_conditioned;
	Symmetric design = {0};
	Newton *newton;
	double loss;

	if (null.is_at_bound)
		return end_at_bound(problem, &null);
	ill_conditioned = rank_settle(problem, every, &design);
	if (fit->tiny_term >= 0)
	{
		symmetric_free(&design);
		return fit;
	}

	if (data->products)
		parts_keep_products(problem, fit_describing_products(data));
	likelihood->wants_moments = every > 1 && fit_is_exact(options) && !data->products;
	likelihood_configure(likelihood, 1, false);
	newton = data->is_sparse ? sparse_newton_create(likelihood)
							 : newton_create(problem, &likelihood->objective);
	move_to_null_model(newton, &null, &design, ill_conditioned);
	if (fit_estimates_shape(options))
		shape_improve(problem, newton->parameters);
	statistics->null_deviance = null.deviance;
	statistics->df_test = family->has_dispersion ? statistics->df_residual : INFINITY;
	problem_set_penalty(problem, options->l1, options->l2);
	if (problem_is_smooth(problem))
	{
		/* Beside an eliminated category the fit is repeated at each of that one's lambdas. */
		if (may_be_warm && !ill_conditioned && data->whole_products)
			move_to_start(newton);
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
		loss = newton_fit(newton, likelihood, every, ill_conditioned);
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
	if (rank_is_underdetermined(problem))
		fit->status = FIT_UNDERDETERMINED;
	return fit;
}

/*
 * fit_run() for a fit that is not solved from cross-products.  data->source is required.  Every
 * class must have some weight, except that one of two may have none if the fit has Firth's penalty
 * or no intercept.
 */
Fit *
fit_max_likelihood(const FitOptions *options, const FitData *data)
{
	Fit *fit = attempt_fit(options, data, data->start && start_is_immaterial(options));

	return fit ? fit : attempt_fit(options, data, false);
}
