/*
 * finish.c
 *	  From a group's state to its model.
 *
 * Nothing here changes what the state holds, so a window can go on adding rows to it.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "rows/sort.h"
#include "base/notices.h"
#include "host/progress.h"
#include "solve/kernels.h"
#include "solve/local.h"
#include "train/finish.h"
#include "train/impute.h"
#include "train/warnings.h"

/* The state's own rows, of which there must be some. */
Source *
finish_local_source(State *state, const Ordering *ordering)
{
	RowStore *store = &state->rows.store;
	LocalRows rows = {
		.reader = store_reader(store->fields.key ? rows_sorted_by_key(&state->rows) : store),
		.has_offsets = store->fields.offset,
		.nfeatures = state->encoder.nfeatures,
		.nterms = ordering->design.nterms,
		.term_of = ordering->term_of,
		.class_of = ordering->classes.class_of};

	return local_source(&rows);
}

/* The cross-products by term and, for a linear fit, the response. */
static void
take_products(State *state, const Ordering *ordering, FitData *data)
{
	bool linear = state->spec->options.fit.family == FAMILY_LINEAR;
	Size bytes = state->encoder.nfeatures * sizeof(int);
	int *column_of = memcpy(palloc(bytes), ordering->term_of, bytes);
	double *peaks = palloc0((data->nterms + 1) * sizeof(double));

	column_of[FEATURE_RESPONSE] = linear ? data->nterms : -1;
	data->products = palloc(sizeof(Symmetric));
	*data->products = symmetric_create(data->nterms + linear, true);
	state_add_products(state, column_of, data->products, peaks);
	data->peaks = peaks;
}

static Fit *
solve(State *state, const Ordering *ordering, Source *remote)
{
	const Design *design = &ordering->design;
	const Options *options = &design->spec->options;
	FitOptions fit_options = options->fit;
	bool linear = fit_options.family == FAMILY_LINEAR;
	FitData data = {.nterms = design->nterms,
					.nrows = state->nrows,
					.weight = state->weight,
					.log_weights = state->log_weights,
					.nclasses = ordering->classes.count,
					.class_weights = ordering->classes.weights,
					.source = remote};
	Fit *fit;

	fit_options.covariance =
		design->nterms - design_first_shown(design) <= options->covariance_terms;
	if (linear || remote)
		take_products(state, ordering, &data);
	if (remote)
		remote->nterms = data.nterms;
	else if (!linear || state->rows.store.fields.key || fit_has_robust_errors(&fit_options))
		data.source = finish_local_source(state, ordering);

	fit = linear ? fit_linear(&fit_options, &data) : fit_logistic(&fit_options, &data);
	if (fit->tiny_term >= 0)
		report_too_small(fit->tiny_term < design->nterms
							 ? design_term_names(design)[fit->tiny_term]
							 : formula_label(&state->spec->formula)->name);
	return fit;
}

/* The separated terms, each once, whichever classes they are separated for. */
static List *
separated_terms(const Model *model, const Fit *fit)
{
	const char **names = design_term_names(&model->design);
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
		model_family(model) == FAMILY_LINEAR && fit_has_robust_errors(&model_options(model)->fit);
	model->robust_f = fit->robust_f;
	model->search = fit->search;
	if (fit->status == FIT_SEPARATED)
		model->separated = separated_terms(model, fit);
}

/* The spec that the model gets, now that all the weights have been seen. */
static const Spec *
settle_weight_type(const State *state)
{
	const Spec *spec = state->spec;

	if (!spec->as_sampling || !state->has_fractional_weights)
		return spec;
	if (fit_is_exact(&spec->options.fit) && notice_count(NOTICE_SAMPLING_WEIGHTS, 1))
		notice_detail(NOTICE_SAMPLING_WEIGHTS,
					  psprintf("Column \"%s\" has weights that are not whole numbers.",
							   spec->formula.variables[spec->formula.weight].name));
	return spec->as_sampling;
}

static Model *
fit_model(State *state, Source *remote)
{
	Model *model = palloc0(sizeof(Model));
	const FitOptions *options;
	const Spec *spec;
	Ordering ordering;

	state = state_caught_up(state);
	progress_begin_fit(state->started, state->nrows);
	state_report_skipped(state);
	cluster_ids_check(&state->cluster_ids, state->spec->options.cluster);
	spec = settle_weight_type(state);
	options = &spec->options.fit;
	if (spec->options.nulls == NULLS_IMPUTE)
		state = impute_complete(state);
	ordering_settle(&ordering, &state->encoder, true);
	ordering.design.spec = spec;

	model->n = state->nrows;
	model->n_skipped = state->nskipped;
	model->design = ordering.design;
	model->nclasses = ordering.classes.count;
	model->classes = ordering.classes.names;
	model->nscores = options->family == FAMILY_MULTINOMIAL ? model->nclasses : 1;
	model->coef = allocate_missing(model->nscores * model->design.nterms);
	model->std_err = allocate_missing(model->nscores * model->design.nterms);
	model->certainty = NAN;
	model->statistics = fit_statistics_unknown(options, state->nrows, state->weight);

	if (state->nrows == 0)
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
		adopt_fit(model, solve(state, &ordering, remote));
	warn_about_model(model, &state->encoder, remote != NULL);
	return model;
}

/* "remote", if given, makes the passes of a logistic fit whose state has only cross-products. */
Datum
finish_model(State *state, Source *remote, ModelWriter *writer)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit solver", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Datum model;

	model = model_write(writer, fit_model(state, remote), caller);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return model;
}
