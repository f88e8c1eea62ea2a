/*
 * solving.c
 *	  Giving a complete accumulator's rows to the solver.
 */
#include "postgres.h"

#include "base/notices.h"
#include "base/settings.h"
#include "encode/parts.h"
#include "infer/anova.h"
#include "solve/absorb/absorb.h"
#include "solve/sparse/sparse.h"
#include "train/elimination.h"
#include "train/solving.h"
#include "train/warm_start.h"

/*
 * As ordering_settle(), with the spec that the model gets now that all the weights have been seen.
 * That may have more effects than the one that the user wrote, so only its options are replaced.
 */
void
order_for_solving(Ordering *ordering, Accumulator *accumulator, bool gives_notices)
{
	const Spec *spec = accumulator->spec;
	Spec *sampled;

	ordering_settle(ordering, accumulator->encoder, gives_notices);
	if (spec->formula.has_counts && ordering->classes.count > 0)
		classes_weigh_counts(&ordering->classes, accumulator->totals.class_weights, &spec->options);
	if (!spec->as_sampling || !accumulator->totals.has_fractional_weights)
		return;
	if (gives_notices && fit_is_exact(&spec->options.fit) &&
		notice_count(NOTICE_SAMPLING_WEIGHTS, 1))
		notice_detail(NOTICE_SAMPLING_WEIGHTS,
					  psprintf("Column \"%s\" has weights that are not whole numbers.",
							   spec->formula.variables[spec->formula.weight].name));
	ordering->design.spec = spec->as_sampling;
	if (spec->formula.neffects == spec->as_sampling->formula.neffects)
		return;
	ordering->design.spec = sampled = palloc(sizeof(Spec));
	*sampled = *spec->as_sampling;
	sampled->formula = spec->formula;
}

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
		   fit_is_clustered(options) || fit_has_robust_errors(options);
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

/* Refuse a model whose terms, apart from the eliminated ones, are too many for a square matrix. */
static void
check_square(const Design *design, const FitData *data, int neliminated)
{
	if ((double) (design->nterms - neliminated - design_first_shown(design)) *
			family_count_scores(design->spec->options.fit.family, data->nclasses) >
		pgfit_max_terms)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("no solver takes this model with more than %d terms", pgfit_max_terms),
				errhint("A superuser can raise pgfit.max_terms."));
}

/*
 * Choose between the sparse solver and the others, give the data what that one needs, and fit it.
 * Least squares can be sparse only if no rows have been condensed, here or in another process.
 */
static Fit *
fit_all_terms(Accumulator *accumulator, const Ordering *ordering, Remote *remote,
			  const FitOptions *options, FitData *data)
{
	bool is_sharded = remote && remote->is_sharded;
	bool has_all_rows = accumulator->rows.store.nrows == data->nrows;
	bool needs_source = data->is_rough || fit_makes_passes(options);

	if (!is_sharded && (has_all_rows || !options->family->least_squares) &&
		sparse_may_be_faster(options, data, pgfit_max_terms))
	{
		data->source = open_source(accumulator, ordering, needs_source ? remote : NULL);
		data->is_sparse = sparse_is_faster(options, data, pgfit_max_terms);
		data->spare_bytes = budget_unused();
	}
	if (!data->is_sparse)
		check_square(&ordering->design, data, 0);
	if (!data->is_sparse && (options->family->least_squares || is_sharded))
		take_products(accumulator, ordering, data);
	if (needs_source && !data->source)
		data->source = open_source(accumulator, ordering, remote);
	return accumulator->start && !data->is_rough
			   ? warm_start_run(accumulator->start, ordering->design.spec, options, data)
			   : fit_run(options, data);
}

/*
 * Fit the ordering's design, in the current memory context.  "remote" is NULL if all the rows are
 * the accumulator's own.  The last two arguments are described at FitData.
 */
Fit *
solve_design(Accumulator *accumulator, const Ordering *ordering, Remote *remote, bool is_rough,
			 const struct Tuned *earlier)
{
	const Design *design = &ordering->design;
	FitOptions *options = palloc(sizeof(FitOptions));
	FitData *data = palloc(sizeof(FitData));
	Parts parts = design_parts(design);
	int neliminated = elimination_choose(design, parts);
	Fit *fit;

	*options = design->spec->options.fit;
	options->covariance = design->nterms - neliminated - design_first_shown(design) <=
							  design_covariance_terms(design) ||
						  anova_is_stored(design);
	*data = (FitData){.nterms = design->nterms,
					  .nrows = accumulator->totals.nrows,
					  .weight = accumulator->totals.weight,
					  .log_weights = accumulator->totals.log_weights,
					  .saturated_excess = accumulator->totals.saturated_excess,
					  .nclasses = ordering->classes.count,
					  .class_weights = ordering->classes.weights,
					  .nparts = parts.count,
					  .parts = parts.items,
					  .is_nested = elimination_nested_by_name(&design->spec->formula),
					  .is_rough = is_rough,
					  .earlier = earlier};
	if (neliminated > 0)
		check_square(design, data, neliminated);
	Assert(neliminated == 0 || accumulator->rows.store.nrows == data->nrows);
	fit = neliminated > 0
			  ? absorb_fit(options, data, accumulator_rows(accumulator, ordering), budget_limit())
			  : fit_all_terms(accumulator, ordering, remote, options, data);
	if (fit->tiny_term >= 0)
		report_too_small(fit->tiny_term < design->nterms
							 ? terms_names(design)[fit->tiny_term]
							 : formula_label(&accumulator->spec->formula)->name);
	return fit;
}
