/*
 * write.c
 *	  Making a model's SQL value.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "base/datums.h"
#include "model/averages.h"

struct ModelWriter
{
	MemoryContext context;
	TupleDesc descriptor;

	/* The empty JSON object, which is most models' field "extra". */
	Datum no_extra;

	/*
	 * If training learns nothing that differs between a query's groups, all their models have the
	 * same terms and design.  These hold the first model's, to be reused.  "spec" is NULL until
	 * then.
	 */
	const Spec *spec;
	int nterms;
	Datum terms;
	Datum design;
};

/*
 * The values of the field "status", indexed by FitStatus.  Stored models hold them, so they are
 * fixed.
 */
const char *const fit_status_names[] = {"converged",	   "underdetermined", "separated",
										"iteration_limit", "stalled",		  "diverged",
										"one_class",	   "no_rows",		  "imported"};

/*
 * Create a writer, in "context", for models of this composite type.  An altered type is an error.
 */
ModelWriter *
model_writer_create(Oid type, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	ModelWriter *writer = palloc0(sizeof(ModelWriter));

	writer->context = context;
	writer->descriptor = lookup_rowtype_tupdesc_copy(type, -1);
	model_type_family(writer->descriptor);
	writer->no_extra = PointerGetDatum(json_parse("{}"));
	MemoryContextSwitchTo(caller);
	return writer;
}

/* Make the array of the terms' names.  The separate names may take 100 MB, so they are freed. */
static Datum
write_terms(const Design *design)
{
	int first = design_first_shown(design);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit names", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	const char **names = terms_names(design);
	Datum array;

	MemoryContextSwitchTo(caller);
	array = texts_to_array(names + first, design->nterms - first);
	MemoryContextDelete(scratch);
	return array;
}

/* Set the fields "terms" and "design" in "values". */
static void
write_design(ModelWriter *writer, const Design *design, Datum *values)
{
	const Spec *spec = design->spec;

	if (spec == writer->spec && design->nterms == writer->nterms)
	{
		values[FIELD_TERMS] = writer->terms;
		values[FIELD_DESIGN] = writer->design;
		return;
	}
	values[FIELD_TERMS] = write_terms(design);
	values[FIELD_DESIGN] = PointerGetDatum(design_to_json(design));

	/*
	 * Levels, knots and imputed means differ between groups.  So may the lengths of arrays, but if
	 * there is only one array, an equal number of terms shows that its length is the same.
	 */
	if (!writer->spec && spec->formula.ncategorical + spec->formula.nsets == 0 &&
		spec->formula.narrays <= 1 && !spec->formula.needs_all_rows)
	{
		MemoryContext caller = MemoryContextSwitchTo(writer->context);

		writer->terms = datumCopy(values[FIELD_TERMS], false, -1);
		writer->design = datumCopy(values[FIELD_DESIGN], false, -1);
		writer->nterms = design->nterms;
		writer->spec = spec;
		MemoryContextSwitchTo(caller);
	}
}

/*
 * Make an SQL array of one number for each score and each term that the user sees.  It has two
 * dimensions if each class has a score.
 */
static Datum
write_by_term(const Model *model, const double *by_term)
{
	int first = design_first_shown(&model->design);
	int shape[2] = {model->nscores, model->design.nterms - first};
	double *shown = palloc((Size) shape[0] * shape[1] * sizeof(double));

	for (Size k = 0; k < (Size) model->nscores; k++)
		memcpy(shown + k * shape[1], by_term + k * model->design.nterms + first,
			   shape[1] * sizeof(double));
	if (family_scores_each_class(model_family(model)))
		return doubles_to_shaped_array(shown, 2, shape);
	return doubles_to_array(shown, shape[1]);
}

/*
 * Pack the covariance into one array: the centre, each row of the triangular root from its diagonal
 * on, and then the free directions.  The array is empty if the covariance was not kept.
 */
static Datum
write_covariance(const Model *model)
{
	int nterms = model->center ? design_unabsorbed_terms(&model->design) : 0;
	Size nfree_values = model->center ? (Size) model->nfree * (nterms + 1) : 0;
	double *packed = palloc((nterms + triangle(nterms) + nfree_values) * sizeof(double));
	double *next = packed + nterms;

	for (int i = 0; i < nterms; i++)
	{
		packed[i] = model->center[i];
		memcpy(next, model->covariance_root + (Size) i * nterms + i, (nterms - i) * sizeof(double));
		next += nterms - i;
	}
	if (nfree_values > 0)
		memcpy(next, model->free_directions, nfree_values * sizeof(double));
	return doubles_to_array(packed, (int) (next + nfree_values - packed));
}

/*
 * Pack the FitStatistics and, if the model has its parts, the effective rank, each PartFit and the
 * averages.
 */
static Datum
write_statistics(const Model *model)
{
	int nfixed = sizeof(FitStatistics) / sizeof(double);
	Size part_bytes = model->parts ? design_parts(&model->design).count * sizeof(PartFit) : 0;
	int naverages = model->parts ? averages_count(&model->design) : 0;
	int before_averages = nfixed + 1 + (int) (part_bytes / sizeof(double));
	double *packed = palloc((before_averages + naverages) * sizeof(double));

	memcpy(packed, &model->statistics, sizeof(FitStatistics));
	if (!model->parts)
		return doubles_to_array(packed, nfixed);
	packed[nfixed] = model->effective_rank;
	memcpy(packed + nfixed + 1, model->parts, part_bytes);
	averages_pack(model, packed + before_averages);
	return doubles_to_array(packed, before_averages + naverages);
}

