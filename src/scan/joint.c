/*
 * joint.c
 *	  Fitting a model to rows that stay in the processes that read them.
 *
 * Each worker sends the contents of its accumulators, and the leader merges them into its own.
 * For plain least squares that is all.  For any other fit the leader sends back the levels, so
 * that every process arrives at the same terms.  Then the solver runs in the leader, and each
 * process makes each of its passes over its own rows.  An empty message tells the workers that the
 * fits are done.
 *
 * A penalized fit may turn out to have so many terms that the sparse solver should make it, and
 * that needs all the rows in one process.  So for such a fit the processes first pool their levels.
 * If those are too many, the workers drop what they have read, and the leader reads their pages
 * too.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "host/cores.h"
#include "scan/joint.h"
#include "scan/table.h"
#include "train/contents.h"
#include "train/pass_message.h"

/*
 * The time in nanoseconds to wake a worker and be woken by it, and the time to send one
 * cross-product and add it.
 */
#define ROUND_COST 100e3
#define PRODUCT_COST 3

/* With more terms than this, times classes, a penalized fit is not made jointly. */
#define MOST_JOINT_PENALIZED_TERMS 1000

/* How many cross-products go in one message.  Several such messages fit in a queue. */
#define PRODUCTS_AT_ONCE 4096

typedef enum Request
{
	REQUEST_OPEN, /* a fit's number and levels; the reply has the costs, or is empty for no rows */
	REQUEST_RUN	  /* a pass for the fit last opened; the reply is its result, then its products */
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

static bool
has_too_many_terms(const Encoder *encoder)
{
	const Spec *spec = encoder->seen.spec;
	int nclasses = list_length(encoder->dictionary.levels[spec->formula.ninputs]);

	return terms_count(&encoder->seen) * family_count_scores(spec->options.fit.family, nclasses) >
		   Min(MOST_JOINT_PENALIZED_TERMS, pgfit_max_terms);
}

/* Do this process's rows alone give some fit too many terms to be made jointly? */
bool
joint_is_outgrown(const Work *work, const FitGroup *group)
{
	for (int fit = 0; fit < work->job->nfits; fit++)
	{
		const Accumulator *accumulator = &group->accumulators[fit];

		if (accumulator->spec && options_allow_sparse(&accumulator->spec->options) &&
			has_too_many_terms(accumulator->encoder))
			return true;
	}
	return false;
}

static bool
may_outgrow(const Work *work)
{
	for (int fit = 0; fit < work->job->nfits; fit++)
	{
		if (options_allow_sparse(&work->specs[fit]->options))
			return true;
	}
	return false;
}

/* Append whether the rows have outgrown a joint fit and, if not, each penalized fit's levels. */
static void
write_sizes(StringInfo message, const Work *work, FitGroup *group)
{
	bool is_outgrown = joint_is_outgrown(work, group);

	pq_sendint32(message, is_outgrown);
	for (int fit = 0; fit < work->job->nfits && !is_outgrown; fit++)
	{
		Accumulator *accumulator = accumulator_complete(&group->accumulators[fit]);
		bool has_levels =
			accumulator->totals.nrows > 0 && options_allow_sparse(&accumulator->spec->options);

		pq_sendint32(message, has_levels);
		if (has_levels)
			contents_write_levels(message, accumulator->encoder);
	}
}

/* Add what write_sizes() wrote to an encoder for each fit.  Returns false if one is too large. */
static bool
merge_sizes(StringInfo message, Encoder **encoders, int nfits)
{
	if (wire_get_int(message, 0, 1))
		return false;
	for (int fit = 0; fit < nfits; fit++)
	{
		if (!wire_get_int(message, 0, 1))
			continue;
		contents_merge_levels(message, encoders[fit]);
		if (has_too_many_terms(encoders[fit]))
			return false;
	}
	return true;
}

/*
 * In the leader, once it has read its own rows, decide whether the fits can be made jointly, and
 * tell the workers.  If not, they expect nothing more, and the leader must read their rows itself.
 */
bool
joint_agree(const Work *work, FitGroup *group)
{
	int nfits = work->job->nfits;
	StringInfoData message;
	Encoder **encoders;
	bool is_joint;

	if (team_size(work->team) == 0 || !may_outgrow(work))
		return true;
	encoders = palloc(nfits * sizeof(Encoder *));
	for (int fit = 0; fit < nfits; fit++)
		encoders[fit] = encoder_create(work->specs[fit], CurrentMemoryContext);
	initStringInfo(&message);
	write_sizes(&message, work, group);
	is_joint = merge_sizes(&message, encoders, nfits);
	for (int member = 0; member < team_size(work->team); member++)
	{
		team_receive(work->team, member, &message);
		is_joint = is_joint && merge_sizes(&message, encoders, nfits);
	}
	initStringInfo(&message);
	pq_sendint32(&message, is_joint);
	team_broadcast(work->team, &message);
	return is_joint;
}

/* A worker's side of joint_agree(). */
static bool
await_agreement(const Work *work, FitGroup *group)
{
	StringInfoData message;

	if (!may_outgrow(work))
		return true;
	initStringInfo(&message);
	write_sizes(&message, work, group);
	team_send(work->team, 0, &message);
	team_receive(work->team, 0, &message);
	return wire_get_int(&message, 0, 1);
}

/*
 * All the processes multiply their last rows at the same time, before any waits for another.  That
 * includes a penalized fit's rows, which were kept only in case it outgrew a joint fit.
 */
static void
finish_reading(const Work *work, FitGroup *group)
{
	for (int fit = 0; fit < work->job->nfits && team_size(work->team) > 0; fit++)
	{
		Accumulator *accumulator = accumulator_complete(&group->accumulators[fit]);

		if (accumulator->spec && spec_can_condense(accumulator->spec))
			accumulator_require_products(accumulator);
		accumulator_condense(accumulator);
	}
}

/*
 * Does any fit make passes over the rows?  If none does, the workers can end while the leader
 * solves.
 */
bool
joint_makes_passes(const Work *work)
{
	for (int fit = 0; fit < work->job->nfits; fit++)
	{
		if (!spec_can_condense(work->specs[fit]))
			return true;
	}
	return false;
}

/* In the leader, once it has read its own rows, merge in what the workers know about theirs. */
void
joint_gather(const Work *work, FitGroup *group)
{
	finish_reading(work, group);
	for (int fit = 0; fit < work->job->nfits; fit++)
	{
		for (int member = 0; member < team_size(work->team); member++)
		{
			StringInfoData message;

			if (!team_receive(work->team, member, &message))
				continue;
			group_start_fit(work->job, group, fit, work->specs[fit]);
			contents_merge(&message, WIRE_FORMAT, &group->accumulators[fit], true,
						   sends_products(work->specs[fit]));
			wire_close(&message);
		}
	}
}

/*
 * Products may take hundreds of megabytes, so they go in pieces, straight from one matrix and into
 * the other.  The high parts come first, and then any low parts.
 */
static void
send_numbers(Team *team, double *numbers, Size count)
{
	for (Size done = 0; numbers && done < count; done += PRODUCTS_AT_ONCE)
		team_send(
			team, 0,
			&(StringInfoData){.data = (char *) (numbers + done),
							  .len = (int) (Min(count - done, PRODUCTS_AT_ONCE) * sizeof(double))});
}

static void
add_numbers(Team *team, int member, Symmetric *sum)
{
	for (Size done = 0; done < triangle(sum->order); done += PRODUCTS_AT_ONCE)
	{
		int count = (int) Min(triangle(sum->order) - done, PRODUCTS_AT_ONCE);
		StringInfoData piece;

		team_receive(team, member, &piece);
		Assert(piece.len == count * (int) sizeof(double));
		if (sum->lo)
			kernels->axpy_precise(count, 1, (const double *) piece.data, sum->hi + done,
								  sum->lo + done);
		else
			kernels->axpy(count, 1, (const double *) piece.data, sum->hi + done);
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
		add_numbers(joint->team, lfirst_int(cell), &joint->sum.products);
		if (joint->sum.products.lo)
			add_numbers(joint->team, lfirst_int(cell), &joint->sum.products);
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

	Assert(!pass_needs_all_rows(pass));
	initStringInfo(&request);
	pq_sendint32(&request, REQUEST_RUN);
	pass_write(&request, pass, source->nterms);
	foreach (cell, joint->members)
		team_send(joint->team, lfirst_int(cell), &request);
	pfree(request.data);

	pass_result_reset(&joint->sum, pass, source->nterms);
	if (joint->own)
	{
		cores_lent = list_length(joint->members);
		joint->own->run(joint->own, pass, result);
		cores_lent = 0;
		pass_result_merge(&joint->sum, result, pass, source->nterms);
	}
	else if (pass_takes_products(pass))
		joint->sum.products =
			symmetric_create(pass_products_order(pass, source->nterms), pass->precise);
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
		source->costs.products +=
			wire_get_double(&reply) + PRODUCT_COST * (double) triangle(source->nterms);
	}
	if (joint->members == NIL)
		source->local = joint->own->local;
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
serve_pass(Team *team, const Served *served, StringInfo request, StringInfo reply)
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
	team_send(team, 0, reply);
	Assert(result.products.order == 0 || pass.precise == (result.products.lo != NULL));
	send_numbers(team, result.products.hi, triangle(result.products.order));
	send_numbers(team, result.products.lo, triangle(result.products.order));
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

	if (!await_agreement(work, group))
	{
		ListCell *cell;

		/* The leader counts these rows when it reads them. */
		foreach (cell, work->tables)
			((Table *) lfirst(cell))->nvisible = ((Table *) lfirst(cell))->npassed = 0;
		return;
	}
	finish_reading(work, group);
	initStringInfo(&reply);
	for (int fit = 0; fit < work->job->nfits; fit++)
	{
		resetStringInfo(&reply);
		if (group->accumulators[fit].spec)
			contents_write(&reply, &group->accumulators[fit], sends_products(work->specs[fit]));
		team_send(work->team, 0, &reply);
	}
	while (joint_makes_passes(work) && team_receive(work->team, 0, &request))
	{
		resetStringInfo(&reply);
		caller = MemoryContextSwitchTo(per_fit);
		if (wire_get_int(&request, REQUEST_OPEN, REQUEST_RUN) == REQUEST_OPEN)
		{
			int fit = wire_get_int(&request, 0, work->job->nfits - 1);

			MemoryContextReset(per_fit);
			served = (Served){.accumulator = &group->accumulators[fit]};
			serve_opening(&served, &request, &reply);
			team_send(work->team, 0, &reply);
		}
		else if (served.source)
			serve_pass(work->team, &served, &request, &reply);
		else
			elog(ERROR, "a fit's worker was asked for a pass over no rows");
		MemoryContextSwitchTo(caller);
	}
}
