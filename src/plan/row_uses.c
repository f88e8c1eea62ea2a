/*
 * row_uses.c
 *	  Finding the tables whose whole rows a query passes to pgfit, and what is read of them.
 *
 * A row that is made for pgfit alone may lack columns, and may point into TOAST tables, which other
 * composite values never do.  Such a row must not be shown, compared or stored.  So any mention of
 * t.* that is not simply the row argument of one of our functions counts as exposing it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "model/cache.h"
#include "plan/row_uses.h"
#include "plan/trainers.h"

/* Scoring and evaluation take a model first.  Training takes a row, a formula and options. */
#define ARG_MODEL 0
#define ARG_FORMULA 1
#define ARG_OPTIONS 2

typedef struct Call
{
	Oid function; /* for an aggregate, its transition function */
	bool is_aggregate;
	bool takes_model; /* it scores or evaluates, rather than trains */
	List *arguments;
} Call;

typedef struct Search
{
	PlannerInfo *root;
	Index depth; /* how many query levels the walk is below the root's */

	/* The parameters that carry rows into subplans, and the Var that each stands for. */
	List *parameters;
	List *parameter_rows;

	List *uses;
	Bitmapset *exposed; /* of relids */
} Search;

static bool search_node(Node *node, Search *search);

/* The Var, if an expression is the whole row of one of the root's tables; otherwise NULL. */
static Var *
as_table_row(Node *node, const Search *search)
{
	Var *var = (Var *) node;
	ListCell *parameter;
	ListCell *row;

	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
	{
		forboth(parameter, search->parameters, row, search->parameter_rows)
		{
			if (lfirst_int(parameter) == ((Param *) node)->paramid)
				return lfirst(row);
		}
	}
	if (IsA(node, Var) && var->varattno == InvalidAttrNumber && var->varlevelsup == search->depth &&
		var->vartype != RECORDOID && !IS_SPECIAL_VARNO(var->varno) &&
		planner_rt_fetch(var->varno, search->root)->rtekind == RTE_RELATION)
		return var;
	return NULL;
}

/*
 * Is this a call of ours that reads the given argument as a row?  If so, fill in the rest of *call.
 * Our functions are known by their support function, which only a superuser can attach.
 */
static bool
reads_as_row(Call *call, Oid called, int argument)
{
	char *library;
	Oid support;
	Oid *types;
	int count;

	call->function = call->is_aggregate ? GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn,
														  ObjectIdGetDatum(called))
										: called;
	support = get_func_support(call->function);
	if (!OidIsValid(support) || strcmp(own_symbol(support, &library), "planner_support") != 0)
		return false;

	/* A transition function has the state before the aggregate's own arguments. */
	get_func_signature(call->function, &types, &count);
	types += call->is_aggregate;
	count -= call->is_aggregate;

	/* Evaluation declares its row as "any".  It comes last, or between the model and options. */
	call->takes_model = get_typtype(types[0]) == TYPTYPE_COMPOSITE;
	return types[argument] == RECORDOID ||
		   (call->is_aggregate && call->takes_model &&
			(argument == count - 1 || (argument == 1 && count == 3)));
}

/*
 * Does an expression give a table's whole row straight to one of our functions?  This is a walker.
 */
bool
passes_row_to_pgfit(Node *node, void *context)
{
	ListCell *cell;

	foreach (cell, node && IsA(node, FuncExpr) ? ((FuncExpr *) node)->args : NIL)
	{
		if (IsA(lfirst(cell), Var) && lfirst_node(Var, cell)->varattno == InvalidAttrNumber &&
			reads_as_row(&(Call){0}, ((FuncExpr *) node)->funcid, foreach_current_index(cell)))
			return true;
	}
	return node && expression_tree_walker(node, passes_row_to_pgfit, context);
}

static void
add_use(Search *search, const Var *row, const Call *call)
{
	RowUse *use = NULL;
	ListCell *cell;

	foreach (cell, search->uses)
	{
		if (((RowUse *) lfirst(cell))->relid == (Index) row->varno)
			use = lfirst(cell);
	}
	if (!use)
	{
		use = palloc(sizeof(RowUse));
		*use = (RowUse){.relid = row->varno, .type = row->vartype};
		search->uses = lappend(search->uses, use);
	}
	use->calls = lappend(use->calls, memcpy(palloc(sizeof(Call)), call, sizeof(Call)));
}

