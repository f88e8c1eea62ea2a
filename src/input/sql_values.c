/*
 * sql_values.c
 *	  SQL text that reads a column the way the reader does.
 *
 * The text must mean the same on another server.  So functions are qualified, types are spelled
 * with keywords ("float" is float8), names are always quoted, and text is compared as bytes.
 *
 * Each function returns an SQL expression, which is a constant or is in the current memory context.
 */
#include "postgres.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "input/columns.h"
#include "input/expression.h"
#include "input/money.h"
#include "input/sql_values.h"

/* The characters that text_trim() removes.  Not every server version accepts \v for \013. */
#define WHITE_SPACE "E' \\t\\n\\013\\f\\r'"

/* Any run of those characters, as a regular expression. */
#define SPACE_PATTERN "[ \\t-\\r]*"

/* Return a float8 constant that reads back as exactly this number, even if it is not finite. */
char *
sql_constant(double number)
{
	return psprintf(isfinite(number) ? "%s::float" : "'%s'::float",
					double_to_shortest_decimal(number));
}

/*
 * Return a float8 expression that raises an error, whose message contains "message" followed by the
 * value of the expression "subject".
 *
 * Plain SQL has no RAISE, so this casts that text to a number.  "subject" must depend on the row.
 * Otherwise the planner would evaluate the cast as a constant, and fail even if no row reached it.
 */
char *
sql_error(const char *message, const char *subject)
{
	return psprintf("(%s || (%s)::pg_catalog.text)::float", quote_literal_cstr(message), subject);
}

/* Return "operand IN (...)" for a list of SQL literals, or "false" if the list is empty. */
char *
sql_in_list(const char *operand, const List *literals)
{
	StringInfoData sql;
	ListCell *cell;

	if (literals == NIL)
		return "false";
	initStringInfo(&sql);
	appendStringInfo(&sql, "%s IN (", operand);
	foreach (cell, literals)
		appendStringInfo(&sql, "%s%s", foreach_current_index(cell) > 0 ? ", " : "",
						 (const char *) lfirst(cell));
	appendStringInfoChar(&sql, ')');
	return sql.data;
}

/*
 * Append the float8 or, for a comparison, the boolean that instruction number "last" of a program
 * computes.  The server's own functions raise the errors for values outside their domains.
 */
static void
append_instruction(StringInfo sql, const Expression *expression, int last, bool as_number)
{
	const Instruction *instruction = &expression->program[last];
	const Operation *operation = &operations[instruction->opcode];

	if (instruction->opcode == OP_CONSTANT)
		appendStringInfoString(sql, sql_constant(instruction->constant));
	else if (instruction->opcode == OP_OPERAND)
		appendStringInfoString(sql, sql_number(&expression->operands[instruction->operand], 0));
	else
	{
		appendStringInfoString(sql, operation->sql[0]);
		if (opcode_arity(instruction->opcode) == 2)
		{
			int left = last - 1;

			/* Step back over the instructions that compute the right argument. */
			for (int wanted = 1; wanted > 0; left--)
				wanted += opcode_arity(expression->program[left].opcode) - 1;
			append_instruction(sql, expression, left, true);
		}
		appendStringInfoString(sql, operation->sql[1]);
		append_instruction(sql, expression, last - 1, true);
		appendStringInfoString(sql, operation->sql[2]);
		if (as_number && instruction->opcode >= OP_EQUAL)
			appendStringInfoString(sql, "::integer::float");
	}
}

