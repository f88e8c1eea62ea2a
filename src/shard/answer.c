/*
 * answer.c
 *	  A shard's side of a round: an aggregate over its rows.
 *
 * Rows arrive through the ordinary training path.  To answer a request for a pass, the shard first
 * adopts the levels of the whole table, so that its terms are the same as the coordinator's.  It
 * then runs the pass over a few megabytes of rows at a time, and keeps only the sums.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/settings.h"
#include "call/calls.h"
#include "call/site.h"
#include "shard/answer.h"
#include "shard/protocol.h"
#include "train/contents.h"
#include "train/partial.h"
#include "train/pass_message.h"

#define ARG_REQUEST 4

/*
 * A pass is run when the stored rows exceed the size of its sums by this much.  That is enough rows
 * to repay the cost of setting it up, and few enough to stay in cache.
 */
#define PASS_BYTES (6 * 1024 * 1024)

struct Answer
{
	Training training; /* must be first */
	RequestKind kind;
	SiteKind site_kind; /* with the family that the request names */

	/* The rest is used only for REQUEST_PASS. */
	Pass pass;
	int nterms;
	int nlevels; /* how many levels and classes the request listed */
	Reply reply;
};

static RequestHeader
open_request(StringInfo message, FunctionCallInfo fcinfo)
{
	wire_require(!PG_ARGISNULL(ARG_REQUEST), "It is NULL.");
	return request_open(message, PG_GETARG_BYTEA_PP(ARG_REQUEST));
}

/*
 * Change a setting as SET LOCAL would, since postgres_fdw has no way to send that command.  If the
 * user may not change the setting on this server, it keeps its value.
 */
static void
adopt_setting(const char *name, int value, int present_value)
{
	if (value != present_value)
		set_config_option(name, psprintf("%d", value), superuser() ? PGC_SUSET : PGC_USERSET,
						  PGC_S_SESSION, GUC_ACTION_LOCAL, true, DEBUG1, false);
}

/*
 * Read the request's header and adopt the coordinator's limits.  This must come before the formula
 * is parsed, since that already checks pgfit.max_terms.
 */
static RequestHeader
accept_request(FunctionCallInfo fcinfo)
{
	StringInfoData message;
	RequestHeader header = open_request(&message, fcinfo);

	adopt_setting("pgfit.work_mem", header.work_mem, pgfit_work_mem);
	adopt_setting("pgfit.max_terms", header.max_terms, pgfit_max_terms);
	return header;
}

static int
count_levels(const Accumulator *accumulator)
{
	int count = 0;

	for (int v = 0; v <= accumulator->spec->formula.ninputs; v++)
		count += list_length(accumulator->encoder->dictionary.levels[v]);
	return count;
}

/*
 * Read the body of the request.  The call site calls this once the accumulator has its spec, and
 * before it adds the first row.
 */
static void
start_answer(Training *training, FunctionCallInfo fcinfo)
{
	Answer *answer = (Answer *) training;
	Accumulator *accumulator = &training->accumulator;
	const Family *family = accumulator->spec->options.fit.family;
	MemoryContext caller = MemoryContextSwitchTo(accumulator->context);
	StringInfoData message;
	Ordering ordering;

	partial_require_options(accumulator->spec, "a sharded fit");
	open_request(&message, fcinfo);
	accumulator_require_products(accumulator);
	accumulator->condenses = answer->kind != REQUEST_PASS;
	accumulator->keeps_checksum = !family->least_squares;
	if (answer->kind == REQUEST_PASS)
	{
		wire_require(!family->least_squares, "It asks for a pass, which this fit does not make.");
		contents_merge_levels(&message, accumulator->encoder);
		ordering_settle(&ordering, accumulator->encoder, false);
		answer->nlevels = count_levels(accumulator);
		answer->nterms = ordering.design.nterms;
		answer->pass = pass_read(&message, family, ordering.classes.nfitted, answer->nterms);

		/* A shard sees only some of the rows. */
		wire_require(!pass_needs_all_rows(&answer->pass), "It asks for the rows in order.");
		reply_reset(&answer->reply, &answer->pass, answer->nterms);
	}
	wire_close(&message);
	MemoryContextSwitchTo(caller);
}

/* Run the pass over the rows that are stored, add its sums to the reply, and drop the rows. */
static void
pass_over_stored_rows(Answer *answer)
{
	Accumulator *accumulator = &answer->training.accumulator;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit pass", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Ordering ordering;
	PassResult result;
	Source *source;

	Assert(answer->kind == REQUEST_PASS);

	/* A level that the request did not list must have been written since the first round. */
	if (count_levels(accumulator) != answer->nlevels)
		report_changed_rows();
	ordering_settle(&ordering, accumulator->encoder, false);
	source = accumulator_source(accumulator, &ordering);
	source->run(source, &answer->pass, &result);
	pass_result_merge(&answer->reply.result, &result, &answer->pass, answer->nterms);
	store_clear(&accumulator->rows.store);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/*
 * The executor keeps an aggregate's memory until the query ends, and one process may answer for
 * hundreds of partitions.  So each state has a context of its own, for answer_finish() to delete.
 */
static Answer *
create_answer(FunctionCallInfo fcinfo)
{
	MemoryContext context =
		AllocSetContextCreate(aggregate_context(fcinfo), "pgfit answer", ALLOCSET_DEFAULT_SIZES);
	Answer *answer = (Answer *) training_create(sizeof(Answer), context, GetCurrentTimestamp());
	RequestHeader header = accept_request(fcinfo);

	answer->kind = header.kind;
	answer->site_kind =
		(SiteKind){.family = header.family, .formula_is_utf8 = true, .start = start_answer};
	return answer;
}

/*
 * Add a row to the state in argument 0, creating that if it is NULL, and return the state.  The
 * arguments are those of the transition function of pgfit_answer.  A malformed request is an error.
 */
Answer *
answer_add_row(FunctionCallInfo fcinfo)
{
	Answer *answer;

	if (PG_ARGISNULL(0))
		fcinfo->args[0] = (NullableDatum){.value = PointerGetDatum(create_answer(fcinfo))};
	answer = (Answer *) PG_GETARG_POINTER(0);
	site_add_row(fcinfo, &answer->site_kind);
	if (answer->kind == REQUEST_PASS &&
		store_bytes(&answer->training.accumulator.rows.store) >
			PASS_BYTES + (int64) (sizeof(double) * triangle(answer->reply.result.products.order)))
		pass_over_stored_rows(answer);
	return answer;
}

static bytea *
write_answer(Answer *answer)
{
	Accumulator *accumulator = &answer->training.accumulator;

	if (!accumulator->spec)
		return NULL;
	if (answer->kind != REQUEST_PASS)
		return partial_write(accumulator, false);
	if (accumulator->rows.store.nrows > 0)
		pass_over_stored_rows(answer);
	answer->reply.nrows = accumulator->totals.nrows;
	answer->reply.checksum = accumulator->totals.checksum;
	return reply_write(&answer->reply, &answer->pass, answer->nterms);
}

/*
 * Return the answer's bytes in the current memory context, or NULL if the shard has no rows.  This
 * frees the state, so it can be called only once.
 */
bytea *
answer_finish(Answer *answer)
{
	bytea *bytes = write_answer(answer);

	MemoryContextDelete(answer->training.accumulator.context);
	return bytes;
}