static void
search_call(Search *search, Oid function, bool is_aggregate, List *arguments)
{
	ListCell *cell;

	foreach (cell, arguments)
	{
		const Var *row = as_table_row(lfirst(cell), search);
		Call call = {.is_aggregate = is_aggregate, .arguments = arguments};

		if (row && reads_as_row(&call, function, foreach_current_index(cell)))
			add_use(search, row, &call);
		else
			search_node(lfirst(cell), search);
	}
}

static void
search_aggregate(Search *search, Aggref *aggregate)
{
	List *arguments = NIL;
	ListCell *cell;

	foreach (cell, aggregate->args)
	{
		TargetEntry *entry = lfirst(cell);

		/* ORDER BY and DISTINCT compare what they name. */
		if (entry->ressortgroupref != 0)
			search_node((Node *) entry->expr, search);
		if (!entry->resjunk)
			arguments = lappend(arguments, entry->expr);
	}
	search_call(search, aggregate->aggfnoid, true, arguments);
	search_node((Node *) aggregate->aggdirectargs, search);
	search_node((Node *) aggregate->aggfilter, search);
}

/*
 * Search the root's level, or one below it that has been planned.  Besides the query, that means
 * the columns which the planner has added to its output, and those of a flattened UNION ALL.
 */
static void
search_level(Search *search, PlannerInfo *level)
{
	Index outer_depth = search->depth;

	search->depth = level->query_level - search->root->query_level;
	query_tree_walker(level->parse, search_node, search, 0);
	search_node((Node *) level->processed_tlist, search);
	search_node((Node *) level->append_rel_list, search);
	search->depth = outer_depth;
}

/* A correlated sub-select gets a row as a parameter, which its own sub-selects can read too. */
static void
search_subplan(Search *search, SubPlan *subplan)
{
	List *levels = search->root->glob->subroots;
	int known = list_length(search->parameters);
	ListCell *parameter;
	ListCell *cell;

	search_node(subplan->testexpr, search);
	forboth(parameter, subplan->parParam, cell, subplan->args)
	{
		Var *row = as_table_row(lfirst(cell), search);

		if (row)
		{
			search->parameters = lappend_int(search->parameters, lfirst_int(parameter));
			search->parameter_rows = lappend(search->parameter_rows, row);
		}
		else
			search_node(lfirst(cell), search);
	}
	if (list_length(search->parameters) == known)
		return;

	foreach (cell, levels)
	{
		PlannerInfo *ancestor = lfirst(cell);

		while (ancestor && ancestor != list_nth(levels, subplan->plan_id - 1))
			ancestor = ancestor->parent_root;
		if (ancestor)
			search_level(search, lfirst(cell));
	}
}

static bool
search_node(Node *node, Search *search)
{
	const Var *row;

	if (!node)
		return false;
	row = as_table_row(node, search);
	if (row)
		search->exposed = bms_add_member(search->exposed, (int) row->varno);
	else if (IsA(node, FuncExpr))
		search_call(search, ((FuncExpr *) node)->funcid, false, ((FuncExpr *) node)->args);
	else if (IsA(node, Aggref))
		search_aggregate(search, (Aggref *) node);
	else if (IsA(node, WindowFunc))
	{
		search_call(search, ((WindowFunc *) node)->winfnoid, true, ((WindowFunc *) node)->args);
		search_node((Node *) ((WindowFunc *) node)->aggfilter, search);
	}
	else if (IsA(node, SubPlan))
		search_subplan(search, (SubPlan *) node);
	else if (IsA(node, Query))
	{
		search->depth++;
		query_tree_walker((Query *) node, search_node, search, 0);
		search->depth--;
	}
	else
		expression_tree_walker(node, search_node, search);
	return false;
}

/*
 * A RowUse for each table of this query level whose whole row goes to pgfit.  The level's
 * expressions must have been preprocessed, and its target list completed.
 */
