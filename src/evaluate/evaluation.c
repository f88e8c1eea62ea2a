/*
 * evaluation.c
 *	  Evaluations to and from their SQL values.
 *
 * Anyone can build such a value, so the readers of its arrays trust nothing in them.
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

/* An attribute of a composite type, and its place in the struct. */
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

#define MAX_FIELDS lengthof(logistic_fields)

void
report_malformed_evaluation(const char *field)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("malformed evaluation"),
			errdetail("Its field \"%s\" is invalid.", field), errhint("Evaluate the model again."));
}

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

Datum
logistic_evaluation_write(const LogisticEvaluation *evaluation, TupleDesc descriptor)
{
	return write_fields(evaluation, logistic_fields, lengthof(logistic_fields), descriptor);
}

Datum
linear_evaluation_write(const LinearEvaluation *evaluation, TupleDesc descriptor)
{
	return write_fields(evaluation, linear_fields, lengthof(linear_fields), descriptor);
}

LogisticEvaluation
logistic_evaluation_read(Datum value)
{
	LogisticEvaluation evaluation;

	read_fields(&evaluation, logistic_fields, lengthof(logistic_fields), value);
	return evaluation;
}

LinearEvaluation
linear_evaluation_read(Datum value)
{
	LinearEvaluation evaluation;

	read_fields(&evaluation, linear_fields, lengthof(linear_fields), value);
	return evaluation;
}

ArrayType *
records_to_array(const void *records, Size size, int count)
{
	int shape[2] = {count, (int) (size / sizeof(double))};

	return DatumGetArrayTypeP(doubles_to_shaped_array(records, 2, shape));
}

/* A null pointer is an empty array. */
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
