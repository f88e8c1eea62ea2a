/*
 * paths.c
 *	  Offering the planner a fit node in place of an aggregation.
 *
 * The node suits a query level that reads one heap table, or a tree of them, and whose aggregates
 * are all training calls that calls.c can describe.  Its child is an ordinary sequential scan, or
 * an Append of them, that returns only the targets.  So the planner still orders the quals and row
 * security policies, prunes partitions and tracks parameters, and EXPLAIN shows all that as usual.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"
#include "utils/spccache.h"

#include "base/compat.h"
#include "plan/row_uses.h"
#include "scan/calls.h"
#include "scan/groups.h"
#include "scan/node.h"
#include "scan/paths.h"
#include "solve/runtime/host.h"

/* Reading rows in place takes about this share of the processor time of the executor's scan. */
#define ROW_COST_SHARE 0.5

/*
 * Fetching the pages costs what it does any scan, however many processes share them, as the server
 * also assumes.  Otherwise the node would displace an index scan that is ten times as fast.  This
 * small discount keeps the node ahead where rows are so wide that pages are nearly all the cost,
 * since the planner takes costs within 1% as equal.
 */
#define PAGE_COST_SHARE 0.95

/* With fewer groups than this, sharing them out by hash would leave the processes unequal work. */
#define LEAST_GROUPS_TO_SHARE 32

/*
 * What a group takes for each fit, before it has rows.  Each of the fit's variables adds a little.
 */
#define GROUP_BYTES 1024
#define GROUP_BYTES_PER_VARIABLE 100

/*
 * Rough times in nanoseconds.  Starting and ending a worker takes about 6 ms.  At best it halves
 * the time, so it pays only in a job of 12 ms or more.
 */
#define PAGE_TIME 3000
#define BUFFERED_PAGE_TIME 700
#define SET_PAGE_TIME 40e3 /* a page may hold a thousand elements */
#define ROW_TIME 8
#define FIXED_TARGET_TIME 3 /* for a row's value of a type that is passed by value */
#define OTHER_TARGET_TIME 20
#define FIT_TIME 10e3
#define LEAST_SHARED_TIME 12e6

/* A job as it is being worked out. */
typedef struct Draft
{
	PlannerInfo *root;
	Job job;
	List *targets;	  /* expressions over the input relation */
	List *aggregates; /* of Aggref, by fit */

	List *scans;		   /* the path for each table */
	double pages;		   /* in all of them, with their out-of-line values */
	Cost page_cost;		   /* the part of the scans' cost that is for fetching pages */
	double rows;		   /* in all of them, times 1 + the operators in their quals */
	int requested_workers; /* by their option parallel_workers, or -1 */
	bool is_parallel_safe;
} Draft;

/*
 * Collect the aggregates in an expression of the output, and the columns that it takes from a
 * group's first row.  Returns true if it has something that the node cannot supply.
 */
static bool
collect_outputs(Node *node, Draft *draft)
{
	if (!node || list_member(draft->targets, node))
		return false;
	if (IsA(node, Aggref))
		draft->aggregates = list_append_unique(draft->aggregates, node);
	else if (IsA(node, Var))
		draft->targets = lappend(draft->targets, node);
	else
		return IsA(node, GroupingFunc) || IsA(node, PlaceHolderVar) ||
			   expression_tree_walker(node, collect_outputs, draft);
	return false;
}

static bool
has_placeholder(Node *node, void *context)
{
	return node &&
		   (IsA(node, PlaceHolderVar) || expression_tree_walker(node, has_placeholder, context));
}

/* Fill in the keys, the fits and the targets.  Returns false if the node cannot do the job. */
static bool
describe_job(Draft *draft, const RelOptInfo *output, const GroupPathExtraData *extra)
{
	const Query *query = draft->root->parse;
	Job *job = &draft->job;
	ListCell *cell;

	if (query->groupingSets || !grouping_is_hashable(query->groupClause))
		return false;
	foreach (cell, query->groupClause)
	{
		SortGroupClause *key = lfirst(cell);

		draft->targets = lappend(draft->targets, get_sortgroupclause_expr(key, extra->targetList));
		job->key_operators = lappend_oid(job->key_operators, key->eqop);
	}
	if (collect_outputs((Node *) output->reltarget->exprs, draft) ||
		collect_outputs(extra->havingQual, draft) || draft->aggregates == NIL)
		return false;

	job->ngroup_targets = list_length(draft->targets);
	job->nfits = list_length(draft->aggregates);
	job->fits = palloc0(job->nfits * sizeof(JobFit));
	foreach (cell, draft->aggregates)
	{
		if (!describe_training_call(draft->root, lfirst(cell), job,
									&job->fits[foreach_current_index(cell)], &draft->targets))
			return false;
	}
	return list_length(draft->targets) <= MaxTupleAttributeNumber &&
		   !contain_subplans((Node *) draft->targets) &&
		   !expression_returns_set((Node *) draft->targets) &&
		   !has_placeholder((Node *) draft->targets, NULL);
}