List *
row_uses_find(PlannerInfo *root)
{
	Search search = {.root = root};
	ListCell *cell;

	search_level(&search, root);
	foreach (cell, search.uses)
	{
		RowUse *use = lfirst(cell);

		use->exposed = bms_is_member((int) use->relid, search.exposed);
	}
	return search.uses;
}

/* An argument's value, if it is a constant other than NULL; otherwise NULL. */
static const Const *
constant_argument(const Call *call, int number)
{
	const Const *argument = list_nth(call->arguments, number);

	return IsA(argument, Const) && !argument->constisnull ? argument : NULL;
}

static List *
copy_column_names(const Variable *variables, int count)
{
	List *names = variables_columns(variables, count);
	ListCell *cell;

	foreach (cell, names)
		lfirst(cell) = pstrdup(lfirst(cell));
	return names;
}

/* The names that a training aggregate looks for in a row, or NIL if they are not known yet. */
static List *
names_for_training(const Call *call, const Columns *columns)
{
	const Trainer *trainer = trainer_of(call->function);
	const Const *formula = constant_argument(call, ARG_FORMULA);
	const Const *options =
		list_length(call->arguments) > ARG_OPTIONS ? list_nth(call->arguments, ARG_OPTIONS) : NULL;
	const Spec *spec;

	if (!trainer || trainer->array_form || !formula || (options && !IsA(options, Const)))
		return NIL;
	spec = spec_create(
		trainer->family, TextDatumGetCString(formula->constvalue),
		options && !options->constisnull ? DatumGetJsonbP(options->constvalue) : NULL, *columns);
	return copy_column_names(spec->formula.variables, spec->formula.nvariables);
}

/* May a call that takes a model read a row's weight and label, as well as its predictors? */
static bool
reads_training_rows(const Call *call)
{
	char *library;

	return call->is_aggregate ||
		   strcmp(own_symbol(call->function, &library), "row_influence_measures") == 0;
}

/*
 * The names that scoring or evaluation looks for in a row, or NIL if they are not known yet.  The
 * model is decoded in the session's cache, where the call will find it.
 */
static List *
names_for_scoring(const Call *call, Oid row_type)
{
	const Const *model = constant_argument(call, ARG_MODEL);
	MemoryContext site;
	Input *input;
	const Reader *reader;
	List *names;

	/* Options that follow a row may name any of its columns as the weights. */
	if (!model || (call->is_aggregate && exprType(llast(call->arguments)) != row_type))
		return NIL;
	site = AllocSetContextCreate(CurrentMemoryContext, "pgfit planning", ALLOCSET_SMALL_SIZES);
	input = input_describe(row_type, site);
	input->with_weight = reads_training_rows(call);
	input->with_label = input->with_weight && list_length(call->arguments) == 2;
	reader = scorer_cache_get(scorer_cache_create(input, true, false), model->constvalue)->reader;

	names = copy_column_names(reader->variables, reader->nread);
	if (reader->weight_is_optional)
		names = lappend(names, pstrdup(reader->variables[reader->weight].name));
	MemoryContextDelete(site);
	return names;
}

/*
 * The numbers of the table's columns that are read, in order; or NIL if any may be, as when the row
 * is exposed, or a model or a formula is not a constant.  A constant that is invalid raises its
 * error here.
 */
List *
row_use_columns(RowUse *use)
{
	Columns columns;
	Bitmapset *read = NULL;
	ListCell *cell;

	if (use->knows_columns || use->exposed)
		return use->columns;
	use->knows_columns = true;
	columns = columns_of_row(use->type, -1);
	foreach (cell, use->calls)
	{
		const Call *call = lfirst(cell);
		List *names = call->takes_model ? names_for_scoring(call, use->type)
										: names_for_training(call, &columns);
		ListCell *name;

		if (names == NIL)
			return NIL;

		/* A column that is not there is left for the call to report, if it is ever made. */
		foreach (name, names)
		{
			int found = columns_search(&columns, lfirst(name), false);

			if (found >= 0)
				read = bms_add_member(read, columns.items[found].position + 1);
		}
	}
	for (int column = -1; (column = bms_next_member(read, column)) >= 0;)
		use->columns = lappend_int(use->columns, column);
	return use->columns;
}
