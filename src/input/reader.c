/*
 * reader.c
 *	  A row or some arguments, as the values of a formula's variables.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "utils/array.h"

#include "base/settings.h"
#include "input/combination.h"
#include "input/pgvector.h"
#include "input/reader.h"
#include "solve/linalg/kernels.h"

/* Return how many operands the first "count" variables have in all. */
static int
count_operands(const Variable *variables, int count)
{
	int total = 0;

	for (int v = 0; v < count; v++)
		total += variables[v].expression ? variables[v].expression->noperands : 0;
	return total;
}

/* Return a reader for the operands of these variables, or NULL if none is computed. */
static Reader *
create_operand_reader(const Variable *variables, int nvariables, const TextRules *rules)
{
	int count = count_operands(variables, nvariables);
	Variable *operands;

	if (count == 0)
		return NULL;
	operands = palloc(count * sizeof(Variable));
	for (int v = 0, next = 0; v < nvariables; v++)
	{
		for (int i = 0; variables[v].expression && i < variables[v].expression->noperands; i++)
			operands[next++] = variables[v].expression->operands[i];
	}
	return reader_create(operands, count, rules);
}

/*
 * Create a reader in the current memory context, with no variable bound yet.  The variables and the
 * rules are not copied, so they must last as long as the reader.
 */
Reader *
reader_create(const Variable *variables, int nvariables, const TextRules *rules)
{
	Reader *reader = palloc0(sizeof(Reader));

	reader->variables = variables;
	reader->nvariables = reader->nread = nvariables;
	reader->weight = -1;
	reader->rules = rules;
	reader->numbers = palloc0(nvariables * sizeof(double));
	reader->arrays = palloc0(nvariables * sizeof(Elements));
	reader->categories = palloc0(nvariables * sizeof(Category));
	reader->sets = palloc0(nvariables * sizeof(SetElements));
	reader->missing = palloc0(nvariables * sizeof(bool));
	reader->bindings = palloc0(nvariables * sizeof(Binding));
	reader->context = CurrentMemoryContext;
	reader->operands = create_operand_reader(variables, nvariables, rules);
	if (reader->operands)
		reader->combinations = palloc0(nvariables * sizeof(StringInfoData));
	for (int v = 0; v < nvariables; v++)
	{
		if (variable_is_combination(&variables[v]))
			initStringInfo(&reader->combinations[v]);
	}
	return reader;
}

/* Have a new reader take only its first "nread" variables from each row, and not all of them. */
void
reader_limit(Reader *reader, int nread)
{
	Assert(nread <= reader->nvariables && !reader->layout);
	reader->nread = nread;
	if (reader->operands)
		reader->operands->nread = count_operands(reader->variables, nread);
}

/* Mark a variable as missing in the current row.  A number becomes NaN, and an array NULL. */
void
reader_set_missing(Reader *reader, int variable)
{
	reader->missing[variable] = true;
	reader->nmissing++;
	reader->arrays[variable] = (Elements){0};
	reader->sets[variable] = (SetElements){0};

	/*
	 * A category or an array never overwrites its number, so a NaN there would stay, and would
	 * alter the hashes of all later rows.
	 */
	if (!reader->variables[variable].categorical && reader->variables[variable].kind != KIND_ARRAY)
		reader->numbers[variable] = NAN;
}

#define CONVERT_ELEMENTS(type, data, count, values) \
	for (int i = 0; i < (count); i++) \
	(values)[i] = (double) ((const type *) (data))[i]

/* Convert an array's stored elements, of a numeric type or boolean, to doubles. */
static void
convert_elements(const char *data, int count, Oid type, double *values)
{
	if (type == FLOAT8OID)
		CONVERT_ELEMENTS(float8, data, count, values);
	else if (type == FLOAT4OID)
		CONVERT_ELEMENTS(float4, data, count, values);
	else if (type == INT2OID)
		CONVERT_ELEMENTS(int16, data, count, values);
	else if (type == INT4OID)
		CONVERT_ELEMENTS(int32, data, count, values);
	else if (type == INT8OID)
		CONVERT_ELEMENTS(int64, data, count, values);
	else if (type == BOOLOID)
		CONVERT_ELEMENTS(bool, data, count, values);
	else
	{
		for (int i = 0; i < count; i++, data += INTALIGN(VARSIZE_ANY(data)))
			values[i] = numeric_to_double(PointerGetDatum(data));
	}
}