/* Return the name of the interval of a cut() that holds "value", as text. */
static char *
interval_sql(const Variable *variable, const char *value)
{
	const Expression *expression = variable->expression;
	int last = expression->nbreaks - 1;
	const char *error =
		psprintf("%s::pg_catalog.text",
				 sql_error(psprintf("cannot compute %s for ", variable->name), value));
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(&sql, "CASE");
	if (isfinite(expression->breaks[0]))
		appendStringInfo(&sql, " WHEN %s <= %s THEN %s", value, sql_constant(expression->breaks[0]),
						 error);
	for (int i = 1; i <= last; i++)
		appendStringInfo(&sql, " WHEN %s <= %s THEN %s", value, sql_constant(expression->breaks[i]),
						 quote_literal_cstr(expression->intervals[i - 1]));

	/* A NULL comes here too, and makes the error's whole expression NULL. */
	if (isfinite(expression->breaks[last]))
		appendStringInfo(&sql, " ELSE %s", error);
	appendStringInfoString(&sql, " END");
	return sql.data;
}

/* Return a variable's column, or the expression that computes it.  A cast may follow either. */
char *
sql_column(const Variable *variable)
{
	const Expression *expression = variable->expression;
	StringInfoData sql;

	if (!expression)
		return quote_column_name(variable->name);
	initStringInfo(&sql);
	append_instruction(&sql, expression, expression->length - 1, expression->nbreaks > 0);
	return expression->nbreaks > 0 ? interval_sql(variable, sql.data) : sql.data;
}

/*
 * Return a sparsevec's element, counting from 0.  Its only cast to an array goes through the type
 * vector, whose schema is not known, so the element is found in its text.
 */
static char *
sparsevec_element(const char *column, int element)
{
	return psprintf(
		"CASE WHEN %s IS NOT NULL THEN COALESCE(pg_catalog.substring(%s::pg_catalog.text, '[{,]%d:([^,}]+)')::real::float, 0) END",
		column, column, element + 1);
}

/* Return the number of elements in an array's column. */
char *
sql_array_length(const Variable *variable)
{
	const char *column = sql_column(variable);

	if (variable->variant == VARIANT_SPARSEVEC)
		return psprintf("pg_catalog.split_part(%s::pg_catalog.text, '/', 2)::integer", column);
	return psprintf("pg_catalog.cardinality(%s%s)", column, variable->variant ? "::real[]" : "");
}

/*
 * Return the float8 that the reader would take from a variable's column.  For an array, "element"
 * chooses the element, counting from 0 whatever the array's lower bound.
 */
char *
sql_number(const Variable *variable, int element)
{
	const char *column = sql_column(variable);

	if (variable->variant == VARIANT_MONEY)
		return money_sql(column);
	if (variable->variant == VARIANT_SPARSEVEC)
		return sparsevec_element(column, element);
	if (variant_is_pgvector(variable->variant))
		return psprintf("(%s::real[])[%d]::float", column, element + 1);
	switch (variable->kind)
	{
		case KIND_BOOLEAN:
			return psprintf("%s::integer::float", column);
		case KIND_DATE:
			return psprintf("(%s - '1970-01-01'::pg_catalog.date)::float", column);
		case KIND_TIMESTAMPTZ:
			/*
			 * EXTRACT from a timestamptz is only stable.  Converting to UTC first makes the
			 * expression immutable, so that it can go in an index.
			 */
			return psprintf("EXTRACT(epoch FROM %s AT TIME ZONE 'UTC')::float", column);
		case KIND_TIMESTAMP:
		case KIND_INTERVAL:
			return psprintf("EXTRACT(epoch FROM %s)::float", column);
		case KIND_ARRAY:
			return psprintf("%s[pg_catalog.array_lower(%s, 1) + %d]::float", column, column,
							element);
		default:
			return psprintf("%s%s", column, variable->expression ? "" : "::float");
	}
}

static char *
text_bytes(const char *value)
{
	return psprintf("%s::pg_catalog.text COLLATE pg_catalog.\"C\"", value);
}

static char *
trimmed_text(const char *value)
{
	return psprintf("pg_catalog.btrim(%s, %s)", text_bytes(value), WHITE_SPACE);
}

