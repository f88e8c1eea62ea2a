/*
 * row_scan.c
 *	  The plan node that supplies t.* to pgfit's functions.
 *
 * "Custom Scan (pgfit rows)" sits on one of the server's own scans of a table, which still finds
 * the tuples, checks their visibility, shares them among workers and replays them for EvalPlanQual.
 * The node lists the whole-row Var in its custom_scan_tlist.  The planner then treats t.* as one
 * more column of the node's scan tuple, and the executor never evaluates it.  row_maker.c fills
 * that column in.  The scan's target list, and its filters that need the row, move up to the node.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/plancat.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#endif

#include "plan/row_scan.h"

#define NODE_NAME "pgfit rows"

/* The items of custom_private, in both the path and the plan.  See row_maker_create(). */
enum
{
	PRIVATE_TYPE,	 /* a list of one OID */
	PRIVATE_COLUMNS, /* a list of integers */
	PRIVATE_FATE	 /* an Integer */
};

typedef struct RowScanState
{
	CustomScanState base;
	PlanState *child;

	/* The scan tuple starts with these columns of the table.  The rest of it is the whole row. */
	int ncolumns;
	AttrNumber *columns;
	AttrNumber last_column;

	RowMaker *maker; /* made for the first tuple, since a pruned partition has none */
} RowScanState;

/* What a walk of some expressions finds of one table. */
typedef struct Mentions
{
	Index relid;
	List *columns; /* of Vars */
	List *rows;
} Mentions;

static Plan *create_plan_node(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets,
							  List *clauses, List *children);
static Node *create_state(CustomScan *plan);

static const CustomPathMethods path_methods = {.CustomName = NODE_NAME,
											   .PlanCustomPath = create_plan_node};
static const CustomScanMethods plan_methods = {.CustomName = NODE_NAME,
											   .CreateCustomScanState = create_state};

/* Called once, when the library is loaded.  Parallel workers find the node by its name. */
void
row_scan_register(void)
{
	RegisterCustomScanMethods(&plan_methods);
}

/* Is this a table's whole row, perhaps converted to an ancestor's type?  A relid of 0 means any. */
bool
is_whole_row(const Node *node, Index relid)
{
	while (IsA(node, ConvertRowtypeExpr))
		node = (const Node *) ((const ConvertRowtypeExpr *) node)->arg;
	return IsA(node, Var) && ((const Var *) node)->varattno == InvalidAttrNumber &&
		   (relid == 0 || (Index) ((const Var *) node)->varno == relid);
}

static bool
find_mentions(Node *node, Mentions *mentions)
{
	if (!node)
		return false;
	if (is_whole_row(node, mentions->relid))
		mentions->rows = list_append_unique(mentions->rows, node);
	else if (IsA(node, Var) && (Index) ((Var *) node)->varno == mentions->relid)
		mentions->columns = list_append_unique(mentions->columns, node);
	else
		return expression_tree_walker(node, find_mentions, mentions);
	return false;
}

/* The distinct ways in which an expression, or a list of them, mentions a table's whole row. */
List *
whole_rows_in(Node *node, Index relid)
{
	Mentions mentions = {.relid = relid};

	find_mentions(node, &mentions);
	return mentions.rows;
}

/*
 * A path that gives the same rows in the same order as a plain scan of a table, but makes t.* in
 * our way.  The other arguments are those of row_maker_create().  It keeps the scan's costs.
 */
Path *
row_scan_path(Path *scan, Oid type, List *columns, RowFate fate)
{
	CustomPath *path = makeNode(CustomPath);

	path->path = *scan;
	path->path.type = T_CustomPath;
	path->path.pathtype = T_CustomScan;
	path->path.parallel_aware = false;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	if (ExecSupportsMarkRestore(scan))
		path->flags |= CUSTOMPATH_SUPPORT_MARK_RESTORE;
	path->custom_paths = list_make1(scan);
	path->custom_private = list_make3(list_make1_oid(type), columns, makeInteger(fate));
	path->methods = &path_methods;
	return &path->path;
}

static List *
append_target(List *targets, void *expression)
{
	AttrNumber number = (AttrNumber) (list_length(targets) + 1);

	return lappend(targets, makeTargetEntry(copyObjectImpl(expression), number, NULL, false));
}

