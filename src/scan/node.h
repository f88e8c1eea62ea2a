/*
 * node.h
 *	  The fit node, as the executor and EXPLAIN see it.
 */
#ifndef PGFIT_NODE_H
#define PGFIT_NODE_H

#include "nodes/extensible.h"

#define FIT_NODE_NAME "pgfit"

extern const CustomScanMethods fit_node_methods;

#endif
