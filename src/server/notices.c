/*
 * notices.c
 *	  Messages that come once for each statement, with a count.
 *
 * A function is never told that its statement is over, but the query's memory goes away then, so
 * the tallies are reported from a reset callback.  PL/pgSQL keeps the memory of simple expressions
 * until the transaction ends; for those, the portal's memory is watched too.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"

#include "server/notices.h"

typedef struct Tally
{
	int64 count;
	char *detail; /* of the first occurrence */
} Tally;

typedef struct Watch
{
	MemoryContextCallback callback;
	bool armed;
} Watch;

static Tally tallies[NUM_NOTICE_KINDS];
static Watch query_watch;
static Watch portal_watch;

#define REPORT(level, singular, plural, hint) \
	ereport(level, errmsg_plural(singular, plural, tally->count, (long long) tally->count), \
			tally->detail ? errdetail_internal("%s", tally->detail) : 0, errhint(hint))

static void
report(NoticeKind kind, const Tally *tally)
{
	switch (kind)
	{
		case NOTICE_SKIPPED_ROWS:
			REPORT(NOTICE, "skipped %lld row with a missing value",
				   "skipped %lld rows with missing values",
				   "The option \"nulls\" can impute missing values, or make them an error.");
			break;
		case NOTICE_MERGED_SPELLINGS:
			REPORT(NOTICE, "merged different spellings of %lld level",
				   "merged different spellings of %lld levels",
				   "The option \"exact_text\" keeps them apart.");
			break;
		case NOTICE_POSITIVE_CLASS:
			REPORT(NOTICE, "took the later class in sorted order as positive in %lld fit",
				   "took the later class in sorted order as positive in %lld fits",
				   "The option \"positive\" chooses the class.");
			break;
		case NOTICE_ABSENT_REFERENCE:
			REPORT(NOTICE, "took the first level in place of %lld absent reference level",
				   "took the first level in place of %lld absent reference levels",
				   "Check the option \"reference\".");
			break;
		case NOTICE_SEPARATED:
			REPORT(WARNING, "the classes are separated in %lld fit",
				   "the classes are separated in %lld fits",
				   "Scoring works. For finite estimates, set the option \"l2\" or \"firth\".");
			break;
		case NOTICE_ITERATION_LIMIT:
			REPORT(WARNING, "%lld fit ran out of iterations", "%lld fits ran out of iterations",
				   "Raise the option \"max_iter\".");
			break;
		case NOTICE_STALLED:
			REPORT(WARNING, "%lld fit stalled far from the optimum",
				   "%lld fits stalled far from the optimum",
				   "Raise \"learning_rate\", lower \"tol\", or use the solver \"auto\".");
			break;
		case NOTICE_DIVERGED:
			REPORT(WARNING, "%lld fit diverged", "%lld fits diverged",
				   "Lower \"learning_rate\", or use the solver \"auto\".");
			break;
		case NOTICE_UNSEEN_LEVEL:
			REPORT(WARNING, "%lld row has no score because training never saw one of its levels",
				   "%lld rows have no score because training never saw one of their levels",
				   "Train with the option \"unseen\" set to \"average\" or \"error\".");
			break;
		case NUM_NOTICE_KINDS:
			break;
	}
}

static void
flush_tallies(void *watch)
{
	((Watch *) watch)->armed = false;

	/* A cancel must not interrupt the deletion of a memory context. */
	HOLD_INTERRUPTS();
	for (int kind = 0; kind < NUM_NOTICE_KINDS; kind++)
	{
		Tally tally = tallies[kind];

		tallies[kind] = (Tally){0};
		if (tally.count > 0 && IsTransactionState())
			report(kind, &tally);
		if (tally.detail)
			pfree(tally.detail);
	}
	RESUME_INTERRUPTS();
}

static void
watch_context(Watch *watch, MemoryContext context)
{
	if (watch->armed)
		return;
	*watch = (Watch){.callback = {.func = flush_tallies, .arg = watch}, .armed = true};
	MemoryContextRegisterResetCallback(context, &watch->callback);
}

/* Add to a tally.  Returns true the first time, when the caller may add a detail. */
bool
notice_count(NoticeKind kind, int64 count, MemoryContext query_context)
{
	bool first = tallies[kind].count == 0;

	watch_context(&query_watch, query_context);
	if (ActivePortal)
		watch_context(&portal_watch, ActivePortal->portalContext);
	tallies[kind].count += count;
	return first;
}

void
notice_detail(NoticeKind kind, const char *detail)
{
	tallies[kind].detail = MemoryContextStrdup(TopMemoryContext, detail);
}
