/*
 * calls.h
 *	  Recognising the training aggregates in a query that is being planned.
 */
#ifndef PGFIT_SCAN_CALLS_H
#define PGFIT_SCAN_CALLS_H

#include "nodes/pathnodes.h"

#include "scan/job.h"

extern bool describe_training_call(PlannerInfo *root, const Aggref *call, Job *job, JobFit *fit,
								   List **targets);
extern bool training_call_may_need_rows(const Aggref *call);

#endif
