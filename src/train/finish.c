/*
 * finish.c
 *	  From a group's accumulator to its model.
 *
 * Nothing here changes what the accumulator holds, so a window can go on adding rows to it.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "encode/redesign.h"
#include "host/progress.h"
#include "infer/anova.h"
#include "train/dropped.h"
#include "train/finish.h"
#include "train/pairs.h"
#include "train/warnings.h"

/* The separated terms, each once, whichever classes they are separated for. */
static List *
separated_terms(const Model *model, const Fit *fit)
{
	const char **names = terms_names(&model->design);
	int nterms = model->design.nterms;
	List *terms = NIL;

	for (int term = 0; term < nterms; term++)
	{
		bool separated = false;

		for (int k = 0; k < fit->nscores; k++)
			separated |= fit->separated[k * nterms + term];
		if (separated)
			terms = lappend(terms, (char *) names[term]);
	}
	return terms;
}

static void
adopt_fit(Model *model, const Fit *fit)
{
	Size base = (Size) (model->nscores - fit->nscores) * model->design.nterms;
	Size bytes = (Size) fit->nscores * model->design.nterms * sizeof(double);

	/* A base class has zeros, but for the terms that are aliased in every class. */
	for (Size term = 0; term < base; term++)
		model->coef[term] = isnan(fit->coef[term]) ? NAN : 0;
	memcpy(model->coef + base, fit->coef, bytes);
	memcpy(model->std_err + base, fit->std_err, bytes);

	model->status = fit->status;
	model->loss = fit->loss;
	model->iterations = fit->iterations;
	model->nhistory = fit->nhistory;
	model->history = fit->history;
	model->statistics = fit->statistics;
	model->clusters = fit->clusters;
	model->center =
		model->design.nterms - fit->neliminated == design_unabsorbed_terms(&model->design)
			? fit->center
			: NULL;
	model->covariance_root = fit->covariance_root;
	model->nfree = fit->nfree;
	model->free_directions = fit->free_directions;
	model->has_robust_f =
		model_family(model)->least_squares && fit_has_robust_errors(&model_options(model)->fit);
	model->robust_f = fit->robust_f;
	model->pearson = fit->pearson;
	model->shape = fit->shape;
	model->shape_std_err = fit->shape_std_err;
	model->search = fit->search;
	model->effective_rank = fit->effective_rank;
	model->parts = model_has_estimates(model) ? fit->parts : NULL;
	if (fit->status == FIT_SEPARATED)
		model->separated = separated_terms(model, fit);
	if (model->design.spec->formula.nabsorbed > 0)
	{
		model->absorbed_deviance = fit->absorbed_deviance;
		leave_out_dropped(model, fit);
	}
	model->term_means = fit->means;
}

/* Return the value for Model.most_missing. */
static const char *
name_most_missing(const Accumulator *accumulator)
{
	const Formula *formula = &accumulator->spec->formula;
	int v = totals_most_missing(&accumulator->totals, accumulator->spec);

	return v < 0 || v == formula->ninputs ? NULL : formula->variables[v].name;
}

static Model *
fit_model(Accumulator *accumulator, Remote *remote)
{
	Model *model = palloc0(sizeof(Model));
	const FitOptions *options;
	const Fit *fit = NULL;
	Ordering ordering;

	accumulator = accumulator_complete(accumulator);
	progress_begin_fit(accumulator->started, accumulator->totals.nrows);
	totals_report_skipped(&accumulator->totals, accumulator->spec);
	cluster_ids_check(&accumulator->cluster_ids, accumulator->spec->options.clusters);
	order_for_solving(&ordering, accumulator, true);
	options = &ordering.design.spec->options.fit;
	if (accumulator->totals.nrows > 0 && ordering.classes.nfitted != 1)
	{
		const struct Tuned *tuned = accumulator->spec->options.pairs > 0
										? pairs_search(&accumulator, &ordering, remote)
										: NULL;

		fit = solve_design(accumulator, &ordering, remote, false, tuned);
	}

	model->n = accumulator->totals.nrows;
	model->n_skipped = accumulator->totals.nskipped;
	model->most_missing = name_most_missing(accumulator);
	model->design = ordering.design;
	model->nclasses = ordering.classes.count;
	model->classes = ordering.classes.names;
	model->nscores = family_count_scores(options->family, model->nclasses);
	model->coef = allocate_missing(model->nscores * model->design.nterms);
	model->std_err = allocate_missing(model->nscores * model->design.nterms);
	model->certainty = model->effective_rank = model->absorbed_deviance = NAN;
	model->pearson = model->shape = model->shape_std_err = NAN;
	model->statistics =
		fit_statistics_unknown(options, accumulator->totals.nrows, accumulator->totals.weight);

	if (fit)
		adopt_fit(model, fit);
	else if (accumulator->totals.nrows == 0)
	{
		model->status = FIT_NO_ROWS;
		model->loss = NAN;
	}
	else
	{
		model->status = FIT_ONE_CLASS;
		model->certainty = ordering.classes.certainty;
	}
	model->design = design_without_idle(&model->design);
	if (model->parts && anova_is_stored(&model->design))
		anova_store(model);
	if (model->nscores > 1 || !design_keeps_covariance(&model->design))
		model->center = NULL;
	warn_about_model(model, accumulator->encoder, remote && remote->is_sharded);
	return model;
}

/*
 * Fit the accumulator's model, and return it in the current memory context.  "remote" is NULL if
 * all the rows are the accumulator's own.  Warnings about the model are counted, not sent.
 */
Datum
finish_model(Accumulator *accumulator, Remote *remote, ModelWriter *writer)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit solver", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Datum model;

	model = model_write(writer, fit_model(accumulator, remote), caller);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return model;
}
