/*
 * null_model.c
 *	  The model that has nothing but intercepts and offsets.
 *
 * A fit starts from it, and is compared with it.  For classes without offsets it has a closed form.
 * Otherwise Newton's method finds its one parameter, by passes that read no terms.
 */
#include "solve/fit/null_model.h"

#include <float.h>

#include "solve/family/classes.h"
#include "solve/optimize/likelihood.h"
#include "solve/optimize/newton.h"

#define NULL_ITERATIONS 100

/* With offsets, a large fit first takes a few steps on about so many rows. */
#define SAMPLED_ROWS 32768
#define SAMPLED_ITERATIONS 3

/* Only the deviance is reported, and this much for each row leaves it about ten digits. */
#define ROW_PRECISION 1e-9

/*
 * A response that is constant, or nearly so, still needs a scale for its loss.  It gets at least
 * that of an error in the score of the root of this.
 */
#define LEAST_SQUARED_ERROR 1e-8

typedef struct NullObjective
{
	Objective objective;
	Problem *problem;
	double *coef;	   /* by term of the whole problem */
	int every;		   /* read about one row in this many */
	double least_loss; /* so far; the scales are taken where it was found */
} NullObjective;

/* Set the scales of a numeric response's loss from a pass at this intercept. */
static void
take_scales(NullObjective *null, const PassResult *result, double intercept)
{
	LossScales *scales = &null->problem->scales;

	scales->score = null->problem->options->family->link->is_reciprocal ? fabs(intercept) : 1;
	if (null->problem->options->family->least_squares && result->loss > 0)
		scales->score = sqrt(2 * result->loss / result->weight);
	scales->variance = result->variance_sum / result->weight;
	scales->deviance =
		GREATER(2 * result->loss / result->weight,
				LEAST_SQUARED_ERROR * scales->variance * scales->score * scales->score);
}

static double
evaluate(Objective *objective, const double *parameters, double *gradient, Symmetric *hessian)
{
	NullObjective *null = (NullObjective *) objective;
	Source *source = null->problem->data->source;
	Pass pass = problem_pass(null->problem, PASS_NULL, null->coef);
	PassResult result;

	pass.expected = false;
	pass.every = null->every;
	null->coef[0] = parameters[0];
	source->run(source, &pass, &result);
	gradient[0] = result.gradient[0];
	if (hessian)
	{
		symmetric_free(hessian);
		*hessian = symmetric_create(1, false);
		hessian->hi[0] = result.variance_sum;
	}
	if (result.loss < null->least_loss && !family_has_classes(pass.family))
	{
		take_scales(null, &result, parameters[0]);
		objective_set_scales(objective, null->problem, 1);
	}
	null->least_loss = LESSER(null->least_loss, result.loss);
	return result.loss;
}

/* Move *intercept to its best value, and return the deviance there. */
static double
minimize(NullObjective *null, double *intercept)
{
	const Source *source = null->problem->data->source;
	FitOptions options = {.family = null->problem->options->family, .intercept = true};
	FitData data = {
		.nterms = 1, .nrows = null->problem->data->nrows, .weight = null->problem->data->weight};
	Problem *problem = problem_create(&options, &data, 1);
	Newton *newton = newton_create(problem, &null->objective);

	problem->reach[0] = 1;
	newton->parameters[0] = *intercept;
	if (source->has_offsets && source->can_sample && data.nrows > 4 * SAMPLED_ROWS)
	{
		null->every = (int) LESSER(data.nrows / SAMPLED_ROWS, 32);
		newton_run(newton, &(NewtonGoal){.precision = 1, .max_iter = SAMPLED_ITERATIONS});
		symmetric_free(&newton->hessian);
		null->every = 1;
		null->least_loss = INFINITY;
	}
	newton_run(newton, &(NewtonGoal){.precision = GREATER(NEWTON_ROUGH * NEWTON_ROUGH,
														  ROW_PRECISION * data.nrows),
									 .max_iter = NULL_ITERATIONS});
	*intercept = newton->parameters[0];
	return 2 * GREATER(newton->value, 0);
}

static double
deviance_at(NullObjective *null, double intercept)
{
	double gradient;

	/* The scales are not to be taken from here. */
	null->least_loss = -INFINITY;
	return 2 * evaluate(&null->objective, &intercept, &gradient, NULL);
}

static NullModel
fit_to_classes(NullObjective *null, const ResponseTotals *totals, double *intercepts)
{
	const Problem *problem = null->problem;
	const Family *family = problem->options->family;
	bool intercept = problem->options->intercept;
	NullModel model = {intercepts,
					   family->null_model(totals, intercept, problem->nscores, intercepts),
					   .variance = NAN};

	/* If a class has no rows, the deviance tends to 0 whatever the offsets. */
	if (!problem->data->source->has_offsets)
		model.variance = family->null_variance ? family->null_variance(totals, intercept) : NAN;
	else if (!intercept)
		model.deviance = deviance_at(null, 0);
	else if (!classes_lack_rows(totals))
		model.deviance = minimize(null, intercepts);
	if (isnan(model.deviance))
		model.deviance = deviance_at(null, *intercepts);
	return model;
}

/* Without offsets, the best mean is that of the responses, in every family. */
static NullModel
fit_to_numbers(NullObjective *null, const ResponseTotals *totals, double *intercepts)
{
	const Problem *problem = null->problem;
	const Link *link = problem->options->family->link;
	bool is_all_low = totals->bound_weights[0] == totals->weight;
	bool is_at_bound = is_all_low || totals->bound_weights[1] == totals->weight;
	double start = link->score(is_at_bound ? fabs(!is_all_low - DBL_EPSILON) : totals->mean);
	NullModel model = {intercepts, .variance = NAN};

	/* Under the log link, a gaussian response whose mean is not above 0 has no best intercept. */
	if (!isfinite(start))
		model.deviance = minimize(null, &(double){0});
	else if (!is_at_bound)
	{
		*intercepts = start - totals->mean_offset;
		model.deviance = minimize(null, intercepts);
		model.variance = problem->data->source->has_offsets ? NAN : problem->scales.variance;
	}
	else
	{
		*intercepts = start - totals->mean_offset;
		model.deviance = deviance_at(null, *intercepts);
		model.is_at_bound = true;
	}
	if (problem->options->intercept)
		return model;
	*intercepts = 0;
	return (NullModel){intercepts, link->is_reciprocal ? NAN : deviance_at(null, 0),
					   .variance = NAN};
}

/*
 * Fit the null model at the problem's present shape.  If the label is a number this also sets the
 * problem's scales, from the model with an intercept whether or not the fit has one.
 */
NullModel
null_model_fit(Problem *problem, const ResponseTotals *totals)
{
	NullObjective null = {.objective = {.evaluate = evaluate},
						  .problem = problem,
						  .coef = ALLOCATE(double, problem->nterms),
						  .every = 1,
						  .least_loss = INFINITY};
	double *intercepts = ALLOCATE(double, problem->nscores);

	problem->mean_response = totals->mean;
	objective_set_scales(&null.objective, problem, 1);
	return family_has_classes(problem->options->family) ? fit_to_classes(&null, totals, intercepts)
														: fit_to_numbers(&null, totals, intercepts);
}
