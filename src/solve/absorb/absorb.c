/*
 * absorb.c
 *	  Fits in which some categories have too many levels for a square matrix.
 *
 * Those are absorbed fixed effects, or one category of shrunk levels.  The other terms are fitted
 * through profile.c, and this file puts their fit together with the levels' effects.
 */
#include "solve/absorb/absorb.h"

#include <string.h>

#include "solve/absorb/profile.h"
#include "solve/absorb/shrunk.h"
#include "solve/fit/null_model.h"
#include "solve/pass/local.h"

/* The memory for nlevels eliminated levels beside nterms other terms.  It cannot spill. */
size_t
absorb_bytes(int nlevels, int nterms)
{
	return projection_bytes(nlevels, nterms);
}

/*
 * Copy a fit to the other terms into one for all the terms, in which the levels have no estimates.
 */
static Fit *
widen(const Fit *kept, const Levels *levels, const FitData *data)
{
	Fit *fit = memcpy(ALLOCATE(Fit, 1), kept, sizeof(Fit));
	const PartFit *kept_part = kept->parts;

	fit->coef = allocate_missing(data->nterms);
	fit->std_err = allocate_missing(data->nterms);
	fit->separated = ALLOCATE(bool, data->nterms);
	for (int term = 0; term < data->nterms; term++)
	{
		int kept_term = levels->kept_term_of[term];

		if (kept_term < 0)
			continue;
		fit->coef[term] = kept->coef[kept_term];
		fit->std_err[term] = kept->std_err[kept_term];
		fit->separated[term] = kept->separated[kept_term];
		if (kept_term == kept->tiny_term)
			fit->tiny_term = term;
	}
	if (kept->tiny_term == levels->data.nterms)
		fit->tiny_term = data->nterms;
	fit->parts = ALLOCATE(PartFit, data->nparts);
	for (int p = 0; p < data->nparts; p++)
		fit->parts[p] = data->parts[p].is_eliminated ? (PartFit){NAN, NAN, NAN} : *kept_part++;

	/* The covariance is of use only if its terms are the first ones. */
	fit->neliminated = data->nterms - levels->data.nterms;
	if (levels->parts[0]->first != levels->data.nterms)
		fit->center = fit->covariance_root = NULL;
	fit->nsingletons = levels->nsingletons;
	fit->nperfect_rows = levels->nperfect_rows;
	return fit;
}

/* Give the levels of one category, counted from 0, their effects, and its part its importance. */
static void
report_category(const Profile *profile, int category, const FitData *data, Fit *fit)
{
	const Levels *levels = profile->projection->levels;
	const double *effects = profile->projection->border.effects;
	PartFit *part = &fit->parts[levels->parts[category] - data->parts];
	double weight = 0, mean = 0, squares = 0;

	part->df = 0;
	for (int feature = 0; feature < levels->rows.nfeatures; feature++)
	{
		double own_weight = profile->level_weights[feature];
		double difference = effects[feature] - mean;

		if (levels->category_of[feature] != category + 1 || own_weight == 0)
			continue;
		fit->coef[levels->term_of[feature]] = effects[feature];
		part->df++;

		/* This is West's update of a weighted mean and sum of squares. */
		weight += own_weight;
		mean += difference * own_weight / weight;
		squares += own_weight * difference * (effects[feature] - mean);
	}
	part->importance = sqrt(squares / weight);
}

static void
shift_effects(const Part *part, double shift, double *coef)
{
	for (int term = part->first; term < part->first + part->count; term++)
		coef[term] += shift;
}

/*
 * As in fixest, each category but the first has its first level at 0.  The first takes up those
 * shifts, and the constant of the centred terms.
 */
