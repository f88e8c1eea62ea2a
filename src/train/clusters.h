/*
 * clusters.h
 *	  Telling clusters apart by their ids, in bounded memory however many there are.
 */
#ifndef PGFIT_CLUSTERS_H
#define PGFIT_CLUSTERS_H

#include "formula/spec.h"
#include "rows/spool.h"
#include "solve/data/block.h"

typedef struct KnownId
{
	uint64 normalized; /* the hash of the id without case and padding */
	uint64 exact;	   /* the hash of the id as it is written */
} KnownId;

/* The text ids of a group's rows, kept to look for ambiguous ones.  Initialise it to zeros. */
typedef struct ClusterIds
{
	Spool *spool; /* NULL until the first id is kept */
	int64 count;

	/* Ids that were met lately, and so need be neither normalized nor kept again. */
	KnownId last[MAX_KEYS]; /* by cluster column */
	KnownId *recent;		/* NULL until the group has proved large */
} ClusterIds;

extern Size cluster_table_bytes(void);
extern void cluster_keys(ClusterIds *ids, Pool *pool, bool is_early, const Spec *spec, int column,
						 const Category *values, int count, uint64 *keys);
extern void cluster_ids_check(const ClusterIds *ids, const List *columns);

#endif
