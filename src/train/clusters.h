/*
 * clusters.h
 *	  Telling clusters apart by their ids, in bounded memory however many there are.
 */
#ifndef PGFIT_CLUSTERS_H
#define PGFIT_CLUSTERS_H

#include "formula/spec.h"
#include "rows/spool.h"

/* The text ids of a group's rows, kept to look for ambiguous ones.  Initialise it to zeros. */
typedef struct ClusterIds
{
	Spool *spool; /* NULL until the first id is kept */
	int64 count;
	uint64 last; /* the hash of the id last kept */
} ClusterIds;

extern uint64 cluster_key(ClusterIds *ids, Pool *pool, const Spec *spec, const Reader *reader);
extern void cluster_ids_check(const ClusterIds *ids, const char *column);

#endif
