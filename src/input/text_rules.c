/*
 * text_rules.c
 *	  How the texts of categories are compared, and which of them mean a missing value.
 *
 * A category's value has three texts.  Its spelling is what the user's column holds or, for
 * anything but text, one fixed way of writing the value.  The name that a model shows, from
 * level_label(), is the spelling without surrounding white space.  Its key is that name with ASCII
 * letters in lower case, and spellings with equal keys are one level.  Under the option
 * "exact_text" all three are the same.
 */
#include "postgres.h"

#include "input/text_rules.h"

static inline bool
is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Narrow *text and *length to leave out ASCII white space at both ends.  Nothing is copied. */
void
text_trim(const char **text, int *length)
{
	for (; *length > 0 && is_space(**text); (*length)--)
		(*text)++;
	while (*length > 0 && is_space((*text)[*length - 1]))
		(*length)--;
}

/*
 * Does this text mean a missing value?  It does if it is blank, or if the option "missing" lists
 * its key.  The text need not be terminated.
 */
bool
text_is_missing(const char *text, int length, const TextRules *rules)
{
	const char *trimmed = text;
	int trimmed_length = length;
	const char *key;
	ListCell *cell;

	text_trim(&trimmed, &trimmed_length);
	if (trimmed_length == 0 || rules->missing == NIL)
		return trimmed_length == 0;
	key = level_key(pnstrdup(text, length), rules);
	foreach (cell, rules->missing)
	{
		if (strcmp(key, lfirst(cell)) == 0)
			return true;
	}
	return false;
}

/* Return the name by which a model shows the level of this spelling, palloc'd. */
char *
level_label(const char *spelling, const TextRules *rules)
{
	int length = (int) strlen(spelling);

	if (!rules->exact)
		text_trim(&spelling, &length);
	return pnstrdup(spelling, length);
}

/* Is this spelling its own level_key()? */
bool
is_level_key(const char *spelling, const TextRules *rules)
{
	const char *c = spelling;

	if (rules->exact || *c == '\0')
		return true;
	while (*c != '\0' && !(*c >= 'A' && *c <= 'Z'))
		c++;
	return *c == '\0' && !is_space(*spelling) && !is_space(c[-1]);
}

/* Return the key that all the spellings of one level have in common, palloc'd. */
char *
level_key(const char *spelling, const TextRules *rules)
{
	char *key = level_label(spelling, rules);

	for (char *c = key; *c != '\0' && !rules->exact; c++)
		*c = (char) pg_ascii_tolower((unsigned char) *c);
	return key;
}
