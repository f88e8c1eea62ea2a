/*
 * evaluation.c
 *	  Evaluations to and from their SQL values.
 *
 * Any user can construct such a value, so the code that reads its arrays must check their shapes
 * and contents.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "base/datums.h"
#include "evaluate/evaluation.h"
#include "model/model.h"

/* An attribute of an evaluation's composite type, and the offset of its member in the struct. */
typedef struct Field
{
	Oid type;
	Size offset;
} Field;

static const Field logistic_fields[] = {
	{INT8OID, offsetof(LogisticEvaluation, n)},
	{INT8OID, offsetof(LogisticEvaluation, n_skipped)},
	{FLOAT8OID, offsetof(LogisticEvaluation, accuracy)},
	{FLOAT8OID, offsetof(LogisticEvaluation, precision)},
	{FLOAT8OID, offsetof(LogisticEvaluation, recall)},
	{FLOAT8OID, offsetof(LogisticEvaluation, f1)},
	{FLOAT8OID, offsetof(LogisticEvaluation, log_loss)},
	{FLOAT8OID, offsetof(LogisticEvaluation, brier)},
	{FLOAT8OID, offsetof(LogisticEvaluation, auc)},
	{INT8OID, offsetof(LogisticEvaluation, true_positives)},
	{INT8OID, offsetof(LogisticEvaluation, false_positives)},
	{INT8OID, offsetof(LogisticEvaluation, true_negatives)},
	{INT8OID, offsetof(LogisticEvaluation, false_negatives)},
	{TEXTARRAYOID, offsetof(LogisticEvaluation, classes)},
	{INT8ARRAYOID, offsetof(LogisticEvaluation, confusion)},
	{FLOAT8ARRAYOID, offsetof(LogisticEvaluation, curve)},
};

static const Field linear_fields[] = {
	{INT8OID, offsetof(LinearEvaluation, n)},
	{INT8OID, offsetof(LinearEvaluation, n_skipped)},
	{FLOAT8OID, offsetof(LinearEvaluation, rmse)},
	{FLOAT8OID, offsetof(LinearEvaluation, mae)},
	{FLOAT8OID, offsetof(LinearEvaluation, r2)},
	{TEXTOID, offsetof(LinearEvaluation, label)},
	{TEXTOID, offsetof(LinearEvaluation, predictor)},
	{FLOAT8ARRAYOID, offsetof(LinearEvaluation, sample)},
};

static const Field glm_fields[] = {
	{INT8OID, offsetof(GlmEvaluation, n)},
	{INT8OID, offsetof(GlmEvaluation, n_skipped)},
	{FLOAT8OID, offsetof(GlmEvaluation, mean_deviance)},
	{FLOAT8OID, offsetof(GlmEvaluation, deviance_explained)},
	{FLOAT8OID, offsetof(GlmEvaluation, rmse)},
	{FLOAT8OID, offsetof(GlmEvaluation, mae)},
	{TEXTOID, offsetof(GlmEvaluation, label)},
	{FLOAT8ARRAYOID, offsetof(GlmEvaluation, deciles)},
};

#define MAX_FIELDS lengthof(logistic_fields)

/* Raise the error for an evaluation in which the named field is not valid. */
void
report_malformed_evaluation(const char *field)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("malformed evaluation"),
			errdetail("Its field \"%s\" is invalid.", field), errhint("Evaluate the model again."));
}

/* Raise an error unless the composite type still has the attributes that we declared. */
static void
check_type(TupleDesc descriptor, const Field *fields, int nfields)
{
	bool intact = descriptor->natts == nfields;

	for (int i = 0; i < nfields && intact; i++)
		intact = TupleDescAttr(descriptor, i)->atttypid == fields[i].type;
	if (!intact)
		report_altered_type(descriptor);
}

static Datum
write_member(const void *member, Oid type, bool *isnull)
{
	if (type == INT8OID)
	{
		*isnull = *(const int64 *) member == NO_COUNT;
		return Int64GetDatum(*(const int64 *) member);
	}
	if (type == FLOAT8OID)
	{
		*isnull = isnan(*(const double *) member);
		return Float8GetDatum(*(const double *) member);
	}
	if (type == TEXTOID)
	{
		*isnull = !*(char *const *) member;
		return *isnull ? (Datum) 0 : CStringGetTextDatum(*(char *const *) member);
	}
	*isnull = !*(ArrayType *const *) member;
	return PointerGetDatum(*(ArrayType *const *) member);
}

