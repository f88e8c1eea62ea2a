/*
 * influence.c
 *	  How far a training row is from its fit, and how much it moves the fit.
 *
 * These are R's hatvalues(), rstandard() and cooks.distance().  Let a row have the weight w and the
 * deviance d, and let its loss have the slope -r and the expected curvature c by the score.  Let v
 * be the classical variance of its score, phi the dispersion and k the model's rank.  Then
 *
 *	  leverage		  h = w c v / phi
 *	  standardized	  sign(r) sqrt(w d / (phi (1 - h)))
 *	  Cook's		  (w r^2 / c) h / (phi k (1 - h)^2)
 *
 * where w r^2 / c is the square of Pearson's residual.  With smooth terms, v is the Bayesian
 * variance and k the effective degrees of freedom, as in mgcv.
 */
#include "postgres.h"

#include "infer/combination.h"
#include "infer/influence.h"
#include "infer/statistics.h"

/* A leverage this near to 1 is 1 but for rounding: the row has a coefficient to itself. */
#define LEVERAGE_ROUNDING 1e-10

/* A family's loss for one row of weight 1, and its derivatives as the file's header has them. */
typedef struct RowLoss
{
	double loss;
	double residual;
	double curvature;
} RowLoss;

/*
 * Raise an error unless the model is of a kind that keeps a classical covariance of all its terms.
 */
void
check_supports_influence(const Model *model)
{
	check_absorbs_nothing(model, "leverages");
	check_has_covariance(model, "leverages");
	if (fit_has_robust_errors(&model_options(model)->fit))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the model has no classical covariance, which leverages need"),
			errdetail("Its errors are robust or clustered."),
			errhint("Train it without the options \"errors\" and \"cluster\", and with a "
					"\"weight_type\" other than \"sampling\". The coefficients stay the same."));
}

static RowLoss
find_loss(const Model *model, double response, double score)
{
	SpanVector responses, scores, losses, residuals, curvatures, scratch;

	for (int i = 0; i < KERNEL_PADDING; i++)
	{
		responses[i] = response;
		scores[i] = score;
	}
	model_family(model)->loss(&(LossRows){.count = 1,
										  .nclasses = model->nclasses,
										  .shape = model->shape,
										  .expected = true,
										  .responses = responses,
										  .scores = &scores,
										  .losses = losses,
										  .residuals = &residuals,
										  .variances = curvatures,
										  .scratch = scratch});
	return (RowLoss){losses[0], residuals[0], curvatures[0]};
}

/*
 * Return the measures of the row last read, given its response and its weight.  The model must have
 * estimates, have been read whole, and pass check_supports_influence().
 */
Influence
row_influence(const Scorer *scorer, double response, double weight)
{
	const Model *model = scorer->model;
	double score = scorer_score(scorer, 0);
	double fitted = family_mean(model_family(model), score);
	double scaled_weight = weight / model_dispersion(model);
	RowLoss row = find_loss(model, response, score);
	Influence result = {fitted, response - fitted, NAN, NAN, NAN};
	double variance = row_score_variance(scorer);
	double rest;

	result.leverage = scaled_weight * row.curvature * variance;
	rest = 1 - result.leverage;
	if (fabs(rest) <= LEVERAGE_ROUNDING)
		result.leverage = 1;
	else if (rest > 0)
	{
		double step = scaled_weight * row.residual / rest;

		result.standardized =
			copysign(sqrt(2 * Max(row.loss, 0) * scaled_weight / rest), result.residual);
		result.cooks_distance = step * step * variance / model->effective_rank;
	}
	return result;
}
