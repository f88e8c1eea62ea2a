/*
 * query.h
 *	  The SQL with which a coordinator asks for a round.
 */
#ifndef PGFIT_QUERY_H
#define PGFIT_QUERY_H

#include "formula/spec.h"

/* The alias that a round's query must give to the rows that it reads. */
#define SHARD_ALIAS "pgfit_shard"

/* The parts of a round's query that are the same for every shard and every round. */
typedef struct ShardQuery
{
	Oid table;
	List *columns;	  /* the Columns that the fit reads */
	const char *call; /* the call of pgfit_answer, cut off before the request */
} ShardQuery;

extern ShardQuery *query_create(Oid table, const Spec *spec, Oid schema);
extern char *query_call(const ShardQuery *query, const bytea *request);
extern char *query_column_list(const ShardQuery *query);
extern char *query_table_name(Oid table);
extern void query_select(const char *sql, int nargs, Oid *types, Datum *values);

#endif
