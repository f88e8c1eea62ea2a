/*
 * combination.c
 *	  A category whose levels are the combinations of other categories' values, as in region:month.
 *
 * Its value is a text: the names of its operands' levels, with colons between.  So it has a level
 * only for each combination that occurs.  In an operand's text, a backslash goes before each colon
 * and backslash, so that no two combinations are spelled alike.  Stored models find their levels by
 * these texts, so the rule must never change.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "input/combination.h"

static void
append_escaped(StringInfo out, const char *text, int length)
{
	char *next;

	enlargeStringInfo(out, 2 * length);
	next = out->data + out->len;
	for (int i = 0; i < length; i++)
	{
		if (text[i] == ':' || text[i] == '\\')
			*next++ = '\\';
		*next++ = text[i];
	}
	out->len = (int) (next - out->data);
}

static void
append_operand(StringInfo out, const Variable *variable, Category category, const TextRules *rules)
{
	double order;

	if (category.form == CATEGORY_INTEGER && variable->kind == KIND_NUMBER)
	{
		enlargeStringInfo(out, MAXINT8LEN + 1);
		out->len += pg_lltoa(category.integer, out->data + out->len);
		return;
	}
	if (category.form != CATEGORY_TEXT)
	{
		const char *spelling = category_spelling(&category, variable, &order);

		category = category_of_text(spelling, strlen(spelling));
	}
	if (!rules->exact)
		text_trim(&category.text, &category.length);
	if (variable->kind >= KIND_TEXT)
		append_escaped(out, category.text, category.length);
	else
		appendBinaryStringInfo(out, category.text, category.length);
}

/*
 * Replace the contents of "text" by the combination of these values, one for each operand.  It is
 * not terminated.  Returns false if any of the values means a missing one.
 */
bool
combination_spell(StringInfo text, const Expression *combination, const Category *categories,
				  const TextRules *rules)
{
	resetStringInfo(text);
	for (int i = 0; i < combination->noperands; i++)
	{
		if (category_is_missing(&categories[i], &combination->operands[i], rules))
			return false;
		if (i > 0)
			appendStringInfoCharMacro(text, ':');
		append_operand(text, &combination->operands[i], categories[i], rules);
	}
	return true;
}

/*
 * Return the palloc'd spelling of the operand with which *text starts, and move *text to the next
 * operand.  The text is a combination from combination_spell(), or the rest of one.
 */
char *
combination_take_operand(const char **text, const Variable *operand)
{
	/* The colons in a time of day are not escaped. */
	int own_colons = operand->kind == KIND_TIMESTAMP || operand->kind == KIND_TIMESTAMPTZ ? 2 : 0;
	char *spelling = palloc(strlen(*text) + 1);
	const char *next = *text;
	int length = 0;

	for (; *next != '\0'; next++)
	{
		if (*next == ':' && own_colons-- == 0)
			break;
		if (*next == '\\' && next[1] != '\0')
			next++;
		spelling[length++] = *next;
	}
	spelling[length] = '\0';
	*text = next + (*next == ':');
	return spelling;
}
