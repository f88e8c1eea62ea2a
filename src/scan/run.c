/*
 * run.c
 *	  Doing a job, in the leader and in its workers.
 *
 * The processes share a job in one of three ways.  If it has keys, each reads all the rows, and
 * fits the groups in its own slice.  Otherwise they divide the pages, and either make each fit
 * together (joint.c) or send the rows to the leader (relay.c).  Each worker ends with a report of
 * its usage and its notices.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "executor/executor.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/notices.h"
#include "host/cores.h"
#include "scan/feed.h"
#include "scan/joint.h"
#include "scan/run.h"
#include "scan/table.h"
#include "train/partial.h"

/*
 * The leader reads about this many pages in the 4 ms that a worker takes to start.  Rows that are
 * compressed take far longer to read, so its head start is also held to a share of the pages.
 */
#define HEAD_START_PAGES 1000
#define LONGEST_HEAD_START 0.15

/* If the workers relay their rows, the leader has much more to do for each of its own. */
#define RELAY_HEAD_START 0.3

/* Where a process puts the node's rows. */
typedef struct Output
{
	Tuplestorestate *store;
	TupleTableSlot *slot;
	ModelWriter **writers; /* by fit; NULL for a partial */
	MemoryContext per_group;
} Output;

static const List *
targets_of(const Work *work)
{
	return work->tables ? ((Table *) linitial(work->tables))->targets : NIL;
}

static Output
create_output(const Work *work, Tuplestorestate *store)
{
	const Job *job = work->job;
	TupleDesc descriptor = CreateTemplateTupleDesc(job->ngroup_targets + job->nfits);
	Output output = {.store = store, .writers = palloc0(job->nfits * sizeof(ModelWriter *))};
	AttrNumber column = 1;

	for (int i = 0; i < job->ngroup_targets; i++)
		TupleDescInitEntry(descriptor, column++, NULL,
						   exprType((Node *) list_nth_node(TargetEntry, targets_of(work), i)->expr),
						   -1, 0);
	for (int i = 0; i < job->nfits; i++)
	{
		TupleDescInitEntry(descriptor, column++, NULL, job->fits[i].result_type, -1, 0);
		if (!job->fits[i].returns_partial)
			output.writers[i] = model_writer_create(job->fits[i].result_type, CurrentMemoryContext);
	}
	output.slot = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	output.per_group =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit group", ALLOCSET_DEFAULT_SIZES);
	return output;
}

