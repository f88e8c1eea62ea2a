/*
 * stored_calls.c
 *	  Finding the calls of a function on whose results stored data relies.
 *
 * Indexes, stored generated columns, CHECK constraints and partition keys all assume that a call
 * will give the same result later.  pg_depend leads from a function to each of them, also by way of
 * operators and of SQL functions whose bodies are stored parsed.  A body that is stored as a string
 * records no dependencies, so the calls in it are not found.
 *
 * Only catalogs are read, so the search waits for no lock on a user's table.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_index.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_partitioned_table.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "guard/stored_calls.h"

typedef struct Search
{
	StoredCall call;
	StoredCallTest test;  /* NULL accepts any call */
	const void *argument; /* for the test */
	List *path;			  /* OIDs of the functions that led here, to stop at mutual recursion */
} Search;

/* Copies of the rows of pg_depend that refer to an object. */
static List *
dependents_of(Oid catalog, Oid object)
{
	Relation depend = table_open(DependRelationId, AccessShareLock);
	List *dependents = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object));
	scan = systable_beginscan(depend, DependReferenceIndexId, true, NULL, lengthof(keys), keys);
	while ((tuple = systable_getnext(scan)) != NULL)
		dependents = lappend(dependents, GETSTRUCT(heap_copytuple(tuple)));
	systable_endscan(scan);
	table_close(depend, AccessShareLock);
	return dependents;
}

/* Return a new list of the OIDs of the functions that belong to an extension. */
List *
extension_functions(Oid extension)
{
	List *dependents = dependents_of(ExtensionRelationId, extension);
	List *functions = NIL;
	ListCell *cell;

	foreach (cell, dependents)
	{
		Form_pg_depend dependent = lfirst(cell);

		if (dependent->classid == ProcedureRelationId && dependent->deptype == DEPENDENCY_EXTENSION)
			functions = lappend_oid(functions, dependent->objid);
	}
	return functions;
}

/*
 * Parse the node tree in a column of a cached catalog row.  Returns NULL if there is no such row,
 * or the column is NULL.
 */
static Node *
cached_tree(int cache, Oid key, AttrNumber column)
{
	HeapTuple tuple = SearchSysCacheCopy1(cache, ObjectIdGetDatum(key));
	bool isnull = true;
	Datum tree = tuple ? SysCacheGetAttr(cache, tuple, column, &isnull) : 0;

	return isnull ? NULL : stringToNode(TextDatumGetCString(tree));
}

/*
 * Return the expression of a pg_attrdef row if it defines a generated column, and set *column to
 * that column.  Returns NULL for an ordinary default, which is never evaluated again for a stored
 * row.
 */
static Node *
generating_expression(Oid attrdef, ObjectAddress *column)
{
	Relation defaults = table_open(AttrDefaultRelationId, AccessShareLock);
	Node *expression = NULL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_attrdef_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(attrdef));
	scan = systable_beginscan(defaults, AttrDefaultOidIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	if (tuple)
	{
		Form_pg_attrdef entry = (Form_pg_attrdef) GETSTRUCT(tuple);
		HeapTuple attribute = SearchSysCacheCopyAttNum(entry->adrelid, entry->adnum);
		bool isnull;
		Datum tree =
			heap_getattr(tuple, Anum_pg_attrdef_adbin, RelationGetDescr(defaults), &isnull);

		ObjectAddressSubSet(*column, RelationRelationId, entry->adrelid, entry->adnum);
		if (attribute && ((Form_pg_attribute) GETSTRUCT(attribute))->attgenerated)
			expression = stringToNode(TextDatumGetCString(tree));
	}
	systable_endscan(scan);
	table_close(defaults, AccessShareLock);
	return expression;
}

/*
 * Return the stored expressions of a dependent object, or NULL if it is of a kind that has none
 * that matter.  *owner is set to the object that a message should name.
 */
static Node *
expressions_of(Form_pg_depend dependent, ObjectAddress *owner)
{
	Oid object = dependent->objid;

	ObjectAddressSet(*owner, dependent->classid, object);
	switch (dependent->classid)
	{
		case RelationRelationId:
			return (Node *) list_make3(
				cached_tree(INDEXRELID, object, Anum_pg_index_indexprs),
				cached_tree(INDEXRELID, object, Anum_pg_index_indpred),
				cached_tree(PARTRELID, object, Anum_pg_partitioned_table_partexprs));
		case AttrDefaultRelationId:
			return generating_expression(object, owner);
		case ConstraintRelationId:
			return cached_tree(CONSTROID, object, Anum_pg_constraint_conbin);
		case ProcedureRelationId:
			return cached_tree(PROCOID, object, Anum_pg_proc_prosqlbody);
		default:
			return NULL;
	}
}

/* A tree walker: does the tree call the sought function in a way that passes the search's test? */
static bool
has_call(Node *node, void *context)
{
	Search *search = context;

	if (!node)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_call, search, 0);

	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == search->call.function)
		search->call.arguments = ((FuncExpr *) node)->args;
	else if (IsA(node, OpExpr) && ((OpExpr *) node)->opfuncid == search->call.function)
		search->call.arguments = ((OpExpr *) node)->args;
	else
		return expression_tree_walker(node, has_call, search);

	return !search->test || search->test(&search->call, search->argument) ||
		   expression_tree_walker(node, has_call, search);
}

/*
 * Search the objects that depend on "object" for a stored call that passes the test.  "object" is
 * the sought function, or an operator that it implements.  On success, sets *owner.
 */
static bool
search_dependents(Search *search, Oid catalog, Oid object, ObjectAddress *owner)
{
	List *dependents = dependents_of(catalog, object);
	ListCell *cell;

	check_stack_depth();
	foreach (cell, dependents)
	{
		Form_pg_depend dependent = lfirst(cell);
		Search callers = {.call.function = dependent->objid};

		CHECK_FOR_INTERRUPTS();
		if (dependent->classid == OperatorRelationId &&
			search_dependents(search, OperatorRelationId, dependent->objid, owner))
			return true;

		search->call.expression = expressions_of(dependent, owner);
		if (!has_call(search->call.expression, search))
			continue;
		if (dependent->classid != ProcedureRelationId)
			return true;

		/* The call is in a function's body, so any stored call of that function counts. */
		if (list_member_oid(search->path, dependent->objid))
			continue;
		callers.path = lappend_oid(list_copy(search->path), dependent->objid);
		if (search_dependents(&callers, ProcedureRelationId, dependent->objid, owner))
			return true;
	}
	return false;
}

/*
 * Does stored data rely on a call of the function that passes the test?  If so, *owner is an index,
 * a generated column, a constraint or a partitioned table that does.  "argument" goes to the test.
 */
bool
stored_call_find(Oid function, StoredCallTest test, const void *argument, ObjectAddress *owner)
{
	Search search = {.call.function = function, .test = test, .argument = argument};

	return search_dependents(&search, ProcedureRelationId, function, owner);
}

/*
 * Return the argument for the parameter at this position, counted from 0, even if the call passes
 * it by name.  Returns NULL if the call leaves it out, or "number" is -1.
 */
Node *
stored_call_argument(const StoredCall *call, int number)
{
	ListCell *cell;

	foreach (cell, call->arguments)
	{
		NamedArgExpr *named = IsA(lfirst(cell), NamedArgExpr) ? lfirst(cell) : NULL;

		if ((named ? named->argnumber : foreach_current_index(cell)) == number)
			return named ? (Node *) named->arg : lfirst(cell);
	}
	return NULL;
}
