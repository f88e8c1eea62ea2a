/*
 * guard.c
 *	  The event trigger that refuses to change a name on which a stored score depends.
 *
 * A model finds a row's columns, and an enum's levels, by name.  The scoring functions are declared
 * immutable so that a score can go in an index, but the server lets those names change without
 * rebuilding anything.  The index would then silently disagree with its table.
 *
 * Declaring the functions stable instead would forbid every index over a row's score, and would do
 * nothing for those that exist.  So the change is refused, as the server itself refuses to alter
 * the type of a column that a generated column uses.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "commands/tablecmds.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "guard/changes.h"

PG_FUNCTION_INFO_V1(guard_stored_scores);

/*
 * Would this change alter a score that stored data relies on?  If so, set *owner to an object, such
 * as an index, whose expression computes such a score.
 */
static bool
find_altered_score(StoredCallTest alters, const void *change, ObjectAddress *owner)
{
	List *functions = extension_functions(get_extension_oid("pgfit", false));
	ListCell *cell;

	foreach (cell, functions)
	{
		if (function_scores_by_name(lfirst_oid(cell)) &&
			stored_call_find(lfirst_oid(cell), alters, change, owner))
			return true;
	}
	return false;
}

/*
 * Within ereport(), add a hint on how to make the change safely.  Most objects can be dropped and
 * created again, but a partition key can be dropped only with its table.
 */
static int
suggest_way_out(const ObjectAddress *owner)
{
	if (owner->classId == RelationRelationId && owner->objectSubId == 0 &&
		get_rel_relkind(owner->objectId) == RELKIND_PARTITIONED_TABLE)
		return errhint("First replace the table with a copy that is not partitioned by a score.");
	return errhint(
		"Drop %s, make the change, and create it again with a model trained on the new names.",
		getObjectDescription(owner, false));
}

static Oid
find_label(Oid type, const char *label)
{
	return GetSysCacheOid2(ENUMTYPOIDNAME, Anum_pg_enum_oid, ObjectIdGetDatum(type),
						   CStringGetDatum(label));
}

static bool
owns_type(Oid type)
{
	HeapTuple tuple = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(type));

	return tuple && has_privs_of_role(GetUserId(), ((Form_pg_type) GETSTRUCT(tuple))->typowner);
}

/* Raise an error if ALTER TYPE ... RENAME VALUE would alter a stored score. */
static void
guard_label(const AlterEnumStmt *statement)
{
	Oid type = LookupTypeNameOid(NULL, makeTypeNameFromNameList(statement->typeName), true);
	LabelChange change = {type, find_label(type, statement->oldVal), statement->oldVal,
						  statement->newVal};
	ObjectAddress owner;

	/* A command that must fail anyway is left to fail with the server's own message. */
	if (!OidIsValid(change.value) || OidIsValid(find_label(type, change.new_label)) ||
		!owns_type(type))
		return;

	if (find_altered_score(label_change_alters, &change, &owner))
		ereport(
			ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg("cannot rename label \"%s\" of type %s because %s depends on it",
				   change.old_label, format_type_be(type), getObjectDescription(&owner, false)),
			errdetail(
				"It relies on the scores of a model, which knows an enum's values by their labels."),
			suggest_way_out(&owner));
}

/*
 * Raise an error if a list of ColumnChanges to a relation or a composite type would alter a stored
 * score.
 */
static void
guard_columns(const RangeVar *relation, List *columns)
{
	Oid table;
	RowChange change = {.columns = columns};
	ObjectAddress owner;

	if (columns == NIL)
		return;

	/*
	 * The command itself will take this lock.  Taking it before the search keeps another session
	 * from creating an index that the search would miss.
	 */
	table = RangeVarGetRelidExtended(relation, AccessExclusiveLock, RVR_MISSING_OK,
									 RangeVarCallbackOwnsRelation, NULL);
	change.type = get_rel_type_id(table);
	if (!OidIsValid(change.type))
		return;
	change.recurse = relation->inh;

	if (find_altered_score(row_change_alters, &change, &owner))
		ereport(
			ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg("cannot change the columns of \"%s\" because %s depends on them",
				   relation->relname, getObjectDescription(&owner, false)),
			errdetail(
				"It relies on the scores of a model, which finds a row's columns by their names."),
			suggest_way_out(&owner));
}

static List *
add_change(List *changes, const char *old_name, const char *new_name)
{
	ColumnChange *change = palloc(sizeof(ColumnChange));

	*change = (ColumnChange){old_name, new_name};
	return lappend(changes, change);
}

static List *
added_and_dropped_columns(const AlterTableStmt *statement)
{
	List *changes = NIL;
	ListCell *cell;

	foreach (cell, statement->cmds)
	{
		const AlterTableCmd *command = lfirst_node(AlterTableCmd, cell);

		if (command->subtype == AT_AddColumn)
			changes = add_change(changes, NULL, castNode(ColumnDef, command->def)->colname);
		else if (command->subtype == AT_DropColumn)
			changes = add_change(changes, command->name, NULL);
	}
	return changes;
}

/*
 * The event trigger, which runs at ddl_command_start.  It raises an error if the command would
 * alter a stored score.  It reads no catalog unless the command renames an enum's label, or adds,
 * drops or renames a column.
 */
Datum
guard_stored_scores(PG_FUNCTION_ARGS)
{
	Node *command;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function can only be called as an event trigger"));
	command = ((EventTriggerData *) fcinfo->context)->parsetree;

	if (IsA(command, AlterEnumStmt) && ((AlterEnumStmt *) command)->oldVal)
		guard_label((AlterEnumStmt *) command);
	else if (IsA(command, AlterTableStmt))
	{
		const AlterTableStmt *statement = (AlterTableStmt *) command;

		guard_columns(statement->relation, added_and_dropped_columns(statement));
	}
	else if (IsA(command, RenameStmt))
	{
		const RenameStmt *statement = (RenameStmt *) command;

		if (statement->renameType == OBJECT_COLUMN || statement->renameType == OBJECT_ATTRIBUTE)
			guard_columns(statement->relation,
						  add_change(NIL, statement->subname, statement->newname));
	}
	PG_RETURN_VOID();
}
