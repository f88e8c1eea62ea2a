/*
 * planning.h
 *	  Telling the planner which linear fits it may split among processes.
 */
#ifndef PGFIT_PLANNING_H
#define PGFIT_PLANNING_H

#include "nodes/pathnodes.h"

extern void planning_forbid_shipping_rows(PlannerInfo *root, Oid transition);

#endif
