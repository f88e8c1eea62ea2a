/*
 * engine.c
 *	  Running a round on all of a table's shards, through whatever distributes the table.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/memutils.h"

#include "shard/citus.h"
#include "shard/engine.h"
#include "shard/partitions.h"

struct Engine
{
	const ShardQuery *query;
	const CitusTasks *citus_tasks; /* NULL unless Citus distributes the table */
	const List *partitions;		   /* from partitions_find(), if Citus does not */
	int round;					   /* how many have been run */
};

/*
 * Find a table's shards, and prepare to run rounds on them.  The spec must have been resolved
 * against the table's columns, and "schema" is the extension's.  This needs an SPI connection, and
 * the result lasts until SPI_finish().
 */
Engine *
engine_open(Oid table, const Spec *spec, Oid schema)
{
	Engine *engine = palloc0(sizeof(Engine));

	engine->query = query_create(table, spec, schema);
	engine->citus_tasks = citus_find_tasks(engine->query);
	if (!engine->citus_tasks)
		engine->partitions = partitions_find(engine->query);
	return engine;
}

/*
 * Send a request to all the shards, and pass each answer to "handle".  A shard that has no rows
 * gives no answer.
 */
void
engine_run(Engine *engine, const bytea *request, AnswerHandler handle, void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch = AllocSetContextCreate(caller, "pgfit round", ALLOCSET_DEFAULT_SIZES);
	const char *call;
	Size received = 0;

	MemoryContextSwitchTo(scratch);
	call = query_call(engine->query, request);
	if (engine->citus_tasks)
		citus_ask(engine->citus_tasks, call);
	else
		partitions_ask(engine->partitions, call);

	for (uint64 i = 0; i < SPI_processed; i++)
	{
		bool isnull;
		Datum value = SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &isnull);
		const bytea *answer;

		MemoryContextSwitchTo(scratch);
		MemoryContextReset(scratch);
		answer = isnull ? NULL : DatumGetByteaPP(value);
		if (!answer || VARSIZE_ANY_EXHDR(answer) == 0)
			continue;
		received += VARSIZE_ANY_EXHDR(answer);
		handle(answer, argument);
	}
	engine->round++;
	ereport(DEBUG1, errmsg_internal("round %d: %zu bytes in " UINT64_FORMAT " answers",
									engine->round, received, SPI_processed));
	SPI_freetuptable(SPI_tuptable);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}