/*
 * Take from a scan the first filter that needs the whole row, and all those after it.  The order
 * must be kept, since it is what hides rows from leaky functions under row security.
 */
static List *
take_filters(Plan *scan, Index relid)
{
	int nkept = 0;
	List *taken;

	while (nkept < list_length(scan->qual) && !whole_rows_in(list_nth(scan->qual, nkept), relid))
		nkept++;
	taken = list_copy_tail(scan->qual, nkept);
	scan->qual = list_truncate(scan->qual, nkept);
	return taken;
}

/*
 * A target list for the child, of which this node wants only the scanned tuple.  A scan that is
 * asked for all of a table's columns returns that tuple as it is, but takes longer to set up, and
 * a table with dropped or added columns has no such list.  Then the child is asked for ctid.  An
 * empty list would not do, since it lets a bitmap scan leave the table unread.
 */
static List *
cheapest_targets(PlannerInfo *root, RelOptInfo *rel, double nrows)
{
	List *all = nrows > rel->max_attr ? build_physical_tlist(root, rel) : NIL;
	Var *ctid =
		makeVar((int) rel->relid, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0);

	return all != NIL ? all : append_target(NIL, ctid);
}

static Plan *
create_plan_node(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *clauses,
				 List *children)
{
	CustomScan *node = makeNode(CustomScan);
	Plan *child = linitial(children);
	Mentions mentions = {.relid = rel->relid};
	ListCell *cell;

	/* Filters that do not depend on the row gave the scan a gate, and will give this node one. */
	if (IsA(child, Result))
		child = outerPlan(child);
	Assert(((Scan *) child)->scanrelid == rel->relid);

	node->scan.scanrelid = rel->relid;
	node->scan.plan.targetlist = targets;
	node->scan.plan.qual = take_filters(child, rel->relid);
	node->flags = path->flags;
	if (ExecSupportsBackwardScan(child))
		node->flags |= CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
	node->custom_plans = list_make1(child);
	node->custom_private = path->custom_private;
	node->methods = &plan_methods;

	/* "targets" is NIL if a projection will supply them, so go by what the path promised. */
	find_mentions((Node *) path->path.pathtarget->exprs, &mentions);
	find_mentions((Node *) node->scan.plan.qual, &mentions);
	foreach (cell, list_concat(mentions.columns, mentions.rows))
		node->custom_scan_tlist = append_target(node->custom_scan_tlist, lfirst(cell));

	child->targetlist = cheapest_targets(root, rel, child->plan_rows);
	return &node->scan.plan;
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	RowScanState *state = (RowScanState *) node;
	const CustomScan *plan = (const CustomScan *) node->ss.ps.plan;
	ListCell *cell;

	state->child = ExecInitNode(linitial(plan->custom_plans), estate, flags);
	node->custom_ps = list_make1(state->child);

	state->columns = palloc(list_length(plan->custom_scan_tlist) * sizeof(AttrNumber));
	foreach (cell, plan->custom_scan_tlist)
	{
		Node *column = (Node *) lfirst_node(TargetEntry, cell)->expr;

		if (is_whole_row(column, 0))
			break;
		state->columns[state->ncolumns++] = castNode(Var, column)->varattno;
		state->last_column = Max(state->last_column, castNode(Var, column)->varattno);
	}
}

static pg_noinline void
create_maker(RowScanState *state, TupleDesc scanned)
{
	List *private = ((CustomScan *) state->base.ss.ps.plan)->custom_private;
	MemoryContext caller = MemoryContextSwitchTo(state->base.ss.ps.state->es_query_cxt);

	state->maker = row_maker_create(scanned, linitial_oid(list_nth(private, PRIVATE_TYPE)),
									list_nth(private, PRIVATE_COLUMNS),
									intVal(list_nth(private, PRIVATE_FATE)));
	MemoryContextSwitchTo(caller);
}

