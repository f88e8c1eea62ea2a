/*
 * finish.c
 *	  From a group's accumulator to its model.
 *
 * Nothing here changes what the accumulator holds, so a window can go on adding rows to it.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/notices.h"
#include "host/progress.h"
#include "train/finish.h"
#include "train/warm_start.h"
#include "train/warnings.h"

/* The cross-products by term and, for least squares, the response. */
static void
take_products(Accumulator *accumulator, const Ordering *ordering, FitData *data)
{
	bool with_response = accumulator->spec->options.fit.family->least_squares;
	Size bytes = accumulator->encoder->nfeatures * sizeof(int);
	int *column_of = memcpy(palloc(bytes), ordering->term_of, bytes);
	double *peaks = palloc0((data->nterms + 1) * sizeof(double));

	column_of[FEATURE_RESPONSE] = with_response ? data->nterms : -1;
	data->products = palloc(sizeof(Symmetric));
	*data->products = symmetric_create(data->nterms + with_response, true);
	accumulator_add_products(accumulator, column_of, data->products, peaks);
	data->peaks = peaks;
}

/* Least squares needs only cross-products, unless it has folds or robust errors. */
static bool
fit_makes_passes(const FitOptions *options)
{
	return !options->family->least_squares || options->search != SEARCH_NONE ||
		   options->clustered || fit_has_robust_errors(options);
}

static Source *
open_source(Accumulator *accumulator, const Ordering *ordering, Remote *remote)
{
	if (!remote)
		return accumulator_source(accumulator, ordering);
	remote->source = (Source){.nterms = ordering->design.nterms,
							  .nrows = accumulator->totals.nrows,
							  .has_offsets = spec_stores_offsets(accumulator->spec)};
	remote->open(remote, accumulator, ordering);
	return &remote->source;
}

static Fit *
solve(Accumulator *accumulator, const Ordering *ordering, Remote *remote)
{
	const Design *design = &ordering->design;
	const Options *options = &design->spec->options;
	FitOptions fit_options = options->fit;
	bool least_squares = fit_options.family->least_squares;
	FitData data = {.nterms = design->nterms,
					.nrows = accumulator->totals.nrows,
					.weight = accumulator->totals.weight,
					.log_weights = accumulator->totals.log_weights,
					.nclasses = ordering->classes.count,
					.class_weights = ordering->classes.weights};
	Fit *fit;

	fit_options.covariance =
		design->nterms - design_first_shown(design) <= options->covariance_terms;
	if (least_squares || (remote && remote->is_sharded))
		take_products(accumulator, ordering, &data);
	if (fit_makes_passes(&fit_options))
		data.source = open_source(accumulator, ordering, remote);

	fit = accumulator->start ? warm_start_run(accumulator->start, design->spec, &fit_options, &data)
							 : fit_run(&fit_options, &data);
	if (fit->tiny_term >= 0)
		report_too_small(fit->tiny_term < design->nterms
							 ? terms_names(design)[fit->tiny_term]
							 : formula_label(&accumulator->spec->formula)->name);
	return fit;
}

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
	model->center = fit->center;
	model->covariance_root = fit->covariance_root;
	model->nfree = fit->nfree;
	model->free_directions = fit->free_directions;
	model->has_robust_f =
		model_family(model)->least_squares && fit_has_robust_errors(&model_options(model)->fit);
	model->robust_f = fit->robust_f;
	model->search = fit->search;
	if (fit->status == FIT_SEPARATED)
		model->separated = separated_terms(model, fit);
}

/* The spec that the model gets, now that all the weights have been seen. */
static const Spec *
settle_weight_type(const Accumulator *accumulator)
{
	const Spec *spec = accumulator->spec;

	if (!spec->as_sampling || !accumulator->totals.has_fractional_weights)
		return spec;
	if (fit_is_exact(&spec->options.fit) && notice_count(NOTICE_SAMPLING_WEIGHTS, 1))
		notice_detail(NOTICE_SAMPLING_WEIGHTS,
					  psprintf("Column \"%s\" has weights that are not whole numbers.",
							   spec->formula.variables[spec->formula.weight].name));
	return spec->as_sampling;
}

static Model *
fit_model(Accumulator *accumulator, Remote *remote)
{
	Model *model = palloc0(sizeof(Model));
	const FitOptions *options;
	const Spec *spec;
	Ordering ordering;

	accumulator = accumulator_complete(accumulator);
	progress_begin_fit(accumulator->started, accumulator->totals.nrows);
	totals_report_skipped(&accumulator->totals, accumulator->spec);
	cluster_ids_check(&accumulator->cluster_ids, accumulator->spec->options.cluster);
	spec = settle_weight_type(accumulator);
	options = &spec->options.fit;
	ordering_settle(&ordering, accumulator->encoder, true);
	ordering.design.spec = spec;

	model->n = accumulator->totals.nrows;
	model->n_skipped = accumulator->totals.nskipped;
	model->design = ordering.design;
	model->nclasses = ordering.classes.count;
	model->classes = ordering.classes.names;
	model->nscores = family_count_scores(options->family, model->nclasses);
	model->coef = allocate_missing(model->nscores * model->design.nterms);
	model->std_err = allocate_missing(model->nscores * model->design.nterms);
	model->certainty = NAN;
	model->statistics =
		fit_statistics_unknown(options, accumulator->totals.nrows, accumulator->totals.weight);

	if (accumulator->totals.nrows == 0)
	{
		model->status = FIT_NO_ROWS;
		model->loss = NAN;
	}
	else if (ordering.classes.nfitted == 1)
	{
		model->status = FIT_ONE_CLASS;
		model->certainty = ordering.classes.certainty;
	}
	else
		adopt_fit(model, solve(accumulator, &ordering, remote));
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
