/*
 * reader_sets.c
 *	  An array, a tsvector or a JSON array, as the elements of a set.
 *
 * Each element is converted as a category's single value would be.  The list of them is allocated
 * in the current memory context, and its texts point into the value.
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "tsearch/ts_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "input/reader.h"

/* The most elements, repeats included, in one value.  It bounds the memory for reading a row. */
#define MAX_SET_ELEMENTS 1000000

/* Do the work of reader_bind() for a set. */
void
reader_bind_set(Reader *reader, int variable, const Column *column)
{
	const Variable *wanted = &reader->variables[variable];
	Binding *binding = &reader->bindings[variable];
	Oid element = get_element_type(getBaseType(column->type));

	if (!column->set || !kind_is_acceptable(column->element_kind, wanted->kind))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" is of type %s, but the model was trained on %s values",
					   wanted->name, format_type_be(column->type), variable_kind_name(wanted)),
				errhint("Convert it in a subquery."));
	*binding = (Binding){.position = column->position,
						 .read_as = TSVECTOROID,
						 .kind = column->element_kind,
						 .run = 1};
	if (column->set == SET_OF_LEXEMES)
		return;
	if (value_kind_of(element, &binding->read_as) == KIND_ARRAY)
		binding->read_as = getBaseType(element);
	get_typlenbyvalalign(element, &binding->element_length, &binding->element_by_value,
						 &binding->element_alignment);
}

/* Make the variable's set empty, and return room for so many elements. */
static Category *
begin_set(Reader *reader, int variable, int count)
{
	Category *items;

	if (count > MAX_SET_ELEMENTS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("set \"%s\" has more than %d elements in one row",
					   reader->variables[variable].name, MAX_SET_ELEMENTS),
				errhint("Shorten it in a subquery."));
	items = palloc(count * sizeof(Category));
	reader->sets[variable] = (SetElements){items, 0};
	return items;
}

/* Append an element.  For a set of numbers or times, text is parsed unless it means no value. */
static inline void
add_element(Reader *reader, int variable, Category *items, Category element)
{
	const Variable *wanted = &reader->variables[variable];

	if (unlikely(wanted->kind < KIND_TEXT && element.form == CATEGORY_TEXT))
	{
		if (text_is_missing(element.text, element.length, reader->rules))
			return;
		element = category_parse(element.text, element.length, wanted);
	}
	items[reader->sets[variable].count++] = element;
}

static void
read_lexemes(Reader *reader, int variable, TSVector vector)
{
	Category *items = begin_set(reader, variable, vector->size);
	const WordEntry *words = ARRPTR(vector);
	const char *texts = STRPTR(vector);

	for (int i = 0; i < vector->size; i++)
		add_element(reader, variable, items, category_of_text(texts + words[i].pos, words[i].len));
}

/* An array may have any number of dimensions. */
static void
read_array(Reader *reader, int variable, ArrayType *array)
{
	const Binding *binding = &reader->bindings[variable];
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	Category *items = begin_set(reader, variable, count);
	const bits8 *bitmap = ARR_NULLBITMAP(array);
	const char *next = ARR_DATA_PTR(array);

	for (int i = 0; i < count; i++)
	{
		if (bitmap && att_isnull(i, bitmap))
			continue;
		if (binding->read_as == TEXTOID)
		{
			add_element(reader, variable, items,
						category_of_text(VARDATA_ANY(next), VARSIZE_ANY_EXHDR(next)));
			next += INTALIGN(VARSIZE_ANY(next));
			continue;
		}
		CHECK_FOR_INTERRUPTS();
		add_element(
			reader, variable, items,
			value_category(fetch_att(next, binding->element_by_value, binding->element_length),
						   binding->read_as, &reader->variables[variable]));
		next = att_addlength_pointer(next, binding->element_length, next);
		next = (const char *) att_align_nominal(next, binding->element_alignment);
	}
}

/* Read a bound set from a datum that is not NULL. */
void
reader_read_set(Reader *reader, int variable, Datum datum)
{
	/* reader_bind_set() leaves the elements' length at 0 for a tsvector. */
	if (reader->bindings[variable].element_length == 0)
		read_lexemes(reader, variable, DatumGetTSVector(datum));
	else
		read_array(reader, variable, DatumGetArrayTypeP(datum));
}

/* Count a JSON array's scalars, at any depth. */
static int
count_json_elements(JsonbContainer *array)
{
	JsonbIterator *iterator = JsonbIteratorInit(array);
	JsonbIteratorToken token;
	JsonbValue element;
	int count = 0;

	while ((token = JsonbIteratorNext(&iterator, &element, false)) != WJB_DONE &&
		   count <= MAX_SET_ELEMENTS)
	{
		CHECK_FOR_INTERRUPTS();
		count += token == WJB_ELEM;
	}
	return count;
}

/*
 * Read a tsvector, which must be written just as the server prints it.  tsvectorin() would also
 * accept a raw message, whose words would then not match the stemmed words that training saw.
 */
static void
read_printed_lexemes(Reader *reader, int variable, const char *text)
{
	bool is_quoted = text[0] == '\'' || text[0] == '\0';
	Datum lexemes = is_quoted ? DirectFunctionCall1(tsvectorin, CStringGetDatum(text)) : 0;

	if (!is_quoted || strcmp(DatumGetCString(DirectFunctionCall1(tsvectorout, lexemes)), text) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("column \"%s\" needs a tsvector, and has plain text",
					   reader->variables[variable].name),
				errhint("Pass the text through to_tsvector(), as in training."));
	read_lexemes(reader, variable, DatumGetTSVector(lexemes));
}

/*
 * Read a set from a JSON value that is not null.  That must be an array or, for a set of lexemes,
 * may be a tsvector's text, which is what to_jsonb() makes of one.
 */
void
reader_read_json_set(Reader *reader, int variable, const JsonbValue *value)
{
	const Variable *wanted = &reader->variables[variable];
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue element;
	Category *items;

	if (value->type == jbvString && wanted->set == SET_OF_LEXEMES)
	{
		read_printed_lexemes(reader, variable,
							 pnstrdup(value->val.string.val, value->val.string.len));
		return;
	}
	if (value->type != jbvBinary || !JsonContainerIsArray(value->val.binary.data))
		report_wrong_json(wanted, value);

	items = begin_set(reader, variable, count_json_elements(value->val.binary.data));
	iterator = JsonbIteratorInit(value->val.binary.data);
	while ((token = JsonbIteratorNext(&iterator, &element, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_BEGIN_OBJECT)
			report_wrong_json(wanted, &element);
		if (token != WJB_ELEM || element.type == jbvNull)
			continue;
		if (element.type == jbvString)
			add_element(reader, variable, items,
						category_of_text(element.val.string.val, element.val.string.len));
		else if (wanted->kind > KIND_BOOLEAN && !kind_is_text(wanted->kind))
			report_wrong_json(wanted, &element);
		else if (element.type == jbvNumeric)
			add_element(reader, variable, items,
						value_category(NumericGetDatum(element.val.numeric), NUMERICOID, wanted));
		else
			add_element(reader, variable, items,
						value_category(BoolGetDatum(element.val.boolean), BOOLOID, wanted));
	}
}
