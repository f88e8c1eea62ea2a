/*
 * work.h
 *	  What one process needs in order to do its part of a job.
 */
#ifndef PGFIT_WORK_H
#define PGFIT_WORK_H

#include "utils/memutils.h"
#include "utils/snapshot.h"

#include "scan/job.h"
#include "scan/team.h"

/*
 * The sizes for a memory context that is reset after each page or message.  Its first block holds
 * all that most of those need, so a reset seldom gives memory back to malloc.
 */
#define BATCH_CONTEXT_SIZES ((Size) 256 * 1024), ((Size) 256 * 1024), ALLOCSET_DEFAULT_MAXSIZE

/* What a job has taken, for EXPLAIN. */
typedef struct Usage
{
	int nworkers;
	int64 npasses;
	int64 spilled_bytes;
} Usage;

typedef struct Work
{
	const Job *job;
	const Spec **specs; /* by fit */
	List *tables;		/* of Table */
	Snapshot snapshot;
	Team *team; /* NULL if this process is alone */
	Usage usage;

	/* This process's part of the pages, or of the groups' hashes, on a scale from 0 to 1. */
	double from;
	double to;
} Work;

#endif
