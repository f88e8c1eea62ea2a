/*
 * table.c
 *	  Reading a heap table a page at a time.
 *
 * The executor passes rows up one by one, which takes several times as long as a fit needs for
 * them.  But an ordinary heap scan already lists a page's visible rows when it reaches the page.
 * So we take that list, and then move the scan to the page's last row.  Visibility, serializable
 * conflicts, pruning and reading ahead all remain the server's work.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/table.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"

#include "scan/table.h"

#define CACHE_LINE_BYTES 64

/* The table that a scan of the running plan would read.  It borrows the scan's expressions. */
Table *
table_of_scan(SeqScanState *scan)
{
	Table *table = palloc(sizeof(Table));

	*table = (Table){.relation = scan->ss.ss_currentRelation,
					 .nblocks = RelationGetNumberOfBlocks(scan->ss.ss_currentRelation),
					 .targets = scan->ss.ps.plan->targetlist,
					 .quals = scan->ss.ps.plan->qual,
					 .qual = scan->ss.ps.qual,
					 .projection = scan->ss.ps.ps_ProjInfo,
					 .context = scan->ss.ps.ps_ExprContext,
					 .slot = scan->ss.ss_ScanTupleSlot};
	return table;
}

static Node *
replace_parameters(Node *node, PlanState *parent)
{
	const Param *parameter = (const Param *) node;
	int16 length;
	bool by_value, isnull;
	Datum value;

	if (!node || !IsA(node, Param))
		return expression_tree_mutator(node, replace_parameters, parent);
	value = ExecEvalExpr(ExecInitExpr((Expr *) node, parent), parent->ps_ExprContext, &isnull);
	get_typlenbyval(parameter->paramtype, &length, &by_value);
	return (Node *) makeConst(parameter->paramtype, parameter->paramtypmod, parameter->paramcollid,
							  length, value, isnull, by_value);
}

/* The table as nodes for a worker.  Parameters become the values that they now have in "parent". */
List *
table_to_list(const Table *table, PlanState *parent)
{
	StaticAssertStmt(sizeof(BlockNumber) == sizeof(Oid), "a count of blocks travels as an OID");
	return list_make3(list_make2_oid(RelationGetRelid(table->relation), table->nblocks),
					  replace_parameters((Node *) table->targets, parent),
					  replace_parameters((Node *) table->quals, parent));
}

/* Open a table that the leader described with table_to_list().  End with table_release(). */
Table *
table_from_list(const List *list)
{
	Table *table = palloc0(sizeof(Table));
	TupleTableSlot *result;

	table->relation = table_open(linitial_oid(linitial(list)), AccessShareLock);
	table->nblocks = lsecond_oid(linitial(list));
	table->targets = lsecond(list);
	table->quals = lthird(list);
	table->qual = ExecInitQual(table->quals, NULL);
	table->context = CreateStandaloneExprContext();
	table->slot = table_slot_create(table->relation, NULL);
	result = MakeSingleTupleTableSlot(ExecTypeFromTL(table->targets), &TTSOpsVirtual);
	table->projection = ExecBuildProjectionInfo(table->targets, table->context, result, NULL,
												RelationGetDescr(table->relation));
	return table;
}

/* Close a table that table_from_list() opened. */
void
table_release(Table *table)
{
	FreeExprContext(table->context, true);
	ExecDropSingleTupleTableSlot(table->slot);
	table_close(table->relation, AccessShareLock);
}

/* Make one of the page's rows the one that the table's expressions see. */
static inline void
store_row(PageRows *page, int row)
{
	Table *table = page->table;
	ItemId item = PageGetItemId(BufferGetPage(page->buffer), page->offsets[row]);

	page->stored.t_data = page->tuples[row];
	page->stored.t_len = ItemIdGetLength(item);
	ItemPointerSetOffsetNumber(&page->stored.t_self, page->offsets[row]);
	table->context->ecxt_scantuple =
		ExecStoreBufferHeapTuple(&page->stored, table->slot, page->buffer);
	ResetExprContext(table->context);
}

