/*
 * feed.c
 *	  Passing the rows of tables to the accumulators of their groups.
 *
 * If every target is a plain column, the readers take their values straight from the tuples on the
 * page, and a page's rows make one batch.  Otherwise the executor computes the targets, row by row.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/tupmacs.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "host/progress.h"
#include "scan/feed.h"
#include "scan/joint.h"
#include "scan/table.h"

/* Reading the clock for a progress notice takes as long as several rows. */
#define PAGES_BETWEEN_CLOCK_READINGS 64

/* Fewer rows than this do not repay making a sheet. */
#define LEAST_SHEET_ROWS 8

/* One fit's means of reading one table. */
typedef struct FitFeed
{
	const Spec *spec;
	Coder *from_tuples; /* bound to the table's columns, if all the targets are those */
	Coder *from_targets;
	int filter;
	bool takes_sheets;
} FitFeed;

typedef struct Feed
{
	const Job *job;
	Groups *groups;
	Relay *relay;	   /* if set, it gets the rows in place of the accumulators */
	const Work *joint; /* set in a worker whose rows are for joint fits */
	FitFeed *fits;
	MemoryContext per_page;

	/* If all the targets are columns: the position of each, and how many columns reach them all. */
	int *positions;
	int ncolumns;
	TupleLayout *group_layout;
	Datum *group_values;
	bool *group_nulls;

	TimestampTz started;
	int64 npages;
	int64 nrows;
} Feed;

/* A target's position among the table's columns, or -1 if it is not just a column. */
static int
column_position(const TargetEntry *target)
{
	const Expr *expression = target->expr;

	while (IsA(expression, RelabelType))
		expression = ((const RelabelType *) expression)->arg;
	return IsA(expression, Var) ? Max(((const Var *) expression)->varattno - 1, -1) : -1;
}

/*
 * Return a coder that is bound to a fit's inputs.  It reads target number t from the column at
 * positions[t] or, if "positions" is NULL, from the column at t.
 */
static Coder *
bind_inputs(const Spec *spec, const JobFit *fit, const List *targets, const int *positions)
{
	Coder *coder = spec_create_coder(spec);
	List *names = variables_columns(spec->formula.variables, spec->formula.nvariables);
	Column *columns = palloc(list_length(names) * sizeof(Column));

	for (int i = 0; i < list_length(names); i++)
	{
		int target = list_nth_int(fit->inputs, i);
		Oid type = exprType((Node *) list_nth_node(TargetEntry, targets, target)->expr);

		columns[i] =
			column_of_type(list_nth(names, i), type, positions ? positions[target] : target);
	}
	reader_bind_all(coder->reader, columns);
	return coder;
}

/*
 * Find each target's column, if the table's rows can be read without the executor.  Otherwise leave
 * feed->positions NULL.
 */
static void
find_columns(Feed *feed, const Table *table)
{
	const Job *job = feed->job;
	int *positions = palloc(list_length(table->targets) * sizeof(int));
	int ngroup_columns = 0;

	feed->positions = NULL;
	feed->ncolumns = 0;
	for (int i = 0; i < job->nfits; i++)
	{
		if (job->fits[i].filter >= 0)
			return;
	}
	for (int i = 0; i < list_length(table->targets); i++)
	{
		positions[i] = column_position(list_nth_node(TargetEntry, table->targets, i));
		if (positions[i] < 0)
			return;
		feed->ncolumns = Max(feed->ncolumns, positions[i] + 1);
		if (i < job->ngroup_targets)
			ngroup_columns = feed->ncolumns;
	}
	feed->positions = positions;
	feed->group_layout = tuple_layout_create(table->relation->rd_rel->reltype, -1, ngroup_columns,
											 CurrentMemoryContext);
}

/* Each table may have its columns in another order. */
static void
bind_table(Feed *feed, const Table *table)
{
	find_columns(feed, table);
	for (int i = 0; i < feed->job->nfits; i++)
	{
		FitFeed *fit = &feed->fits[i];

		fit->from_targets = bind_inputs(fit->spec, &feed->job->fits[i], table->targets, NULL);
		if (!feed->positions)
			continue;
		fit->from_tuples =
			bind_inputs(fit->spec, &feed->job->fits[i], table->targets, feed->positions);
		reader_expect_tuples(fit->from_tuples->reader, table->relation->rd_rel->reltype, -1);
	}
}

