/*
 * changes.c
 *	  Whether a change to an enum's labels or a row's columns would alter a call's scores.
 *
 * Where the call's model is a literal, the answer comes from the names that the model holds.  Any
 * other model, such as one in a column, might read any column and know any label.  It is not
 * evaluated, since that could run one user's code with another's rights.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "guard/changes.h"
#include "model/model.h"

/* What a label can mean to a model, besides one of its levels. */
#define LABEL_UNSEEN (-1)
#define LABEL_MISSING (-2)

/*
 * Return the position of a function's first parameter of this declared type.  Returns -1 if there
 * is none, or if the function does not take a composite value, such as a model, first.
 */
static int
find_parameter(Oid function, Oid type)
{
	Oid *types;
	int count;

	get_func_signature(function, &types, &count);
	for (int i = 1; i < count; i++)
	{
		if (types[i] == type && type_is_rowtype(types[0]))
			return i;
	}
	return -1;
}

/* Does this function of the extension take a model, and a row or a class to match against it? */
bool
function_scores_by_name(Oid function)
{
	return find_parameter(function, RECORDOID) >= 0 ||
		   find_parameter(function, ANYCOMPATIBLEOID) >= 0;
}

/* The row that a call scores, or NULL if it scores something else. */
static Node *
row_argument(const StoredCall *call)
{
	return stored_call_argument(call, find_parameter(call->function, RECORDOID));
}

/* The class that a call names, or NULL. */
static Node *
class_argument(const StoredCall *call)
{
	return stored_call_argument(call, find_parameter(call->function, ANYCOMPATIBLEOID));
}

/* The call's model, or NULL if it is not a literal. */
static const Model *
literal_model(const StoredCall *call)
{
	const Const *model = (const Const *) stored_call_argument(call, 0);

	return IsA(model, Const) && !model->constisnull ? model_read(model->constvalue) : NULL;
}

/* The number of the level that a label spells, or LABEL_UNSEEN or LABEL_MISSING. */
static int
label_meaning(const char *label, const char *const *levels, int nlevels, const TextRules *rules)
{
	const char *key = level_key(label, rules);

	if (text_is_missing(label, (int) strlen(label), rules))
		return LABEL_MISSING;
	for (int i = 0; i < nlevels; i++)
	{
		if (strcmp(key, level_key(levels[i], rules)) == 0)
			return i;
	}
	return LABEL_UNSEEN;
}

static bool
meaning_changes(const LabelChange *change, const Model *model, const char *const *levels,
				int nlevels)
{
	const TextRules *rules = &model_options(model)->text;

	return label_meaning(change->old_label, levels, nlevels, rules) !=
		   label_meaning(change->new_label, levels, nlevels, rules);
}

/* Could the call's class argument name another of the model's classes after the change? */
static bool
class_changes(const StoredCall *call, const LabelChange *change)
{
	const Node *class = class_argument(call);
	const Model *model;

	if (!class || getBaseType(exprType(class)) != change->type)
		return false;
	if (IsA(class, Const) && DatumGetObjectId(((const Const *) class)->constvalue) != change->value)
		return false;
	model = literal_model(call);
	return !model || meaning_changes(change, model, model->classes, model->nclasses);
}

/* Does a value of the type, or of a domain over it, enter an expression? */
static bool
mentions_type(Node *node, void *type)
{
	if (!node)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, mentions_type, type, 0);
	if ((IsA(node, Var) || IsA(node, Param) || IsA(node, Const) || IsA(node, FieldSelect) ||
		 IsA(node, FuncExpr)) &&
		getBaseType(exprType(node)) == *(Oid *) type)
		return true;
	return expression_tree_walker(node, mentions_type, type);
}

