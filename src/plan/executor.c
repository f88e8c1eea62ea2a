/*
 * executor.c
 *	  Watching the statements that the server runs, to report notices when the outermost one ends.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "tcop/utility.h"

#include "base/compat.h"
#include "base/notices.h"
#include "plan/executor.h"
#include "rows/parcel.h"

static ExecutorRun_hook_type next_executor_run;
static ExecutorFinish_hook_type next_executor_finish;
static ProcessUtility_hook_type next_process_utility;

/* How many of the hooks below are in progress. */
static int nesting;

static void
report_if_outermost(void)
{
	if (nesting == 0 && IsTransactionState())
		notices_report();
}

static void
run_query(EXECUTOR_RUN_PARAMETERS)
{
	if (query->plannedstmt->parallelModeNeeded && !query->already_executed)
		parcels_expect(query->estate);
	nesting++;
	PG_TRY();
	{
		(next_executor_run ? next_executor_run : standard_ExecutorRun)(EXECUTOR_RUN_ARGUMENTS);
	}
	PG_FINALLY();
	{
		nesting--;
	}
	PG_END_TRY();

	/* A client that takes its rows in batches gets one message, after the last. */
	if (count == 0 || query->estate->es_processed < count)
		report_if_outermost();
}

/* AFTER triggers run in this step. */
static void
finish_query(QueryDesc *query)
{
	nesting++;
	PG_TRY();
	{
		(next_executor_finish ? next_executor_finish : standard_ExecutorFinish)(query);
	}
	PG_FINALLY();
	{
		nesting--;
	}
	PG_END_TRY();
	report_if_outermost();
}

/* DO, CALL, COPY and CREATE INDEX can all score rows without running a query. */
static void
run_utility(PlannedStmt *statement, const char *text, bool read_only_tree,
			ProcessUtilityContext context, ParamListInfo parameters, QueryEnvironment *environment,
			DestReceiver *receiver, QueryCompletion *completion)
{
	nesting++;
	PG_TRY();
	{
		(next_process_utility ? next_process_utility : standard_ProcessUtility)(
			statement, text, read_only_tree, context, parameters, environment, receiver,
			completion);
	}
	PG_FINALLY();
	{
		nesting--;
	}
	PG_END_TRY();
	report_if_outermost();
}

/*
 * The hooks miss deferred triggers, and a utility statement that was already running when it loaded
 * this library.  An error is still allowed just before a commit, so what is left is reported then.
 */
static void
end_transaction(XactEvent event, void *argument pg_attribute_unused())
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		notices_report();
	else if (event == XACT_EVENT_ABORT)
		notices_discard();
}

/* A statement that fails after a savepoint must not leave its notices to the next one. */
static void
end_subtransaction(SubXactEvent event, SubTransactionId id pg_attribute_unused(),
				   SubTransactionId parent pg_attribute_unused(),
				   void *argument pg_attribute_unused())
{
	if (event == SUBXACT_EVENT_ABORT_SUB && nesting == 0)
		notices_discard();
}

/* Called once, when the library is loaded. */
void
executor_install(void)
{
	next_executor_run = ExecutorRun_hook;
	ExecutorRun_hook = run_query;
	next_executor_finish = ExecutorFinish_hook;
	ExecutorFinish_hook = finish_query;
	next_process_utility = ProcessUtility_hook;
	ProcessUtility_hook = run_utility;
	RegisterXactCallback(end_transaction, NULL);
	RegisterSubXactCallback(end_subtransaction, NULL);
}
