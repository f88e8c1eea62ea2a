/*
 * row_paths.c
 *	  Putting the node that supplies t.* into a query's paths.
 *
 * This is done when a query level's paths are complete.  set_rel_pathlist_hook would be too early
 * for a session's first query: the planner loads this library when it calls pgfit_support, and for
 * an aggregate that is after it has planned the scans and joins.  Coming last also means that the
 * node has no say in the choice of indexes, joins or workers.
 *
 * The planner asks nothing of an aggregate that is called as a window function.  So a query whose
 * only use of pgfit is in a window gets the node only if the library has been loaded already.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"

#include "base/settings.h"
#include "plan/row_paths.h"
#include "plan/row_scan.h"
#include "plan/row_uses.h"

/*
 * Finding which columns are read means looking for each variable among all the columns once more,
 * which a short query would feel.  So a scan with fewer rows than this for each column reads every
 * column.
 */
#define ROWS_PER_COLUMN_TO_CHOOSE 30

/* One input of a kind of path. */
typedef struct PathInput
{
	NodeTag kind;
	int offset;	 /* of the field that holds the input's path, or a List of paths */
	bool stored; /* the path keeps or sends on copies of the input's rows */
} PathInput;

/* A scan below any other kind of path is left as it is.  A subquery's level is done separately. */
static const PathInput path_inputs[] = {
	{T_AggPath, offsetof(AggPath, subpath), false},
	{T_AppendPath, offsetof(AppendPath, subpaths), false},
	{T_GatherMergePath, offsetof(GatherMergePath, subpath), true},
	{T_GatherPath, offsetof(GatherPath, subpath), true},
	{T_GroupPath, offsetof(GroupPath, subpath), false},
	{T_GroupingSetsPath, offsetof(GroupingSetsPath, subpath), false},
	{T_HashPath, offsetof(JoinPath, outerjoinpath), false},
	{T_HashPath, offsetof(JoinPath, innerjoinpath), true},
	{T_IncrementalSortPath, offsetof(SortPath, subpath), true},
	{T_LimitPath, offsetof(LimitPath, subpath), false},
	{T_LockRowsPath, offsetof(LockRowsPath, subpath), false},
	{T_MaterialPath, offsetof(MaterialPath, subpath), true},
	{T_MemoizePath, offsetof(MemoizePath, subpath), true},
	{T_MergeAppendPath, offsetof(MergeAppendPath, subpaths), false},
	{T_MergePath, offsetof(JoinPath, outerjoinpath), true},
	{T_MergePath, offsetof(JoinPath, innerjoinpath), true},
	{T_ModifyTablePath, offsetof(ModifyTablePath, subpath), false},
	{T_NestPath, offsetof(JoinPath, outerjoinpath), false},
	{T_NestPath, offsetof(JoinPath, innerjoinpath), false},
	{T_ProjectSetPath, offsetof(ProjectSetPath, subpath), false},
	{T_ProjectionPath, offsetof(ProjectionPath, subpath), false},
	{T_SortPath, offsetof(SortPath, subpath), true},
	{T_UniquePath, offsetof(UniquePath, subpath), false},
	{T_UpperUniquePath, offsetof(UpperUniquePath, subpath), false},
	{T_WindowAggPath, offsetof(WindowAggPath, subpath), true}};

static create_upper_paths_hook_type next_create_upper_paths;

static bool
is_table_scan(const Path *path)
{
	return path->pathtype == T_SeqScan || path->pathtype == T_SampleScan ||
		   path->pathtype == T_IndexScan || path->pathtype == T_BitmapHeapScan ||
		   path->pathtype == T_TidScan || path->pathtype == T_TidRangeScan;
}