static void
read_member(void *member, Oid type, Datum value, bool isnull)
{
	if (type == INT8OID)
		*(int64 *) member = isnull ? NO_COUNT : DatumGetInt64(value);
	else if (type == FLOAT8OID)
		*(double *) member = isnull ? NAN : DatumGetFloat8(value);
	else if (type == TEXTOID)
		*(char **) member = isnull ? NULL : TextDatumGetCString(value);
	else
		*(ArrayType **) member = isnull ? NULL : DatumGetArrayTypeP(value);
}

static Datum
write_fields(const void *evaluation, const Field *fields, int nfields, TupleDesc descriptor)
{
	Datum values[MAX_FIELDS];
	bool nulls[MAX_FIELDS];

	check_type(descriptor, fields, nfields);
	for (int i = 0; i < nfields; i++)
		values[i] =
			write_member((const char *) evaluation + fields[i].offset, fields[i].type, &nulls[i]);
	return HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls));
}

static void
read_fields(void *evaluation, const Field *fields, int nfields, Datum value)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(value);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	TupleDesc descriptor =
		lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
	Datum values[MAX_FIELDS];
	bool nulls[MAX_FIELDS];

	check_type(descriptor, fields, nfields);
	heap_deform_tuple(&tuple, descriptor, values, nulls);
	ReleaseTupleDesc(descriptor);
	for (int i = 0; i < nfields; i++)
		read_member((char *) evaluation + fields[i].offset, fields[i].type, values[i], nulls[i]);
}

/* Make a logreg_evaluation in the current memory context.  "descriptor" is of that type. */
Datum
logistic_evaluation_write(const LogisticEvaluation *evaluation, TupleDesc descriptor)
{
	return write_fields(evaluation, logistic_fields, lengthof(logistic_fields), descriptor);
}

/* Make a linreg_evaluation in the current memory context.  "descriptor" is of that type. */
Datum
linear_evaluation_write(const LinearEvaluation *evaluation, TupleDesc descriptor)
{
	return write_fields(evaluation, linear_fields, lengthof(linear_fields), descriptor);
}

/* Make a glm_evaluation in the current memory context.  "descriptor" is of that type. */
Datum
glm_evaluation_write(const GlmEvaluation *evaluation, TupleDesc descriptor)
{
	return write_fields(evaluation, glm_fields, lengthof(glm_fields), descriptor);
}

/*
 * Take apart a logreg_evaluation that is not NULL.  The arrays are not checked, and may point into
 * the value.
 */
LogisticEvaluation
logistic_evaluation_read(Datum value)
{
	LogisticEvaluation evaluation;

	read_fields(&evaluation, logistic_fields, lengthof(logistic_fields), value);
	return evaluation;
}

/*
 * Take apart a linreg_evaluation that is not NULL.  The sample is not checked, and may point into
 * the value.
 */
LinearEvaluation
linear_evaluation_read(Datum value)
{
	LinearEvaluation evaluation;

	read_fields(&evaluation, linear_fields, lengthof(linear_fields), value);
	return evaluation;
}

/*
 * Take apart a glm_evaluation that is not NULL.  The deciles are not checked, and may point into
 * the value.
 */
GlmEvaluation
glm_evaluation_read(Datum value)
{
	GlmEvaluation evaluation;

	read_fields(&evaluation, glm_fields, lengthof(glm_fields), value);
	return evaluation;
}

/*
 * Copy "count" structs of "size" bytes, whose members are all doubles, into the rows of a new
 * two-dimensional float8[].
 */
ArrayType *
records_to_array(const void *records, Size size, int count)
{
	int shape[2] = {count, (int) (size / sizeof(double))};

	Assert(size % sizeof(double) == 0);
	return DatumGetArrayTypeP(doubles_to_shaped_array(records, 2, shape));
}

/*
 * Return the rows of a float8[] as structs of "size" bytes, and set *count to their number.  A null
 * pointer or an empty array gives NULL.  An array of another width, or with more than "most" rows,
 * raises an error that names "field".
 */
void *
array_to_records(ArrayType *array, const char *field, Size size, int most, int *count)
{
	*count = 0;
	if (!array || array_count(array) == 0)
		return NULL;
	if (ARR_NDIM(array) != 2 || ARR_DIMS(array)[0] > most ||
		ARR_DIMS(array)[1] != (int) (size / sizeof(double)))
		report_malformed_evaluation(field);
	*count = ARR_DIMS(array)[0];
	return array_to_doubles(array);
}
