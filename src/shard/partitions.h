/*
 * partitions.h
 *	  Rounds on a table that is local, or whose partitions postgres_fdw keeps on other servers.
 */
#ifndef PGFIT_PARTITIONS_H
#define PGFIT_PARTITIONS_H

#include "shard/query.h"

extern List *partitions_find(const ShardQuery *query);
extern void partitions_ask(const List *partitions, const char *call);

#endif
