/*
 * query.c
 *	  The SQL with which a coordinator asks for a round.
 *
 * postgres_fdw will not ship a whole-row reference, nor a text constant unless a text column beside
 * it settles its collation.  So the row is built on the shard by pgfit_row(), and the formula is
 * sent as bytea.  Every name is qualified, since a shard has its own search_path.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/datums.h"
#include "base/encoding.h"
#include "shard/conversion.h"
#include "shard/query.h"

/* A function takes at most FUNC_MAX_ARGS arguments, so wider rows are made in parts. */
#define COLUMNS_PER_CALL 64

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
		if (variable_reads_column(&formula->variables[v], name))
			return true;
	}
	return false;
}

/* Add the entry that tells pgfit_row() a column's name and its type on the coordinator. */
static void
describe_column(StringInfo entries, Oid table, const Column *column)
{
	Oid type;
	int32 typmod;
	Oid collation;
	ListCell *cell;

	get_atttypetypmodcoll(table, (AttrNumber) (column->position + 1), &type, &typmod, &collation);
	json_separate(entries);
	appendStringInfoChar(entries, '[');
	json_string(entries, column->name);
	foreach (cell, conversion_describe(type, typmod))
		json_string(entries, lfirst(cell));
	appendStringInfoChar(entries, ']');
}

/*
 * Return the call of pgfit_row() for the spec's columns from "first" up to, but not including,
 * "end".  The columns that the fit reads are also added to query->columns.
 */
static char *
row_of_columns(ShardQuery *query, const Spec *spec, const char *schema, int first, int end)
{
	bool in_parts = end - first > COLUMNS_PER_CALL;
	StringInfoData entries;
	StringInfoData values;

	initStringInfo(&entries);
	initStringInfo(&values);
	appendStringInfoChar(&entries, '[');
	for (int i = first; i < end; i += in_parts ? COLUMNS_PER_CALL : 1)
	{
		Column *column = &spec->columns.items[i];
		const char *value;

		if (in_parts)
		{
			json_string(&entries, "");
			value = row_of_columns(query, spec, schema, i, Min(i + COLUMNS_PER_CALL, end));
		}
		else if (column_is_used(&spec->formula, column->name))
		{
			describe_column(&entries, query->table, column);
			value = psprintf(SHARD_ALIAS ".%s", quote_identifier(column->name));
			query->columns = lappend(query->columns, column);
		}
		else
		{
			/*
			 * The fit does not read this column, but the formula may name it in order to leave it
			 * out.  So a constant takes its place.  The formula expands in the same way provided
			 * that the constant is a category just when the column is.  A NULL would slow the
			 * reading of the row.
			 */
			json_string(&entries, column->name);
			value = kind_is_text(column->kind) ? "'0'::pg_catalog.\"char\"" : "0";
		}
		appendStringInfo(&values, ", %s", value);
	}
	appendStringInfoChar(&entries, ']');
	return psprintf("%s.pgfit_row(%s%s)", schema, jsonb_literal(entries.data), values.data);
}

/*
 * Build the unchanging parts of the rounds' queries, in the current memory context.  The spec must
 * have been resolved against the table's columns, and "schema" is the extension's.
 */
ShardQuery *
query_create(Oid table, const Spec *spec, Oid schema)
{
	ShardQuery *query = palloc0(sizeof(ShardQuery));
	const char *schema_name = quote_identifier(get_namespace_name(schema));
	const char *formula = portable_text(spec->text);

	query->table = table;
	query->call =
		psprintf("%s.pgfit_answer(%s, %s, %s", schema_name,
				 row_of_columns(query, spec, schema_name, 0, spec->columns.count),
				 bytea_literal(formula, strlen(formula)),
				 jsonb_literal(spec->given ? JsonbToCString(NULL, &spec->given->root, 0) : "{}"));
	return query;
}

/* Return SQL for the aggregate call that answers this request from the rows of SHARD_ALIAS. */
char *
query_call(const ShardQuery *query, const bytea *request)
{
	return psprintf("%s, %s)", query->call,
					bytea_literal(VARDATA_ANY(request), VARSIZE_ANY_EXHDR(request)));
}

/* Return the quoted names of the columns that the fit reads, separated by commas. */
char *
query_column_list(const ShardQuery *query)
{
	StringInfoData list;
	ListCell *cell;

	initStringInfo(&list);
	foreach (cell, query->columns)
		appendStringInfo(&list, "%s%s", list.len > 0 ? ", " : "",
						 quote_identifier(((const Column *) lfirst(cell))->name));
	return list.data;
}

/* Return a table's name, qualified and quoted. */
char *
query_table_name(Oid table)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
									  get_rel_name(table));
}

/*
 * Run a read-only SELECT with the caller's rights, leaving its rows in SPI_tuptable.  The
 * parameters must not be NULL.  This needs an SPI connection.
 */
void
query_select(const char *sql, int nargs, Oid *types, Datum *values)
{
	int status = SPI_execute_with_args(sql, nargs, types, values, NULL, true, 0);

	if (status != SPI_OK_SELECT)
		elog(ERROR, "could not query the shards: %s", SPI_result_code_string(status));
}
