/*
 * row.c
 *	  Building a row with named columns from arguments, which postgres_fdw will ship.
 *
 * The first argument of pgfit_row() is a JSON array with an entry for each of the others.  An entry
 * is either the column's name, or an array of its name and a description of the type that it is to
 * have; see conversion.c.  An empty name marks an argument that is itself a row, whose columns are
 * taken in its place.  That allows more columns than a function can have arguments.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "call/calls.h"
#include "shard/conversion.h"
#include "shard/row.h"

/* What a call site of pgfit_row() keeps in fn_extra. */
typedef struct RowSite
{
	TupleDesc descriptor;
	TupleDesc parts[FUNC_MAX_ARGS];			/* by argument; NULL for a plain column */
	Conversion *conversions[FUNC_MAX_ARGS]; /* by argument; NULL if it has the right type */
	Datum values[MaxTupleAttributeNumber];
	bool nulls[MaxTupleAttributeNumber];
} RowSite;

/* Any user can call pgfit_row(), so what our own queries guarantee must still be checked. */
static void
require(bool valid)
{
	if (!valid)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid arguments for pgfit_row"),
			errhint(
				"It is for the use of logreg_train_sharded, linreg_fit_sharded and glm_fit_sharded."));
}

static HeapTupleHeader
part_argument(FunctionCallInfo fcinfo, int number)
{
	HeapTupleHeader part;

	require(!PG_ARGISNULL(number));
	part = PG_GETARG_HEAPTUPLEHEADER(number);
	require(HeapTupleHeaderGetTypeId(part) == RECORDOID);
	return part;
}

static void
add_column(List **names, List **types, const char *name, Oid type)
{
	require(list_length(*names) < MaxTupleAttributeNumber && get_typtype(type) != TYPTYPE_PSEUDO);
	*names = lappend(*names, (char *) name);
	*types = lappend_oid(*types, type);
}

static char *
entry_string(const JsonbValue *value)
{
	require(value->type == jbvString);
	return pnstrdup(value->val.string.val, value->val.string.len);
}

/* Return an entry of the first argument as a list of strings, of which the first is the name. */
static List *
read_entry(const JsonbValue *entry)
{
	List *strings = NIL;

	if (entry->type != jbvBinary)
		return list_make1(entry_string(entry));
	require(JsonContainerIsArray(entry->val.binary.data) &&
			JsonContainerSize(entry->val.binary.data) > 0);
	for (uint32 i = 0; i < JsonContainerSize(entry->val.binary.data); i++)
		strings = lappend(strings,
						  entry_string(getIthJsonbValueFromContainer(entry->val.binary.data, i)));
	return strings;
}

static RowSite *
create_site(FunctionCallInfo fcinfo)
{
	RowSite *site = palloc0(sizeof(RowSite));
	List *names = NIL;
	List *types = NIL;
	Jsonb *given;

	require(call_argument_is_constant(fcinfo->flinfo, 0) && !PG_ARGISNULL(0) &&
			!get_fn_expr_variadic(fcinfo->flinfo));
	given = PG_GETARG_JSONB_P(0);
	require(JB_ROOT_IS_ARRAY(given) && (int) JB_ROOT_COUNT(given) == PG_NARGS() - 1);

	for (int i = 1; i < PG_NARGS(); i++)
	{
		List *entry = read_entry(getIthJsonbValueFromContainer(&given->root, i - 1));
		const char *name = linitial(entry);
		const Node *argument = list_nth(castNode(FuncExpr, fcinfo->flinfo->fn_expr)->args, i);
		Oid type = exprType(argument);
		TupleDesc part;

		require(strlen(name) < NAMEDATALEN);
		if (name[0] != '\0')
		{
			if (list_length(entry) > 1)
				site->conversions[i] =
					conversion_create(name, list_delete_first(entry), &type, exprTypmod(argument));
			add_column(&names, &types, name, type);
			continue;
		}
		require(type == RECORDOID);
		part = site->parts[i] = lookup_rowtype_tupdesc_copy(
			RECORDOID, HeapTupleHeaderGetTypMod(part_argument(fcinfo, i)));
		for (int j = 0; j < part->natts; j++)
			add_column(&names, &types, NameStr(TupleDescAttr(part, j)->attname),
					   TupleDescAttr(part, j)->atttypid);
	}

	site->descriptor = CreateTemplateTupleDesc(list_length(names));
	for (int i = 0; i < list_length(names); i++)
		TupleDescInitEntry(site->descriptor, (AttrNumber) (i + 1), list_nth(names, i),
						   list_nth_oid(types, i), -1, 0);
	BlessTupleDesc(site->descriptor);
	return site;
}

/*
 * Return the anonymous record that a call of pgfit_row() describes, in the current memory context.
 * It is an error unless the first argument is a constant that describes the others.
 */
Datum
row_of_arguments(FunctionCallInfo fcinfo)
{
	RowSite *site = fcinfo->flinfo->fn_extra;
	int count = 0;

	if (!site)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		site = fcinfo->flinfo->fn_extra = create_site(fcinfo);
		MemoryContextSwitchTo(caller);
	}
	for (int i = 1; i < PG_NARGS(); i++)
	{
		HeapTupleData part = {0};

		if (!site->parts[i])
		{
			site->values[count] = unlikely(site->conversions[i] != NULL) && !PG_ARGISNULL(i)
									  ? conversion_apply(site->conversions[i], PG_GETARG_DATUM(i))
									  : PG_GETARG_DATUM(i);
			site->nulls[count++] = PG_ARGISNULL(i);
			continue;
		}
		part.t_data = part_argument(fcinfo, i);
		part.t_len = HeapTupleHeaderGetDatumLength(part.t_data);
		require(HeapTupleHeaderGetTypMod(part.t_data) == site->parts[i]->tdtypmod);
		heap_deform_tuple(&part, site->parts[i], site->values + count, site->nulls + count);
		count += site->parts[i]->natts;
	}
	return HeapTupleGetDatum(heap_form_tuple(site->descriptor, site->values, site->nulls));
}
