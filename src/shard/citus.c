/*
 * citus.c
 *	  Rounds on a table that Citus distributes.
 *
 * Citus's planner sends a whole aggregate to the shards only if it is grouped by the distribution
 * column, which would give one answer for each value of that column.  Its run_command_on_shards()
 * opens a connection for every shard at once.  So we call the function that it is built on,
 * master_run_on_worker(), with commands of our own.  Each node's shards are divided among as many
 * tasks as Citus's executor may have connections to a node.  A task is one connection, which runs
 * one aggregate over all its shards.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "shard/citus.h"

/* Three SQL arrays, with an element for each task. */
struct CitusTasks
{
	Oid table;
	Datum hosts;
	Datum ports;
	Datum rows; /* a query for the rows of the task's shards */
};

/*
 * Divide a table's shards among tasks.  $1 is the table, $2 its schema and $3 a list of columns.
 * The result is one row: the number of a shard that is on no active node, or NULL, and then the
 * three arrays of CitusTasks.
 *
 * A replicated shard is read from one of its placements.  shard_name() leaves the schema out if it
 * is public, so we take only the last part of its result and add the schema ourselves.
 */
static const char *const tasks_sql =
	"WITH shards AS ("
	" SELECT DISTINCT ON (shardid) shardid, nodename, nodeport,"
	"  parse_ident(shard_name($1, shardid)) AS name"
	" FROM pg_dist_shard"
	" LEFT JOIN (SELECT shardid, placementid, nodename, nodeport"
	"  FROM pg_dist_placement JOIN pg_dist_node USING (groupid)"
	"  WHERE shardstate = 1 AND isactive AND noderole = 'primary') placements USING (shardid)"
	" WHERE logicalrelid = $1 ORDER BY shardid, placementid), "
	"dealt AS ("
	" SELECT *, row_number() OVER (PARTITION BY nodename, nodeport ORDER BY shardid)"
	"  % current_setting('citus.max_adaptive_executor_pool_size')::int AS task"
	" FROM shards), "
	"tasks AS ("
	" SELECT nodename, nodeport, min(shardid) AS first_shard, string_agg("
	"  format('SELECT %s FROM %I.%I', $3, $2, name[cardinality(name)]),"
	"  ' UNION ALL ' ORDER BY shardid) AS rows"
	" FROM dealt GROUP BY nodename, nodeport, task) "
	"SELECT min(first_shard) FILTER (WHERE nodename IS NULL),"
	" ARRAY(SELECT nodename FROM tasks ORDER BY first_shard),"
	" ARRAY(SELECT nodeport FROM tasks ORDER BY first_shard),"
	" ARRAY(SELECT rows FROM tasks ORDER BY first_shard) "
	"FROM tasks";

/*
 * Run all the tasks at once.  $1 to $3 are the arrays of CitusTasks, $4 is COMMAND_FORMAT and $5
 * the aggregate call.  The result has a row for each task: its answer if it succeeded, its error
 * message if it failed, and its node.
 */
static const char *const round_sql =
	"SELECT CASE WHEN success THEN decode(result, 'base64') END,"
	" CASE WHEN NOT success THEN result END, node_name, node_port "
	"FROM master_run_on_worker($1, $2,"
	" ARRAY(SELECT format($4, $5, rows) FROM unnest($3) rows), true)";

/*
 * A task's command, as a format for the aggregate call and the query for its rows.  It turns
 * progress notices off, since nobody would see them.  Calling set_config() also rules out a
 * parallel plan, in which the aggregate could not adopt the settings in its request.
 */
#define COMMAND_FORMAT \
	"SELECT pg_catalog.encode(%s, 'base64') FROM (%s) " SHARD_ALIAS \
	" WHERE (SELECT pg_catalog.set_config('pgfit.progress_interval', '0', true)) IS NOT NULL"

/*
 * Like query_select(), but with only pg_catalog in the search path, so that a user's objects cannot
 * take the place of Citus's.
 */