/* The targets of one of the page's rows, which last until the next call. */
TupleTableSlot *
page_project(PageRows *page, int row)
{
	store_row(page, row);
	if (page->table->projection)
		return ExecProject(page->table->projection);
	slot_getallattrs(page->table->slot);
	return page->table->slot;
}

static void
apply_quals(PageRows *page)
{
	int count = 0;

	for (int row = 0; row < page->count; row++)
	{
		store_row(page, row);
		if (!ExecQual(page->table->qual, page->table->context))
			continue;
		page->tuples[count] = page->tuples[row];
		page->offsets[count++] = page->offsets[row];
	}
	page->count = count;
}

/* List the visible rows of the page that the scan has just reached, and leave it at the last. */
static void
take_page(HeapScanDesc scan, PageRows *page)
{
	Page contents = BufferGetPage(scan->rs_cbuf);

	Assert(scan->rs_cindex == 0);
	page->buffer = scan->rs_cbuf;
	page->stored = scan->rs_ctup;
	page->count = (int) scan->rs_ntuples;
	for (int row = 0; row < page->count; row++)
	{
		page->offsets[row] = scan->rs_vistuples[row];
		page->tuples[row] =
			(HeapTupleHeader) PageGetItem(contents, PageGetItemId(contents, page->offsets[row]));
	}
	for (int row = 1; row < page->count; row++)
		pgstat_count_heap_getnext(scan->rs_base.rs_rd);
	scan->rs_cindex = scan->rs_ntuples - 1;

	/*
	 * Rows are read from the page's end downwards, which the processor does not foresee.  Without
	 * this, the benchmark's fits on the raw census take 8% to 17% longer.
	 */
	for (int at = BLCKSZ - CACHE_LINE_BYTES; at > 0; at -= CACHE_LINE_BYTES)
		__builtin_prefetch(contents + at, 0, 2);
}

/* Call a function for each page, among "count" from "first" on, that has rows for the query. */
void
table_read(Table *table, Snapshot snapshot, BlockNumber first, BlockNumber count, PageVisitor visit,
		   void *argument)
{
	PageRows page = {.table = table};
	TableScanDesc scan;

	table->nvisible = table->npassed = 0;

	/* Even a scan of no pages must begin, to take its serializable lock on the table. */
	scan = table_beginscan_strat(table->relation, snapshot, 0, NULL, true, false);
	if (!(scan->rs_flags & SO_ALLOW_PAGEMODE))
		elog(ERROR, "a fit cannot read pages under this snapshot");
	if (count > 0)
		heap_setscanlimits(scan, first, count);
	while (count > 0 && heap_getnext(scan, ForwardScanDirection))
	{
		CHECK_FOR_INTERRUPTS();
		take_page((HeapScanDesc) scan, &page);
		table->nvisible += page.count;
		if (table->qual)
			apply_quals(&page);
		table->npassed += page.count;
		if (page.count > 0)
			visit(&page, argument);
	}
	ExecClearTuple(table->slot);
	table_endscan(scan);
}

static void
look_for_compression(PageRows *page, void *found)
{
	TupleTableSlot *slot = page->table->slot;

	store_row(page, 0);
	slot_getallattrs(slot);
	for (int i = 0; i < slot->tts_nvalid; i++)
		*(bool *) found |= TupleDescAttr(slot->tts_tupleDescriptor, i)->attlen == -1 &&
						   !slot->tts_isnull[i] &&
						   VARATT_IS_COMPRESSED(DatumGetPointer(slot->tts_values[i]));
}

/*
 * Does the table's first row have a compressed value?  If so, the table's size says little about
 * the time to read it.
 */
bool
table_starts_compressed(const Table *table, Snapshot snapshot)
{
	Table unfiltered = *table;
	bool found = false;

	unfiltered.qual = NULL;
	table_read(&unfiltered, snapshot, 0, Min(table->nblocks, 1), look_for_compression, &found);
	return found;
}