/* Another extension's scan of a table may return rows that are not in its pages. */
static bool
is_scanned_by_others(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->pathlist)
	{
		const Path *path = lfirst(cell);

		if (IsA(path, ProjectionPath))
			path = ((const ProjectionPath *) path)->subpath;
		if (IsA(path, CustomPath) && strncmp(((const CustomPath *) path)->methods->CustomName,
											 FIT_NODE_NAME, strlen(FIT_NODE_NAME)) != 0)
			return true;
	}
	return false;
}

/* Is the relation a heap table?  If so, note its size, and whether workers can read it. */
static bool
inspect_table(Draft *draft, const RelOptInfo *rel, const RangeTblEntry *entry)
{
	double cost_per_page;
	Relation table;
	bool is_heap;

	if (entry->rtekind != RTE_RELATION || entry->tablesample ||
		(entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_MATVIEW))
		return false;
	table = table_open(entry->relid, NoLock);
	is_heap = table->rd_tableam == GetHeapamTableAmRoutine();
	get_tablespace_page_costs(rel->reltablespace, NULL, &cost_per_page);
	draft->page_cost += cost_per_page * rel->pages;
	draft->pages += rel->pages;
	draft->rows +=
		rel->tuples * (1 + rel->baserestrictcost.per_tuple / Max(cpu_operator_cost, 1e-9));
	draft->requested_workers = Max(draft->requested_workers, rel->rel_parallel_workers);
	draft->is_parallel_safe &= !RelationUsesLocalBuffers(table);
	if (is_heap && OidIsValid(table->rd_rel->reltoastrelid))
	{
		Relation toast = table_open(table->rd_rel->reltoastrelid, AccessShareLock);

		draft->pages += RelationGetNumberOfBlocks(toast);
		table_close(toast, AccessShareLock);
	}
	table_close(table, NoLock);
	return is_heap;
}

static PathTarget *
path_target_of(PlannerInfo *root, List *expressions)
{
	PathTarget *target = create_empty_pathtarget();

	target->exprs = expressions;
	return set_pathtarget_cost_width(root, target);
}

/*
 * Add a scan for the relation, or for each table under it.  "targets" refers to this relation.
 * Returns false if the node cannot read one of them.
 */
static bool
add_scans(Draft *draft, RelOptInfo *rel, List *targets)
{
	PlannerInfo *root = draft->root;
	const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
	List *quals = extract_actual_clauses(rel->baserestrictinfo, false);
	Node *expressions = (Node *) list_make2(quals, targets);
	ListCell *cell;
	Path *scan;

	if (IS_DUMMY_REL(rel))
		return true;

	if (is_scanned_by_others(rel))
		return false;

	/* A qual without columns would put a Result node between the node and its scan. */
	if (list_length(quals) < list_length(rel->baserestrictinfo) || rel->lateral_relids)
		return false;
	foreach (cell, entry->inh ? root->append_rel_list : NIL)
	{
		AppendRelInfo *link = lfirst(cell);

		if (link->parent_relid == rel->relid && root->simple_rel_array[link->child_relid] &&
			!add_scans(draft, root->simple_rel_array[link->child_relid],
					   (List *) adjust_appendrel_attrs(root, (Node *) targets, 1, &link)))
			return false;
	}
	if (entry->inh)
		return true;

	/* A filter that scores t.* is better served by the row node. */
	if (passes_row_to_pgfit((Node *) quals, NULL))
		return false;

	/* Groups may be read in several scans, which must all find the same rows. */
	if (!inspect_table(draft, rel, entry) ||
		(job_has_keys(&draft->job) && contain_volatile_functions(expressions)))
		return false;
	draft->is_parallel_safe &=
		is_parallel_safe(root, expressions) && !contain_subplans(expressions);
	scan = create_seqscan_path(root, rel, NULL, 0);
	scan->pathtarget = path_target_of(root, targets);
	draft->scans = lappend(draft->scans, scan);
	return true;
}

