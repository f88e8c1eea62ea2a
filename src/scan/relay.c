/*
 * relay.c
 *	  Passing rows from the workers that read them to a leader that needs them all.
 *
 * Folds, clusters and absorbed effects need the rows in one place, and a transform such as
 * imputation must see them all.  So must the sparse solver, which a penalized set is likely to
 * need.  For such a job the workers fetch, filter, decompress and convert the rows, and send each
 * reader's values.  The leader reads a few pages while they start, and then only adds their rows to
 * its accumulators.
 *
 * A message is a series of pieces.  Each has a Header, and then a snapshot of a row or a sheet.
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
	int sheet_rows; /* 0 for a single row */
} Header;

StaticAssertDecl(sizeof(Header) % sizeof(double) == 0,
				 "the snapshots after a header must be aligned");

struct Relay
{
	const Work *work;
	StringInfoData message;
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
			fit_is_clustered(&spec->options.fit) || spec->options.fit.search != SEARCH_NONE ||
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
	Relay *relay = palloc(sizeof(Relay));

	relay->work = work;
	initStringInfo(&relay->message);
	return relay;
}

static void
flush(Relay *relay)
{
	if (relay->message.len > 0)
		team_send(relay->work->team, 0, &relay->message);
	resetStringInfo(&relay->message);
}

static void
begin_piece(Relay *relay, Header header)
{
	if (relay->message.len >= MESSAGE_BYTES)
		flush(relay);
	appendBinaryStringInfo(&relay->message, (const char *) &header, sizeof(header));
}

/* Read a batch of one fit's rows, and send them sooner or later. */
void
relay_add(Relay *relay, int fit, Batch batch)
{
	Reader *reader = batch.coder->reader;

	for (int row = 0; row < batch.count; row++)
	{
		reader_begin(reader);
		batch.read(batch.argument, reader, row);
		begin_piece(relay, (Header){fit, 0});
		snapshot_take(&relay->message, reader);
	}
}

/* Do the same for a sheet, which must have some rows. */
void
relay_add_sheet(Relay *relay, int fit, const Sheet *sheet)
{
	begin_piece(relay, (Header){fit, sheet->count});
	snapshot_take_sheet(&relay->message, sheet);
}

/* Send the last rows, and then an empty message. */
void
relay_finish(Relay *relay)
{
	flush(relay);
	team_send(relay->work->team, 0, NULL);
}

/* Add a message's rows to the group, and return how many there were. */
static int
add_pieces(const Work *work, FitGroup *group, Coder **coders, const StringInfoData *message)
{
	const void *next = message->data;
	int nrows = 0;

	while (next != message->data + message->len)
	{
		Header header = *(const Header *) next;
		Accumulator *accumulator = &group->accumulators[header.fit];
		Coder *coder = coders[header.fit];

		next = (const Header *) next + 1;
		group_start_fit(work->job, group, header.fit, work->specs[header.fit]);
		if (header.sheet_rows == 0)
			accumulator_add(accumulator, accumulator->spec,
							(Batch){coder, 1, read_row, (void *) &next, NULL});
		else
		{
			Sheet *sheet = sheet_create(coder->reader, header.sheet_rows);

			next = snapshot_restore_sheet(next, sheet);
			accumulator_add_sheet(accumulator, coder, sheet);
		}
		nrows += Max(header.sheet_rows, 1);
	}
	return nrows;
}

/*
 * In the leader, add all the workers' rows to the job's one group.  The workers take strict turns,
 * so the same query adds the same rows in the same order every time.
 */
void
relay_receive(const Work *work, FitGroup *group)
{
	MemoryContext per_message =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit relay", BATCH_CONTEXT_SIZES);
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

		CHECK_FOR_INTERRUPTS();
		if (has_finished[member])
			continue;
		has_finished[member] = !team_receive(work->team, member, &message);
		if (has_finished[member])
		{
			nactive--;
			continue;
		}
		caller = MemoryContextSwitchTo(per_message);
		nrows += add_pieces(work, group, coders, &message);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_message);
		progress_reading(started, nrows);
	}
	MemoryContextDelete(per_message);
}
