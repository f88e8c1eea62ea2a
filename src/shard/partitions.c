/*
 * partitions.c
 *	  Rounds on a table that is local, or whose partitions postgres_fdw keeps on other servers.
 *
 * postgres_fdw ships an aggregate only when it is directly over one foreign table, so each
 * partition gets its own branch of a UNION ALL.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "executor/spi.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "optimizer/cost.h"
#include "optimizer/paths.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "shard/citus.h"
#include "shard/conversion.h"
#include "shard/partitions.h"

/* Above any cost that the planner computes, with room to add to it. */
#define PROHIBITIVE_COST 1e200

static set_rel_pathlist_hook_type next_set_rel_pathlist;

/* Is this a foreign table of postgres_fdw? */
static bool
is_remote(Oid table)
{
	return get_rel_relkind(table) == RELKIND_FOREIGN_TABLE &&
		   strcmp(GetForeignDataWrapper(GetForeignServer(GetForeignServerIdByRelId(table))->fdwid)
					  ->fdwname,
				  "postgres_fdw") == 0;
}

/*
 * The planner ships an aggregate only if that looks cheaper than fetching the rows, which it does
 * not for a table that seems empty, or under some cost settings.  So in our own queries we put a
 * prohibitive cost on the paths that fetch rows.  postgres_fdw does not base the cost of a shipped
 * aggregate on those paths.
 */
static void
discourage_fetching(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry)
{
	ListCell *cell;

	if (next_set_rel_pathlist)
		next_set_rel_pathlist(root, rel, index, entry);
	if (entry->rtekind != RTE_RELATION || entry->relkind != RELKIND_FOREIGN_TABLE ||
		strcmp(entry->eref->aliasname, SHARD_ALIAS) != 0 || !is_remote(entry->relid))
		return;
	foreach (cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (IsA(path, ForeignPath))
			path->startup_cost = path->total_cost = PROHIBITIVE_COST;
	}
}

/* Install the hook on first use, since only a session that trains on foreign tables needs it. */
static void
install_planner_hook(void)
{
	static bool installed;

	if (installed)
		return;
	next_set_rel_pathlist = set_rel_pathlist_hook;
	set_rel_pathlist_hook = discourage_fetching;
	installed = true;
}

/* Return a query that runs an aggregate call on each of the partitions separately. */
static char *
union_of(const List *partitions, const char *call)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	foreach (cell, partitions)
		appendStringInfo(&sql, "%sSELECT %s FROM %s " SHARD_ALIAS, sql.len > 0 ? " UNION ALL " : "",
						 call, (const char *) lfirst(cell));
	return sql.data;
}

/* Return the plan that a round on these partitions would have.  The request does not affect it. */
static Plan *
plan_of(const ShardQuery *query, const List *partitions)
{
	SPIPlanPtr prepared =
		SPI_prepare(union_of(partitions, query_call(query, cstring_to_text(""))), 0, NULL);
	CachedPlan *cached = SPI_plan_get_cached_plan(prepared);
	Plan *plan = copyObject(linitial_node(PlannedStmt, cached->stmt_list)->planTree);

	ReleaseCachedPlan(cached, NULL);
	SPI_freeplan(prepared);
	return plan;
}

/* Within ereport(), add the likely reason why postgres_fdw will not ship the aggregate. */
static int
explain_fetching(const ShardQuery *query)
{
	ListCell *cell;

	foreach (cell, query->columns)
	{
		const Column *column = lfirst(cell);

		if (type_is_built_in(column->type))
			continue;
		errdetail("Column \"%s\" is of type %s, which is not built in.", column->name,
				  format_type_be(column->type));
		return errhint(
			"Declare it here with a built-in type, such as text for an enum; the shard can keep its type. The server's option \"extensions\" must also list pgfit.");
	}
	return errhint("Add pgfit to its server's option \"extensions\".");
}

/*
 * Raise an error unless postgres_fdw will run the aggregate on the foreign table's server.  Returns
 * false if no query goes there at all, because the table's constraints prove it empty.
 */
static bool
check_shipping(const ShardQuery *query, Oid table, char *partition)
{
	const Plan *plan = plan_of(query, list_make1(partition));

	if (IsA(plan, ForeignScan))
		return true;
	/*
	 * The planner replaces the scan of a table that it proves empty with a Result that has no
	 * input.
	 */
	if (!outerPlan(plan) || !IsA(outerPlan(plan), Result) || outerPlan(outerPlan(plan)))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("postgres_fdw would fetch the rows of foreign table \"%s\"",
					   get_rel_name(table)),
				explain_fetching(query));
	return false;
}

/* Return SQL for a FROM clause that reads all of a table or view that has no foreign partitions. */
static char *
whole_source(const ShardQuery *query)
{
	char *name = query_table_name(query->table);

	/*
	 * If a view reads a distributed table, Citus would call pgfit_row() on the workers, and then
	 * fail to fetch its anonymous records.  OFFSET makes it fetch the columns instead.
	 */
	if (get_rel_relkind(query->table) == RELKIND_VIEW && citus_is_installed())
		return psprintf("(SELECT %s FROM %s OFFSET 0)", query_column_list(query), name);
	return name;
}

/*
 * Return the parts of the query's table that each give one answer, as a list of SQL strings for a
 * FROM clause.  It is an error if postgres_fdw would fetch the rows of any part, or if reading the
 * parts directly would escape the table's row-level security.
 */
List *
partitions_find(const ShardQuery *query)
{
	List *tables = find_all_inheritors(query->table, AccessShareLock, NULL);
	List *partitions = NIL;
	bool any_remote = false;
	int nshipped = 0;
	const Plan *plan;
	ListCell *cell;

	foreach (cell, tables)
		any_remote |= is_remote(lfirst_oid(cell));
	if (!any_remote)
		return list_make1(whole_source(query));

	if (check_enable_rls(query->table, InvalidOid, false) == RLS_ENABLED)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot apply the row-level security of table \"%s\" to its foreign partitions",
				   get_rel_name(query->table)),
			errhint("Use logreg_train, linreg_fit or glm_fit, which fetch the rows."));

	install_planner_hook();
	foreach (cell, tables)
	{
		Oid table = lfirst_oid(cell);

		if (get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE)
			continue;
		partitions = lappend(partitions, psprintf("ONLY %s", query_table_name(table)));
		if (is_remote(table))
			nshipped += check_shipping(query, table, llast(partitions));
	}

	plan = plan_of(query, partitions);
	if (nshipped > 1 && IsA(plan, Append) && ((const Append *) plan)->nasyncplans < nshipped)
		ereport(NOTICE, errmsg("some shards will be read one after another"),
				enable_async_append
					? errhint("Set the option \"async_capable\" on their foreign servers.")
					: errhint("Turn enable_async_append on."));
	return partitions;
}

/*
 * Run an aggregate call on each of the parts that partitions_find() returned, leaving the answers
 * in the first column of SPI_tuptable.
 */
void
partitions_ask(const List *partitions, const char *call)
{
	query_select(union_of(partitions, call), 0, NULL, NULL);
}