static bool
has_parameter_from_executor(Node *node, void *context)
{
	if (node && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXEC;
	return node && expression_tree_walker(node, has_parameter_from_executor, context);
}

/* An Append would skip partitions by such quals while it runs, which the node does not. */
static bool
prunes_while_running(const RelOptInfo *input)
{
	return input->part_scheme &&
		   has_parameter_from_executor(
			   (Node *) extract_actual_clauses(input->baserestrictinfo, false), NULL);
}

/*
 * A table's option parallel_workers has its usual meaning.  Otherwise a table that the server would
 * scan in parallel gets a process for each core that a fit may use.
 */
static int
choose_workers(const Draft *draft, double ngroups)
{
	if (!draft->is_parallel_safe || !IsUnderPostmaster ||
		(job_has_keys(&draft->job) && ngroups < LEAST_GROUPS_TO_SHARE))
		return 0;
	if (draft->requested_workers >= 0)
		return Min(draft->requested_workers, max_parallel_workers_per_gather);
	return draft->pages >= min_parallel_table_scan_size ? host_thread_limit() - 1 : 0;
}

/* Estimate the nanoseconds that one process takes to read the rows. */
static double
reading_time(const Draft *draft, const RelOptInfo *input)
{
	/* The server keeps a table in shared buffers only if it fills less than a quarter of them. */
	double page_time = draft->pages < NBuffers / 4.0 ? BUFFERED_PAGE_TIME : PAGE_TIME;
	double time = draft->rows * ROW_TIME;
	ListCell *cell;

	foreach (cell, draft->targets)
	{
		Column column = column_of_type("", exprType(lfirst(cell)), 0);

		if (column.set != SET_NONE && column.kind != KIND_ARRAY)
			page_time = SET_PAGE_TIME;
		time += input->rows * (get_typbyval(column.type) ? FIXED_TARGET_TIME : OTHER_TARGET_TIME);
	}
	return time + draft->pages * page_time;
}

/*
 * Is the job too short to repay starting workers?  It never is if the user has asked for them, with
 * the table's option parallel_workers or by setting min_parallel_table_scan_size to 0.
 */
static bool
is_light(const Draft *draft, const RelOptInfo *input, double ngroups)
{
	double time = reading_time(draft, input) + ngroups * draft->job.nfits * FIT_TIME;

	return draft->requested_workers < 0 && min_parallel_table_scan_size > 0 &&
		   time < LEAST_SHARED_TIME;
}

/*
 * Groups that do not fit in memory cost the node one more scan for each slice, so the server's own
 * aggregation is better for them.  It is also better when only the first few groups are wanted.
 */
static bool
suits_groups(const Draft *draft, double ngroups)
{
	const Query *query = draft->root->parse;
	double bytes = 0;

	for (int i = 0; i < draft->job.nfits; i++)
		bytes += GROUP_BYTES + GROUP_BYTES_PER_VARIABLE * list_length(draft->job.fits[i].inputs);
	return ngroups * bytes <= (double) groups_memory_limit() * (draft->job.nworkers + 1) &&
		   !(query->limitCount && !query->sortClause);
}

static Plan *
create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *clauses,
			List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	ListCell *cell;

	plan->methods = &fit_node_methods;
	plan->flags = path->flags;
	plan->custom_plans = children;
	plan->custom_private = linitial(path->custom_private);
	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = lthird(path->custom_private);
	foreach (cell, (List *) lsecond(path->custom_private))
		plan->custom_scan_tlist =
			lappend(plan->custom_scan_tlist,
					makeTargetEntry(copyObject(lfirst(cell)),
									(AttrNumber) (foreach_current_index(cell) + 1), NULL, false));
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = FIT_NODE_NAME,
											   .PlanCustomPath = create_plan};

static Path *
join_scans(const Draft *draft, RelOptInfo *input)
{
	Path *append;

	if (!planner_rt_fetch(input->relid, draft->root)->inh)
		return linitial(draft->scans);
	append =
		(Path *) create_append_path(draft->root, input, draft->scans, NIL, NIL, NULL, 0, false, -1);
	append->pathtarget = path_target_of(draft->root, draft->targets);
	return append;
}

/* Add the node to the output's paths, if it can aggregate the input as this query level asks. */
void
fit_node_add_path(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
				  const GroupPathExtraData *extra)
{
	Draft draft = {.root = root, .requested_workers = -1, .is_parallel_safe = true};
	List *group_targets;
	CustomPath *path;
	double ngroups = 1;
	Path *child;
	Cost cost;

	if (input->reloptkind != RELOPT_BASEREL || root->parse->rowMarks ||
		prunes_while_running(input) || !describe_job(&draft, output, extra) ||
		!add_scans(&draft, input, draft.targets) || draft.scans == NIL)
		return;
	child = join_scans(&draft, input);
	group_targets = list_truncate(list_copy(draft.targets), draft.job.ngroup_targets);
	if (job_has_keys(&draft.job))
		ngroups = estimate_num_groups(root, group_targets, child->rows, NULL, NULL);
	draft.job.npages = (int) Min(draft.pages + 1, PG_INT32_MAX);
	draft.job.is_light = is_light(&draft, input, ngroups);
	draft.job.nworkers = choose_workers(&draft, ngroups);
	if (job_has_keys(&draft.job) && !suits_groups(&draft, ngroups))
		return;

	/* With groups, each process reads all the pages. */
	cost = PAGE_COST_SHARE * draft.page_cost +
		   ROW_COST_SHARE * (child->total_cost - draft.page_cost) /
			   (job_has_keys(&draft.job) ? 1 : draft.job.nworkers + 1) +
		   cpu_operator_cost * child->rows * draft.job.nfits / (draft.job.nworkers + 1);

	path = makeNode(CustomPath);
	path->path.pathtype = T_CustomScan;
	path->path.parent = output;
	path->path.pathtarget = output->reltarget;
	path->path.rows = clamp_row_est(
		ngroups * clauselist_selectivity(root, (List *) extra->havingQual, 0, JOIN_INNER, NULL));
	path->path.startup_cost = cost;
	path->path.total_cost = cost + ngroups * cpu_tuple_cost;
	path_copy_disabled(&path->path, child);
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->methods = &path_methods;
	path->custom_paths = list_make1(child);
	path->custom_private = list_make3(
		job_to_list(&draft.job), list_concat(group_targets, draft.aggregates), extra->havingQual);
	add_path(output, &path->path);
}
