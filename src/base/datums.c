/*
 * datums.c
 *	  C arrays to and from SQL arrays and JSON.  NaN stands for NULL.
 *
 * Results are allocated in the current memory context.  The json_ functions that take a StringInfo
 * append to JSON text, and each first adds a comma if one is needed.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "base/datums.h"
#include "base/pages.h"

/* Build a float8[] of one or two dimensions from values in row-major order.  NaN becomes NULL. */
Datum
doubles_to_shaped_array(const double *values, int ndims, const int *shape)
{
	int lower_bounds[2] = {1, 1};
	int count = ArrayGetNItems(ndims, shape);
	Datum *datums = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));

	Assert(ndims >= 1 && ndims <= (int) lengthof(lower_bounds));
	for (int i = 0; i < count; i++)
	{
		datums[i] = Float8GetDatum(values[i]);
		nulls[i] = isnan(values[i]);
	}
	return PointerGetDatum(construct_md_array(datums, nulls, ndims, (int *) shape, lower_bounds,
											  FLOAT8OID, sizeof(float8), FLOAT8PASSBYVAL,
											  TYPALIGN_DOUBLE));
}

/* Build a float8[] of one dimension.  NaN becomes NULL. */
Datum
doubles_to_array(const double *values, int count)
{
	return doubles_to_shaped_array(values, 1, &count);
}

/* Build a text[] of one dimension from C strings, none of which may be NULL. */
Datum
texts_to_array(const char *const *texts, int count)
{
	Size size = ARR_OVERHEAD_NONULLS(1);
	ArrayType *array;
	char *next;

	/* construct_array() would need a text datum for each, which triples the time for millions. */
	if (count == 0)
		return PointerGetDatum(construct_empty_array(TEXTOID));
	for (int i = 0; i < count; i++)
		size += INTALIGN(VARHDRSZ + strlen(texts[i]));
	array = memset(pages_allocate_large(CurrentMemoryContext, size), 0, size);
	SET_VARSIZE(array, size);
	array->ndim = 1;
	array->elemtype = TEXTOID;
	ARR_DIMS(array)[0] = count;
	ARR_LBOUND(array)[0] = 1;
	next = ARR_DATA_PTR(array);
	for (int i = 0; i < count; i++)
	{
		Size length = strlen(texts[i]);

		CHECK_FOR_INTERRUPTS();
		SET_VARSIZE(next, VARHDRSZ + length);
		memcpy(VARDATA(next), texts[i], length);
		next += INTALIGN(VARHDRSZ + length);
	}
	return PointerGetDatum(array);
}

/* Return the number of elements in an array of any shape, NULLs included. */
int
array_count(const ArrayType *array)
{
	return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
}

/* Copy the array_count() elements of a float8[] into a C array.  NULL becomes NaN. */
double *
array_to_doubles(ArrayType *array)
{
	const double *next = (const double *) ARR_DATA_PTR(array);
	const bits8 *bitmap = ARR_NULLBITMAP(array);
	int count = array_count(array);
	double *values = palloc(count * sizeof(double));

	Assert(ARR_ELEMTYPE(array) == FLOAT8OID);
	for (int i = 0; i < count; i++)
		values[i] = !bitmap || (bitmap[i / 8] >> (i % 8)) & 1 ? *next++ : NAN;
	return values;
}

/* Copy the array_count() elements of a text[] into C strings.  A NULL element is an error. */
const char **
array_to_texts(ArrayType *array)
{
	const char **texts;
	Datum *datums;
	int count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &datums, NULL, &count);
	texts = palloc(count * sizeof(char *));
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		texts[i] = TextDatumGetCString(datums[i]);
	}
	return texts;
}

/* Append a comma, unless the text is empty or ends in an opening bracket, brace or colon. */
void
json_separate(StringInfo json)
{
	if (json->len > 0 && !strchr("[{:", json->data[json->len - 1]))
		appendStringInfoChar(json, ',');
}

/* Append a string, quoted and escaped. */
void
json_string(StringInfo json, const char *string)
{
	json_separate(json);
	escape_json(json, string);
}

/* Append an object's key and its colon.  The caller appends the value next. */
void
json_key(StringInfo json, const char *key)
{
	json_string(json, key);
	appendStringInfoChar(json, ':');
}

/* Append the shortest decimal that reads back as the same double, or null if it is not finite. */
void
json_number(StringInfo json, double number)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN] = "null";

	if (isfinite(number))
		double_to_shortest_decimal_buf(number, digits);
	json_separate(json);
	appendStringInfoString(json, digits);
}

/* Append an object member whose value is an array of numbers. */
void
json_numbers(StringInfo json, const char *key, const double *numbers, int count)
{
	json_key(json, key);
	appendStringInfoChar(json, '[');
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		json_number(json, numbers[i]);
	}
	appendStringInfoChar(json, ']');
}

/* Convert JSON text to jsonb.  Malformed text is an error. */
Jsonb *
json_parse(const char *json)
{
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));
}
