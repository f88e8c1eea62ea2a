/*
 * whole_rows.c
 *	  Getting t.* from a table without taking each row apart.
 *
 * The executor makes t.* by deforming the scanned tuple and forming an equal one, which takes
 * longer than all of a fit.  A copy is the same value, and is what a trigger gets.  So when a query
 * first hands us a row, its table scans are given expressions that copy.  Only the executor's state
 * changes, never the plan, and each parallel worker does this for itself.
 *
 * A planner hook would come too late for a session's first query, which is what loads us.
 */
#include "postgres.h"

#include "access/heaptoast.h"
#include "access/htup_details.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "plan/executor.h"
#include "plan/whole_rows.h"

typedef struct Rewrite
{
	Oid copy_function;
	ScanState *scan;
	bool changed;
} Rewrite;

/* The row that a scan is on. */
Datum
whole_rows_copy(ExprContext *context)
{
	TupleTableSlot *slot = context->ecxt_scantuple;
	TupleDesc descriptor = slot->tts_tupleDescriptor;
	HeapTuple tuple = ExecFetchSlotHeapTuple(slot, false, NULL);

	/* Copying would also expand what is compressed, so this is the executor's way. */
	if (HeapTupleHasExternal(tuple))
	{
		slot_getallattrs(slot);
		tuple = toast_build_flattened_tuple(descriptor, slot->tts_values, slot->tts_isnull);
		return PointerGetDatum(tuple->t_data);
	}

	/* A row that is older than a column lacks its default. */
	if (HeapTupleHeaderGetNatts(tuple->t_data) < descriptor->natts)
		tuple = heap_expand_tuple(tuple, descriptor);
	return heap_copy_tuple_as_datum(tuple, descriptor);
}

static Node *
replace_whole_rows(Node *node, Rewrite *rewrite)
{
	Oid row_type = rewrite->scan->ss_ScanTupleSlot->tts_tupleDescriptor->tdtypeid;
	Const *context;

	if (!node || !IsA(node, Var) || ((Var *) node)->varattno != InvalidAttrNumber ||
		((Var *) node)->vartype != row_type)
		return expression_tree_mutator(node, replace_whole_rows, rewrite);

	rewrite->changed = true;
	context = makeConst(INTERNALOID, -1, InvalidOid, sizeof(Datum),
						PointerGetDatum(rewrite->scan->ps.ps_ExprContext), false, true);
	return (Node *) makeFuncExpr(rewrite->copy_function, row_type, list_make1(context), InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

static bool
is_forbidden(Oid function, void *context pg_attribute_unused())
{
	return !DatumGetBool(DirectFunctionCall2(has_function_privilege_id, ObjectIdGetDatum(function),
											 CStringGetTextDatum("execute")));
}

/*
 * A subplan has state.  And setting an expression up checks the right to call its functions, and
 * those of its domains, though a cursor may be fetched by another user than the one who opened it.
 */
static bool
cannot_be_set_up_again(Node *node, void *context)
{
	return node && (IsA(node, SubPlan) || IsA(node, CoerceToDomain) ||
					check_functions_in_node(node, is_forbidden, context) ||
					expression_tree_walker(node, cannot_be_set_up_again, context));
}

/* NIL if they are to stay as they are. */
static List *
rewritten(List *expressions, Rewrite *rewrite)
{
	Node *result;

	rewrite->changed = false;
	result = replace_whole_rows((Node *) expressions, rewrite);
	return rewrite->changed && !cannot_be_set_up_again(result, NULL) ? (List *) result : NIL;
}

/* The new expressions have no parent, which spares them the JIT. */
static void
shorten_scan(ScanState *scan, Oid copy_function)
{
	Rewrite rewrite = {.copy_function = copy_function, .scan = scan};
	PlanState *node = &scan->ps;
	List *targets = rewritten(node->plan->targetlist, &rewrite);
	List *quals = rewritten(node->plan->qual, &rewrite);

	if (targets != NIL)
		node->ps_ProjInfo =
			ExecBuildProjectionInfo(targets, node->ps_ExprContext, node->ps_ResultTupleSlot, NULL,
									scan->ss_ScanTupleSlot->tts_tupleDescriptor);
	if (quals != NIL)
		node->qual = ExecInitQual(quals, NULL);
}

static bool
shorten_scans(PlanState *node, Oid *copy_function)
{
	if ((IsA(node, SeqScanState) || IsA(node, SampleScanState) || IsA(node, IndexScanState) ||
		 IsA(node, BitmapHeapScanState)) &&
		TTS_IS_BUFFERTUPLE(((ScanState *) node)->ss_ScanTupleSlot))
		shorten_scan((ScanState *) node, *copy_function);
	return planstate_tree_walker(node, shorten_scans, copy_function);
}

/* The SQL name of whole_rows_copy(), beside another of our functions. */
static Oid
find_copy_function(Oid neighbor)
{
	Oid argument = INTERNALOID;

	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("pgfit_scanned_row"),
						   PointerGetDatum(buildoidvector(&argument, 1)),
						   ObjectIdGetDatum(get_func_namespace(neighbor)));
}

/* To be called once from each call site that takes rows. */
void
whole_rows_shorten(const FmgrInfo *flinfo)
{
	PlanState *plan = executor_claim_plan(flinfo);
	Oid copy_function = plan ? find_copy_function(flinfo->fn_oid) : InvalidOid;
	MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);

	if (OidIsValid(copy_function))
		shorten_scans(plan, &copy_function);
	MemoryContextSwitchTo(caller);
}
