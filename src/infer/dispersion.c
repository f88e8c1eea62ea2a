/*
 * dispersion.c
 *	  Whether a model's labels vary more, or less, than its family supposes.
 */
#include "postgres.h"

#include "infer/dispersion.h"
#include "infer/statistics.h"

/*
 * A dispersion is plainly above 1 if it is large enough to matter, and is too many of its standard
 * errors away to be chance.  On df degrees of freedom, that error is about sqrt(2 / df).
 */
#define PLAIN_DISPERSION 1.5
#define PLAIN_ERRORS 4

/* The search for theta gives up beyond this, and leaves it no standard error; see fit/shape.c. */
#define HUGE_THETA 1e7

/* Return theta, or NaN if the family has none or the labels say nothing about it. */
double
model_theta(const Model *model)
{
	bool is_unknown = fit_estimates_shape(&model_options(model)->fit) && labels_are_at_bound(model);

	return model_family(model)->shape == SHAPE_THETA && !is_unknown ? model->shape : NAN;
}

/* Did the likelihood keep rising with theta, towards that of a Poisson model? */
bool
theta_is_infinite(const Model *model)
{
	return fit_estimates_shape(&model_options(model)->fit) && model->shape > HUGE_THETA &&
		   isnan(model->shape_std_err);
}

/*
 * Labels that are all 0 or 1 cannot show a dispersion, since their mean fixes their variance.  They
 * are the only proportions for which a perfect fit has the log-likelihood 0.
 */
static bool
can_show_dispersion(const FitStatistics *statistics)
{
	return statistics->log_likelihood + statistics->deviance / 2 < -1e-9 * statistics->deviance;
}

/*
 * Advise another family if the labels plainly call for one; otherwise the result is empty.  Robust
 * errors are valid whatever the dispersion, so a fit that has them is not called overdispersed.
 */
Diagnosis
diagnose_dispersion(const Model *model)
{
	const Family *family = model_family(model);
	double dispersion = pearson_dispersion(model);
	double df = model->statistics.observations - model->effective_rank;

	if (theta_is_infinite(model))
		return (Diagnosis){"The counts vary no more than Poisson counts do.",
						   "The family \"poisson\" will do, and gives the same fit."};
	if (!family->if_overdispersed || fit_has_robust_errors(&model_options(model)->fit) ||
		model_options(model)->weight_type == WEIGHTS_SAMPLING ||
		!can_show_dispersion(&model->statistics) ||
		!(dispersion > Max(PLAIN_DISPERSION, 1 + PLAIN_ERRORS * sqrt(2 / df))))
		return (Diagnosis){0};
	return (Diagnosis){
		psprintf(
			"The labels are overdispersed: their variance is %.3g times what this family allows.",
			dispersion),
		psprintf("So the fit is less certain than it seems. Use the family %s.",
				 family->if_overdispersed)};
}
