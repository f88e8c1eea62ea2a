/*
 * citus.h
 *	  Rounds on a table that Citus distributes.
 */
#ifndef PGFIT_CITUS_H
#define PGFIT_CITUS_H

#include "shard/query.h"

typedef struct CitusTasks CitusTasks;

extern bool citus_is_installed(void);
extern CitusTasks *citus_find_tasks(const ShardQuery *query);
extern void citus_ask(const CitusTasks *tasks, const char *call);

#endif
