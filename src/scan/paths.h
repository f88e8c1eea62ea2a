/*
 * paths.h
 *	  Offering the planner a fit node in place of an aggregation.
 */
#ifndef PGFIT_PATHS_H
#define PGFIT_PATHS_H

#include "nodes/pathnodes.h"

extern void fit_node_add_path(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
							  const GroupPathExtraData *extra);

#endif
