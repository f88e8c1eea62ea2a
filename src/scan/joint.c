/*
 * joint.c
 *	  Fitting a model to rows that stay in the processes that read them.
 *
 * Each worker sends the contents of its accumulators, and the leader merges them into its own.  For
 * plain least squares that is all.  For any other fit the leader sends back the levels, so that every
 * process arrives at the same terms.  Then the solver runs in the leader, and each process makes each
 * of its passes over its own rows.  An empty message tells the workers that the fits are done.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "host/cores.h"
#include "scan/joint.h"
#include "train/contents.h"
#include "train/pass_message.h"

/* In nanoseconds: waking a worker and being woken by it, and sending and adding one cross-product. */
#define ROUND_COST 100e3
#define PRODUCT_COST 10

typedef enum Request
{
	REQUEST_OPEN, /* a fit's number and levels; the reply has the costs, or is empty for no rows */
	REQUEST_RUN	  /* a pass for the fit last opened; the reply is its result */
} Request;

typedef struct Joint
{
	Remote remote; /* must be first */
	Team *team;
	int fit;
	Usage *usage;

	Source *own;	/* NULL if the leader has no rows */
	List *members;	/* those that have rows */
	PassResult sum; /* of the last pass */
} Joint;

/* A worker's rows for one fit. */
typedef struct Served
{
	Accumulator *accumulator;
	Ordering ordering;
	Source *source;
} Served;

static bool
sends_products(const Spec *spec)
{
	return spec->options.fit.family->least_squares;
}

/* In the leader, once it has read its own rows, merge in what the workers know about theirs. */
void
joint_gather(const Work *work, FitGroup *group)
{
	for (int fit = 0; fit < work->job->nfits; fit++)
	{
		for (int member = 0; member < team_size(work->team); member++)
		{
			StringInfoData message;

			if (!team_receive(work->team, member, &message))
				continue;
			group_start_fit(work->job, group, fit, work->specs[fit]);
			contents_merge(&message, WIRE_FORMAT, accumulator_complete(&group->accumulators[fit]),
						   true, sends_products(work->specs[fit]));
			wire_close(&message);
		}
	}
}

