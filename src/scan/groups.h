/*
 * groups.h
 *	  The groups of a fit node, found by their keys.
 */
#ifndef PGFIT_GROUPS_H
#define PGFIT_GROUPS_H

#include "scan/job.h"
#include "train/accumulator.h"

typedef struct FitGroup
{
	Datum *values; /* of the job's group targets */
	bool *nulls;
	Accumulator accumulators[FLEXIBLE_ARRAY_MEMBER]; /* by fit; without a spec until it has a row */
} FitGroup;

/*
 * The groups whose keys have hashes from "first" to "last".  Processes share the groups out by
 * slices, and one whose groups do not fit in memory takes a slice at a time.
 */
typedef struct Slice
{
	uint32 first;
	uint32 last;
} Slice;

typedef struct Groups Groups;

/* Give one of a group's accumulators its spec, unless it has had it. */
static inline void
group_start_fit(const Job *job, FitGroup *group, int fit, const Spec *spec)
{
	Accumulator *accumulator = &group->accumulators[fit];

	if (likely(accumulator->spec))
		return;
	accumulator_set_spec(accumulator, spec);

	/*
	 * An accumulator that waits, with its rows in a backlog, cannot be merged with a worker's.
	 * Waiting saves memory only among many groups, so a job without keys never does.
	 */
	accumulator->waits &= job_has_keys(job);
}

extern Size groups_memory_limit(void);
extern Groups *groups_create(const Job *job, const List *targets, Slice slice);
extern FitGroup *groups_find(Groups *groups, const Datum *values, const bool *nulls, bool *is_new);
extern FitGroup *groups_only(Groups *groups);
extern bool groups_overflowed(const Groups *groups);
extern List *groups_list(const Groups *groups);
extern void groups_free(Groups *groups);

#endif
