/*
 * sql_tables.c
 *	  SQL text that looks values up in constant tables.
 *
 * A table is one constant however long it is.  A CASE would have several nodes for each entry, and
 * the JIT compiles every node.  All the expressions here are immutable, count from 0, and are NULL
 * if their operand is.  They are in the current memory context.
 */
#include "postgres.h"

#include "common/shortest_dec.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "base/datums.h"
#include "transform/sql_tables.h"

static void
append_numbers(StringInfo sql, const double *numbers, int count)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

	appendStringInfoChar(sql, '{');
	for (int i = 0; i < count; i++)
	{
		if (i > 0)
			appendStringInfoChar(sql, ',');
		appendBinaryStringInfo(sql, digits, double_to_shortest_decimal_bufn(numbers[i], digits));
	}
	appendStringInfoString(sql, "}'::float[]");
}

/* Return the float8 at this index of a table, which must not be empty. */
char *
sql_table(const double *entries, int count, const char *index)
{
	StringInfoData sql;

	Assert(count > 0);
	initStringInfo(&sql);
	appendStringInfo(&sql, "('[0:%d]=", count - 1);
	append_numbers(&sql, entries, count);
	appendStringInfo(&sql, ")[%s]", index);
	return sql.data;
}

/* Likewise, for a table of integers. */
char *
sql_integer_table(const int *entries, int count, const char *index)
{
	StringInfoData sql;

	Assert(count > 0);
	initStringInfo(&sql);
	appendStringInfo(&sql, "('[0:%d]={", count - 1);
	for (int i = 0; i < count; i++)
		appendStringInfo(&sql, "%s%d", i > 0 ? "," : "", entries[i]);
	appendStringInfo(&sql, "}'::integer[])[%s]", index);
	return sql.data;
}

/* Return how many of some ascending thresholds a float8 has reached. */
char *
sql_bucket(const char *number, const double *thresholds, int count)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "pg_catalog.width_bucket(%s, '", number);
	append_numbers(&sql, thresholds, count);
	appendStringInfoChar(&sql, ')');
	return sql.data;
}

/*
 * Return the index of a text in a list of strings, or NULL if it is not there.  The table is a
 * jsonb object, whose keys are compared as bytes and found by binary search.
 */
char *
sql_text_index(const char *key, const List *texts)
{
	StringInfoData json;
	ListCell *cell;

	initStringInfo(&json);
	appendStringInfoChar(&json, '{');
	foreach (cell, texts)
	{
		json_key(&json, lfirst(cell));
		appendStringInfo(&json, "%d", foreach_current_index(cell));
	}
	appendStringInfoChar(&json, '}');
	return psprintf("pg_catalog.jsonb_object_field_text(%s, %s)::integer",
					quote_literal_cstr(json.data), key);
}

/*
 * Return the index of the SQL literal that a key of any type equals, or NULL if there is none.  The
 * array starts with a NULL of the key's type, from which the literals take theirs.
 */
char *
sql_literal_index(const char *key, const List *literals)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	appendStringInfo(&sql, "(pg_catalog.array_position(ARRAY[CASE WHEN false THEN %s END", key);
	foreach (cell, literals)
		appendStringInfo(&sql, ", %s", (const char *) lfirst(cell));
	appendStringInfo(&sql, "], %s, 2) - 2)", key);
	return sql.data;
}