static void
normalize_effects(const Profile *profile, const FitData *data, Fit *fit)
{
	const Levels *levels = profile->projection->levels;
	DD constant = dd_from(profile->coef[0]);

	for (int term = 1; term < levels->data.nterms; term++)
		constant = dd_sub(
			constant, dd_mul(dd_from(profile->coef[term]), dd_from(profile->whole->center[term])));
	for (int category = 1; category < levels->ncategories; category++)
	{
		const Part *part = levels->parts[category];
		const double *first = fit->coef + part->first;

		while (isnan(*first))
			first++;
		constant = dd_add(constant, dd_from(*first));
		shift_effects(part, -*first, fit->coef);
		fit->parts[part - data->parts].df--;
	}
	shift_effects(levels->parts[0], constant.hi, fit->coef);
}

/* The deviance of the model that has only an intercept, which the absorbed levels imply. */
static double
find_null_deviance(Profile *profile, const Fit *fit)
{
	Problem *whole = profile->whole;

	if (whole->options->family->least_squares)
		return symmetric_squares_about_mean(&profile->centered, whole->nterms);
	whole->shape = isnan(fit->shape) ? 0 : fit->shape;
	return null_model_fit(whole, &profile->totals).deviance;
}

static Fit *
fit_absorbed(const FitOptions *options, const FitData *data, Levels *levels, size_t memory)
{
	Profile *profile;
	Fit *fit;

	levels_survey(levels, options);
	if (levels->data.nrows == 0)
	{
		fit = widen(problem_create(options, &levels->data, 1)->fit, levels, data);
		fit->status = FIT_NO_ROWS;
		fit->loss = NAN;
		return fit;
	}
	profile = profile_create(levels, options, memory);
	fit = widen(profile_fit(profile, options, 0, NULL), levels, data);
	if (fit->tiny_term >= 0)
		return fit;
	for (int category = 0; category < levels->ncategories; category++)
		report_category(profile, category, data, fit);
	normalize_effects(profile, data, fit);
	fit->effective_rank += levels->data.absorbed_df;
	fit->statistics.null_deviance = find_null_deviance(profile, fit);
	fit->absorbed_deviance = profile->absorbed_deviance;

	/* Even with clusters, fixest tests a family that has no dispersion by the normal. */
	if (!options->family->has_dispersion)
		fit->statistics.df_test = INFINITY;
	return fit;
}

static Fit *
fit_shrunk(const FitOptions *options, const FitData *data, Levels *levels, size_t memory)
{
	Profile *profile = profile_create(levels, options, memory);
	Shrunk shrunk = shrunk_fit(profile, options);
	Fit *fit = widen(shrunk.fit, levels, data);

	if (fit->tiny_term >= 0)
		return fit;
	report_category(profile, 0, data, fit);
	fit->parts[levels->parts[0] - data->parts].df = shrunk.df;
	fit->parts[levels->parts[0] - data->parts].sd = shrunk.sd;
	for (int feature = 0; shrunk.std_errs && feature < levels->rows.nfeatures; feature++)
	{
		if (levels->category_of[feature])
			fit->std_err[levels->term_of[feature]] = shrunk.std_errs[feature];
	}
	return fit;
}

/*
 * Do as fit_run() does, for a fit whose eliminated parts are either all absorbed, or one part of
 * shrunk levels.  "rows" takes the place of the data's source and products.  Beyond absorb_bytes(),
 * the fit may use "memory" bytes to save passes.
 *
 * The family must have one score, and the options may not ask for a search, a gradient solver,
 * Firth's penalty or HC3.  Absorbed effects go with neither an intercept nor smooth parts.
 */
Fit *
absorb_fit(const FitOptions *options, const FitData *data, LocalRows rows, size_t memory)
{
	Levels *levels;

	local_add_absent_features(&rows);
	levels = levels_create(data, &rows);
	INVARIANT(levels->ncategories >= 1 && levels->ncategories <= MAX_ABSORBED);
	return levels->parts[0]->kind == PART_ABSORBED ? fit_absorbed(options, data, levels, memory)
												   : fit_shrunk(options, data, levels, memory);
}