static void
select_in_catalog(const char *sql, int nargs, Oid *types, Datum *values)
{
	int level = NewGUCNestLevel();

	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	query_select(sql, nargs, types, values);
	AtEOXact_GUC(true, level);
}

/* Is the extension citus installed in this database? */
bool
citus_is_installed(void)
{
	return OidIsValid(get_extension_oid("citus", true));
}

static bool
is_citus_table(Oid table)
{
	Oid type = OIDOID;
	Datum value = ObjectIdGetDatum(table);

	if (!citus_is_installed())
		return false;
	select_in_catalog("SELECT FROM pg_dist_partition WHERE logicalrelid = $1", 1, &type, &value);
	return SPI_processed > 0;
}

/*
 * Raise an error if this transaction has changed the table.  The tasks' connections are outside the
 * transaction, so they would miss the rows that it has written, and would wait for ever for the
 * locks of a TRUNCATE or an ALTER TABLE.  Either kind of change also locks the table on the
 * coordinator, and that lock is what we look for.
 */
static void
check_no_changes(Oid table)
{
	ListCell *cell;

	foreach (cell, find_all_inheritors(table, AccessShareLock, NULL))
	{
		Relation relation = relation_open(lfirst_oid(cell), NoLock);

		if (CheckRelationLockedByMe(relation, RowExclusiveLock, false) ||
			CheckRelationLockedByMe(relation, AccessExclusiveLock, false))
			ereport(
				ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg(
					"cannot train on the shards of table \"%s\" in a transaction that has changed it",
					get_rel_name(table)),
				errhint(
					"Commit first, or use logreg_train, linreg_fit or glm_fit, which fetch the rows."));
		relation_close(relation, NoLock);
	}
}

static char *
result_text(uint64 row, int column)
{
	return SPI_getvalue(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, column);
}

static Datum
result_array(int column)
{
	bool isnull;

	return SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, column, &isnull);
}

static CitusTasks *
deal_shards(const ShardQuery *query)
{
	Oid types[] = {REGCLASSOID, TEXTOID, TEXTOID};
	Datum values[] = {ObjectIdGetDatum(query->table),
					  CStringGetTextDatum(get_namespace_name(get_rel_namespace(query->table))),
					  CStringGetTextDatum(query_column_list(query))};
	CitusTasks *tasks = palloc(sizeof(CitusTasks));

	select_in_catalog(tasks_sql, lengthof(types), types, values);
	if (result_text(0, 1))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("shard %s of table \"%s\" is on no active node", result_text(0, 1),
					   get_rel_name(query->table)),
				errhint("Activate its node with citus_activate_node."));
	*tasks = (CitusTasks){query->table, result_array(2), result_array(3), result_array(4)};
	return tasks;
}

/*
 * Return the tasks that together read all of the query's table, or NULL if Citus does not
 * distribute it.  The result lasts until SPI_finish().  It is an error if this transaction has
 * changed the table, or a shard is on no active node.
 */
CitusTasks *
citus_find_tasks(const ShardQuery *query)
{
	if (!is_citus_table(query->table))
		return NULL;
	check_no_changes(query->table);
	return deal_shards(query);
}

/*
 * Run an aggregate call in all the tasks at once, leaving the answers in the first column of
 * SPI_tuptable.  It is an error if any task fails.
 */
void
citus_ask(const CitusTasks *tasks, const char *call)
{
	Oid types[] = {TEXTARRAYOID, INT4ARRAYOID, TEXTARRAYOID, TEXTOID, TEXTOID};
	Datum values[] = {tasks->hosts, tasks->ports, tasks->rows, CStringGetTextDatum(COMMAND_FORMAT),
					  CStringGetTextDatum(call)};

	select_in_catalog(round_sql, lengthof(types), types, values);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		const char *failure = result_text(i, 2);

		if (failure)
			ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
					errmsg("could not read the shards of table \"%s\" on node %s:%s",
						   get_rel_name(tasks->table), result_text(i, 3), result_text(i, 4)),
					errdetail_internal("%s", failure));
	}
}