/* Make a group's fits, and store its row.  "team" is as for joint_fit(). */
static void
output_group(Output *output, Work *work, FitGroup *group, Team *team)
{
	MemoryContext caller = MemoryContextSwitchTo(output->per_group);
	int first = work->job->ngroup_targets;
	Datum *values = output->slot->tts_values;
	bool *nulls = output->slot->tts_isnull;

	CHECK_FOR_INTERRUPTS();
	memcpy(values, group->values, first * sizeof(Datum));
	memcpy(nulls, group->nulls, first * sizeof(bool));
	for (int i = 0; i < work->job->nfits; i++)
	{
		Accumulator *accumulator = &group->accumulators[i];

		nulls[first + i] = !accumulator->spec;
		if (accumulator->spec)
			values[first + i] =
				output->writers[i]
					? joint_fit(team, i, accumulator, output->writers[i], &work->usage)
					: PointerGetDatum(partial_write(accumulator, true));
	}
	tuplestore_putvalues(output->store, output->slot->tts_tupleDescriptor, values, nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(output->per_group);
}

/*
 * Read the tables and fit the slice's groups; or, if they are too many, those of each half in
 * turn.
 */
static void
fit_slice(Work *work, Slice slice, Output *output)
{
	Groups *groups = groups_create(work->job, targets_of(work), slice);
	uint32 middle = slice.first + (slice.last - slice.first) / 2;
	bool overflowed;
	ListCell *cell;

	feed_groups(work, groups, NULL);
	overflowed = groups_overflowed(groups);
	foreach (cell, overflowed ? NIL : groups_list(groups))
		output_group(output, work, lfirst(cell), NULL);
	groups_free(groups);
	if (!overflowed)
		return;
	fit_slice(work, (Slice){slice.first, middle}, output);
	fit_slice(work, (Slice){middle + 1, slice.last}, output);
}

static void
fit_own_groups(Work *work, Output *output)
{
	double nhashes = PG_UINT32_MAX + 1.0;

	fit_slice(
		work,
		(Slice){(uint32) (work->from * nhashes), (uint32) ((uint64) (work->to * nhashes) - 1)},
		output);
}

/*
 * A worker keeps its rows until it has them all, since the leader is too busy to take them sooner.
 */
static void
send_groups(const Work *work, Output *output)
{
	while (tuplestore_gettupleslot(output->store, true, false, output->slot))
	{
		bool is_copy;
		MinimalTuple tuple = ExecFetchSlotMinimalTuple(output->slot, &is_copy);

		Assert(!is_copy);
		team_send(work->team, 0,
				  &(StringInfoData){.data = (char *) tuple, .len = (int) tuple->t_len});
	}
	team_send(work->team, 0, NULL);
}

static void
receive_groups(const Work *work, Output *output)
{
	StringInfoData message;

	for (int member = 0; member < team_size(work->team); member++)
	{
		while (team_receive(work->team, member, &message))
			tuplestore_puttupleslot(
				output->store,
				ExecStoreMinimalTuple((MinimalTuple) message.data, output->slot, false));
	}
}

/*
 * In the leader, read the pages that were the workers' part.  Those are known to have rows, even if
 * the leader's own part had none.
 */
static void
read_workers_pages(Work *work, Groups *groups)
{
	for (int i = 0; i < work->job->nfits; i++)
	{
		if (work->job->fits[i].filter < 0)
			group_start_fit(work->job, groups_only(groups), i, work->specs[i]);
	}
	work->from = work->to;
	work->to = 1;
	feed_groups(work, groups, NULL);
}

static void
lead_single_group(Work *work, Output *output, bool relays)
{
	Groups *groups = groups_create(work->job, NIL, (Slice){0, PG_UINT32_MAX});
	bool is_joint = !relays;

	feed_groups(work, groups, NULL);
	if (relays)
		relay_receive(work, groups_only(groups));
	else
	{
		is_joint = joint_agree(work, groups_only(groups));
		if (is_joint)
			joint_gather(work, groups_only(groups));
		else
			read_workers_pages(work, groups);
	}
	cores_lent = 0;
	output_group(output, work, groups_only(groups), is_joint ? work->team : NULL);
	if (is_joint && joint_makes_passes(work))
		team_broadcast(work->team, NULL);
	groups_free(groups);
}

static void
serve_single_group(const Work *work)
{
	Groups *groups = groups_create(work->job, NIL, (Slice){0, PG_UINT32_MAX});
	Relay *relay = relay_is_needed(work) ? relay_create(work) : NULL;

	feed_groups(work, groups, relay);
	if (relay)
		relay_finish(relay);
	else
		joint_serve(work, groups_only(groups));
	groups_free(groups);
}

static void
send_report(const Work *work)
{
	StringInfoData report;
	BufferUsage buffers;
	WalUsage wal;
	ListCell *cell;

	InstrEndParallelQuery(&buffers, &wal);
	initStringInfo(&report);
	pq_sendbytes(&report, (char *) &buffers, sizeof(buffers));
	pq_sendbytes(&report, (char *) &wal, sizeof(wal));
	pq_sendint64(&report, work->usage.npasses);
	pq_sendint64(&report, budget_spilled());

	/* With keys, the leader has counted the same rows. */
	foreach (cell, job_has_keys(work->job) ? NIL : work->tables)
	{
		pq_sendint64(&report, ((Table *) lfirst(cell))->nvisible);
		pq_sendint64(&report, ((Table *) lfirst(cell))->npassed);
	}
	notices_hand_over(&report);
	team_send(work->team, 0, &report);
}

static void
receive_report(Work *work, int member)
{
	StringInfoData report;
	BufferUsage buffers;
	WalUsage wal;
	ListCell *cell;

	team_receive(work->team, member, &report);
	pq_copymsgbytes(&report, (char *) &buffers, sizeof(buffers));
	pq_copymsgbytes(&report, (char *) &wal, sizeof(wal));
	InstrAccumParallelQuery(&buffers, &wal);
	work->usage.npasses += wire_get_count(&report);
	work->usage.spilled_bytes += wire_get_count(&report);
	foreach (cell, job_has_keys(work->job) ? NIL : work->tables)
	{
		((Table *) lfirst(cell))->nvisible += wire_get_count(&report);
		((Table *) lfirst(cell))->npassed += wire_get_count(&report);
	}
	notices_take_over(&report);
}

static Work
create_work(const Job *job, List *tables)
{
	Work work = {.job = job,
				 .specs = palloc(job->nfits * sizeof(Spec *)),
				 .tables = tables,
				 .snapshot = GetActiveSnapshot(),
				 .to = 1};

	for (int i = 0; i < job->nfits; i++)
		work.specs[i] = job_fit_spec(&job->fits[i]);
	return work;
}

/* A function that a worker calls may run a query, but cannot start workers of its own. */
static bool
wants_workers(const Job *job, const List *tables)
{
	return job->nworkers > 0 && tables != NIL && !IsParallelWorker() &&
		   (!job->is_light || table_starts_compressed(linitial(tables), GetActiveSnapshot()));
}

static Team *
launch_workers(const Job *job, const List *tables, PlanState *node)
{
	List *described = NIL;
	ListCell *cell;

	foreach (cell, tables)
		described = lappend(described, table_to_list(lfirst(cell), node));
	return team_launch(job->library, job->nworkers,
					   nodeToString(list_make2(job_to_list(job), described)));
}

/*
 * Tell each worker its part, now that it is known how many there are.  The leader's is the first.
 */
static void
divide_work(Work *work, bool relays)
{
	int nworkers = team_size(work->team);
	double head_start = Min(HEAD_START_PAGES / (double) work->job->npages, LONGEST_HEAD_START);

	/*
	 * The leader can read while the workers start, so it takes a larger part.  It does not if the
	 * fits are joint and make passes, since its extra rows would then slow every pass.
	 */
	work->to = relays ? RELAY_HEAD_START * head_start : 1.0 / (nworkers + 1);
	if (!relays && nworkers > 0 && !job_has_keys(work->job) && !joint_makes_passes(work))
		work->to += (1 - work->to) * head_start;
	for (int member = 0; member < nworkers; member++)
	{
		StringInfoData part;

		initStringInfo(&part);
		pq_sendfloat8(&part, work->to + (1 - work->to) * member / nworkers);
		pq_sendfloat8(&part, member == nworkers - 1
								 ? 1
								 : work->to + (1 - work->to) * (member + 1) / nworkers);
		team_send(work->team, member, &part);
	}
}

/*
 * Do a job under the active snapshot, and put the node's rows in "results".  "node" is the plan
 * node, for its parameters.  Everything else is allocated in the current memory context, which the
 * caller should then delete.  The workers have ended when this returns.
 */
Usage
run_job(const Job *job, List *tables, PlanState *node, Tuplestorestate *results)
{
	int64 spilled_before = budget_spilled();
	Team *team = NULL;
	Output output;
	bool relays;
	Work work;

	if (job_has_keys(job) && tables == NIL)
		return (Usage){0};

	if (wants_workers(job, tables))
		team = launch_workers(job, tables, node);
	work = create_work(job, tables);
	work.team = team;
	relays = team_size(team) > 0 && !job_has_keys(job) && relay_is_needed(&work);
	divide_work(&work, relays);

	output = create_output(&work, results);
	if (job_has_keys(job))
	{
		fit_own_groups(&work, &output);
		receive_groups(&work, &output);
	}
	else
		lead_single_group(&work, &output, relays);

	for (int member = 0; member < team_size(team); member++)
		receive_report(&work, member);
	work.usage.nworkers = team_size(team);
	work.usage.spilled_bytes += budget_spilled() - spilled_before;
	if (team)
		team_finish(team);
	return work.usage;
}

/* A worker's whole life.  The server has already given it the leader's transaction and snapshot. */
void
run_worker(dsm_segment *segment, shm_toc *toc)
{
	char *text;
	Team *team = team_join(segment, toc, &text);
	const List *description = stringToNode(text);
	List *tables = NIL;
	StringInfoData part;
	ListCell *cell;
	Work work;

	InstrStartParallelQuery();
	foreach (cell, (List *) lsecond(description))
		tables = lappend(tables, table_from_list(lfirst(cell)));
	work = create_work(job_from_list(linitial(description)), tables);
	work.team = team;
	team_receive(team, 0, &part);
	work.from = wire_get_double(&part);
	work.to = wire_get_double(&part);

	if (job_has_keys(work.job))
	{
		Output output = create_output(&work, tuplestore_begin_heap(false, false, work_mem));

		fit_own_groups(&work, &output);
		send_groups(&work, &output);
		tuplestore_end(output.store);
	}
	else
		serve_single_group(&work);
	send_report(&work);
	foreach (cell, tables)
		table_release(lfirst(cell));
}
