/*
 * planner.c
 *	  pgfit's part in planning an aggregation.
 *
 * Once the planner has listed its own ways to aggregate, we add a fit node where one would do, and
 * remove those ways that would split a fit which cannot be split.  The hook is in place in time
 * for a session's first query, since the planner has by then asked the transition function's
 * support function for its cost, which loads this library.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "utils/selfuncs.h"

#include "base/settings.h"
#include "scan/calls.h"
#include "scan/node.h"
#include "scan/paths.h"
#include "scan/planner.h"

static create_upper_paths_hook_type next_hook;

static bool
has_fit_that_may_need_rows(Node *node, void *context)
{
	if (node && IsA(node, Aggref))
		return training_call_may_need_rows((Aggref *) node);
	return node && expression_tree_walker(node, has_fit_that_may_need_rows, context);
}

static bool
combines_states(const Path *path)
{
	return IsA(path, AggPath) && DO_AGGSPLIT_COMBINE(((const AggPath *) path)->aggsplit);
}

/*
 * Add the plain ways to aggregate, which the planner may have dropped as dearer than a split one.
 */
static void
add_whole_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
				const GroupPathExtraData *extra, double ngroups)
{
	List *keys = planned_group_clause(root);
	List *having = (List *) extra->havingQual;
	Path *rows = input->cheapest_total_path;
	AggClauseCosts costs = {0};

	get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &costs);
	if (root->parse->groupClause && (extra->flags & GROUPING_CAN_USE_HASH))
		add_path(output, (Path *) create_agg_path(root, output, rows, output->reltarget, AGG_HASHED,
												  AGGSPLIT_SIMPLE, keys, having, &costs, ngroups));
	if (!(extra->flags & GROUPING_CAN_USE_SORT))
		return;
	if (!pathkeys_contained_in(root->group_pathkeys, rows->pathkeys))
		rows = (Path *) create_sort_path(root, output, rows, root->group_pathkeys, -1);
	add_path(output, (Path *) create_agg_path(root, output, rows, output->reltarget,
											  root->parse->groupClause ? AGG_SORTED : AGG_PLAIN,
											  AGGSPLIT_SIMPLE, keys, having, &costs, ngroups));
}

/*
 * A linear fit's state is usually cross-products, which combine, so its aggregate has a combine
 * function.  But some options make it keep its rows, and the catalog cannot say that.
 */
static void
remove_split_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
				   const GroupPathExtraData *extra)
{
	double ngroups = 0;
	ListCell *cell;

	if (!(extra->flags & GROUPING_CAN_PARTIAL_AGG) ||
		!has_fit_that_may_need_rows(
			(Node *) list_make2(output->reltarget->exprs, extra->havingQual), NULL))
		return;
	foreach (cell, output->pathlist)
	{
		if (!combines_states(lfirst(cell)))
			continue;
		ngroups = Max(((AggPath *) lfirst(cell))->numGroups, 1);
		output->pathlist = foreach_delete_current(output->pathlist, cell);
	}
	if (ngroups > 0)
		add_whole_paths(root, input, output, extra, ngroups);
}

static void
revise_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
			 void *extra)
{
	if (next_hook)
		next_hook(root, stage, input, output, extra);
	if (stage != UPPERREL_GROUP_AGG || !root->parse->hasAggs)
		return;
	remove_split_paths(root, input, output, extra);
	if (pgfit_enable_scan)
		fit_node_add_path(root, input, output, extra);
}

/* Called once, when the library is loaded. */
void
planner_install(void)
{
	RegisterCustomScanMethods(&fit_node_methods);
	next_hook = create_upper_paths_hook;
	create_upper_paths_hook = revise_paths;
}
