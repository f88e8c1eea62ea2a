/*
 * job.h
 *	  What a fit node is to do: which fits to make, from which values, in which groups.
 *
 * The scan under the node has a list of "targets", which are the expressions that the fits and the
 * groups need and no others.  The job refers to them by their positions, from 0.  The node's own
 * rows have the targets that identify a group, which come first, and then each fit's result.
 */
#ifndef PGFIT_JOB_H
#define PGFIT_JOB_H

#include "nodes/primnodes.h"

#include "formula/spec.h"

/* One call of a training aggregate. */
typedef struct JobFit
{
	const Family *family; /* unless the options choose another */
	Oid result_type;
	bool returns_partial;
	Const *formula; /* NULL in the array form */
	Const *options; /* NULL if there are none */

	/* The columns that the aggregate would have been given, as String nodes and OIDs. */
	List *column_names;
	List *column_types;

	List *inputs; /* the target of each column in variables_columns() of the formula */
	int filter;	  /* the target of the FILTER clause, or -1 */
} JobFit;

typedef struct Job
{
	int nfits;
	JobFit *fits;

	/* The equality operator of each key.  Other targets that depend on the keys may follow them. */
	List *key_operators;
	int ngroup_targets;

	int npages;			 /* roughly, with those of out-of-line values; at least 1 */
	int nworkers;		 /* the most to use */
	bool is_light;		 /* workers would not repay their start, unless the values are compressed */
	const char *library; /* for the workers to load */
} Job;

static inline bool
job_has_keys(const Job *job)
{
	return job->key_operators != NIL;
}

extern List *job_to_list(const Job *job);
extern Job *job_from_list(const List *list);
extern Spec *job_fit_spec(const JobFit *fit);

#endif
