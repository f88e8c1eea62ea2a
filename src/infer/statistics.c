/*
 * statistics.c
 *	  How well a model fits its training rows, by R's conventions.
 *
 * The null model is the intercept alone or, if there is none, a score of zero.  Let D be the
 * deviance and D0 the null model's, which for a linear model are sums of squares.  Let L be the
 * log-likelihood, k the number of parameters, n the number of observations, and m the rank less the
 * intercept.  For k and m, a penalised or smooth term counts by its effective degrees of freedom.
 * Then, as in R's summary.lm(), AIC() and BIC():
 *
 *	  sigma^2      = D / df_residual
 *	  R^2          = (D0 - D) / D0
 *	  adjusted R^2 = (D0 - D - m sigma^2) / D0
 *	  F            = (D0 - D) / (m sigma^2)
 *	  AIC          = 2 k - 2 L
 *	  BIC          = k log(n) - 2 L
 *
 * The first four need least squares.  For any other family, (D0 - D) / D0 is a pseudo R^2.  A model
 * with smooth terms has no F, since the data chose their degrees of freedom.
 *
 * Absorbed effects imply an intercept, and count in k and m.  But F tests only the other terms, so
 * for it D0 is the deviance of the absorbed effects alone, and m leaves them out.
 */
#include "postgres.h"

#include "infer/coefficients.h"
#include "infer/distributions.h"
#include "infer/statistics.h"

/* Return a linear model's estimate of sigma^2, or NaN if no degrees of freedom are left for it. */
double
residual_variance(const FitStatistics *statistics)
{
	return statistics->df_residual > 0 ? statistics->deviance / statistics->df_residual : NAN;
}

/*
 * Return Pearson's statistic over its degrees of freedom, which estimates a glm_model's dispersion
 * whether or not its family has one.  Returns NaN if there are no degrees of freedom left.
 */
double
pearson_dispersion(const Model *model)
{
	double df = model->statistics.observations - model->effective_rank;

	return df > 0 ? model->pearson / df : NAN;
}

/* Return the factor by which the model's classical covariance was scaled. */
double
model_dispersion(const Model *model)
{
	if (model_family(model)->least_squares)
		return residual_variance(&model->statistics);
	return model_family(model)->has_dispersion ? pearson_dispersion(model) : 1;
}

/* Return D0 - D, the part of a smaller model's deviance that "df_model" more terms account for. */
static double
explained_deviance(const Model *model, double smaller_deviance, double df_model)
{
	double explained = smaller_deviance - model->statistics.deviance;

	/*
	 * An exact least-squares fit is never worse than the null model, and equals it if it has no
	 * other terms.  Any difference in those cases is rounding error, and would show as a tiny or
	 * negative R^2.
	 */
	if (fit_is_exact(&model_options(model)->fit) && model_family(model)->least_squares &&
		(df_model == 0 || explained < 0))
		return 0;
	return explained;
}

/* Compute the measures of fit of a model, which must have been read whole. */
Goodness
model_goodness(const Model *model)
{
	const FitStatistics *statistics = &model->statistics;
	bool absorbs = model->design.spec->formula.nabsorbed > 0;
	bool intercept = model->design.spec->formula.intercept || absorbs;
	bool least_squares = model_family(model)->least_squares;
	double df_model = model->effective_rank - intercept;
	double explained = explained_deviance(model, statistics->null_deviance, df_model);
	double null_deviance = statistics->null_deviance > 0 ? statistics->null_deviance : NAN;

	/* These describe the terms that F tests, and the model without them. */
	double df_tested = absorbs ? statistics->rank : df_model;
	double untested_deviance = absorbs ? model->absorbed_deviance : null_deviance;
	double tested = explained_deviance(model, untested_deviance, df_tested);

	/* Only least squares has a residual variance.  The NaN carries into all that depends on it. */
	double variance = least_squares ? residual_variance(statistics) : NAN;
	double classical_f =
		df_tested > 0 && untested_deviance > 0 ? tested / df_tested / variance : NAN;
	double plain_f = least_squares && model->has_robust_f ? model->robust_f : classical_f;
	double f = model_has_smooth_terms(model) ? NAN : plain_f;
	double df_f = model->has_robust_f ? statistics->df_test : statistics->df_residual;

	/*
	 * An estimated dispersion, such as a linear model's variance, or shape counts as a parameter.
	 */
	double nparameters = model->effective_rank + model_family(model)->has_dispersion +
						 fit_estimates_shape(&model_options(model)->fit);

	return (Goodness){
		.aic = 2 * nparameters - 2 * statistics->log_likelihood,
		.bic = log(statistics->observations) * nparameters - 2 * statistics->log_likelihood,
		.pseudo_r2 = explained / null_deviance,
		.r2 = least_squares ? explained / null_deviance : NAN,
		.adjusted_r2 = (explained - df_model * variance) / null_deviance,
		.within_r2 = absorbs && untested_deviance > 0 ? tested / untested_deviance : NAN,
		.sigma = sqrt(variance),
		.f_statistic = f,
		.f_p_value = f_upper_tail(f, df_tested, df_f),
		.df_model = df_tested,
		.df_f = df_f};
}
