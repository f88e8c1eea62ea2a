/*
 * read.c
 *	  Reading and validating a model's SQL value.
 *
 * Anyone can build such a value, so nothing in it is trusted.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "base/datums.h"
#include "base/settings.h"
#include "input/members.h"
#include "model/averages.h"
#include "solve/family/table.h"

/*
 * A scorer keeps a multiplier for each score and each of a row's values, even for a value that has
 * no term.  So the limit on terms does not bound their memory; this limit holds it to 160 MB.
 */
#define MAX_MULTIPLIERS (1000.0 * MAX_TERMS_LIMIT)

static const Oid field_types[NUM_MODEL_FIELDS] = {
	[FIELD_FORMAT] = INT4OID,
	[FIELD_STATUS] = TEXTOID,
	[FIELD_N] = INT8OID,
	[FIELD_N_SKIPPED] = INT8OID,
	[FIELD_TERMS] = TEXTARRAYOID,
	[FIELD_COEF] = FLOAT8ARRAYOID,
	[FIELD_STD_ERR] = FLOAT8ARRAYOID,
	[FIELD_CLASSES] = TEXTARRAYOID,
	[FIELD_FAMILY] = TEXTOID,
	[FIELD_LOSS] = FLOAT8OID,
	[FIELD_ITERATIONS] = INT4OID,
	[FIELD_LOSS_HISTORY] = FLOAT8ARRAYOID,
	[FIELD_DESIGN] = JSONBOID,
	[FIELD_STATISTICS] = FLOAT8ARRAYOID,
	[FIELD_COVARIANCE] = FLOAT8ARRAYOID,
	[FIELD_EXTRA] = JSONBOID,
};

/* Raise the error for one of the extension's composite types whose fields have been changed. */
void
report_altered_type(TupleDesc descriptor)
{
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("type %s has been altered", format_type_be(descriptor->tdtypeid)),
			errhint("Give it back the fields that the extension created it with."));
}

/* If the model was made from its coefficients, raise the error that it has no such thing. */
void
refuse_imported(const Model *model, const char *lacking)
{
	if (model->status == FIT_IMPORTED)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("an imported model has no %s", lacking),
				errdetail("It was made from its coefficients alone."),
				errhint("Train a model on the rows."));
}

static bool
is_field_named(TupleDesc descriptor, int attribute, const char *name)
{
	return attribute < descriptor->natts &&
		   strcmp(NameStr(TupleDescAttr(descriptor, attribute)->attname), name) == 0;
}

/*
 * Return the family that stands for a type of model, as it does for its aggregate.  It is an error
 * unless the type has exactly the fields that the extension gave it, so the caller may then rely on
 * their positions and types.
 */
const Family *
model_type_family(TupleDesc descriptor)
{
	const Family *family = &family_linear;
	int attribute = 0;

	if (is_field_named(descriptor, FIELD_CLASSES, "classes"))
		family = &family_logistic;
	else if (is_field_named(descriptor, FIELD_CLASSES, "family"))
		family = &family_poisson;
	for (int field = 0; field < NUM_MODEL_FIELDS; field++)
	{
		if (model_type_has_field(family, field) &&
			(attribute == descriptor->natts ||
			 TupleDescAttr(descriptor, attribute++)->atttypid != field_types[field]))
			report_altered_type(descriptor);
	}
	if (attribute < descriptor->natts)
		report_altered_type(descriptor);
	return family;
}

/*
 * Split a model's detoasted value into its fields, which point into it.  An altered type or a NULL
 * field is an error.  The fields' contents are not checked.
 */
void
model_take_apart(HeapTupleHeader value, ModelFields *fields)
{
	TupleDesc descriptor =
		lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(value), HeapTupleHeaderGetTypMod(value));
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(value), .t_data = value};
	Datum values[NUM_MODEL_FIELDS];
	bool nulls[NUM_MODEL_FIELDS];

	fields->type_family = model_type_family(descriptor);
	heap_deform_tuple(&tuple, descriptor, values, nulls);
	for (int field = 0, i = 0; field < NUM_MODEL_FIELDS; field++)
	{
		if (!model_type_has_field(fields->type_family, field))
			continue;
		if (nulls[i])
			report_malformed_model(psprintf("Its field \"%s\" is NULL.",
											NameStr(TupleDescAttr(descriptor, i)->attname)));
		fields->values[field] = values[i++];
	}
	ReleaseTupleDesc(descriptor);
}