/* The whole rows that a scan makes, for its output or for filters that no index answers. */
static List *
rows_made_by(Path *scan)
{
	Path *index = IsA(scan, BitmapHeapPath) ? ((BitmapHeapPath *) scan)->bitmapqual : scan;
	List *filters = IsA(index, IndexPath) ? ((IndexPath *) index)->indexinfo->indrestrictinfo
										  : scan->parent->baserestrictinfo;
	List *indexed = IsA(index, IndexPath) ? ((IndexPath *) index)->indexclauses : NIL;
	List *expressions = list_copy(scan->pathtarget->exprs);
	ListCell *cell;

	if (scan->param_info)
		filters = list_concat_copy(filters, scan->param_info->ppi_clauses);
	foreach (cell, filters)
	{
		if (!is_redundant_with_indexclauses(lfirst(cell), indexed))
			expressions = lappend(expressions, lfirst_node(RestrictInfo, cell)->clause);
	}
	return whole_rows_in((Node *) expressions, scan->parent->relid);
}

/* The use of a table's rows, or of those of the ancestor that the query names; or NULL. */
static RowUse *
find_use(const PlannerInfo *root, List *uses, Index relid)
{
	const AppendRelInfo *link = root->append_rel_array ? root->append_rel_array[relid] : NULL;
	ListCell *cell;

	foreach (cell, uses)
	{
		if (((RowUse *) lfirst(cell))->relid == relid)
			return lfirst(cell);
	}
	return link ? find_use(root, uses, link->parent_relid) : NULL;
}

/* The path that takes a table scan's place.  "use" is NULL if its rows do not go to pgfit. */
static Path *
cover_scan(Path *scan, RowUse *use, bool stored)
{
	bool is_long = scan->parent->rows >= ROWS_PER_COLUMN_TO_CHOOSE * scan->parent->max_attr;
	List *rows = use ? rows_made_by(scan) : NIL;
	ListCell *cell;

	if (rows == NIL)
		return scan;

	/* The node makes rows of one type, so it cannot serve a query that casts them to a parent's. */
	foreach (cell, rows)
	{
		if (exprType(lfirst(cell)) != use->type)
			return scan;
	}
	if (use->exposed)
		return row_scan_path(scan, use->type, NIL, ROWS_EXPOSED);
	return row_scan_path(scan, use->type, is_long ? row_use_columns(use) : NIL,
						 stored ? ROWS_STORED : ROWS_READ);
}

static bool
outputs_whole_rows(const Path *path)
{
	ListCell *cell;

	foreach (cell, path->pathtarget->exprs)
	{
		if (is_whole_row(lfirst(cell), 0))
			return true;
	}
	return false;
}

/*
 * Put the node over each scan that can use it, in a path or a List of paths, and return what takes
 * its place.  "stored" says that the output is kept by a path above.  Paths share their inputs, so
 * one may be reached again, and is then found to have its nodes already.
 */
static Node *
supply_rows(PlannerInfo *root, List *uses, Node *node, bool stored)
{
	Path *path = (Path *) node;
	ListCell *cell;

	check_stack_depth();
	if (!node || IsA(node, List))
	{
		foreach (cell, (List *) node)
			lfirst(cell) = supply_rows(root, uses, lfirst(cell), stored);
		return node;
	}

	stored = stored && outputs_whole_rows(path);
	if (is_table_scan(path))
		return (Node *) cover_scan(path, find_use(root, uses, path->parent->relid), stored);

	for (size_t i = 0; i < lengthof(path_inputs); i++)
	{
		if (nodeTag(path) == path_inputs[i].kind)
		{
			Node **input = (Node **) ((char *) path + path_inputs[i].offset);

			*input = supply_rows(root, uses, *input, stored || path_inputs[i].stored);
		}
	}
	return node;
}

static void
finish_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
			 void *extra)
{
	List *uses;

	if (next_create_upper_paths)
		next_create_upper_paths(root, stage, input, output, extra);
	if (stage != UPPERREL_FINAL || !pgfit_enable_scan)
		return;

	uses = row_uses_find(root);
	if (uses == NIL)
		return;
	supply_rows(root, uses, (Node *) output->pathlist, false);
	supply_rows(root, uses, (Node *) output->partial_pathlist, false);
}

/* Called once, when the library is loaded. */
void
row_paths_install(void)
{
	row_scan_register();
	next_create_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = finish_paths;
}