/*
 * Read an array that has a bitmap of NULLs into "values", with NaN for each NULL.  The elements
 * that are present are converted to the front, and then spread out from the back.  A NaN in the
 * data is refused here, since later it could not be told from a NULL.
 */
static void
read_with_nulls(Reader *reader, int variable, ArrayType *array, int count, double *values)
{
	const bits8 *bitmap = ARR_NULLBITMAP(array);
	int present = 0;

	for (int i = 0; i < count; i++)
		present += !att_isnull(i, bitmap);
	convert_elements(ARR_DATA_PTR(array), present, reader->bindings[variable].read_as, values);
	if (present < count)
		reader_set_missing(reader, variable);

	for (int i = count - 1; i >= 0; i--)
	{
		bool isnull = att_isnull(i, bitmap);

		values[i] = isnull ? NAN : values[--present];
		if (!isnull && !isfinite(values[i]))
			report_out_of_range(reader->variables[variable].name, values[i]);
	}
}

/* Read an array of any accepted type.  A float8[] without NULLs is not copied, unless toasted. */
static void
read_array(Reader *reader, int variable, Datum datum)
{
	ArrayType *array = DatumGetArrayTypeP(datum);
	int count = ARR_NDIM(array) == 0 ? 0 : ARR_DIMS(array)[0];
	double *values = (double *) ARR_DATA_PTR(array);
	const char *name = reader->variables[variable].name;

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("array \"%s\" has %d dimensions", name, ARR_NDIM(array)),
				errhint("Pass an array of one dimension."));
	if (count > MAX_TERMS_LIMIT)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("array \"%s\" has %d elements, more than a model can have terms", name, count),
			errhint("Pass a shorter array."));

	if (ARR_HASNULL(array))
		read_with_nulls(reader, variable, array, count, values = palloc(count * sizeof(double)));
	else if (reader->bindings[variable].read_as != FLOAT8OID)
		convert_elements(ARR_DATA_PTR(array), count, reader->bindings[variable].read_as,
						 values = palloc(count * sizeof(double)));
	reader->arrays[variable] = (Elements){values, count};
}

/*
 * Read text, which need not be terminated, as the value of a variable that is not an array.  For a
 * variable of text the reader keeps the pointer.  For any other the text is parsed, and it is an
 * error if it neither is a value of that kind nor means a missing one.
 */
void
reader_read_text(Reader *reader, int variable, const char *text, int length)
{
	const Variable *wanted = &reader->variables[variable];

	if (wanted->kind >= KIND_TEXT)
		reader->categories[variable] = category_of_text(text, length);
	else if (text_is_missing(text, length, reader->rules))
		reader_set_missing(reader, variable);
	else if (wanted->categorical)
		reader->categories[variable] = category_parse(text, length, wanted);
	else
		reader->numbers[variable] = value_parse(text, length, wanted);
}

/*
 * Read a bound variable from a datum of any accepted type, or from a NULL.  This is the general
 * path, which reader_read_datum() takes when no shortcut applies.
 */
void
reader_convert_datum(Reader *reader, int variable, Datum datum, bool isnull)
{
	const Binding *binding = &reader->bindings[variable];
	const Variable *wanted = &reader->variables[variable];

	if (binding->shortcut == SHORTCUT_COMPUTED)
		return;
	if (unlikely(isnull))
		reader_set_missing(reader, variable);
	else if (wanted->set)
		reader_read_set(reader, variable, datum);
	else if (binding->kind == KIND_ARRAY && binding->variant)
		reader->arrays[variable].values =
			pgvector_read(datum, binding->variant, wanted->name, &reader->arrays[variable].count);
	else if (binding->kind == KIND_ARRAY)
		read_array(reader, variable, datum);
	else if (binding->kind == KIND_TEXT)
	{
		Category text = value_category(datum, binding->read_as, wanted);

		reader_read_text(reader, variable, text.text, text.length);
	}
	else if (wanted->categorical)
		reader->categories[variable] = value_category(datum, binding->read_as, wanted);
	else
		reader->numbers[variable] = value_number(datum, binding->read_as);
}

