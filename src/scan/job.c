/*
 * job.c
 *	  What a fit node is to do, as nodes that the server can copy with a plan and send to a worker.
 */
#include "postgres.h"

#include "nodes/value.h"
#include "utils/builtins.h"

#include "scan/job.h"
#include "solve/family/table.h"

static List *
fit_to_list(const JobFit *fit)
{
	return list_concat(
		list_make3(list_make1_oid(fit->result_type),
				   list_make3_int(fit->returns_partial, fit->filter, family_number(fit->family)),
				   fit->inputs),
		list_make4(fit->formula, fit->options, fit->column_names, fit->column_types));
}

static JobFit
fit_from_list(const List *list)
{
	return (JobFit){.result_type = linitial_oid(linitial(list)),
					.returns_partial = linitial_int(lsecond(list)),
					.filter = lsecond_int(lsecond(list)),
					.family = family_numbered(lthird_int(lsecond(list))),
					.inputs = lthird(list),
					.formula = list_nth(list, 3),
					.options = list_nth(list, 4),
					.column_names = list_nth(list, 5),
					.column_types = list_nth(list, 6)};
}

/* The job as a list of nodes, which shares its parts. */
List *
job_to_list(const Job *job)
{
	List *fits = NIL;

	for (int i = 0; i < job->nfits; i++)
		fits = lappend(fits, fit_to_list(&job->fits[i]));
	return list_make4(
		fits, job->key_operators,
		list_make4_int(job->ngroup_targets, job->nworkers, job->npages, job->is_light),
		makeString(pstrdup(job->library)));
}

/* The inverse of job_to_list().  The result points into the list. */
Job *
job_from_list(const List *list)
{
	const List *fits = linitial(list);
	Job *job = palloc(sizeof(Job));

	*job = (Job){.nfits = list_length(fits),
				 .fits = palloc(list_length(fits) * sizeof(JobFit)),
				 .key_operators = lsecond(list),
				 .ngroup_targets = linitial_int(lthird(list)),
				 .nworkers = lsecond_int(lthird(list)),
				 .npages = lthird_int(lthird(list)),
				 .is_light = lfourth_int(lthird(list)),
				 .library = strVal(lfourth(list))};
	for (int i = 0; i < job->nfits; i++)
		job->fits[i] = fit_from_list(list_nth(fits, i));
	return job;
}

/*
 * Parse a fit's formula and options, in the current memory context.  Invalid ones raise an error.
 */
Spec *
job_fit_spec(const JobFit *fit)
{
	Columns columns = {list_length(fit->column_names),
					   palloc(list_length(fit->column_names) * sizeof(Column))};

	for (int i = 0; i < columns.count; i++)
		columns.items[i] = column_of_type(strVal(list_nth(fit->column_names, i)),
										  list_nth_oid(fit->column_types, i), i);
	return spec_create(fit->family,
					   fit->formula ? TextDatumGetCString(fit->formula->constvalue) : NULL,
					   fit->options ? DatumGetJsonbP(fit->options->constvalue) : NULL, columns);
}
