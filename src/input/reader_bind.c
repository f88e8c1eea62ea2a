/*
 * reader_bind.c
 *	  Telling a reader which column each of its variables is read from, and how.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "input/reader.h"

/*
 * Can a column of the offered kind be read for a variable of the wanted kind, with no risk of
 * misreading it?  Numbers and booleans can stand for each other or for text, and text can be parsed
 * as anything but an array.
 */
bool
kind_is_acceptable(ValueKind offered, ValueKind wanted)
{
	if (offered == wanted)
		return true;
	if (kind_is_text(wanted))
		return offered <= KIND_BOOLEAN || kind_is_text(offered);
	if (wanted == KIND_ARRAY)
		return false;
	return offered == KIND_TEXT || (offered <= KIND_BOOLEAN && wanted <= KIND_BOOLEAN);
}

static Shortcut
find_shortcut(const Column *column, const Variable *wanted)
{
	if (column->read_as == TEXTOID && wanted->kind >= KIND_TEXT)
		return SHORTCUT_TEXT;
	if (column->kind == KIND_ARRAY)
		return column->read_as == FLOAT8OID ? SHORTCUT_FLOAT8_ARRAY : SHORTCUT_NONE;
	if (column->read_as == INT4OID)
		return wanted->categorical ? SHORTCUT_INT4_CATEGORY : SHORTCUT_INT4;
	if (wanted->categorical)
		return column->read_as == BOOLOID && !kind_is_text(wanted->kind) ? SHORTCUT_BOOLEAN_CATEGORY
																		 : SHORTCUT_NONE;
	if (column->read_as == FLOAT8OID)
		return SHORTCUT_FLOAT8;
	return column->read_as == NUMERICOID ? SHORTCUT_NUMERIC : SHORTCUT_NONE;
}

/*
 * Record the column from which a variable is to be read.  It is an error if the column's type
 * cannot stand for the variable's kind.  The Column need not outlive the call.  If the variable is
 * a computed one, the column is taken to hold its result.
 */
void
reader_bind(Reader *reader, int variable, const Column *column)
{
	const Variable *wanted = &reader->variables[variable];
	Binding *binding = &reader->bindings[variable];

	/* As a category, a variant is compared by its text. */
	ValueKind kind = column->variant && wanted->kind == KIND_OTHER ? KIND_OTHER : column->kind;

	Assert(variable >= 0 && variable < reader->nvariables);
	if (wanted->set)
	{
		reader_bind_set(reader, variable, column);
		return;
	}
	if (!kind_is_acceptable(kind, wanted->kind))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" is of type %s, but the model was trained on %s values",
					   wanted->name, format_type_be(column->type), variable_kind_name(wanted)),
				errhint("Cast it in a subquery."));
	*binding = (Binding){.position = column->position,
						 .read_as = column->read_as,
						 .kind = kind,
						 .variant = column->variant,
						 .shortcut = find_shortcut(column, wanted),
						 .run = 1,
						 .aligned = binding->aligned};
	if (column->kind == KIND_ARRAY && !binding->aligned)
		binding->aligned = MemoryContextAlloc(reader->context, VARATT_SHORT_MAX);
}

/*
 * Bind all the variables that are read from a row, as reader_bind() does.  There must be a column
 * for each name that variables_columns() lists for them, in that order.
 */
void
reader_bind_all(Reader *reader, const Column *columns)
{
	for (int v = 0, operand = 0; v < reader->nread; v++)
	{
		const Expression *expression = reader->variables[v].expression;

		if (!expression)
		{
			reader_bind(reader, v, columns++);
			continue;
		}
		reader->bindings[v] =
			(Binding){.position = columns->position, .shortcut = SHORTCUT_COMPUTED, .run = 1};
		for (int i = 0; i < expression->noperands; i++)
			reader_bind(reader->operands, operand++, columns++);
	}
}

/* Set each Binding.run, so that adjacent columns of one common type can be read in one loop. */
static void
find_runs(Reader *reader)
{
	for (int v = reader->nread - 2; v >= 0; v--)
	{
		Binding *binding = &reader->bindings[v];

		if (binding->shortcut >= SHORTCUT_FLOAT8 && binding->shortcut <= SHORTCUT_TEXT &&
			binding[1].shortcut == binding->shortcut &&
			binding[1].position == binding->position + 1)
			binding->run = binding[1].run + 1;
	}
}

/* Set each Binding.run, and return how many of a tuple's columns reach all that are read. */
static int
plan_tuple_reading(Reader *reader)
{
	int count = reader->has_weight ? reader->bindings[reader->weight].position + 1 : 0;

	for (int v = 0; v < reader->nread; v++)
		count = Max(count, reader->bindings[v].position + 1);
	find_runs(reader);
	return count;
}

/*
 * Prepare for reader_read_tuple() on tuples of a table's row type.  The caller must first have
 * bound each variable to its column.
 */
void
reader_expect_tuples(Reader *reader, Oid type, int32 typmod)
{
	int count = plan_tuple_reading(reader);
	int operand_count = reader->operands ? plan_tuple_reading(reader->operands) : 0;

	reader->layout = tuple_layout_create(type, typmod, Max(count, operand_count), reader->context);
}

/* Bind the optional weight if it is among the columns, and return whether it is. */
static bool
bind_optional_weight(Reader *reader, const Columns *columns)
{
	int weight = reader->weight;
	int found = columns_search(columns, reader->variables[weight].name, false);

	Assert(weight >= reader->nread);
	if (found >= 0)
		reader_bind(reader, weight, &columns->items[found]);
	return found >= 0;
}

/* Find the variables among the columns of a row type, by name. */
void
reader_bind_row(Reader *reader, Oid type, int32 typmod)
{
	Columns columns = columns_of_row(type, typmod);
	List *names = variables_columns(reader->variables, reader->nread);
	Column *found = palloc(list_length(names) * sizeof(Column));

	if (reader->layout)
		pfree(reader->layout);
	reader->layout = NULL;
	for (int i = 0; i < list_length(names); i++)
		found[i] = columns.items[columns_find(&columns, list_nth(names, i), false)];
	reader_bind_all(reader, found);
	reader->has_weight = reader->weight_is_optional && bind_optional_weight(reader, &columns);
	reader_expect_tuples(reader, type, typmod);
}