static void
write_if_known(StringInfo json, const char *key, double value)
{
	if (!isfinite(value))
		return;
	json_key(json, key);
	json_number(json, value);
}

/* Make the JSON object that holds the facts that only some models have. */
static Datum
write_extra(const ModelWriter *writer, const Model *model)
{
	const PenaltySearch *search = model->search;
	bool is_generalized = model_family(model)->is_generalized;
	StringInfoData json;
	ListCell *cell;

	if (isnan(model->certainty) && !model->separated && !search && !model->has_robust_f &&
		!model->test_df && !is_generalized && model->design.spec->formula.nabsorbed == 0)
		return writer->no_extra;

	initStringInfo(&json);
	appendStringInfoChar(&json, '{');
	write_if_known(&json, "probability", model->certainty);
	if (is_generalized)
		write_if_known(&json, "pearson", model->pearson);
	if (fit_estimates_shape(&model_options(model)->fit))
	{
		write_if_known(&json, "theta", model->shape);
		write_if_known(&json, "theta_std_err", model->shape_std_err);
	}
	if (model->design.spec->formula.nabsorbed > 0)
	{
		write_if_known(&json, "singletons", (double) model->nsingletons);
		write_if_known(&json, "perfect_rows", (double) model->nperfect_rows);
		write_if_known(&json, "absorbed_deviance", model->absorbed_deviance);
	}
	if (model->has_robust_f)
	{
		json_key(&json, "robust_f");
		json_number(&json, model->robust_f);
	}
	if (model->separated)
	{
		json_key(&json, "separated");
		appendStringInfoChar(&json, '[');
		foreach (cell, model->separated)
			json_string(&json, lfirst(cell));
		appendStringInfoChar(&json, ']');
	}
	if (model->test_df)
	{
		int nparts = design_parts(&model->design).count;

		json_numbers(&json, "test_chi_squares", model->test_chi_squares, nparts);
		json_numbers(&json, "test_df", model->test_df, nparts);
	}
	if (search)
	{
		json_key(&json, "cv");
		appendStringInfoChar(&json, '{');
		json_key(&json, "penalty");
		json_string(&json, model_options(model)->fit.search == SEARCH_L1 ? "l1" : "l2");
		json_key(&json, "chosen");
		json_number(&json, search->chosen);
		json_numbers(&json, "values", search->penalties, SEARCH_POINTS);
		json_numbers(&json, "loss", search->losses, SEARCH_POINTS);
		json_numbers(&json, "std_err", search->std_errs, SEARCH_POINTS);
		appendStringInfoChar(&json, '}');
	}
	appendStringInfoChar(&json, '}');
	return PointerGetDatum(json_parse(json.data));
}

/* The inverse of model_take_apart().  "descriptor" is that of the model's type. */
Datum
model_put_together(const ModelFields *fields, TupleDesc descriptor)
{
	Datum values[NUM_MODEL_FIELDS];
	bool nulls[NUM_MODEL_FIELDS] = {0};
	int count = 0;

	for (int field = 0; field < NUM_MODEL_FIELDS; field++)
	{
		if (model_type_has_field(fields->type_family, field))
			values[count++] = fields->values[field];
	}
	Assert(count == descriptor->natts);
	return HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls));
}

/*
 * Return the model's SQL value, allocated in "result_context".  The separate fields are built in
 * the current memory context, and are left for the caller to free with it.
 */
Datum
model_write(ModelWriter *writer, const Model *model, MemoryContext result_context)
{
	const Family *family = model_family(model);
	ModelFields fields = {.type_family = family};
	Datum *values = fields.values;
	MemoryContext caller;
	Datum value;

	values[FIELD_FORMAT] = Int32GetDatum(MODEL_FORMAT);
	values[FIELD_STATUS] = CStringGetTextDatum(fit_status_names[model->status]);
	values[FIELD_N] = Int64GetDatum(model->n);
	values[FIELD_N_SKIPPED] = Int64GetDatum(model->n_skipped);
	values[FIELD_COEF] = write_by_term(model, model->coef);
	values[FIELD_STD_ERR] = write_by_term(model, model->std_err);
	values[FIELD_LOSS] = Float8GetDatum(model->loss);
	values[FIELD_ITERATIONS] = Int32GetDatum(model->iterations);
	values[FIELD_LOSS_HISTORY] = doubles_to_array(model->history, model->nhistory);
	values[FIELD_STATISTICS] = write_statistics(model);
	values[FIELD_COVARIANCE] = write_covariance(model);
	values[FIELD_EXTRA] = write_extra(writer, model);
	write_design(writer, &model->design, values);
	if (family_has_classes(family))
		values[FIELD_CLASSES] = texts_to_array(model->classes, model->nclasses);
	if (family->is_generalized)
		values[FIELD_FAMILY] = CStringGetTextDatum(family->name);

	caller = MemoryContextSwitchTo(result_context);
	value = model_put_together(&fields, writer->descriptor);
	MemoryContextSwitchTo(caller);
	return value;
}