/* Fill the node's scan tuple, which is empty, from the table's tuple. */
static inline void
store_scan_tuple(RowScanState *state, TupleTableSlot *tuple)
{
	TupleTableSlot *slot = state->base.ss.ss_ScanTupleSlot;
	int count = slot->tts_tupleDescriptor->natts;
	MemoryContext caller;
	Datum row;

	if (unlikely(!state->maker))
		create_maker(state, tuple->tts_tupleDescriptor);
	caller = MemoryContextSwitchTo(state->base.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
	row = row_maker_make(state->maker, tuple);
	MemoryContextSwitchTo(caller);

	slot_getsomeattrs(tuple, state->last_column);
	for (int i = 0; i < state->ncolumns; i++)
		slot->tts_values[i] = state->columns[i] > 0
								  ? slot_getattr(tuple, state->columns[i], &slot->tts_isnull[i])
								  : slot_getsysattr(tuple, state->columns[i], &slot->tts_isnull[i]);
	for (int i = state->ncolumns; i < count; i++)
	{
		slot->tts_values[i] = row;
		slot->tts_isnull[i] = false;
	}
	ExecStoreVirtualTuple(slot);

	/* WHERE CURRENT OF looks here for the row that a cursor is on. */
	slot->tts_tableOid = tuple->tts_tableOid;
	slot->tts_tid = tuple->tts_tid;
}

/*
 * This does not use ExecScan(), which under EvalPlanQual would put the table's tuple in place of
 * this node's scan tuple.  The child makes that substitution.
 */
static TupleTableSlot *
next_row(CustomScanState *node)
{
	RowScanState *state = (RowScanState *) node;
	PlanState *self = &node->ss.ps;
	ExprContext *context = self->ps_ExprContext;

	context->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
	for (;;)
	{
		TupleTableSlot *tuple = ExecProcNode(state->child);

		ExecClearTuple(context->ecxt_scantuple);
		ResetExprContext(context);
		if (TupIsNull(tuple))
			return NULL;
		if (state->child->ps_ProjInfo)
			tuple = state->child->ps_ExprContext->ecxt_scantuple;

		store_scan_tuple(state, tuple);
		if (ExecQual(self->qual, context))
			return self->ps_ProjInfo ? ExecProject(self->ps_ProjInfo) : context->ecxt_scantuple;
		InstrCountFiltered1(node, 1);
	}
}

static void
rescan(CustomScanState *node)
{
	PlanState *child = ((RowScanState *) node)->child;

	ExecClearTuple(node->ss.ss_ScanTupleSlot);
	if (node->ss.ps.chgParam)
		UpdateChangedParamSet(child, node->ss.ps.chgParam);

	/* A child whose parameters have changed starts again when it is next asked for a row. */
	if (!child->chgParam)
		ExecReScan(child);
}

static void
mark_position(CustomScanState *node)
{
	ExecMarkPos(((RowScanState *) node)->child);
}

static void
restore_position(CustomScanState *node)
{
	ExecRestrPos(((RowScanState *) node)->child);
}

static void
end_scan(CustomScanState *node)
{
	ExecEndNode(((RowScanState *) node)->child);
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	List *private = ((CustomScan *) node->ss.ps.plan)->custom_private;
	Oid table = get_typ_typrelid(linitial_oid(list_nth(private, PRIVATE_TYPE)));
	List *names = NIL;
	ListCell *cell;

	foreach (cell, (List *) list_nth(private, PRIVATE_COLUMNS))
	{
		const char *name = get_attname(table, (AttrNumber) lfirst_int(cell), false);

		names = lappend(names, (char *) quote_identifier(name));
	}
	if (names != NIL)
		ExplainPropertyList("Columns", names, explain);
	else if (intVal(list_nth(private, PRIVATE_FATE)) == ROWS_EXPOSED)
		ExplainPropertyText("Long Values", "all fetched", explain);
}

static Node *
create_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = NODE_NAME,
											  .BeginCustomScan = begin_scan,
											  .ExecCustomScan = next_row,
											  .EndCustomScan = end_scan,
											  .ReScanCustomScan = rescan,
											  .MarkPosCustomScan = mark_position,
											  .RestrPosCustomScan = restore_position,
											  .ExplainCustomScan = explain_scan};
	RowScanState *state = (RowScanState *) newNode(sizeof(RowScanState), T_CustomScanState);

	state->base.methods = &methods;
	return (Node *) state;
}
