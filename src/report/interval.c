/*
 * interval.c
 *	  Confidence and prediction intervals for the row that a scorer last read.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "model/sigmoid.h"
#include "report/distributions.h"
#include "report/interval.h"
#include "report/statistics.h"

static NORETURN void
report_no_covariance(const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the model has no covariance, which intervals need"),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

/* Refuse a model that lacks a covariance by the user's choice, rather than through hard data. */
void
check_supports_intervals(const Model *model)
{
	const Options *options = model_options(model);
	int nshown = model->design.nterms - design_first_shown(&model->design);

	if (fit_is_penalized(&options->fit))
		report_no_covariance("A penalized fit has no valid standard errors.",
							 "Train it without the options \"l1\" and \"l2\".");
	if (!fit_is_exact(&options->fit))
		report_no_covariance("A gradient solver computes no standard errors.",
							 "Train it without the option \"solver\".");
	if (options->fit.errors == ERRORS_NONE)
		report_no_covariance("Its option \"errors\" is \"none\".", "Train it without that option.");
	if (nshown > options->covariance_terms)
		report_no_covariance(
			options->covariance_terms > 0
				? psprintf("It has %d terms, and by default the covariance is kept for up to %d.",
						   nshown, options->covariance_terms)
				: "Its option \"covariance\" is false.",
			"Train it with the option \"covariance\" set to true.");
}

/* A quantile costs far more than the rest of an interval, and rarely changes between rows. */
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

/* |U'(x - center)|^2; see Fit. */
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
	{
		const double *row = model->covariance_root + (Size) i * nterms;
		double centered = values[i] - model->center[i];

		CHECK_FOR_INTERRUPTS();
		for (int j = i; j < nterms && centered != 0; j++)
			product[j] += centered * row[j];
		variance += product[i] * product[i];
	}
	pfree(values);
	return variance;
}

/* A prediction interval is for a new observation of weight 1. */
Bounds
linear_interval(const Scorer *scorer, double level, IntervalKind kind)
{
	const FitStatistics *statistics = &scorer->model->statistics;
	double fit = scorer_score(scorer, 0);
	double noise = kind == INTERVAL_PREDICTION ? residual_variance(statistics) : 0;
	double margin =
		critical_value(level, statistics->df_test) * sqrt(score_variance(scorer) + noise);

	return (Bounds){fit, fit - margin, fit + margin};
}

/* The interval of the log odds, transformed, so that it stays within 0 and 1. */
Bounds
probability_interval(const Scorer *scorer, double level)
{
	Bounds log_odds = linear_interval(scorer, level, INTERVAL_CONFIDENCE);
	double fit = scorer_positive_probability(scorer);

	if (isnan(log_odds.low))
		return (Bounds){fit, NAN, NAN};
	return (Bounds){fit, sigmoid(log_odds.low), sigmoid(log_odds.high)};
}