/* Could a column of the call's row be read as another of the model's levels after the change? */
static bool
levels_change(const StoredCall *call, const LabelChange *change)
{
	Node *row = row_argument(call);
	TupleDesc descriptor = row ? get_expr_result_tupdesc(row, true) : NULL;
	Oid type = change->type;
	Oid array_type = get_array_type(type);
	Columns columns = {0};
	Bitmapset *enums = NULL;
	const Model *model;
	const Formula *formula;

	if (descriptor)
		columns = columns_of_row(descriptor->tdtypeid, descriptor->tdtypmod);
	for (int i = 0; i < columns.count; i++)
	{
		Oid own = getBaseType(columns.items[i].type);

		if (own == type || (type_is_array(own) && getBaseType(get_element_type(own)) == type))
			enums = bms_add_member(enums, i);
	}

	/*
	 * The call is unaffected if its row has no column of the enum's type.  A subquery's row has no
	 * descriptor to show that, so assume that it has one if the type occurs anywhere in the
	 * expression.
	 */
	if (!row || (descriptor ? !enums
							: !mentions_type(call->expression, &type) &&
								  !mentions_type(call->expression, &array_type)))
		return false;

	model = literal_model(call);
	if (!model)
		return true;
	formula = &model->design.spec->formula;
	for (int v = 0; v < formula->npredictors; v++)
	{
		const Learned *learned = &model->design.learned[v];
		const Variable *variable = &formula->variables[v];
		int column = columns_search(&columns, variable->name, false);

		if (variable->categorical && !variable->expression &&
			(!descriptor || (column >= 0 && bms_is_member(column, enums))) &&
			meaning_changes(change, model, learned->levels, learned->nlevels))
			return true;

		/* A combination's levels are not taken apart, so any label may be in one. */
		for (int i = 0; variable_is_combination(variable) && i < variable_ncolumns(variable); i++)
		{
			column = columns_search(&columns, variable_column(variable, i), false);
			if (!descriptor || (column >= 0 && bms_is_member(column, enums)))
				return true;
		}
	}
	return false;
}

/*
 * A StoredCallTest whose argument is a LabelChange.  Returns true if renaming the enum's label
 * could change the call's result, which includes the cases in which that cannot be ruled out.
 */
bool
label_change_alters(const StoredCall *call, const void *label_change)
{
	return class_changes(call, label_change) || levels_change(call, label_change);
}

/*
 * Does the change alter this row type?  It does if this is the changed type itself, a typed table
 * of that type, or a table that inherits from it when the change recurses.
 */
static bool
change_reaches(const RowChange *change, Oid type)
{
	HeapTuple table = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(get_typ_typrelid(type)));

	return table &&
		   (type == change->type || ((Form_pg_class) GETSTRUCT(table))->reloftype == change->type ||
			(change->recurse && typeInheritsFrom(type, change->type)));
}

/* The index of the column with just this name, or -1. */
static int
column_index(const Columns *columns, const char *name)
{
	for (int i = 0; i < columns->count; i++)
	{
		if (strcmp(columns->items[i].name, name) == 0)
			return i;
	}
	return -1;
}

/*
 * Return the columns as they would be named after the change.  Each keeps its index, so a dropped
 * column stays in the list with an empty name, and added columns go at the end.
 */
static Columns
columns_after(const Columns *before, const RowChange *change)
{
	Columns after = {before->count,
					 palloc((before->count + list_length(change->columns)) * sizeof(Column))};
	ListCell *cell;

	memcpy(after.items, before->items, before->count * sizeof(Column));

	/* The server drops columns before it adds any, in whatever order they are written. */
	foreach (cell, change->columns)
	{
		const ColumnChange *column = lfirst(cell);
		int index = column->old_name ? column_index(&after, column->old_name) : -1;

		if (index >= 0)
			after.items[index].name = column->new_name ? column->new_name : "";
	}
	foreach (cell, change->columns)
	{
		const ColumnChange *column = lfirst(cell);

		if (!column->old_name && column_index(&after, column->new_name) < 0)
			after.items[after.count++] = (Column){.name = column->new_name};
	}
	return after;
}

/*
 * A StoredCallTest whose argument is a RowChange.  Returns true if, after the change, a name that
 * the call's model may use would find a different column of the row, or none.
 */
bool
row_change_alters(const StoredCall *call, const void *row_change)
{
	const Node *row = row_argument(call);
	Oid type = row ? getBaseType(exprType(row)) : InvalidOid;
	Columns before;
	Columns after;
	const Model *model;
	const Formula *formula;
	List *names;

	if (!row || !change_reaches(row_change, type))
		return false;
	before = columns_of_row(type, -1);
	after = columns_after(&before, row_change);

	model = literal_model(call);
	if (!model)
	{
		for (int i = 0; i < before.count; i++)
		{
			if (columns_search(&after, before.items[i].name, false) != i)
				return true;
		}
		return false;
	}
	formula = &model->design.spec->formula;
	names = variables_columns(formula->variables, formula->ninputs);
	for (int i = 0; i < list_length(names); i++)
	{
		const char *name = list_nth(names, i);

		if (columns_search(&before, name, false) != columns_search(&after, name, false))
			return true;
	}
	return false;
}
