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

#include "input/sql_values.h"

/* The characters that text_trim() removes.  Not every server version accepts \v for \013. */
#define WHITE_SPACE "E' \\t\\n\\013\\f\\r'"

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
 * Return a variable's column name in double quotes.  quote_identifier() will not do, since it
 * quotes only this server version's keywords, and its result depends on a setting.
 */
char *
sql_column(const Variable *variable)
{
	char *quoted = palloc(2 * strlen(variable->name) + 3);
	char *next = quoted;

	*next++ = '"';
	for (const char *c = variable->name; *c != '\0'; c++)
	{
		if (*c == '"')
			*next++ = '"';
		*next++ = *c;
	}
	*next++ = '"';
	*next = '\0';
	return quoted;
}

/*
 * Return the float8 that the reader would take from a variable's column.  For an array, "element"
 * chooses the element, counting from 0 whatever the array's lower bound.
 */
char *
sql_number(const Variable *variable, int element)
{
	const char *column = sql_column(variable);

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
			return psprintf("%s::float", column);
	}
}

static char *
text_bytes(const Variable *variable)
{
	return psprintf("%s::pg_catalog.text COLLATE pg_catalog.\"C\"", sql_column(variable));
}

static char *
trimmed_text(const Variable *variable)
{
	return psprintf("pg_catalog.btrim(%s, %s)", text_bytes(variable), WHITE_SPACE);
}

/* The SQL form of level_key().  In the C collation, lower() changes only ASCII letters. */
static char *
text_key(const Variable *variable, const TextRules *rules)
{
	if (rules->exact)
		return text_bytes(variable);
	return psprintf("pg_catalog.lower(%s)", trimmed_text(variable));
}

static char *
text_is_missing_sql(const Variable *variable, const TextRules *rules)
{
	char *blank = psprintf("COALESCE(%s, '') = ''", trimmed_text(variable));
	List *literals = NIL;
	ListCell *cell;

	foreach (cell, rules->missing)
		literals = lappend(literals, quote_literal_cstr(lfirst(cell)));
	if (literals == NIL)
		return blank;
	return psprintf("%s OR %s", blank, sql_in_list(text_key(variable, rules), literals));
}

/*
 * Return a condition that is true where the variable is missing, and is never NULL.  It may contain
 * OR, and has no parentheses around it.
 */
char *
sql_is_missing(const Variable *variable, const TextRules *rules)
{
	const char *column = sql_column(variable);

	if (kind_is_text(variable->kind))
		return text_is_missing_sql(variable, rules);
	if (variable->kind == KIND_ARRAY)
		return psprintf("%s IS NULL OR pg_catalog.array_position(%s, NULL) IS NOT NULL", column,
						column);
	return psprintf("%s IS NULL", column);
}

static bool
is_integer(const char *level)
{
	const char *digits = level + (level[0] == '-');

	return digits[0] != '\0' && digits[strspn(digits, "0123456789")] == '\0';
}

/*
 * Return an expression that identifies a category's level: a row has a level if this equals the
 * level's sql_level_literal().  "levels" are all the levels that the model knows.
 */
char *
sql_level_key(const Variable *variable, const char *const *levels, int nlevels,
			  const TextRules *rules)
{
	if (kind_is_text(variable->kind))
		return text_key(variable, rules);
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
 * Return the constant that sql_level_key() equals in the rows that have this level.  A quoted
 * literal has no cast, so that it takes the key's type.
 */
char *
sql_level_literal(const Variable *variable, const char *level, const TextRules *rules)
{
	if (kind_is_text(variable->kind))
		return quote_literal_cstr(level_key(level, rules));
	if (variable->kind == KIND_INTERVAL)
		return sql_constant(strtod(level, NULL));
	if (variable->kind == KIND_NUMBER && is_integer(level))
		return pstrdup(level);
	return quote_literal_cstr(level);
}
