/*
 * engine.c
 *	  Running a round on all of a table's shards, through whatever distributes the table.
 *
 * Citus is asked to run the aggregate on each shard.  postgres_fdw ships an aggregate only when it
 * is directly over one foreign table, so each partition gets its own branch of a UNION ALL.  It
 * ships neither a whole row nor, without a text column beside it, a text constant; hence
 * pgfit_row(), and the formula as bytea.  All of it is plain SQL, run with the caller's rights.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rls.h"

#include "model/datums.h"
#include "server/encoding.h"
#include "shard/engine.h"

/* A function takes at most FUNC_MAX_ARGS arguments, so wider rows are made in parts. */
#define COLUMNS_PER_CALL 64

struct Engine
{
	Oid table;
	const char *call; /* of the aggregate, up to its request */
	bool citus;
	List *branches; /* of what follows FROM */
	int nremote;
	int round;
};

static char *
bytea_literal(const char *bytes, Size length)
{
	char *hex = palloc(2 * length + 1);

	hex[hex_encode(bytes, length, hex)] = '\0';
	return psprintf("E'\\\\x%s'::pg_catalog.bytea", hex);
}

static char *
jsonb_literal(const char *json)
{
	return psprintf("%s::pg_catalog.jsonb", quote_literal_cstr(json));
}

static bool
column_is_used(const Formula *formula, const char *name)
{
	for (int v = 0; v < formula->nvariables; v++)
	{
		if (strcmp(formula->variables[v].name, name) == 0)
			return true;
	}
	return false;
}

/* A column that the formula only leaves out must exist, but need not be read.  NULLs are slower. */
static char *
row_of_columns(const Spec *spec, const char *schema, int first, int end)
{
	bool in_parts = end - first > COLUMNS_PER_CALL;
	StringInfoData names;
	StringInfoData values;

	initStringInfo(&names);
	initStringInfo(&values);
	appendStringInfoChar(&names, '[');
	for (int i = first; i < end; i += in_parts ? COLUMNS_PER_CALL : 1)
	{
		const char *name = spec->columns.items[i].name;

		json_string(&names, in_parts ? "" : name);
		if (in_parts)
			appendStringInfo(&values, ", %s",
							 row_of_columns(spec, schema, i, Min(i + COLUMNS_PER_CALL, end)));
		else if (column_is_used(&spec->formula, name))
			appendStringInfo(&values, ", t.%s", quote_identifier(name));
		else
			appendStringInfoString(&values, ", 0");
	}
	appendStringInfoChar(&names, ']');
	return psprintf("%s.pgfit_row(%s%s)", schema, jsonb_literal(names.data), values.data);
}

static char *
aggregate_call(const Spec *spec, Oid schema_oid)
{
	const char *schema = quote_identifier(get_namespace_name(schema_oid));
	const char *formula = portable_text(spec->text);

	return psprintf(
		"%s.pgfit_answer(%s, %s, %s", schema, row_of_columns(spec, schema, 0, spec->columns.count),
		bytea_literal(formula, strlen(formula)),
		jsonb_literal(spec->given ? JsonbToCString(NULL, &spec->given->root, 0) : "{}"));
}

static char *
table_name(Oid table)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
									  get_rel_name(table));
}

static void
select_rows(const char *query, int nargs, Oid *types, Datum *values)
{
	int status = SPI_execute_with_args(query, nargs, types, values, NULL, true, 0);

	if (status != SPI_OK_SELECT)
		elog(ERROR, "could not query the shards: %s", SPI_result_code_string(status));
}

static bool
is_citus_table(Oid table)
{
	Oid type = OIDOID;
	Datum value = ObjectIdGetDatum(table);

	if (!OidIsValid(get_extension_oid("citus", true)))
		return false;
	select_rows(
		"SELECT FROM pg_catalog.pg_dist_partition WHERE logicalrelid OPERATOR(pg_catalog.=) $1", 1,
		&type, &value);
	return SPI_processed > 0;
}

static bool
is_remote(Oid table)
{
	return get_rel_relkind(table) == RELKIND_FOREIGN_TABLE &&
		   strcmp(GetForeignDataWrapper(GetForeignServer(GetForeignServerIdByRelId(table))->fdwid)
					  ->fdwname,
				  "postgres_fdw") == 0;
}

static Plan *
plan_of(const char *query)
{
	SPIPlanPtr prepared = SPI_prepare(query, 0, NULL);
	CachedPlan *cached = SPI_plan_get_cached_plan(prepared);
	Plan *plan = copyObject(linitial_node(PlannedStmt, cached->stmt_list)->planTree);

	ReleaseCachedPlan(cached, NULL);
	SPI_freeplan(prepared);
	return plan;
}

