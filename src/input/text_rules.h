/*
 * text_rules.h
 *	  How the texts of categories are compared, and which of them mean a missing value.
 */
#ifndef PGFIT_TEXT_RULES_H
#define PGFIT_TEXT_RULES_H

#include "nodes/pg_list.h"

#include "input/variable.h"

/* The options "exact_text" and "missing". */
typedef struct TextRules
{
	bool exact;	   /* case and surrounding white space matter */
	List *missing; /* of level keys */
} TextRules;

/* Return the rules that apply to one variable's text, given those of the options. */
static inline const TextRules *
variable_rules(const Variable *variable, const TextRules *rules)
{
	static const TextRules as_it_is = {.exact = true};

	return variable->set == SET_OF_LEXEMES ? &as_it_is : rules;
}

extern void text_trim(const char **text, int *length);
extern bool text_is_missing(const char *text, int length, const TextRules *rules);
extern char *level_label(const char *spelling, const TextRules *rules);
extern bool is_level_key(const char *spelling, const TextRules *rules);
extern char *level_key(const char *spelling, const TextRules *rules);

#endif
