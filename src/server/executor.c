/*
 * executor.c
 *	  Watching the queries that the executor runs.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "server/compat.h"
#include "server/executor.h"
#include "server/notices.h"

static ExecutorRun_hook_type next_executor_run;

/* The innermost one. */
static QueryDesc *running;

static void
run_query(EXECUTOR_RUN_PARAMETERS)
{
	QueryDesc *outer = running;

	running = query;
	PG_TRY();
	{
		(next_executor_run ? next_executor_run : standard_ExecutorRun)(EXECUTOR_RUN_ARGUMENTS);
	}
	PG_FINALLY();
	{
		running = outer;
	}
	PG_END_TRY();

	if (count == 0 || query->estate->es_processed < count)
		notices_report(query->estate->es_query_cxt);
}

void
executor_install(void)
{
	next_executor_run = ExecutorRun_hook;
	ExecutorRun_hook = run_query;
}

/* A callback that does nothing marks a query for as long as it lives, over all its fetches. */
static void
mark_claimed(void *argument pg_attribute_unused())
{
}

/* The running plan that a call is part of, for the first such call to ask; otherwise NULL. */
PlanState *
executor_claim_plan(const FmgrInfo *flinfo)
{
	MemoryContextCallback *mark;

	if (!running || running->estate->es_query_cxt != flinfo->fn_mcxt)
		return NULL;
	for (mark = flinfo->fn_mcxt->reset_cbs; mark; mark = mark->next)
	{
		if (mark->func == mark_claimed)
			return NULL;
	}
	mark = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(MemoryContextCallback));
	mark->func = mark_claimed;
	MemoryContextRegisterResetCallback(flinfo->fn_mcxt, mark);
	return running->planstate;
}