static char *
union_of(const Engine *engine, const List *branches, const char *request)
{
	StringInfoData query;
	ListCell *cell;

	initStringInfo(&query);
	foreach (cell, branches)
		appendStringInfo(&query, "%sSELECT %s, %s) FROM %s t", query.len > 0 ? " UNION ALL " : "",
						 engine->call, request, (const char *) lfirst(cell));
	return query.data;
}

static void
add_partition(Engine *engine, Oid partition)
{
	char *branch = psprintf("ONLY %s", table_name(partition));

	engine->branches = lappend(engine->branches, branch);
	if (!is_remote(partition))
		return;
	engine->nremote++;
	if (!IsA(plan_of(union_of(engine, list_make1(branch), bytea_literal("", 0))), ForeignScan))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("postgres_fdw would fetch the rows of foreign table \"%s\"",
				   get_rel_name(partition)),
			errhint(
				"Add pgfit to its server's option \"extensions\". Declare columns that are enums or domains on the shard with built-in types here."));
}

static void
find_partitions(Engine *engine)
{
	List *tables = find_all_inheritors(engine->table, AccessShareLock, NULL);
	bool any_remote = false;
	const Plan *plan;
	ListCell *cell;

	foreach (cell, tables)
		any_remote |= is_remote(lfirst_oid(cell));
	if (!any_remote)
	{
		engine->branches = list_make1(table_name(engine->table));
		return;
	}

	if (check_enable_rls(engine->table, InvalidOid, false) == RLS_ENABLED)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot apply the row-level security of table \"%s\" to its foreign partitions",
				   get_rel_name(engine->table)),
			errhint("Use logreg_train or linreg_fit, which fetch the rows."));
	foreach (cell, tables)
	{
		if (get_rel_relkind(lfirst_oid(cell)) != RELKIND_PARTITIONED_TABLE)
			add_partition(engine, lfirst_oid(cell));
	}

	plan = plan_of(union_of(engine, engine->branches, bytea_literal("", 0)));
	if (engine->nremote > 1 && IsA(plan, Append) &&
		((const Append *) plan)->nasyncplans < engine->nremote)
		ereport(NOTICE, errmsg("some shards will be read one after another"),
				errhint("Set the option \"async_capable\" on their foreign servers."));
}

Engine *
engine_open(Oid table, const Spec *spec, Oid schema)
{
	Engine *engine = palloc0(sizeof(Engine));

	engine->table = table;
	engine->call = aggregate_call(spec, schema);
	engine->citus = is_citus_table(table);
	if (!engine->citus)
		find_partitions(engine);
	return engine;
}

/* Citus puts each shard's name in for %s, and returns text. */
static void
ask_citus(const Engine *engine, const char *request)
{
	Oid types[] = {REGCLASSOID, TEXTOID};
	Datum values[] = {ObjectIdGetDatum(engine->table),
					  CStringGetTextDatum(psprintf("%s, %s)", engine->call, request))};

	select_rows("SELECT CASE WHEN success THEN pg_catalog.decode(result, 'base64') END, "
				"CASE WHEN NOT success THEN result END, shardid "
				"FROM pg_catalog.run_command_on_shards($1, pg_catalog.concat("
				"'SELECT pg_catalog.encode(', pg_catalog.replace($2, '%', '%%'), "
				"', ''base64'') FROM %s t')) ORDER BY shardid",
				2, types, values);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		const char *failure = SPI_getvalue(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 2);

		if (failure)
			ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
					errmsg("could not read shard %s of table \"%s\"",
						   SPI_getvalue(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 3),
						   get_rel_name(engine->table)),
					errdetail_internal("%s", failure));
	}
}

void
engine_run(Engine *engine, const bytea *request, AnswerHandler handle, void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch = AllocSetContextCreate(caller, "pgfit round", ALLOCSET_DEFAULT_SIZES);
	const char *literal;
	Size received = 0;

	MemoryContextSwitchTo(scratch);
	literal = bytea_literal(VARDATA(request), VARSIZE(request) - VARHDRSZ);
	if (engine->citus)
		ask_citus(engine, literal);
	else
		select_rows(union_of(engine, engine->branches, literal), 0, NULL, NULL);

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
	ereport(DEBUG1, errmsg_internal("round %d: %zu bytes from " UINT64_FORMAT " shards",
									engine->round, received, SPI_processed));
	SPI_freetuptable(SPI_tuptable);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}
