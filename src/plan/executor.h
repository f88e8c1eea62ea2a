/*
 * executor.h
 *	  Watching the queries that the executor runs.
 */
#ifndef PGFIT_EXECUTOR_H
#define PGFIT_EXECUTOR_H

#include "fmgr.h"
#include "nodes/execnodes.h"

extern void executor_install(void);
extern PlanState *executor_claim_plan(const FmgrInfo *flinfo);

#endif
