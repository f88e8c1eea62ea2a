/*
 * sql_tables.h
 *	  SQL text that looks values up in constant tables.
 */
#ifndef PGFIT_SQL_TABLES_H
#define PGFIT_SQL_TABLES_H

#include "nodes/pg_list.h"

extern char *sql_table(const double *entries, int count, const char *index);
extern char *sql_integer_table(const int *entries, int count, const char *index);
extern char *sql_bucket(const char *number, const double *thresholds, int count);
extern char *sql_text_index(const char *key, const List *texts);
extern char *sql_literal_index(const char *key, const List *literals);

#endif