/* The SQL form of level_key().  In the C collation, lower() changes only ASCII letters. */
static char *
text_key(const char *value, const TextRules *rules)
{
	if (rules->exact)
		return text_bytes(value);
	return psprintf("pg_catalog.lower(%s)", trimmed_text(value));
}

static char *
text_is_missing_sql(const char *value, const TextRules *rules)
{
	char *blank = psprintf("COALESCE(%s, '') = ''", trimmed_text(value));
	List *literals = NIL;
	ListCell *cell;

	foreach (cell, rules->missing)
		literals = lappend(literals, quote_literal_cstr(lfirst(cell)));
	if (literals == NIL)
		return blank;
	return psprintf("%s OR %s", blank, sql_in_list(text_key(value, rules), literals));
}

/*
 * Return a condition that is true where the variable is missing, and is never NULL.  It may contain
 * OR, and has no parentheses around it.
 */
char *
sql_is_missing(const Variable *variable, const TextRules *rules)
{
	const Expression *expression = variable->expression;
	char *column = quote_column_name(variable_column(variable, 0));

	if (variable_is_combination(variable))
	{
		char *any = sql_is_missing(&expression->operands[0], rules);

		for (int i = 1; i < expression->noperands; i++)
			any = psprintf("%s OR %s", any, sql_is_missing(&expression->operands[i], rules));
		return any;
	}
	if (expression)
	{
		for (int i = 1; i < expression->noperands; i++)
			column = psprintf("%s IS NULL OR %s", column,
							  quote_column_name(expression->operands[i].name));
		return psprintf("%s IS NULL", column);
	}
	if (!variable->set && (kind_is_text(variable->kind) || variable->kind == KIND_OTHER))
		return text_is_missing_sql(column, rules);
	if (variable->kind == KIND_ARRAY && !variable->variant)
		return psprintf("%s IS NULL OR pg_catalog.array_position(%s, NULL) IS NOT NULL", column,
						column);
	return psprintf("%s IS NULL", column);
}

/* Is a category identified in SQL by level_key()?  An interval of cut() keeps its own name. */
bool
sql_key_is_level_key(const Variable *variable)
{
	return kind_is_text(variable->kind) &&
		   (!variable->expression || variable_is_combination(variable));
}

static bool
is_integer(const char *level)
{
	const char *digits = level + (level[0] == '-');

	return digits[0] != '\0' && digits[strspn(digits, "0123456789")] == '\0';
}

/*
 * Return an expression that identifies a category's level: a row has a level if this equals the
 * level's sql_level_literal().  "levels" are all the levels that the model knows.  For a
 * combination, use sql_combination_key().
 */
char *
sql_level_key(const Variable *variable, const char *const *levels, int nlevels,
			  const TextRules *rules)
{
	if (variable->expression)
		return sql_column(variable);
	if (kind_is_text(variable->kind) || variable->kind == KIND_OTHER)
		return text_key(sql_column(variable), rules);
	if (variable->kind == KIND_INTERVAL)
		return sql_number(variable, 0);

	/*
	 * If any level has a fraction, cast through text, so that the float4 0.1 equals the level 0.1
	 * and not 0.10000000149.  Whole numbers are compared as they are, since a float8 cannot hold
	 * every bigint.
	 */
	for (int i = 0; i < nlevels && variable->kind == KIND_NUMBER; i++)
	{
		if (levels[i][0] != '\0' && !is_integer(levels[i]))
			return psprintf("%s::pg_catalog.text::float", sql_column(variable));
	}
	return sql_column(variable);
}

/*
 * Return the key of a level of KIND_OTHER.  Such a type is compared as text, since it may have no
 * "=".  That text may depend on the session's settings, so the CASE gives the level the type of
 * "value", to be spelled likewise.
 */
static char *
other_level_key(const char *value, const char *level, const TextRules *rules)
{
	return text_key(
		psprintf("CASE WHEN false THEN %s ELSE %s END", value, quote_literal_cstr(level)), rules);
}

