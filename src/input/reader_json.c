/*
 * reader_json.c
 *	  A JSON object, as the values of a formula's variables.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "input/pgvector.h"
#include "input/reader.h"

/* Raise the error for a JSON value that cannot stand for the variable. */
void
report_wrong_json(const Variable *variable, const JsonbValue *value)
{
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column \"%s\" is a JSON %s, but the model was trained on %s values",
				   variable->name, JsonbTypeName((JsonbValue *) value),
				   variable_kind_name(variable)),
			errhint("Write values as to_jsonb() does."));
}

/* Read a JSON array of numbers, booleans and nulls.  A null marks the variable as missing. */
static void
read_elements(Reader *reader, int variable, const JsonbValue *array)
{
	const Variable *wanted = &reader->variables[variable];
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue element;
	double *values;
	int count = 0;

	if (array->type != jbvBinary || !JsonContainerIsArray(array->val.binary.data) ||
		JsonContainerIsScalar(array->val.binary.data))
		report_wrong_json(wanted, array);

	values = palloc(JsonContainerSize(array->val.binary.data) * sizeof(double));
	iterator = JsonbIteratorInit(array->val.binary.data);
	while ((token = JsonbIteratorNext(&iterator, &element, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token != WJB_ELEM)
			continue;
		if (element.type == jbvNumeric)
			values[count++] = numeric_to_double(NumericGetDatum(element.val.numeric));
		else if (element.type == jbvBool)
			values[count++] = element.val.boolean;
		else if (element.type == jbvNull)
		{
			values[count++] = NAN;
			reader_set_missing(reader, variable);
		}
		else
			report_wrong_json(wanted, &element);
	}
	reader->arrays[variable] = (Elements){values, count};
}

/*
 * Read one variable from a JSON value; it need not be bound.  A JSON null is a missing value, and a
 * string is read as by reader_read_text().  A value that cannot stand for the variable's kind is an
 * error.
 */
void
reader_read_json(Reader *reader, int variable, const JsonbValue *value)
{
	const Variable *wanted = &reader->variables[variable];
	bool is_number = value->type == jbvNumeric;
	Oid type = is_number ? NUMERICOID : BOOLOID;

	if (value->type == jbvNull)
		reader_set_missing(reader, variable);
	else if (wanted->set)
		reader_read_json_set(reader, variable, value);
	else if (wanted->kind == KIND_ARRAY && value->type == jbvString)
		reader->arrays[variable].values =
			pgvector_parse(pnstrdup(value->val.string.val, value->val.string.len), wanted->name,
						   &reader->arrays[variable].count);
	else if (wanted->kind == KIND_ARRAY)
		read_elements(reader, variable, value);
	else if (value->type == jbvString)
		reader_read_text(reader, variable, value->val.string.val, value->val.string.len);
	else if (value->type == jbvBinary ||
			 (wanted->kind > KIND_BOOLEAN && !kind_is_text(wanted->kind)))
		report_wrong_json(wanted, value);
	else
	{
		Datum datum =
			is_number ? NumericGetDatum(value->val.numeric) : BoolGetDatum(value->val.boolean);

		if (wanted->categorical)
			reader->categories[variable] = value_category(datum, type, wanted);
		else
			reader->numbers[variable] = value_number(datum, type);
	}
}

/* The object's keys, as columns. */
static Columns
keys_of(Jsonb *object)
{
	Columns keys = {0, palloc0(JB_ROOT_COUNT(object) * sizeof(Column))};
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	JsonbIteratorToken token;
	JsonbValue key;

	while ((token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			keys.items[keys.count++].name = pnstrdup(key.val.string.val, key.val.string.len);
	}
	return keys;
}

/*
 * Read a variable from the member that has its name.  If there is none, return false or, if it is
 * "required", raise an error.  "keys" starts empty, and is filled in when it is first needed.
 */
static inline bool
read_member(Reader *reader, int variable, Jsonb *object, Columns *keys, bool required)
{
	const char *name = reader->variables[variable].name;
	int length = (int) strlen(name);
	JsonbValue value;

	/*
	 * A name this long may have been truncated by SQL.  A longer key may then match as well as an
	 * equal one, so search all the keys to detect that ambiguity.
	 */
	bool may_be_cut = length >= NAMEDATALEN - MAX_MULTIBYTE_CHAR_LEN;

	if (may_be_cut || !getKeyJsonValueFromContainer(&object->root, name, length, &value))
	{
		int found;

		CHECK_FOR_INTERRUPTS();
		if (!keys->items)
			*keys = keys_of(object);
		found = required ? columns_find(keys, name, false) : columns_search(keys, name, false);
		if (found < 0)
			return false;
		name = keys->items[found].name;
		getKeyJsonValueFromContainer(&object->root, name, (int) strlen(name), &value);
	}
	reader_read_json(reader, variable, &value);
	return true;
}

/*
 * Read the variables from a JSON object's members, matching keys as reader_read_row() matches
 * column names.  It is an error if the value is not an object, or lacks a key that is not optional.
 */
void
reader_read_object(Reader *reader, Jsonb *object)
{
	Columns keys = {0};

	if (!JB_ROOT_IS_OBJECT(object))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the model was trained on rows, but this JSON value is not an object"),
				errhint("Write it as in '{\"age\": 30}'."));

	for (int v = 0; v < reader->nread; v++)
	{
		if (!reader->variables[v].expression &&
			!read_member(reader, v, object, &keys, v >= reader->noptional))
			reader_set_missing(reader, v);
	}
	if (reader->operands)
	{
		reader_begin(reader->operands);
		reader_read_object(reader->operands, object);
		reader_compute(reader);
	}
	if (reader->weight_is_optional)
		reader->has_weight = read_member(reader, reader->weight, object, &keys, false);
}
