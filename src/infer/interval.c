/*
 * interval.c
 *	  Confidence and prediction intervals for the row that a scorer last read.
 *
 * The score s of a row is a combination of the coefficients, with some variance v.  The confidence
 * interval reaches q sqrt(v) to each side of s, where q is a quantile of the t or normal
 * distribution.  A prediction interval adds the residual variance to v.  For a linear model, these
 * are the intervals of R's predict.lm().  A model with smooth terms has a Bayesian covariance,
 * which is used in the same way.
 */
#include "postgres.h"

#include "encode/parts.h"
#include "encode/smooth.h"
#include "infer/coefficients.h"
#include "infer/combination.h"
#include "infer/distributions.h"
#include "infer/interval.h"
#include "infer/statistics.h"

/*
 * Raise an error if the model's family has no interval of this kind, or if its options gave it no
 * covariance, and say what to change.  A model that lacks a covariance because of its data passes,
 * and its intervals have NULL bounds.
 */
void
check_supports_intervals(const Model *model, IntervalKind kind)
{
	const Family *family = model_family(model);

	check_absorbs_nothing(model, "intervals");
	if (kind == INTERVAL_PREDICTION && !family->least_squares)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a %s model has no prediction intervals", family->name),
				errdetail("They assume normal errors, as only least squares does."),
				errhint("Pass kind => 'confidence' for an interval for the mean."));
	check_has_covariance(model, "intervals");
}

/*
 * Return t_critical_value(), remembering the last result.  It costs far more than the rest of an
 * interval, and its arguments rarely change between rows.
 */
static double
critical_value(double level, double df)
{
	static double last_level = NAN, last_df, last_value;

	if (level != last_level || df != last_df)
	{
		last_value = t_critical_value(level, df);
		last_level = level;
		last_df = df;
	}
	return last_value;
}

/*
 * Return the variance of the effects of the row's shrunk levels that training never saw.  Such a
 * level scores 0, but its true effect varies as those of the other levels do.
 */
static double
new_levels_variance(const Scorer *scorer)
{
	const Model *model = scorer->model;
	Parts parts;
	double variance = 0;

	if (!model->parts || !model_has_smooth_terms(model))
		return 0;
	parts = design_parts(&model->design);
	for (int i = 0; i < parts.count; i++)
	{
		if (parts.items[i].kind == PART_LEVELS &&
			smooth_place(&model->design, scorer->coder, parts.effects[i]).term < 0)
			variance += pow(model->parts[i].sd, 2);
	}
	return variance;
}

/* Return the variance of a new observation about its mean. */
static double
noise_variance(const Model *model)
{
	const FitStatistics *statistics = &model->statistics;

	/*
	 * Sampling weights say nothing about a row's variance, so their scale must not matter.  Twice
	 * the loss is the weighted mean of the squared residuals, which does not depend on that scale.
	 */
	if (model_options(model)->weight_type == WEIGHTS_SAMPLING)
		return 2 * model->loss * statistics->observations / statistics->df_residual;
	return residual_variance(statistics);
}

/*
 * Under the inverse link the mean falls as the score rises, and has a pole at 0.  An interval that
 * reaches the pole has no upper bound, and a score beyond it has no valid mean to bound.
 */
static Bounds
reciprocal_bounds(double fit, double score, double margin)
{
	if (score <= 0)
		return (Bounds){fit, NAN, NAN};
	return (Bounds){fit, 1 / (score + margin), score > margin ? 1 / (score - margin) : INFINITY};
}

/*
 * Return the prediction for the row last read, and its interval at this confidence level.  The
 * model must have been read whole, have one score, and pass check_supports_intervals().  The
 * interval is symmetric about the score, and the inverse link then takes it to the response's
 * scale, so that a probability's stays within 0 and 1.
 *
 * A prediction interval exists only for least squares.  If the weights are precisions, it is for a
 * new observation of weight 1.
 */
Bounds
row_interval(const Scorer *scorer, double level, IntervalKind kind)
{
	const Model *model = scorer->model;
	const Family *family = model_family(model);
	double score = scorer_score(scorer, 0);
	double fit = family_has_classes(family) ? scorer_positive_probability(scorer)
											: family_mean(family, score);
	double noise = kind == INTERVAL_PREDICTION ? noise_variance(model) : 0;
	double variance = row_score_variance(scorer) + new_levels_variance(scorer) + noise;
	double margin = critical_value(level, model->statistics.df_test) * sqrt(variance);

	Assert(model->nscores == 1 && (kind == INTERVAL_CONFIDENCE || family->least_squares));
	if (isnan(margin))
		return (Bounds){fit, NAN, NAN};
	if (family->link->is_reciprocal)
		return reciprocal_bounds(fit, score, margin);
	return (Bounds){fit, family_mean(family, score - margin), family_mean(family, score + margin)};
}
