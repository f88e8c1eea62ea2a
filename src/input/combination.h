/*
 * combination.h
 *	  A category whose levels are the combinations of other categories' values, as in region:month.
 */
#ifndef PGFIT_COMBINATION_H
#define PGFIT_COMBINATION_H

#include "lib/stringinfo.h"

#include "input/expression.h"
#include "input/value.h"

extern bool combination_spell(StringInfo text, const Expression *combination,
							  const Category *categories, const TextRules *rules);
extern char *combination_take_operand(const char **text, const Variable *operand);

#endif
