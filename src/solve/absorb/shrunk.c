/*
 * shrunk.c
 *	  Choosing how far to shrink a category whose levels are eliminated.
 *
 * The criterion is REML's, as in smooth/reml.c.  A level whose rows have the summed multiplier d,
 * and whose solutions are u, has the variance
 *
 *	  dispersion / (d + lambda) + u' V u
 *
 * for the other terms' covariance V.  The levels' degrees of freedom are their number, less the sum
 * of those variances times lambda over the dispersion.  At the best lambda they equal the sum of
 * the squared effects times that same factor.  The secant method finds the logarithm of lambda at
 * which the logarithm of the ratio of the two is zero.  Each of its steps fits the other terms
 * again.
 */
#include "solve/absorb/shrunk.h"

#include <string.h>

#include "solve/linalg/kernels.h"

/* The range of lambda, as a multiple of the levels' summed multipliers, as in roughness.c. */
#define MOST_LAMBDA 1e5
#define LEAST_LAMBDA 1e-14

/* These are changes in its logarithm. */
#define LONGEST_STEP 3
#define SETTLED_STEP 1e-6

#define MOST_STEPS 40

/* A level's u' V u.  "scratch" needs room for a vector over the terms. */
static double
variance_through_terms(const Profile *profile, const Fit *fit, const double *solution,
					   double *scratch)
{
	int nterms = profile->source.nterms;

	memset(scratch, 0, nterms * sizeof(double));
	for (int term = 0; fit->covariance_root && term < nterms; term++)
	{
		double value =
			solution[term] + (profile->whole->center[term] - fit->center[term]) * solution[0];

		if (value != 0)
			kernels->axpy(nterms - term, value,
						  fit->covariance_root + (size_t) term * nterms + term, scratch + term);
	}
	return kernels->dot(nterms, scratch, scratch);
}

/* A level's 1 / (d + lambda). */
static inline double
own_variance(const Projection *projection, int feature)
{
	return 1 /
		   (projection_row(projection, projection->border.sums, feature)[0] + projection->lambda);
}

/* The levels' degrees of freedom.  The fit must have classical errors. */
static double
count_df(const Profile *profile, const Fit *fit, bool has_dispersion)
{
	const Projection *projection = profile->projection;
	double *scratch = ALLOCATE(double, profile->source.nterms);
	double scale = projection->lambda / (has_dispersion ? profile->dispersion : 1);
	double df = 0;

	for (int feature = 0; feature < projection->levels->rows.nfeatures; feature++)
	{
		if (!projection->levels->category_of[feature])
			continue;
		host_check_interrupts();
		df += projection_row(projection, projection->border.sums, feature)[0] *
				  own_variance(projection, feature) -
			  scale * variance_through_terms(
						  profile, fit, projection_row(projection, projection->solutions, feature),
						  scratch);
	}
	host_free(scratch);
	return GREATER(df, 0);
}

/*
 * The levels' errors by feature.  With an intercept they are about the levels' mean, as in parts.c.
 */
static double *
find_errors(const Profile *profile, const Fit *fit, bool intercept)
{
	const Projection *projection = profile->projection;
	const Levels *levels = projection->levels;
	int nterms = profile->source.nterms;
	double share = intercept ? 1.0 / levels->parts[0]->count : 0;
	double *errors = ALLOCATE(double, levels->rows.nfeatures);
	double *mean = ALLOCATE(double, 3 * nterms);
	double *centered = mean + nterms;
	double of_mean = 0;

	for (int feature = 0; feature < levels->rows.nfeatures; feature++)
	{
		kernels->axpy(nterms, share, projection_row(projection, projection->solutions, feature),
					  mean);
		of_mean +=
			levels->category_of[feature] ? share * share * own_variance(projection, feature) : 0;
	}
	for (int feature = 0; feature < levels->rows.nfeatures; feature++)
	{
		host_check_interrupts();
		for (int term = 0; term < nterms; term++)
			centered[term] =
				projection_row(projection, projection->solutions, feature)[term] - mean[term];
		errors[feature] = sqrt(profile->dispersion *
								   ((1 - 2 * share) * own_variance(projection, feature) + of_mean) +
							   variance_through_terms(profile, fit, centered, centered + nterms));
	}
	return errors;
}

static double
find_dispersion(const Profile *profile, const FitOptions *options, const Fit *fit)
{
	const FitData *data = &profile->projection->levels->data;

	if (options->family->has_dispersion)
		return fmax(fit->pearson / GREATER(fit->statistics.df_residual, 1),
					fit_least_dispersion(fit));
	return fit_fixed_dispersion(options, data);
}

