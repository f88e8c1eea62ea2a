/*
 * relay.c
 *	  Passing rows from the workers that read them to a leader that needs them all.
 *
 * Folds, clusters and absorbed effects need the rows in one place, and a transform such as
 * imputation must see them all.  So must the sparse solver, which a penalized set is likely to
 * need.  For such a job the workers fetch, filter, decompress and convert the rows, and send each
 * reader's values.  Meanwhile the leader does nothing but add those to its accumulators.
 *
 * A message has a Header, and then a snapshot of each of some rows for one fit.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/settings.h"
#include "host/progress.h"
#include "input/snapshot.h"
#include "scan/relay.h"

/* Several messages of this size fit in a queue, so that neither end waits for the other. */
#define MESSAGE_BYTES (24 * 1024)

typedef struct Header
{
	int fit;
	int nrows;
} Header;

StaticAssertDecl(sizeof(Header) % sizeof(double) == 0,
				 "the snapshots after a header must be aligned");

struct Relay
{
	const Work *work;
	StringInfoData messages[FLEXIBLE_ARRAY_MEMBER]; /* by fit */
};

/* Must the job's rows all go to the leader?  Otherwise see joint.c. */
bool
relay_is_needed(const Work *work)
{
	/* A joint fit sends its cross-products in one message, which cannot exceed a gigabyte. */
	if (condensed_bytes(2 * pgfit_max_terms) > MaxAllocSize / 10 * 9)
		return true;
	for (int i = 0; i < work->job->nfits; i++)
	{
		const Spec *spec = work->specs[i];

		if (spec->formula.needs_all_rows || spec->formula.nabsorbed > 0 ||
			spec->options.fit.clustered || spec->options.fit.search != SEARCH_NONE ||
			(spec->formula.nsets > 0 && options_allow_sparse(&spec->options)))
			return true;
	}
	return false;
}

/* "next" points to the place in a message where the next row starts. */
static void
read_row(void *next, Reader *reader, int row pg_attribute_unused())
{
	const void **place = (const void **) next;

	*place = snapshot_restore(*place, reader);
}

/* In a worker, prepare to send rows to the leader.  End with relay_finish(). */
Relay *
relay_create(const Work *work)
{
	Relay *relay = palloc(offsetof(Relay, messages) + work->job->nfits * sizeof(StringInfoData));

	relay->work = work;
	for (int i = 0; i < work->job->nfits; i++)
	{
		initStringInfo(&relay->messages[i]);
		appendBinaryStringInfo(&relay->messages[i], (const char *) &(Header){.fit = i},
							   sizeof(Header));
	}
	return relay;
}

static void
flush(Relay *relay, StringInfo message)
{
	if (((Header *) message->data)->nrows > 0)
		team_send(relay->work->team, 0, message);
	((Header *) message->data)->nrows = 0;
	message->len = sizeof(Header);
}

/* Read a batch of one fit's rows, and send them sooner or later. */
void
relay_add(Relay *relay, int fit, Batch batch)
{
	StringInfo message = &relay->messages[fit];
	Reader *reader = batch.coder->reader;

	for (int row = 0; row < batch.count; row++)
	{
		reader_begin(reader);
		batch.read(batch.argument, reader, row);
		snapshot_take(message, reader);
		((Header *) message->data)->nrows++;
		if (message->len >= MESSAGE_BYTES)
			flush(relay, message);
	}
}

/* Send the last rows, and then an empty message. */
void
relay_finish(Relay *relay)
{
	for (int i = 0; i < relay->work->job->nfits; i++)
		flush(relay, &relay->messages[i]);
	team_send(relay->work->team, 0, NULL);
}

/*
 * In the leader, add all the workers' rows to the job's one group.  The workers take strict turns,
 * so the same query adds the same rows in the same order every time.
 */
void
relay_receive(const Work *work, FitGroup *group)
{
	MemoryContext per_message =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit relay", ALLOCSET_DEFAULT_SIZES);
	Coder **coders = palloc(work->job->nfits * sizeof(Coder *));
	bool *has_finished = palloc0(team_size(work->team) * sizeof(bool));
	TimestampTz started = GetCurrentTimestamp();
	int nactive = team_size(work->team);
	int64 nrows = 0;

	for (int i = 0; i < work->job->nfits; i++)
		coders[i] = spec_create_coder(work->specs[i]);
	for (int member = 0; nactive > 0; member = (member + 1) % team_size(work->team))
	{
		StringInfoData message;
		MemoryContext caller;
		const void *next;
		Header header;

		CHECK_FOR_INTERRUPTS();
		if (has_finished[member])
			continue;
		has_finished[member] = !team_receive(work->team, member, &message);
		if (has_finished[member])
		{
			nactive--;
			continue;
		}
		header = *(const Header *) message.data;
		next = message.data + sizeof(Header);
		group_start_fit(work->job, group, header.fit, work->specs[header.fit]);
		caller = MemoryContextSwitchTo(per_message);
		accumulator_add(&group->accumulators[header.fit], work->specs[header.fit],
						(Batch){coders[header.fit], header.nrows, read_row, (void *) &next, NULL});
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_message);
		progress_reading(started, nrows += header.nrows);
	}
	MemoryContextDelete(per_message);
}
