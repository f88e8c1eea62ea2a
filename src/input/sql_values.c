/*
 * sql_values.c
 *	  SQL text that reads a column the way the reader does.
 *
 * The text must mean the same on another server.  So functions are qualified, types are spelled
 * with keywords ("float" is float8), names are always quoted, and text is compared as bytes.
 */
#include "postgres.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "input/sql_values.h"

/* What text_trim() removes.  Not every version understands \v. */
#define WHITE_SPACE "E' \\t\\n\\013\\f\\r'"

char *
sql_constant(double number)
{
	return psprintf(isfinite(number) ? "%s::float" : "'%s'::float",
					double_to_shortest_decimal(number));
}

/*
 * Plain SQL can raise an error only by a failing cast.  The message ends with a value from the row,
 * or the planner would try the cast at once.
 */
char *
sql_error(const char *message, const char *subject)
{
	return psprintf("(%s || (%s)::pg_catalog.text)::float", quote_literal_cstr(message), subject);
}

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

/* quote_identifier() knows only this version's keywords, and obeys a setting. */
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

/* An array's elements are counted from 0, whatever its lower bound. */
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
			/* Without a time zone, this is immutable and can go in an index. */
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

/* As level_key(): in the C collation, lower() changes only ASCII letters. */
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

/* A condition that is never NULL. */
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

char *
sql_level_key(const Variable *variable, const char *const *levels, int nlevels,
			  const TextRules *rules)
{
	if (kind_is_text(variable->kind))
		return text_key(variable, rules);
	if (variable->kind == KIND_INTERVAL)
		return sql_number(variable, 0);

	/* The real 0.1 is the level 0.1, so fractions go through text; a bigint must stay exact. */
	for (int i = 0; i < nlevels && variable->kind == KIND_NUMBER; i++)
	{
		if (levels[i][0] != '\0' && !is_integer(levels[i]))
			return psprintf("%s::pg_catalog.text::float", sql_column(variable));
	}
	return sql_column(variable);
}

/* A quoted literal takes the key's type. */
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