/* Take the penalty out of a fit's statistics, and put the levels' degrees of freedom in. */
static void
complete_statistics(Profile *profile, const FitOptions *options, const Shrunk *shrunk)
{
	Fit *fit = shrunk->fit;
	FitStatistics *statistics = &fit->statistics;
	double penalty = profile->projection->lambda * profile_squared_effects(profile);

	statistics->deviance = GREATER(statistics->deviance - penalty, 0);
	fit->pearson = fit->pearson < penalty ? 0 : fit->pearson - penalty;
	if (options->family->has_dispersion && options->family->log_likelihood)
		statistics->log_likelihood =
			options->family->log_likelihood(&profile->totals, statistics->deviance);
	else
		statistics->log_likelihood += penalty / 2;
	fit->effective_rank += shrunk->df;
	statistics->df_residual -= shrunk->df;
	if (isfinite(statistics->df_test) && !fit_is_clustered(options))
		statistics->df_test = statistics->df_residual;
}

/*
 * The search for lambda.  A "position" is its logarithm, and the "imbalance" is the logarithm of
 * the ratio that is described above.  The imbalance is zero somewhere between "low" and "high", and
 * was "before" at the last position.
 */
typedef struct Secant
{
	double low;
	double high;
	double last_position;
	double before;
} Secant;

/* The first step is Fellner and Schall's, which takes the slope to be -1. */
static double
next_position(Secant *secant, double position, double imbalance)
{
	double slope = (imbalance - secant->before) / (position - secant->last_position);
	double step = isnan(secant->before)
					  ? imbalance
					  : (slope < 0 ? -imbalance / slope : copysign(LONGEST_STEP, imbalance));
	double next = position + fmax(fmin(step, LONGEST_STEP), -LONGEST_STEP);

	*(imbalance > 0 ? &secant->low : &secant->high) = position;
	secant->last_position = position;
	secant->before = imbalance;
	return next < secant->low || next > secant->high ? (secant->low + secant->high) / 2 : next;
}

/* Choose lambda, and fit the other terms there. */
Shrunk
shrunk_fit(Profile *profile, const FitOptions *options)
{
	const Levels *levels = profile->projection->levels;
	FitOptions *classical = memcpy(ALLOCATE(FitOptions, 1), options, sizeof(FitOptions));
	double weight = levels->data.weight * profile->whole->scales.variance;
	double most = log(MOST_LAMBDA * weight);
	double position = log(weight / levels->parts[0]->count / 4);
	Secant secant = {-INFINITY, INFINITY, NAN, NAN};
	Shrunk shrunk = {0};

	classical->errors = ERRORS_CLASSICAL;
	classical->ncluster_columns = 0;
	classical->covariance = true;
	for (int count = 1;; count++)
	{
		double squares, next;

		shrunk.fit = profile_fit(profile, classical, exp(position), shrunk.fit);
		if (shrunk.fit->tiny_term >= 0)
			return shrunk;
		profile->dispersion = find_dispersion(profile, options, shrunk.fit);
		shrunk.df = count_df(profile, shrunk.fit, options->family->has_dispersion);
		squares = exp(position) * profile_squared_effects(profile) / profile->dispersion;
		next =
			next_position(&secant, position,
						  shrunk.df > 0 && squares > 0 ? log(shrunk.df / squares) : LONGEST_STEP);
		next = fmax(fmin(next, most), log(LEAST_LAMBDA * weight));
		if (fabs(next - position) < SETTLED_STEP || count == MOST_STEPS)
			break;
		position = next;
	}
	shrunk.sd = position < most ? sqrt(profile->dispersion / exp(position)) : 0;
	if (options->errors != ERRORS_NONE && shrunk.fit->covariance_root)
		shrunk.std_errs = find_errors(profile, shrunk.fit, options->intercept);

	if (options->errors != ERRORS_CLASSICAL)
	{
		/* Robust errors must allow for the levels' degrees of freedom, as for absorbed ones. */
		profile->projection->levels->data.robust_df = shrunk.df;
		shrunk.fit = profile_fit(profile, options, exp(position), shrunk.fit);
	}
	if (!options->covariance)
		shrunk.fit->center = shrunk.fit->covariance_root = NULL;
	complete_statistics(profile, options, &shrunk);
	return shrunk;
}