/*
 * Return the constant that sql_level_key() equals in the rows that have this level.  A quoted
 * literal has no cast, so that it takes the key's type.
 */
char *
sql_level_literal(const Variable *variable, const char *level, const TextRules *rules)
{
	if (sql_key_is_level_key(variable))
		return quote_literal_cstr(level_key(level, rules));
	if (variable->kind == KIND_OTHER)
		return other_level_key(sql_column(variable), level, rules);
	if (variable->kind == KIND_INTERVAL)
		return sql_constant(strtod(level, NULL));
	if (variable->kind == KIND_NUMBER && is_integer(level))
		return pstrdup(level);
	return quote_literal_cstr(level);
}

static bool
is_uuid(const char *level)
{
	return strlen(level) == 36 && strspn(level, "0123456789abcdef-") == 36;
}

/*
 * Is this level of a set found by comparing texts?  Otherwise the elements' own "=" gives the same
 * answer sooner.  For a type of KIND_OTHER that is known only if it is uuid: another may have no
 * "=", or tell apart values that are one level.
 */
static bool
set_compares_text(const Variable *variable, const char *level)
{
	return kind_is_text(variable->kind) || (variable->kind == KIND_OTHER && !is_uuid(level));
}

/* Return a set's elements as one text, in lower case, with the character U+0001 between them. */
static char *
joined_elements(const char *array)
{
	return psprintf("pg_catalog.lower(%s)",
					text_bytes(psprintf("pg_catalog.array_to_string(%s, E'\\x01')", array)));
}

/*
 * Return a text[] of the keys of a set's elements.  Trimming each element would take a sub-select,
 * so they are joined and split again.  sql_set_has_separator() finds the rows in which that goes
 * wrong.
 */
static char *
element_keys(const char *column, const TextRules *rules)
{
	char *texts = psprintf("%s::pg_catalog.text[]", column);

	if (rules->exact)
		return texts;
	return psprintf("pg_catalog.regexp_split_to_array(%s, %s)",
					trimmed_text(joined_elements(texts)),
					quote_literal_cstr(SPACE_PATTERN "\\x01" SPACE_PATTERN));
}

/*
 * Return a condition that is true where a set has an element of this level.  It may be NULL where
 * the set has none.  The set must not be one of intervals.
 */
char *
sql_set_contains(const Variable *variable, const char *level, const TextRules *rules)
{
	const char *column = sql_column(variable);
	const char *key;

	Assert(variable->kind != KIND_INTERVAL);
	if (variable->set == SET_OF_LEXEMES)
		return psprintf("%s = ANY (pg_catalog.tsvector_to_array(%s))", quote_literal_cstr(level),
						column);
	if (!set_compares_text(variable, level))
		return psprintf("%s = ANY (%s)", quote_literal_cstr(level), column);
	if (variable->kind == KIND_OTHER)
		return psprintf("%s = ANY (%s)", other_level_key(psprintf("%s[1]", column), level, rules),
						element_keys(column, rules));

	key = text_bytes(quote_literal_cstr(level_key(level, rules)));
	if (rules->exact)
		return psprintf("%s = ANY (%s)", key, element_keys(column, rules));

	/* Splitting is slow, and a search for the key spares most rows from it. */
	return psprintf("pg_catalog.strpos(%s, %s) > 0 AND %s = ANY (%s)", joined_elements(column), key,
					key, element_keys(column, rules));
}

/*
 * Return a condition that is true where an element contains the control character with which
 * sql_set_contains() joins them, or NULL if it does not join them to find this level.
 */
char *
sql_set_has_separator(const Variable *variable, const char *level, const TextRules *rules)
{
	if (variable->set == SET_OF_LEXEMES || !set_compares_text(variable, level) || rules->exact)
		return NULL;
	return psprintf(
		"pg_catalog.strpos(%s, E'\\x01') > 0",
		text_bytes(psprintf("pg_catalog.array_to_string(%s, '')", sql_column(variable))));
}
