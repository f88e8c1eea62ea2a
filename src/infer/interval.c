/*
 * interval.c
 *	  Confidence and prediction intervals for the row that a scorer last read.
 *
 * With the covariance of the coefficients kept as a triangular root U about a centre c, the score s
 * of a row with the terms x has the variance v = |U'(x - c)|^2.  The confidence interval reaches
 * q sqrt(v) to each side of s, where q is a quantile of the t or normal distribution.  A prediction
 * interval adds the residual variance to v.  For a linear model, these are the intervals of R's
 * predict.lm().  A model with smooth terms has a Bayesian covariance, which is used in the same
 * way.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "encode/parts.h"
#include "encode/smooth.h"
#include "infer/coefficients.h"
#include "infer/distributions.h"
#include "infer/interval.h"
#include "infer/statistics.h"

/*
 * A free direction is stored with rounding errors, whose effect on d'(x - c) grows with the row's
 * distance from the centre.  So the stored tolerance is widened by this share of the sum of the
 * products' magnitudes.
 */
#define DIRECTION_ROUNDING 1e-11

static NORETURN void
report_no_covariance(const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the model has no covariance, which intervals need"),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

/*
 * Raise an error if the model's family has no interval of this kind, or if its options gave it no
 * covariance, and say what to change.  A model that lacks a covariance because of its data passes,
 * and its intervals have NULL bounds.
 */
void
check_supports_intervals(const Model *model, IntervalKind kind)
{
	const Options *options = model_options(model);
	const Family *family = model_family(model);
	int nshown = model->design.nterms - design_first_shown(&model->design);
	int most_terms = design_covariance_terms(&model->design);

	if (model->design.spec->formula.nabsorbed > 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a model with absorbed effects has no intervals"),
				errdetail("The errors of the levels' effects are not computed."),
				errhint("Train it with those categories as terms, before the \"|\"."));
	if (kind == INTERVAL_PREDICTION && !family->least_squares)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a %s model has no prediction intervals", family->name),
				errdetail("They assume normal errors, as only least squares does."),
				errhint("Pass kind => 'confidence' for an interval for the mean."));
	if (fit_is_penalized(&options->fit))
		report_no_covariance("A penalized fit has no valid standard errors.",
							 "Train it without the options \"l1\" and \"l2\".");
	if (!fit_is_exact(&options->fit))
		report_no_covariance("A gradient solver computes no standard errors.",
							 "Train it without the option \"solver\".");
	if (options->lacks_robust_errors && !options->fit.firth)
		report_no_covariance(
			psprintf("A %s fit has no standard errors under sampling weights.", family->name),
			"If the weights are counts, train it with the option \"weight_type\" set to "
			"\"frequency\".");
	if (options->lacks_robust_errors)
		report_no_covariance("A Firth fit has no standard errors under sampling weights.",
							 "Train it without the option \"firth\".");
	if (options->fit.errors == ERRORS_NONE)
		report_no_covariance("Its option \"errors\" is \"none\".", "Train it without that option.");
	if (nshown > most_terms)
		report_no_covariance(
			most_terms > 0
				? psprintf("It has %d terms, and by default the covariance is kept for up to %d.",
						   nshown, most_terms)
				: "Its option \"covariance\" is false.",
			"Train it with the option \"covariance\" set to true.");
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
 * Do the training data determine the score of a row, whose terms less the centre are "centered"?
 * Aliased and separated terms leave the coefficients free to move in some directions.  The score is
 * determined only if moving in each of those would not change it.
 */
static bool
is_determined(const Model *model, const double *centered)
{
	Size nterms = model->design.nterms;

	for (int k = 0; k < model->nfree; k++)
	{
		const double *direction = model->free_directions + k * (nterms + 1);
		double change = 0;
		double size = 0;

		CHECK_FOR_INTERRUPTS();
		for (Size i = 0; i < nterms; i++)
		{
			change += direction[i] * centered[i];
			size += fabs(direction[i] * centered[i]);
		}
		if (!(fabs(change) <= direction[nterms] + DIRECTION_ROUNDING * size))
			return false;
	}
	return true;
}

/* Return the variance of the row's score, or NaN if the training data do not determine it. */
static double
score_variance(const Scorer *scorer)
{
	const Model *model = scorer->model;
	int nterms = model->design.nterms;
	double *values, *product;
	double variance = 0;

	if (!model->center)
		return NAN;
	values = palloc0(2 * nterms * sizeof(double));
	product = values + nterms;
	scorer_term_values(scorer, values);
	for (int i = 0; i < nterms; i++)
		values[i] -= model->center[i];
	if (!is_determined(model, values))
		return NAN;
	for (int i = 0; i < nterms; i++)
	{
		/*
		 * U is upper triangular, so element i of U'(x - c) is complete once row i has been added.
		 */
		const double *row = model->covariance_root + (Size) i * nterms;
		double centered = values[i];

		CHECK_FOR_INTERRUPTS();
		for (int j = i; j < nterms && centered != 0; j++)
			product[j] += centered * row[j];
		variance += product[i] * product[i];
	}
	pfree(values);
	return variance;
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
	double variance = score_variance(scorer) + new_levels_variance(scorer) + noise;
	double margin = critical_value(level, model->statistics.df_test) * sqrt(variance);

	Assert(model->nscores == 1 && (kind == INTERVAL_CONFIDENCE || family->least_squares));
	if (isnan(margin))
		return (Bounds){fit, NAN, NAN};
	if (family->link->is_reciprocal)
		return reciprocal_bounds(fit, score, margin);
	return (Bounds){fit, family_mean(family, score - margin), family_mean(family, score + margin)};
}
