/*
 * members.c
 *	  Reading the members of a model's JSON fields, any of which a user may have edited.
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

/* NULL if absent, which alone is no error. */
JsonbValue *
member_find(JsonbContainer *object, const char *key)
{
	check_member(JsonContainerIsObject(object), key);
	return getKeyJsonValueFromContainer(object, key, (int) strlen(key), NULL);
}

JsonbContainer *
as_object(const JsonbValue *value, const char *key)
{
	check_member(value && value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data),
				 key);
	return value->val.binary.data;
}

JsonbContainer *
as_array(const JsonbValue *value, const char *key)
{
	check_member(value && value->type == jbvBinary && JsonContainerIsArray(value->val.binary.data),
				 key);
	return value->val.binary.data;
}

char *
as_string(const JsonbValue *value, const char *key)
{
	check_member(value && value->type == jbvString, key);
	return pnstrdup(value->val.string.val, value->val.string.len);
}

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

int
as_integer(const JsonbValue *value, const char *key, int least, int most)
{
	double number = as_number(value, key);

	check_member(number >= least && number <= most && number == rint(number), key);
	return (int) number;
}

char *
member_string(JsonbContainer *object, const char *key)
{
	return as_string(member_find(object, key), key);
}

/* An absent flag is false. */
bool
member_flag(JsonbContainer *object, const char *key)
{
	const JsonbValue *value = member_find(object, key);

	check_member(!value || value->type == jbvBool, key);
	return value && value->val.boolean;
}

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
