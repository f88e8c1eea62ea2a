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

/* The innermost running query, until its plan is claimed. */
static QueryDesc *unclaimed;

static void
run_query(EXECUTOR_RUN_PARAMETERS)
{
	QueryDesc *outer = unclaimed;

	unclaimed = query;
	PG_TRY();
	{
		(next_executor_run ? next_executor_run : standard_ExecutorRun)(EXECUTOR_RUN_ARGUMENTS);
	}
	PG_FINALLY();
	{
		unclaimed = outer;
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

/* The running plan that a call is part of, for the first such call to ask; otherwise NULL. */
PlanState *
executor_claim_plan(const FmgrInfo *flinfo)
{
	QueryDesc *query = unclaimed;

	if (!query || query->estate->es_query_cxt != flinfo->fn_mcxt)
		return NULL;
	unclaimed = NULL;
	return query->planstate;
}