static inline void
read_stored_text(Reader *reader, int variable, const char *text)
{
	if (likely(text_is_short(text)))
		reader->categories[variable] = category_of_short_text(text);
	else
		reader_convert_datum(reader, variable, PointerGetDatum(text), false);
}

static pg_noinline void
read_optional_weight(Reader *reader, const char *data)
{
	int weight = reader->weight;
	const TupleColumn *column = &reader->layout->columns[reader->bindings[weight].position];

	if (column->offset == TUPLE_NULL)
		reader_set_missing(reader, weight);
	else
		reader_read_datum(reader, weight,
						  fetch_att(data + column->offset, column->by_value, column->length),
						  false);
}

/*
 * Set a combination from its operands, which are not NULL.  It is missing if the text of any means
 * that.  Its own text lasts until the next row is read.
 */
static void
combine_operands(Reader *reader, int variable, int first)
{
	StringInfo text = &reader->combinations[variable];

	if (combination_spell(text, reader->variables[variable].expression,
						  reader->operands->categories + first, reader->rules))
		reader->categories[variable] = category_of_text(text->data, text->len);
	else
		reader_set_missing(reader, variable);
}

/*
 * Fill in a computed variable from its operands, which start at "first" and have just been read.
 * It is missing if any of them is.  A value outside a function's domain is an error.
 */
void
reader_compute_variable(Reader *reader, int v, int first)
{
	const Reader *operands = reader->operands;
	const Variable *variable = &reader->variables[v];
	const double *values = operands->numbers + first;

	if (unlikely(operands->nmissing > 0) &&
		memchr(operands->missing + first, true, variable->expression->noperands))
	{
		if (!reader->missing[v])
			reader_set_missing(reader, v);
	}
	else if (variable_is_combination(variable))
		combine_operands(reader, v, first);
	else if (variable->expression->nbreaks > 0)
	{
		const char *interval = expression_interval(variable, values);

		reader->categories[v] = category_of_text(interval, strlen(interval));
	}
	else if (variable->categorical)
		reader->categories[v] = value_category(Float8GetDatum(expression_number(variable, values)),
											   FLOAT8OID, variable);
	else
		reader->numbers[v] = expression_number(variable, values);
}

/* Do that for all the computed variables. */
void
reader_compute(Reader *reader)
{
	for (int v = 0, first = 0; first < reader->operands->nread; v++)
	{
		if (!reader->variables[v].expression)
			continue;
		reader_compute_variable(reader, v, first);
		first += reader->variables[v].expression->noperands;
	}
}

/* The part of reader_read_datums() that reads the operands, and computes variables from them. */
void
reader_read_operands(Reader *reader, const Datum *values, const bool *nulls)
{
	reader_begin(reader->operands);
	reader_read_datums(reader->operands, values, nulls);
	reader_compute(reader);
}