static pg_attribute_always_inline void
deliver(const Feed *feed, FitGroup *group, int fit, Batch batch)
{
	if (unlikely(feed->relay))
		relay_add(feed->relay, fit, batch);
	else
		accumulator_add(&group->accumulators[fit], feed->fits[fit].spec, batch);
}

static inline void
read_targets(void *slot, Reader *reader, int row pg_attribute_unused())
{
	const TupleTableSlot *targets = slot;

	reader_read_datums(reader, targets->tts_values, targets->tts_isnull);
}

static void
feed_projected_rows(Feed *feed, PageRows *page)
{
	for (int row = 0; row < page->count; row++)
	{
		TupleTableSlot *targets = page_project(page, row);
		bool is_new = false;
		FitGroup *group =
			groups_find(feed->groups, targets->tts_values, targets->tts_isnull, &is_new);

		for (int i = 0; group && i < feed->job->nfits; i++)
		{
			const FitFeed *fit = &feed->fits[i];

			if (fit->filter >= 0 && (targets->tts_isnull[fit->filter] ||
									 !DatumGetBool(targets->tts_values[fit->filter])))
				continue;
			group_start_fit(feed->job, group, i, fit->spec);
			deliver(feed, group, i, (Batch){fit->from_targets, 1, read_targets, targets, NULL});
		}
		MemoryContextReset(feed->per_page);
	}
}

/* The group of a tuple, with all its accumulators started; or NULL if it is in another slice. */
static inline FitGroup *
find_tuple_group(Feed *feed, HeapTupleHeader tuple)
{
	const char *data = tuple_walk(feed->group_layout, tuple);
	bool is_new = false;
	FitGroup *group;

	for (int i = 0; i < feed->job->ngroup_targets; i++)
	{
		const TupleColumn *column = &feed->group_layout->columns[feed->positions[i]];

		feed->group_nulls[i] = column->offset == TUPLE_NULL;
		if (!feed->group_nulls[i])
			feed->group_values[i] =
				fetch_att(data + column->offset, column->by_value, column->length);
	}
	group = groups_find(feed->groups, feed->group_values, feed->group_nulls, &is_new);
	for (int i = 0; unlikely(is_new) && i < feed->job->nfits; i++)
		group_start_fit(feed->job, group, i, feed->fits[i].spec);
	return group;
}

static inline void
read_tuple(void *tuples, Reader *reader, int row)
{
	reader_read_tuple(reader, ((HeapTupleHeader *) tuples)[row]);
}

/* Give up to MAX_ROWS_AT_ONCE tuples to a fit, as many of them as possible in one sheet. */
static void
feed_sheet(const Feed *feed, FitGroup *group, int fit, HeapTupleHeader *tuples, int count)
{
	Coder *coder = feed->fits[fit].from_tuples;
	bool has_null[MAX_ROWS_AT_ONCE] = {0};
	Sheet *sheet = sheet_of_tuples(coder->reader, tuples, count, has_null);
	bool is_whole = sheet && sheet->count == count;

	for (int row = 0; row < count && !is_whole; row++)
	{
		if (!sheet || has_null[row])
			deliver(feed, group, fit, (Batch){coder, 1, read_tuple, tuples + row, NULL});
	}
	if (!sheet || sheet->count == 0)
		return;
	if (feed->relay)
		relay_add_sheet(feed->relay, fit, sheet);
	else
		accumulator_add_sheet(&group->accumulators[fit], coder, sheet);
}

/* Give some tuples to each fit of one group. */
static pg_attribute_always_inline void
feed_tuples(Feed *feed, FitGroup *group, HeapTupleHeader *tuples, int count)
{
	for (int i = 0; i < feed->job->nfits; i++)
	{
		bool makes_sheets = count >= LEAST_SHEET_ROWS && feed->fits[i].takes_sheets;

		for (int first = 0; makes_sheets && first < count; first += MAX_ROWS_AT_ONCE)
			feed_sheet(feed, group, i, tuples + first, Min(count - first, MAX_ROWS_AT_ONCE));
		if (!makes_sheets)
			deliver(feed, group, i,
					(Batch){feed->fits[i].from_tuples, count, read_tuple, tuples, tuples});
	}
}

