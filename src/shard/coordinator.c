/*
 * coordinator.c
 *	  Fitting a model to a table whose rows stay on its shards.
 *
 * A round is one request to all the shards, and their answers.  The first round brings a partial
 * from each, and those are merged into an ordinary accumulator.  The ordinary solver then runs with
 * a source that makes each pass by another round.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "shard/coordinator.h"
#include "shard/protocol.h"
#include "train/contents.h"
#include "train/finish.h"
#include "train/partial.h"
#include "train/pass_message.h"

/*
 * The cost of a gradient that the solver is told, in nanoseconds.  A round costs far more than the
 * Hessian that it could also bring, so this is large enough to make the solver treat Hessians as
 * free.
 */
#define ROUND_COST 1e15

typedef struct Coordinator
{
	Remote remote; /* must be first */
	Engine *engine;
	Merger *merger;
	Accumulator *accumulator;
	const Pass *pass; /* of the current round */
	Reply reply;	  /* the sum of that round's answers so far */
} Coordinator;

static void
merge_partial(const bytea *answer, void *argument)
{
	Coordinator *coordinator = argument;

	partial_merge(coordinator->merger, coordinator->accumulator, answer);
}

static void
merge_reply(const bytea *answer, void *argument)
{
	Coordinator *coordinator = argument;

	reply_merge(&coordinator->reply, answer, coordinator->pass, coordinator->remote.source.nterms);
}

/*
 * Make a pass by asking all the shards.  The result lasts until the next pass.  It is an error if
 * the shards' rows are not those of the first round.
 */
static void
run_round(Source *source, const Pass *pass, PassResult *result)
{
	Coordinator *coordinator = (Coordinator *) source;
	const Accumulator *accumulator = coordinator->accumulator;
	StringInfoData request;

	request_begin(&request, REQUEST_PASS, pass->family);
	contents_write_levels(&request, accumulator->encoder);
	pass_write(&request, pass, source->nterms);

	reply_reset(&coordinator->reply, pass, source->nterms);
	coordinator->pass = pass;
	engine_run(coordinator->engine, wire_end(&request), merge_reply, coordinator);
	pfree(request.data);
	if (coordinator->reply.nrows != accumulator->totals.nrows ||
		coordinator->reply.checksum != accumulator->totals.checksum)
		report_changed_rows();
	*result = coordinator->reply.result;
}

static void
open_shards(Remote *remote, Accumulator *accumulator, const Ordering *ordering)
{
	remote->source.costs.gradient = ROUND_COST;
	remote->source.run = run_round;
}

/*
 * Fit the spec to the engine's table, and set *model to the model's SQL value, in the current
 * memory context.  Returns false if the table has no rows.  This needs an SPI connection.
 */
bool
coordinator_fit(Engine *engine, const Spec *spec, ModelWriter *writer, Datum *model)
{
	const Family *family = spec->options.fit.family;
	Coordinator coordinator = {.remote = {.is_sharded = true, .open = open_shards},
							   .engine = engine,
							   .merger = merger_create(family, CurrentMemoryContext),
							   .accumulator =
								   accumulator_create(CurrentMemoryContext, GetCurrentTimestamp())};
	StringInfoData request;

	request_begin(&request, REQUEST_PARTIAL, family);
	engine_run(engine, wire_end(&request), merge_partial, &coordinator);
	if (!coordinator.accumulator->spec)
		return false;

	/*
	 * A shard converts each column to the type declared here, but only if that type is built in.
	 * Otherwise it may have read the column as another kind of variable.
	 */
	if (!formula_equal(&spec->formula, &coordinator.accumulator->spec->formula))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the types of the columns differ between this server and the shards"),
				errhint("Declare the columns here with built-in types."));

	*model = finish_model(coordinator.accumulator, &coordinator.remote, writer);
	return true;
}