/* Read the variables from a tuple's data, in which tuple_walk() has found these columns. */
static pg_attribute_always_inline void
read_columns(Reader *reader, const char *data, const TupleColumn *columns, bool complete)
{
	for (int v = 0, end = reader->nread, count; v < end; v += count)
	{
		const Binding *binding = &reader->bindings[v];
		const TupleColumn *column = &columns[binding->position];
		const char *at = data + column->offset;

		count = complete ? binding->run : 1;
		if (unlikely(column->offset == TUPLE_NULL))
			reader_set_missing(reader, v);
		else if (binding->shortcut == SHORTCUT_TEXT)
		{
			for (int i = 0; i < count; i++)
				read_stored_text(reader, v + i, data + column[i].offset);
		}
		else if (binding->shortcut == SHORTCUT_INT4)
			CONVERT_ELEMENTS(int32, at, count, reader->numbers + v);
		else if (binding->shortcut == SHORTCUT_FLOAT8)
			CONVERT_ELEMENTS(float8, at, count, reader->numbers + v);
		else if (binding->shortcut == SHORTCUT_NUMERIC)
		{
			for (int i = 0; i < count; i++)
				reader->numbers[v + i] =
					numeric_to_double(PointerGetDatum(data + column[i].offset));
		}
		else
			reader_read_datum(reader, v, fetch_att(at, column->by_value, column->length), false);
	}
}

static pg_noinline void
read_operand_columns(Reader *reader, const char *data, bool complete)
{
	reader_begin(reader->operands);
	read_columns(reader->operands, data, reader->layout->columns, complete);
	reader_compute(reader);
}

/*
 * Read the variables from a tuple of the type that they are bound to.  Call reader_begin() first.
 * The values may point into the tuple.
 */
void
reader_read_tuple(Reader *reader, HeapTupleHeader row)
{
	const char *data = tuple_walk(reader->layout, row);
	bool complete = tuple_is_complete(reader->layout, row);

	read_columns(reader, data, reader->layout->columns, complete);
	if (unlikely(reader->operands))
		read_operand_columns(reader, data, complete);
	if (reader->has_weight)
		read_optional_weight(reader, data);
}

/*
 * Read the variables from a detoasted row's columns of the same names, binding them afresh if the
 * row's type is new.  It is an error if a column is absent or of the wrong type.  Call
 * reader_begin() first.  The values may point into the row.
 */
void
reader_read_row(Reader *reader, HeapTupleHeader row)
{
	if (unlikely(!reader->layout || !tuple_layout_fits(reader->layout, row)))
		reader_bind_row(reader, HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
	tuple_check_version(reader->layout, row);
	reader_read_tuple(reader, row);
}

/* Return the weight just read, which must not be missing.  It is an error if it is out of range. */
double
reader_weight(const Reader *reader)
{
	double weight = reader->numbers[reader->weight];

	Assert(reader->weight >= 0 && !reader->missing[reader->weight]);
	if (!weight_is_valid(weight))
		ereport(ERROR,
				errcode(weight < 0 ? ERRCODE_INVALID_PARAMETER_VALUE
								   : ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("column \"%s\" contains the weight %s",
					   reader->variables[reader->weight].name, double_to_shortest_decimal(weight)),
				errhint("A weight must be 0, or from %g to %g.", SMALLEST_WEIGHT, LARGEST_WEIGHT));
	return weight;
}

/* Raise the error for a variable whose value is missing, when the options do not allow that. */
void
report_missing(const Reader *reader, int variable)
{
	const Variable *absent = &reader->variables[variable];

	ereport(
		ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		variable_ncolumns(absent) > 1
			? errmsg("a column in %s has a missing value", absent->name)
			: errmsg("column \"%s\" has a missing value", variable_column(absent, 0)),
		errhint(
			"Filter such rows out, or train with the option \"nulls\" set to \"skip\" or \"impute\"."));
}

/*
 * Raise an error that names the column if a number just read is NaN, or has a magnitude above the
 * limit.  The NaN that stands for a missing value is allowed.
 */
void
reader_check_range(const Reader *reader, double limit)
{
	for (int v = 0; v < reader->nread; v++)
	{
		const Variable *variable = &reader->variables[v];
		Elements elements = reader_elements(reader, v);

		for (int i = 0; i < elements.count; i++)
		{
			double value = elements.values[i];

			if (fabs(value) > limit || (isnan(value) && !reader->missing[v]))
				report_out_of_range(variable->kind == KIND_ARRAY
										? psprintf("%s[%d]", variable->name, i + 1)
										: variable->name,
									value);
		}
	}
}
