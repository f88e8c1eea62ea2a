/*
 * answer.c
 *	  A shard's side of a round: an aggregate over its rows.
 *
 * Rows come in through the ordinary training path.  For a pass, the shard first takes on the
 * levels of the whole table, so that it arrives at the coordinator's terms; then it runs the pass
 * over a few megabytes of rows at a time, and keeps only the sums.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "call/calls.h"
#include "base/settings.h"
#include "shard/answer.h"
#include "shard/protocol.h"
#include "train/finish.h"
#include "train/partial.h"
#include "call/site.h"

#define ARG_REQUEST 4

/* Enough rows to repay the setting up of a pass, and few enough to stay in cache. */
#define BATCH_BYTES (6 * 1024 * 1024)

typedef struct Answer
{
	RequestKind kind;
	Pass pass;
	int nterms;
	int nlevels; /* that the request listed, over all variables */
	Reply reply;
} Answer;

static RequestHeader
open_request(StringInfo message, FunctionCallInfo fcinfo)
{
	wire_require(!PG_ARGISNULL(ARG_REQUEST), "It is NULL.");
	return request_open(message, PG_GETARG_BYTEA_PP(ARG_REQUEST));
}

/*
 * Act as SET LOCAL would, for postgres_fdw has no way to send that.  If the user may not change
 * the setting on this server, it keeps its value.
 */
static void
adopt_setting(const char *name, int value, int present_value)
{
	if (value != present_value)
		set_config_option(name, psprintf("%d", value), superuser() ? PGC_SUSET : PGC_USERSET,
						  PGC_S_SESSION, GUC_ACTION_LOCAL, true, DEBUG1, false);
}

/* Take on the coordinator's limits, which already apply to the parsing of the formula. */
static RequestKind
accept_request(FunctionCallInfo fcinfo)
{
	StringInfoData message;
	RequestHeader header = open_request(&message, fcinfo);

	adopt_setting("pgfit.work_mem", header.work_mem, pgfit_work_mem);
	adopt_setting("pgfit.max_terms", header.max_terms, pgfit_max_terms);
	return header.kind;
}

static int
count_levels(const State *state)
{
	int count = 0;

	for (int v = 0; v <= state->spec->formula.ninputs; v++)
		count += list_length(state->encoder.dictionary.levels[v]);
	return count;
}

static void
start_answer(State *state, FunctionCallInfo fcinfo)
{
	MemoryContext caller = MemoryContextSwitchTo(state->context);
	Answer *answer = state->answer = palloc0(sizeof(Answer));
	StringInfoData message;
	Ordering ordering;

	partial_require_options(&state->spec->options, "a sharded fit");
	answer->kind = open_request(&message, fcinfo).kind;
	state->folds = answer->kind != REQUEST_PASS;
	state->keeps_checksum = answer->kind != REQUEST_LINEAR_PARTIAL;
	if (answer->kind == REQUEST_PASS)
	{
		wire_require(state->spec->options.fit.family != FAMILY_LINEAR, "It is for a logistic fit.");
		partial_merge_domains(&message, &state->encoder);
		ordering_settle(&ordering, &state->encoder, false);
		answer->nlevels = count_levels(state);
		answer->nterms = ordering.design.nterms;
		answer->pass = pass_read(&message, state->spec->options.fit.family,
								 ordering.classes.nfitted, answer->nterms);
		answer->reply = reply_create(&answer->pass, answer->nterms);
	}
	wire_close(&message);
	MemoryContextSwitchTo(caller);
}

static void
pass_over_batch(State *state)
{
	Answer *answer = state->answer;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit pass", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Ordering ordering;
	PassResult result;
	Source *source;

	if (count_levels(state) != answer->nlevels)
		report_changed_rows();
	ordering_settle(&ordering, &state->encoder, false);
	source = finish_local_source(state, &ordering);
	source->run(source, &answer->pass, &result);
	reply_add_result(&answer->reply, &result, answer->pass.nscores * answer->nterms);
	store_clear(&state->rows.store);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/*
 * The executor keeps an aggregate's memory until the query ends, and one process may answer for
 * hundreds of partitions.  So each state has a context of its own, for answer_finish() to delete.
 */
static State *
create_state(FunctionCallInfo fcinfo)
{
	MemoryContext context =
		AllocSetContextCreate(aggregate_context(fcinfo), "pgfit answer", ALLOCSET_DEFAULT_SIZES);

	return state_create(context, GetCurrentTimestamp());
}

/* The transition function of pgfit_answer. */
State *
answer_add_row(FunctionCallInfo fcinfo)
{
	static const SiteKind linear = {.formula_is_utf8 = true, .start = start_answer};
	static const SiteKind logistic = {
		.logistic = true, .formula_is_utf8 = true, .start = start_answer};
	State *state = PG_ARGISNULL(0) ? NULL : (State *) PG_GETARG_POINTER(0);
	RequestKind kind = state && state->answer ? state->answer->kind : accept_request(fcinfo);
	Answer *answer;

	if (!state)
		fcinfo->args[0] = (NullableDatum){.value = PointerGetDatum(create_state(fcinfo))};
	state = site_add_row(fcinfo, kind == REQUEST_LINEAR_PARTIAL ? &linear : &logistic);
	answer = state->answer;
	if (answer && answer->kind == REQUEST_PASS &&
		store_bytes(&state->rows.store) >
			BATCH_BYTES + (int64) (sizeof(double) * triangle(answer->reply.result.products.order)))
		pass_over_batch(state);
	return state;
}

static bytea *
write_answer(State *state)
{
	Answer *answer = state->answer;

	if (!answer)
		return NULL;
	if (answer->kind != REQUEST_PASS)
		return partial_write(state, false);
	if (state->rows.store.nrows > 0)
		pass_over_batch(state);
	answer->reply.nrows = state->nrows;
	answer->reply.checksum = state->checksum;
	return reply_write(&answer->reply, answer->pass.nscores * answer->nterms);
}

/* Returns the answer, or NULL if the shard has no rows, and frees the state. */
bytea *
answer_finish(State *state)
{
	bytea *answer = write_answer(state);

	MemoryContextDelete(state->context);
	return answer;
}
