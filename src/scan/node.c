/*
 * node.c
 *	  The fit node, as the executor and EXPLAIN see it.
 *
 * The node's child is a sequential scan, or an Append of them.  The executor sets those up as
 * usual, which opens the tables, prunes partitions and compiles the expressions, but they never
 * run.  At the first call the node does its whole job on their tables, and then it returns the
 * stored rows.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "scan/node.h"
#include "scan/run.h"
#include "scan/table.h"

typedef struct FitNode
{
	CustomScanState scan;
	const Job *job;
	List *table_scans;		  /* of SeqScanState */
	Tuplestorestate *results; /* NULL until the job has been done */
	TupleTableSlot *result;
	Usage usage; /* over all the rescans */
} FitNode;

static List *
find_table_scans(PlanState *child)
{
	const AppendState *append = (const AppendState *) child;
	List *scans = NIL;

	if (!IsA(child, AppendState))
		return list_make1(castNode(SeqScanState, child));
	for (int i = 0; i < append->as_nplans; i++)
		scans = list_concat(scans, find_table_scans(append->appendplans[i]));
	return scans;
}

/* The aggregates are never called, but the user needs the right to, as with an Aggregate node. */
static void
check_permissions(const CustomScan *plan, const Job *job)
{
	ListCell *cell;

	for_each_from(cell, plan->custom_scan_tlist, job->ngroup_targets)
	{
		Oid aggregate = castNode(Aggref, lfirst_node(TargetEntry, cell)->expr)->aggfnoid;
		AclResult result = pg_proc_aclcheck(aggregate, GetUserId(), ACL_EXECUTE);

		if (result != ACLCHECK_OK)
			aclcheck_error(result, OBJECT_AGGREGATE, get_func_name(aggregate));
		InvokeFunctionExecuteHook(aggregate);
	}
}

static void
begin_node(CustomScanState *scan, EState *estate, int flags)
{
	FitNode *node = (FitNode *) scan;
	const CustomScan *plan = (const CustomScan *) scan->ss.ps.plan;

	node->job = job_from_list(plan->custom_private);
	check_permissions(plan, node->job);
	scan->custom_ps = list_make1(ExecInitNode(linitial(plan->custom_plans), estate, flags));
	node->table_scans = find_table_scans(linitial(scan->custom_ps));
	node->result = ExecInitExtraTupleSlot(estate, scan->ss.ss_ScanTupleSlot->tts_tupleDescriptor,
										  &TTSOpsMinimalTuple);
}

static void
credit_rows(PlanState *child, int64 nrows)
{
	if (!child->instrument)
		return;
	InstrStartNode(child->instrument);
	InstrStopNode(child->instrument, (double) nrows);
	InstrEndLoop(child->instrument);
}

/* Let EXPLAIN ANALYZE show the rows under the scans that would have read them. */
static void
credit_children(const FitNode *node, const List *tables)
{
	PlanState *child = linitial(node->scan.custom_ps);
	int64 total = 0;

	for (int i = 0; i < list_length(tables); i++)
	{
		const Table *table = list_nth(tables, i);
		PlanState *scan = list_nth(node->table_scans, i);

		InstrCountFiltered1(scan, (double) (table->nvisible - table->npassed));
		credit_rows(scan, table->npassed);
		total += table->npassed;
	}
	if (IsA(child, AppendState))
		credit_rows(child, total);
}

