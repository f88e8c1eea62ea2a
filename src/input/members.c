/*
 * members.c
 *	  Reading the members of a model's JSON fields, any of which a user may have edited.
 *
 * The as_ functions check and convert a value that has been found already, or is NULL if it was
 * not.  The member_ functions also find it.  A value that is absent, of the wrong type or out of
 * range is reported as a malformed model, and "key" is the name that the message gives it.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "input/members.h"
#include "input/value.h"

/* Refuse a model.  The detail is a sentence that says what is wrong with it. */
void
report_malformed_model(const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("malformed model"),
			errdetail_internal("%s", detail), errhint("Train the model again."));
}

static void
check_member(bool valid, const char *key)
{
	if (!valid)
		report_malformed_model(psprintf("Its JSON member \"%s\" is absent or invalid.", key));
}

/* Return an object's member, palloc'd, or NULL if it is absent.  A non-object is an error. */
JsonbValue *
member_find(JsonbContainer *object, const char *key)
{
	check_member(JsonContainerIsObject(object), key);
	return getKeyJsonValueFromContainer(object, key, (int) strlen(key), NULL);
}

/* Return a value that must be an object.  The result points into the model's jsonb. */
JsonbContainer *
as_object(const JsonbValue *value, const char *key)
{
	check_member(value && value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data),
				 key);
	return value->val.binary.data;
}

/* Return a value that must be an array.  The result points into the model's jsonb. */
JsonbContainer *
as_array(const JsonbValue *value, const char *key)
{
	check_member(value && value->type == jbvBinary && JsonContainerIsArray(value->val.binary.data),
				 key);
	return value->val.binary.data;
}

/* Return a palloc'd copy of a value that must be a string. */
char *
as_string(const JsonbValue *value, const char *key)
{
	check_member(value && value->type == jbvString, key);
	return pnstrdup(value->val.string.val, value->val.string.len);
}

/* Return a value that must be a finite number.  This checks for interrupts for callers' loops. */
double
as_number(const JsonbValue *value, const char *key)
{
	double number;

	CHECK_FOR_INTERRUPTS();
	check_member(value && value->type == jbvNumeric, key);
	number = numeric_to_double(NumericGetDatum(value->val.numeric));
	check_member(isfinite(number), key);
	return number;
}

/* Return a value that must be a whole number between "least" and "most" inclusive. */
int
as_integer(const JsonbValue *value, const char *key, int least, int most)
{
	double number = as_number(value, key);

	check_member(number >= least && number <= most && number == rint(number), key);
	return (int) number;
}

/* Return a palloc'd copy of a member that must be a string. */
char *
member_string(JsonbContainer *object, const char *key)
{
	return as_string(member_find(object, key), key);
}

/* Return a member that must be a boolean, or false if it is absent. */
bool
member_flag(JsonbContainer *object, const char *key)
{
	const JsonbValue *value = member_find(object, key);

	check_member(!value || value->type == jbvBool, key);
	return value && value->val.boolean;
}

/* Return a palloc'd copy of a member that must be an array of exactly "count" finite numbers. */
double *
member_numbers(JsonbContainer *object, const char *key, int count)
{
	JsonbContainer *array = as_array(member_find(object, key), key);
	double *numbers;

	check_member((int) JsonContainerSize(array) == count, key);
	numbers = palloc(count * sizeof(double));
	for (int i = 0; i < count; i++)
		numbers[i] = as_number(getIthJsonbValueFromContainer(array, i), key);
	return numbers;
}
