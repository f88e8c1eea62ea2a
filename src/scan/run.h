/*
 * run.h
 *	  Doing a job, in the leader and in its workers.
 */
#ifndef PGFIT_RUN_H
#define PGFIT_RUN_H

#include "nodes/execnodes.h"

#include "scan/work.h"

extern Usage run_job(const Job *job, List *tables, PlanState *node, Tuplestorestate *results);
extern void run_worker(dsm_segment *segment, shm_toc *toc);

#endif