static void
do_job(FitNode *node)
{
	EState *estate = node->scan.ss.ps.state;
	MemoryContext context =
		AllocSetContextCreate(estate->es_query_cxt, "pgfit job", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	List *tables = NIL;
	ListCell *cell;
	Usage usage;

	/* A single row must be in memory anyway, so nothing is gained by spilling it. */
	node->results =
		tuplestore_begin_heap(false, false, job_has_keys(node->job) ? work_mem : MAX_KILOBYTES);
	MemoryContextSwitchTo(context);
	foreach (cell, node->table_scans)
		tables = lappend(tables, table_of_scan(lfirst(cell)));

	PushActiveSnapshot(estate->es_snapshot);
	usage = run_job(node->job, tables, &node->scan.ss.ps, node->results);
	PopActiveSnapshot();

	node->usage.nworkers = usage.nworkers;
	node->usage.npasses += usage.npasses;
	node->usage.spilled_bytes += usage.spilled_bytes;
	credit_children(node, tables);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

/* Point the scan's slot at the values of the result in hand, which may take many megabytes. */
static TupleTableSlot *
show_result(FitNode *node)
{
	TupleTableSlot *slot = ExecClearTuple(node->scan.ss.ss_ScanTupleSlot);

	slot_getallattrs(node->result);
	memcpy(slot->tts_values, node->result->tts_values, node->result->tts_nvalid * sizeof(Datum));
	memcpy(slot->tts_isnull, node->result->tts_isnull, node->result->tts_nvalid * sizeof(bool));
	return ExecStoreVirtualTuple(slot);
}

/*
 * Return the node's next row, or NULL after the last.  This avoids ExecScan(), which takes a scan
 * without a table of its own for a pushed-down join.  When an UPDATE rechecks a row that another
 * transaction has changed, it would then return nothing.
 */
static TupleTableSlot *
next_row(CustomScanState *scan)
{
	FitNode *node = (FitNode *) scan;
	PlanState *state = &scan->ss.ps;
	ExprContext *context = state->ps_ExprContext;

	if (!node->results)
		do_job(node);
	while (tuplestore_gettupleslot(node->results, true, false, node->result))
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(context);
		context->ecxt_scantuple = show_result(node);
		if (ExecQual(state->qual, context))
			return state->ps_ProjInfo ? ExecProject(state->ps_ProjInfo) : context->ecxt_scantuple;
		InstrCountFiltered1(state, 1);
	}
	return NULL;
}

static void
forget_results(FitNode *node)
{
	ExecClearTuple(node->result);
	if (node->results)
		tuplestore_end(node->results);
	node->results = NULL;
}

/*
 * The scans never run, so they must be told here that the parameters of their subplans have
 * changed.
 */
static void
rescan_node(CustomScanState *scan)
{
	FitNode *node = (FitNode *) scan;
	ListCell *cell;

	forget_results(node);
	foreach (cell, scan->ss.ps.chgParam ? node->table_scans : NIL)
	{
		UpdateChangedParamSet(lfirst(cell), scan->ss.ps.chgParam);
		ExecReScan(lfirst(cell));
	}
}

static void
end_node(CustomScanState *scan)
{
	forget_results((FitNode *) scan);
	ExecEndNode(linitial(scan->custom_ps));
}

/* The names of the columns that the fits read, each once. */
static List *
list_columns(const Job *job)
{
	List *seen = NIL;
	List *names = NIL;

	for (int i = 0; i < job->nfits; i++)
	{
		const Formula *formula = &job_fit_spec(&job->fits[i])->formula;
		List *columns = variables_columns(formula->variables, formula->nvariables);

		for (int j = 0; j < list_length(columns); j++)
		{
			String *name = makeString(pstrdup(list_nth(columns, j)));

			if (list_member(seen, name))
				continue;
			seen = lappend(seen, name);
			names = lappend(names, (char *) quote_identifier(strVal(name)));
		}
	}
	return names;
}

static void
explain_node(CustomScanState *scan, List *ancestors, ExplainState *explain)
{
	const FitNode *node = (const FitNode *) scan;

	ExplainPropertyList("Columns", list_columns(node->job), explain);
	ExplainPropertyInteger("Workers Planned", NULL, node->job->nworkers, explain);
	if (!explain->analyze)
		return;
	ExplainPropertyInteger("Workers Launched", NULL, node->usage.nworkers, explain);
	ExplainPropertyInteger("Passes", NULL, node->usage.npasses, explain);
	ExplainPropertyInteger("Spilled", "bytes", node->usage.spilled_bytes, explain);
}

static const CustomExecMethods execution_methods = {.CustomName = FIT_NODE_NAME,
													.BeginCustomScan = begin_node,
													.ExecCustomScan = next_row,
													.EndCustomScan = end_node,
													.ReScanCustomScan = rescan_node,
													.ExplainCustomScan = explain_node};

static Node *
create_node(CustomScan *plan)
{
	FitNode *node = (FitNode *) newNode(sizeof(FitNode), T_CustomScanState);

	node->scan.methods = &execution_methods;
	return (Node *) node;
}

const CustomScanMethods fit_node_methods = {.CustomName = FIT_NODE_NAME,
											.CreateCustomScanState = create_node};
