/*
 * model_join.c
 *	  Keeping a parallel evaluation from scanning the table of its model once for each row.
 *
 * "FROM rows, fit" is a nested loop.  In a serial plan, the planner can put a Materialize node over
 * the inner side.  Before PostgreSQL 18 it never does so in a parallel plan, which then starts a
 * new scan of "fit" for each row.  That costs several times as much as evaluating the row, and
 * would make the parallel plan slower than the serial one.  So we add the node.
 *
 * This is done once the aggregation's paths exist, because in a session's first query the planner
 * loads this library only after it has planned the joins.  Their costs are left as they were, so
 * the choice between a parallel and a serial plan stays the planner's.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "utils/lsyscache.h"

#include "plan/model_join.h"

static create_upper_paths_hook_type next_create_upper_paths;

static bool
evaluates(const PlannerInfo *root)
{
	ListCell *cell;

	foreach (cell, root->aggtransinfos)
	{
		const char *name = get_func_name(((const AggTransInfo *) lfirst(cell))->combinefn_oid);

		if (name && strcmp(name, "pgfit_evaluate_combine") == 0)
			return true;
	}
	return false;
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

		/* An inner side that has parameters gives other rows each time. */
		if (IsA(path, NestPath) && !inner->param_info && !ExecMaterializesOutput(inner->pathtype))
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
	if (stage != UPPERREL_GROUP_AGG || !enable_material || !IS_JOIN_REL(input) ||
		input->partial_pathlist == NIL || !evaluates(root))
		return;
	foreach (cell, input->partial_pathlist)
		materialize_inner_sides(lfirst(cell));
}

/* Install the planner's hook, where it is needed.  Called once, when the library is loaded. */
void
model_join_install(void)
{
	if (PG_VERSION_NUM >= 180000)
		return;
	next_create_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = improve_joins;
}