static ArrayType *
array_field(const ModelFields *fields, ModelField field)
{
	return DatumGetArrayTypeP(fields->values[field]);
}

static FitStatus
read_status(const ModelFields *fields)
{
	const char *name = TextDatumGetCString(fields->values[FIELD_STATUS]);

	for (int status = 0; status <= FIT_IMPORTED; status++)
	{
		if (strcmp(name, fit_status_names[status]) == 0 &&
			(family_has_classes(fields->type_family) || status != FIT_ONE_CLASS))
			return status;
	}
	report_malformed_model("Its status is not recognized.");
}

/* Read the classes, which also settle the number of scores.  The design must have been read. */
static void
read_classes(Model *model, ArrayType *classes)
{
	bool binary = family_has_positive_class(model_family(model));
	int least = model->status == FIT_NO_ROWS ? 0 : (model->status == FIT_ONE_CLASS ? 1 : 2);

	model->nclasses = array_count(classes);
	if (array_contains_nulls(classes) || model->nclasses < least ||
		model->nclasses > (binary ? 2 : MAX_TERMS_LIMIT))
		report_malformed_model("It has the wrong number of classes.");
	model->classes = array_to_texts(classes);
	if (!binary)
		model->nscores = model->nclasses;
	if (model->nscores * terms_count(&model->design) > MAX_SPARSE_TERMS_LIMIT ||
		model->nscores * terms_count_square(&model->design) > MAX_TERMS_LIMIT ||
		model->nscores * terms_count_values(&model->design, model->design.spec->formula.neffects) >
			MAX_MULTIPLIERS)
		report_malformed_model("It has too many terms.");
}

/* Check that an array has "nrows" rows, with an element for each term that the user sees. */
static void
check_shape(const Model *model, const ArrayType *array, int nrows, const char *field)
{
	int nshown = model->design.nterms - design_first_shown(&model->design);

	if (array_count(array) != nrows * nshown ||
		(ARR_NDIM(array) > 1 && ARR_DIMS(array)[ARR_NDIM(array) - 1] != nshown))
		report_malformed_model(
			psprintf("Its field \"%s\" does not have one element for each term.", field));
}

/*
 * Copy an array that has passed check_shape(), indexing it as Model does.  If the model has no
 * intercept, the array has no element for the constant term, which gets the value
 * "for_no_intercept".
 */
static double *
read_by_term(const Model *model, ArrayType *array, double for_no_intercept)
{
	int first = design_first_shown(&model->design);
	Size nterms = model->design.nterms;
	double *shown = array_to_doubles(array);
	double *by_term = palloc(model->nscores * nterms * sizeof(double));

	for (int k = 0; k < model->nscores; k++)
	{
		by_term[k * nterms] = for_no_intercept;
		memcpy(by_term + k * nterms + first, shown + k * (nterms - first),
			   (nterms - first) * sizeof(double));
	}
	pfree(shown);
	return by_term;
}

static void
read_coefficients(Model *model, ArrayType *coef)
{
	const double *stored = (const double *) ARR_DATA_PTR(coef);

	check_shape(model, coef, model->nscores, "coef");

	/* An array stores no data for its NULLs, so this visits just the coefficients that exist. */
	for (; (const char *) (stored + 1) <= (const char *) coef + ARR_SIZE(coef); stored++)
	{
		if (!isfinite(*stored))
			report_malformed_model("A coefficient is not a finite number.");
	}
	model->coef = read_by_term(model, coef, 0);
}

