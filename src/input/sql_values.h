/*
 * sql_values.h
 *	  SQL text that reads a column the way the reader does.
 */
#ifndef PGFIT_SQL_VALUES_H
#define PGFIT_SQL_VALUES_H

#include "input/value.h"

#define SQL_NULL "NULL::float"

extern char *sql_constant(double number);
extern char *sql_error(const char *message, const char *subject);
extern char *sql_in_list(const char *operand, const List *literals);

extern char *sql_column(const Variable *variable);
extern char *sql_array_length(const Variable *variable);
extern char *sql_number(const Variable *variable, int element);
extern char *sql_is_missing(const Variable *variable, const TextRules *rules);

extern bool sql_key_is_level_key(const Variable *variable);
extern char *sql_level_key(const Variable *variable, const char *const *levels, int nlevels,
						   const TextRules *rules);
extern char *sql_level_literal(const Variable *variable, const char *level, const TextRules *rules);
extern char *sql_set_contains(const Variable *variable, const char *level, const TextRules *rules);
extern char *sql_set_has_separator(const Variable *variable, const char *level,
								   const TextRules *rules);

#endif
