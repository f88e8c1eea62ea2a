/*
 * sql_combination.c
 *	  SQL text that finds the level of an absorbed combination, such as region:month.
 *
 * The SQL spells a row's combination as combination_spell() does.  It can spell text directly.  The
 * server's spelling of any other type may differ from ours or depend on a setting, so such a value
 * is looked up among those that occur in the model's levels.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "input/combination.h"
#include "input/sql_values.h"
#include "transform/sql_combination.h"
#include "transform/sql_tables.h"

/* Return SQL that puts a backslash before each colon and backslash in a text. */
static char *
escaped_sql(const char *text)
{
	return psprintf(
		"pg_catalog.replace(pg_catalog.replace(%s, E'\\\\', E'\\\\\\\\'), ':', E'\\\\:')", text);
}

/*
 * Return SQL for the key of the spelling that an operand's value has, or '' if it has none of them.
 * "spellings" may have repeats, and is overwritten.
 */
static char *
looked_up_sql(const Variable *operand, const char **spellings, int count, const TextRules *rules)
{
	List *literals = NIL;
	StringInfoData keys;

	qsort((void *) spellings, count, sizeof(char *), pg_qsort_strcmp);
	initStringInfo(&keys);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (i > 0 && strcmp(spellings[i], spellings[i - 1]) == 0)
			continue;
		literals = lappend(literals, sql_level_literal(operand, spellings[i], rules));
		appendStringInfo(&keys, "%s%s", i > 0 ? ", " : "",
						 quote_literal_cstr(level_key(spellings[i], rules)));
	}
	return psprintf("COALESCE((ARRAY[%s]::pg_catalog.text[])[1 + %s], '')", keys.data,
					sql_literal_index(sql_level_key(operand, spellings, count, rules), literals));
}

/*
 * Return a text expression that equals level_key() of a row's combination, if that is one of
 * "levels".  Otherwise it equals none of their keys, or is NULL.
 */
char *
sql_combination_key(const Variable *variable, const char *const *levels, int nlevels,
					const TextRules *rules)
{
	const Expression *combination = variable->expression;
	const char **rests = palloc(nlevels * sizeof(char *));
	const char **spellings = palloc(nlevels * sizeof(char *));
	StringInfoData sql;

	for (int level = 0; level < nlevels; level++)
		rests[level] = levels[level];
	initStringInfo(&sql);
	for (int i = 0; i < combination->noperands; i++)
	{
		const Variable *operand = &combination->operands[i];
		const char *key;

		for (int level = 0; level < nlevels; level++)
			spellings[level] = combination_take_operand(&rests[level], operand);
		key = kind_is_text(operand->kind) ? sql_level_key(operand, NULL, 0, rules)
										  : looked_up_sql(operand, spellings, nlevels, rules);
		appendStringInfo(&sql, "%s%s", i > 0 ? " || ':' || " : "",
						 operand->kind >= KIND_TEXT ? escaped_sql(key) : key);
	}
	return psprintf("(%s)", sql.data);
}