/* Unpack the array that write_covariance() made.  It is empty if the covariance was not kept. */
static void
read_covariance(Model *model, ArrayType *array)
{
	Size nterms = design_unabsorbed_terms(&model->design);
	Size count = array_count(array);
	Size root_end = nterms + triangle((int) nterms);
	const double *next;

	if (count == 0)
		return;
	if (count < root_end || (count - root_end) % (nterms + 1) != 0 || model->nscores != 1)
		report_malformed_model("Its covariance does not fit its terms.");
	model->center = array_to_doubles(array);
	model->covariance_root =
		palloc_extended(nterms * nterms * sizeof(double), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	model->nfree = (int) ((count - root_end) / (nterms + 1));
	model->free_directions = model->center + root_end;
	next = model->center + nterms;
	for (Size i = 0; i < nterms; next += nterms - i, i++)
		memcpy(model->covariance_root + i * nterms + i, next, (nterms - i) * sizeof(double));
}

/* Unpack the array that write_statistics() made. */
static void
read_statistics(Model *model, ArrayType *array)
{
	Size nfixed = sizeof(FitStatistics) / sizeof(double);
	Size ntail = 1 + design_parts(&model->design).count * (sizeof(PartFit) / sizeof(double));
	Size count = array_count(array);
	double *packed;

	if (count != nfixed && count != nfixed + ntail &&
		count != nfixed + ntail + averages_count(&model->design))
		report_malformed_model("It has the wrong number of statistics.");
	packed = array_to_doubles(array);
	memcpy(&model->statistics, packed, sizeof(FitStatistics));
	model->effective_rank = count > nfixed ? packed[nfixed] : model->statistics.rank;
	model->parts = count > nfixed ? (PartFit *) (packed + nfixed + 1) : NULL;
	model->averages = count > nfixed + ntail ? packed + nfixed + ntail : NULL;
}

/* Return a member's number, or NaN if it is absent or null. */
static double
optional_number(JsonbContainer *object, const char *key)
{
	const JsonbValue *value = member_find(object, key);

	return value && value->type != jbvNull ? as_number(value, key) : NAN;
}

/* Return a member that counts rows, or 0 if it is absent. */
static int64
optional_count(JsonbContainer *object, const char *key)
{
	double count = optional_number(object, key);

	if (count < 0 || count > 0x1p53)
		report_malformed_model(psprintf("Its \"%s\" is out of range.", key));
	return isnan(count) ? 0 : (int64) count;
}

/* Return the family's shape, which "extra" has only if it was estimated. */
static double
read_shape(const Model *model, JsonbContainer *extra)
{
	const FitOptions *options = &model_options(model)->fit;
	double theta;

	if (!fit_estimates_shape(options))
		return options->shape > 0 ? options->shape : NAN;
	theta = optional_number(extra, "theta");
	if (model_has_estimates(model) && !(theta >= SMALLEST_MAGNITUDE && theta <= LARGEST_MAGNITUDE))
		report_malformed_model("Its theta is out of range.");
	return theta;
}

/* Return a member that has a number for each part, with NaN for null. */
static double *
numbers_by_part(const Model *model, JsonbContainer *object, const char *key)
{
	JsonbContainer *array = as_array(member_find(object, key), key);
	uint32 count = design_parts(&model->design).count;
	double *numbers = palloc(count * sizeof(double));

	if (JsonContainerSize(array) != count)
		report_malformed_model(psprintf("Its \"%s\" does not fit its terms.", key));
	for (uint32 i = 0; i < count; i++)
	{
		const JsonbValue *value = getIthJsonbValueFromContainer(array, i);

		numbers[i] = value->type == jbvNull ? NAN : as_number(value, key);
	}
	return numbers;
}

/* Read the members of the field "extra" that scoring does not need. */
static void
read_extra(Model *model, JsonbContainer *extra)
{
	const JsonbValue *separated = member_find(extra, "separated");
	const JsonbValue *search = member_find(extra, "cv");

	model->has_robust_f = member_find(extra, "robust_f") != NULL;
	model->robust_f = optional_number(extra, "robust_f");
	model->nsingletons = optional_count(extra, "singletons");
	model->nperfect_rows = optional_count(extra, "perfect_rows");
	model->absorbed_deviance = optional_number(extra, "absorbed_deviance");
	model->pearson = optional_number(extra, "pearson");
	model->shape_std_err = optional_number(extra, "theta_std_err");
	for (uint32 i = 0; separated && i < JsonContainerSize(as_array(separated, "separated")); i++)
		model->separated = lappend(
			model->separated,
			as_string(getIthJsonbValueFromContainer(separated->val.binary.data, i), "separated"));
	if (member_find(extra, "test_df"))
	{
		model->test_chi_squares = numbers_by_part(model, extra, "test_chi_squares");
		model->test_df = numbers_by_part(model, extra, "test_df");
	}
	if (search)
	{
		JsonbContainer *object = as_object(search, "cv");
		Size bytes = SEARCH_POINTS * sizeof(double);

		model->search = palloc(sizeof(PenaltySearch));
		model->search->chosen = as_number(member_find(object, "chosen"), "chosen");
		memcpy(model->search->penalties, member_numbers(object, "values", SEARCH_POINTS), bytes);
		memcpy(model->search->losses, member_numbers(object, "loss", SEARCH_POINTS), bytes);
		memcpy(model->search->std_errs, member_numbers(object, "std_err", SEARCH_POINTS), bytes);
	}
}

/* Read the other fields that scoring does not need. */
static void
read_report_fields(Model *model, const ModelFields *fields)
{
	ArrayType *terms = array_field(fields, FIELD_TERMS);
	ArrayType *history = array_field(fields, FIELD_LOSS_HISTORY);
	int first = design_first_shown(&model->design);

	if (array_contains_nulls(terms))
		report_malformed_model("A term has no name.");
	if (array_count(history) > MAX_ITERATIONS + 1)
		report_malformed_model("Its loss history is longer than any fit's.");

	model->n = DatumGetInt64(fields->values[FIELD_N]);
	model->n_skipped = DatumGetInt64(fields->values[FIELD_N_SKIPPED]);
	model->terms = palloc(model->design.nterms * sizeof(char *));
	model->terms[0] = "(Intercept)";
	memcpy(model->terms + first, array_to_texts(terms), array_count(terms) * sizeof(char *));
	model->std_err = read_by_term(model, array_field(fields, FIELD_STD_ERR), NAN);
	model->loss = DatumGetFloat8(fields->values[FIELD_LOSS]);
	model->iterations = DatumGetInt32(fields->values[FIELD_ITERATIONS]);
	model->nhistory = array_count(history);
	model->history = array_to_doubles(history);
	read_statistics(model, array_field(fields, FIELD_STATISTICS));
	read_covariance(model, array_field(fields, FIELD_COVARIANCE));
}

/*
 * Validate a model and build it in the current memory context.  The result does not point into the
 * fields.  A malformed model, or one of a newer format, is an error.
 *
 * Unless "whole" is true, only what scoring needs is read.  "design" is NULL, or a design that was
 * read earlier from identical JSON; the model then shares it, so it must outlive the model.
 */
Model *
model_read_fields(const ModelFields *fields, bool whole, const Design *design)
{
	Model *model = palloc0(sizeof(Model));
	int format = DatumGetInt32(fields->values[FIELD_FORMAT]);
	JsonbContainer *extra = &DatumGetJsonbP(fields->values[FIELD_EXTRA])->root;
	const JsonbValue *certainty;

	if (format > MODEL_FORMAT)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("model has format %d, but this version of pgfit reads up to %d", format,
					   MODEL_FORMAT),
				errhint("Upgrade pgfit."));
	if (format < 1)
		report_malformed_model("Its format is not recognized.");

	model->status = read_status(fields);
	if (design)
		model->design = *design;
	else
		design_from_json(&model->design, DatumGetJsonbP(fields->values[FIELD_DESIGN]),
						 fields->type_family);
	model->nscores = 1;
	if (family_has_classes(fields->type_family))
		read_classes(model, array_field(fields, FIELD_CLASSES));
	check_shape(model, array_field(fields, FIELD_TERMS), 1, "terms");
	check_shape(model, array_field(fields, FIELD_STD_ERR), model->nscores, "std_err");
	read_coefficients(model, array_field(fields, FIELD_COEF));
	certainty = member_find(extra, "probability");
	model->certainty = certainty ? (double) as_integer(certainty, "probability", 0, 1) : NAN;
	model->shape = read_shape(model, extra);

	if (whole)
	{
		read_report_fields(model, fields);
		read_extra(model, extra);
	}
	return model;
}

/*
 * Validate and read the whole of a model's SQL value, in the current memory context.  The value may
 * be toasted.  Code that is called for each row should use cache.h instead.
 */
Model *
model_read(Datum value)
{
	ModelFields fields;

	model_take_apart(DatumGetHeapTupleHeader(value), &fields);
	return model_read_fields(&fields, true, NULL);
}
