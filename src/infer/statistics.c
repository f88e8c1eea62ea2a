/*
 * statistics.c
 *	  How well a model fits its training rows, by R's conventions.
 *
 * The null model is the intercept alone or, if there is none, zero.
 */
#include "postgres.h"

#include "infer/distributions.h"
#include "infer/statistics.h"

double
residual_variance(const FitStatistics *statistics)
{
	return statistics->df_residual > 0 ? statistics->deviance / statistics->df_residual : NAN;
}

/* The part of the null deviance that the terms account for. */
static double
explained_deviance(const Model *model, double df_model)
{
	double explained = model->statistics.null_deviance - model->statistics.deviance;

	/* Rounding must not make a model seem to differ from itself, or to lose to one inside it. */
	if (fit_is_exact(&model_options(model)->fit) && model_family(model)->least_squares &&
		(df_model == 0 || explained < 0))
		return 0;
	return explained;
}

Goodness
model_goodness(const Model *model)
{
	const FitStatistics *statistics = &model->statistics;
	bool intercept = model->design.spec->formula.intercept;
	double variance = residual_variance(statistics);
	double df_model = statistics->rank - intercept;
	double explained = explained_deviance(model, df_model);
	double null_deviance = statistics->null_deviance > 0 ? statistics->null_deviance : NAN;
	double classical_f = df_model > 0 && null_deviance > 0 ? explained / df_model / variance : NAN;
	double f = model->has_robust_f ? model->robust_f : classical_f;
	double df_f = model->has_robust_f ? statistics->df_test : statistics->df_residual;

	/* An estimated dispersion, such as the variance of a linear model, counts as a parameter. */
	double nparameters = statistics->rank + (model_family(model)->dispersion != NULL);

	return (Goodness){.aic = 2 * nparameters - 2 * statistics->log_likelihood,
					  .bic = log(statistics->observations) * nparameters -
							 2 * statistics->log_likelihood,
					  .r2 = explained / null_deviance,
					  .adjusted_r2 = (explained - df_model * variance) / null_deviance,
					  .sigma = sqrt(variance),
					  .df_model = df_model,
					  .f_statistic = f,
					  .df_f = df_f,
					  .f_p_value = f_upper_tail(f, df_model, df_f)};
}
