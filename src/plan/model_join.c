/*
 * model_join.c
 *	  Keeping a parallel evaluation from scanning the table of its model once for each row.
 *
 * "FROM rows, fit" is a nested loop.  In a serial plan, the planner can put a Materialize node over
 * the inner side.  Before PostgreSQL 18 it never does so in a parallel plan, which then starts a
 * new scan of "fit" for each row.  That costs several times as much as evaluating the row.  So we
 * offer the planner the parallel join that has the node.
 *
 * In a session's first query, the planner loads this library only after it has planned the joins.
 * It may still choose a parallel plan, so the node is then added to the paths that it has made.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/lsyscache.h"

#include "plan/model_join.h"
#include "plan/trainers.h"

static set_join_pathlist_hook_type next_set_join_pathlist;
static create_upper_paths_hook_type next_create_upper_paths;

/* Does the query have an aggregate that scores rows with a model, and can run in parallel? */
static bool
evaluates(const PlannerInfo *root)
{
	ListCell *cell;

	foreach (cell, root->aggtransinfos)
	{
		Oid combine = ((const AggTransInfo *) lfirst(cell))->combinefn_oid;
		char *library;
		const char *symbol = OidIsValid(combine) ? own_symbol(combine, &library) : "";

		if (strcmp(symbol, "evaluate_combine") == 0 || strcmp(symbol, "margins_combine") == 0)
			return true;
	}
	return false;
}

/* An inner side that has parameters gives other rows each time, so it gains nothing. */
static bool
should_materialize(const Path *inner)
{
	return enable_material && !inner->param_info && !ExecMaterializesOutput(inner->pathtype);
}

/* Offer a nested loop in which each process joins its share of the outer rows to a kept copy. */
static void
offer_join(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer_rel, RelOptInfo *inner_rel,
		   JoinType type, JoinPathExtraData *extra)
{
	Path *inner = inner_rel->cheapest_total_path;
	Path *outer;
	JoinCostWorkspace costs;

	if (next_set_join_pathlist)
		next_set_join_pathlist(root, join, outer_rel, inner_rel, type, extra);
	if (type != JOIN_INNER || !join->consider_parallel || !bms_is_empty(join->lateral_relids) ||
		outer_rel->partial_pathlist == NIL || !inner->parallel_safe || !should_materialize(inner) ||
		!evaluates(root))
		return;

	outer = linitial(outer_rel->partial_pathlist);
	inner = (Path *) create_material_path(inner_rel, inner);
	initial_cost_nestloop(root, &costs, type, outer, inner, extra);
	add_partial_path(join, (Path *) create_nestloop_path(root, join, type, &costs, extra, outer,
														 inner, extra->restrictlist, NIL, NULL));
}

/* Go down the outer sides of a partial path's joins, which lead to the rows that are shared out. */
static void
materialize_inner_sides(Path *path)
{
	if (IsA(path, ProjectionPath))
		path = ((ProjectionPath *) path)->subpath;
	while (IsA(path, NestPath) || IsA(path, HashPath))
	{
		JoinPath *join = (JoinPath *) path;
		Path *inner = join->innerjoinpath;

		if (IsA(path, NestPath) && should_materialize(inner))
			join->innerjoinpath = (Path *) create_material_path(inner->parent, inner);
		path = join->outerjoinpath;
	}
}

/* The partial aggregation's paths point to its input's partial paths, so they change with those. */
static void
improve_joins(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
			  void *extra)
{
	ListCell *cell;

	if (next_create_upper_paths)
		next_create_upper_paths(root, stage, input, output, extra);
	if (stage != UPPERREL_GROUP_AGG || !IS_JOIN_REL(input) || input->partial_pathlist == NIL ||
		!evaluates(root))
		return;
	foreach (cell, input->partial_pathlist)
		materialize_inner_sides(lfirst(cell));
}

/* Install the planner's hooks, where they are needed.  Called once, when the library is loaded. */
void
model_join_install(void)
{
	if (PG_VERSION_NUM >= 180000)
		return;
	next_set_join_pathlist = set_join_pathlist_hook;
	set_join_pathlist_hook = offer_join;
	next_create_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = improve_joins;
}