/* Finding all the groups first gives their accumulators time to reach the cache. */
static void
feed_grouped_tuples(Feed *feed, PageRows *page)
{
	FitGroup *groups[MaxHeapTuplesPerPage];
	HeapTupleHeader tuples[MaxHeapTuplesPerPage];
	int count = 0;

	for (int row = 0; row < page->count; row++)
	{
		groups[count] = find_tuple_group(feed, page->tuples[row]);
		tuples[count] = page->tuples[row];
		if (groups[count])
			__builtin_prefetch(groups[count++]->accumulators, 1);
	}
	for (int row = 0; row < count; row++)
		feed_tuples(feed, groups[row], &tuples[row], 1);
}

/*
 * Can the page's rows be read in place?  One that is older than a column lacks that column's
 * default, which only the executor fills in.  Values that are stored out of line may be large, so
 * they too are read row by row, with the memory freed after each.
 */
static bool
is_readable_in_place(const Feed *feed, const PageRows *page)
{
	bool readable = feed->positions != NULL;

	for (int row = 0; row < page->count && readable; row++)
		readable = (int) HeapTupleHeaderGetNatts(page->tuples[row]) >= feed->ncolumns &&
				   !(page->tuples[row]->t_infomask & HEAP_HASEXTERNAL);
	return readable;
}

static void
feed_page(PageRows *page, void *argument)
{
	Feed *feed = argument;
	MemoryContext caller;

	/* The scan is going to start again with fewer groups, or in the leader. */
	if (groups_overflowed(feed->groups) ||
		(feed->joint && feed->nrows > 0 &&
		 joint_is_outgrown(feed->joint, groups_only(feed->groups))))
		return;
	caller = MemoryContextSwitchTo(feed->per_page);
	if (!is_readable_in_place(feed, page))
		feed_projected_rows(feed, page);
	else if (feed->job->ngroup_targets > 0)
		feed_grouped_tuples(feed, page);
	else
		feed_tuples(feed, find_tuple_group(feed, page->tuples[0]), page->tuples, page->count);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(feed->per_page);

	feed->nrows += page->count;
	if (++feed->npages % PAGES_BETWEEN_CLOCK_READINGS == 0)
		progress_reading(feed->started, feed->nrows);
}

/*
 * Read the tables, and add each row to its group if that is in the slice, or else to the relay if
 * that is not NULL.  A job with keys reads every page.  Any other reads this process's part, which
 * is a fixed range, so that the same query adds the same rows in the same order every time.
 */
void
feed_groups(const Work *work, Groups *groups, Relay *relay)
{
	const Job *job = work->job;
	MemoryContext per_table =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit table", ALLOCSET_DEFAULT_SIZES);
	Feed feed = {.job = job,
				 .groups = groups,
				 .relay = relay,
				 .joint =
					 work->team && IsParallelWorker() && !relay && !job_has_keys(job) ? work : NULL,
				 .fits = palloc(job->nfits * sizeof(FitFeed)),
				 .group_values = palloc0(job->ngroup_targets * sizeof(Datum)),
				 .group_nulls = palloc0(job->ngroup_targets * sizeof(bool)),
				 .started = GetCurrentTimestamp()};
	MemoryContext caller = MemoryContextSwitchTo(per_table);
	double from = job_has_keys(job) ? 0 : work->from;
	double to = job_has_keys(job) ? 1 : work->to;
	ListCell *cell;

	for (int i = 0; i < job->nfits; i++)
		feed.fits[i] = (FitFeed){.spec = work->specs[i],
								 .filter = job->fits[i].filter,
								 .takes_sheets = accumulator_takes_sheets(work->specs[i])};
	foreach (cell, work->tables)
	{
		Table *table = lfirst(cell);
		BlockNumber first = (BlockNumber) (table->nblocks * from);
		BlockNumber end = (BlockNumber) (table->nblocks * to);

		MemoryContextReset(per_table);
		feed.per_page = AllocSetContextCreate(per_table, "pgfit page", BATCH_CONTEXT_SIZES);
		bind_table(&feed, table);
		table_read(table, work->snapshot, first, end - first, feed_page, &feed);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(per_table);
}