static void
add_replies(Joint *joint, const Pass *pass)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit replies", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	foreach (cell, joint->members)
	{
		StringInfoData reply;
		PassResult part;

		team_receive(joint->team, lfirst_int(cell), &reply);
		part = pass_result_read(&reply, pass, joint->remote.source.nterms);
		pass_result_merge(&joint->sum, &part, pass, joint->remote.source.nterms);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static void
run_pass(Source *source, const Pass *pass, PassResult *result)
{
	Joint *joint = (Joint *) source;
	StringInfoData request;
	ListCell *cell;

	joint->usage->npasses++;
	if (joint->members == NIL)
	{
		joint->own->run(joint->own, pass, result);
		return;
	}

	Assert(!pass_needs_order(pass));
	initStringInfo(&request);
	pq_sendint32(&request, REQUEST_RUN);
	pass_write(&request, pass, source->nterms);
	foreach (cell, joint->members)
		team_send(joint->team, lfirst_int(cell), &request);
	pfree(request.data);

	pass_result_free_vectors(&joint->sum);
	joint->sum = pass_result_create(source->nterms, pass->nscores);
	if (joint->own)
	{
		cores_lent = list_length(joint->members);
		joint->own->run(joint->own, pass, result);
		cores_lent = 0;
		pass_result_merge(&joint->sum, result, pass, source->nterms);
	}
	else if (pass_takes_products(pass))
		joint->sum.products = symmetric_create(pass_products_order(pass, source->nterms), pass->precise);
	add_replies(joint, pass);
	*result = joint->sum;
}

static void
request_opening(const Joint *joint, const Accumulator *accumulator)
{
	StringInfoData request;

	initStringInfo(&request);
	pq_sendint32(&request, REQUEST_OPEN);
	pq_sendint32(&request, joint->fit);
	contents_write_levels(&request, accumulator->encoder);
	team_broadcast(joint->team, &request);
}

static void
open_joint(Remote *remote, Accumulator *accumulator, const Ordering *ordering)
{
	Joint *joint = (Joint *) remote;
	Source *source = &remote->source;

	if (team_size(joint->team) > 0)
		request_opening(joint, accumulator);
	source->can_sample = true;
	source->run = run_pass;
	if (accumulator->rows.store.nrows > 0)
	{
		joint->own = accumulator_source(accumulator, ordering);
		source->costs = joint->own->costs;
	}
	for (int member = 0; member < team_size(joint->team); member++)
	{
		StringInfoData reply;

		if (!team_receive(joint->team, member, &reply))
			continue;
		joint->members = lappend_int(joint->members, member);
		source->costs.gradient += wire_get_double(&reply) + ROUND_COST;
		source->costs.products += wire_get_double(&reply) + PRODUCT_COST * (double) triangle(source->nterms);
	}
}

/*
 * As finish_model(), and count the passes.  "team" is NULL if the accumulator has all the rows.
 * Otherwise joint_gather() has been called, and the workers are waiting in joint_serve().
 */
Datum
joint_fit(Team *team, int fit, Accumulator *accumulator, ModelWriter *writer, Usage *usage)
{
	Joint joint = {.remote.open = open_joint, .team = team, .fit = fit, .usage = usage};

	return finish_model(accumulator, &joint.remote, writer);
}

/* Take on the leader's levels, and reply with the costs of a pass. */
static void
serve_opening(Served *served, StringInfo request, StringInfo reply)
{
	Accumulator *accumulator = served->accumulator;

	if (accumulator->rows.store.nrows == 0)
		return;
	contents_merge_levels(request, accumulator->encoder);
	ordering_settle(&served->ordering, accumulator->encoder, false);
	served->source = accumulator_source(accumulator, &served->ordering);
	pq_sendfloat8(reply, served->source->costs.gradient);
	pq_sendfloat8(reply, served->source->costs.products);
}

static void
serve_pass(const Served *served, StringInfo request, StringInfo reply)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit request", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	int nterms = served->source->nterms;
	Pass pass = pass_read(request, served->accumulator->spec->options.fit.family,
						  served->ordering.classes.nfitted, nterms);
	PassResult result;

	/* A source keeps some of what it allocates from one pass to the next. */
	MemoryContextSwitchTo(caller);
	served->source->run(served->source, &pass, &result);
	pass_result_write(reply, &result, &pass, nterms);
	symmetric_free(&result.products);
	MemoryContextDelete(scratch);
}

/* In a worker that has read its rows, do as the leader asks until the fits are done. */
void
joint_serve(const Work *work, FitGroup *group)
{
	MemoryContext per_fit =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit solver", ALLOCSET_DEFAULT_SIZES);
	StringInfoData request, reply;
	MemoryContext caller;
	Served served = {0};

	initStringInfo(&reply);
	for (int fit = 0; fit < work->job->nfits; fit++)
	{
		resetStringInfo(&reply);
		if (group->accumulators[fit].spec)
			contents_write(&reply, accumulator_complete(&group->accumulators[fit]),
						   sends_products(work->specs[fit]));
		team_send(work->team, 0, &reply);
	}
	while (team_receive(work->team, 0, &request))
	{
		resetStringInfo(&reply);
		caller = MemoryContextSwitchTo(per_fit);
		if (wire_get_int(&request, REQUEST_OPEN, REQUEST_RUN) == REQUEST_RUN)
			serve_pass(&served, &request, &reply);
		else
		{
			MemoryContextReset(per_fit);
			served.accumulator = &group->accumulators[wire_get_int(&request, 0, work->job->nfits - 1)];
			serve_opening(&served, &request, &reply);
		}
		MemoryContextSwitchTo(caller);
		team_send(work->team, 0, &reply);
	}
}
