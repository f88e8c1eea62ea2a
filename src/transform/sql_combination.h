/*
 * sql_combination.h
 *	  SQL text that finds the level of an absorbed combination, such as region:month.
 */
#ifndef PGFIT_SQL_COMBINATION_H
#define PGFIT_SQL_COMBINATION_H

#include "input/value.h"

extern char *sql_combination_key(const Variable *variable, const char *const *levels, int nlevels,
								 const TextRules *rules);

#endif
