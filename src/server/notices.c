/*
 * notices.c
 *	  Messages that come once for each statement, with a count.
 *
 * Each running query has its own tallies, reported when the executor has run it to the end.  Not
 * every call comes from the executor, so they are also reported when the query's memory goes away
 * or, since PL/pgSQL keeps that of simple expressions until the transaction ends, its portal's.
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "tcop/pquery.h"

#include "server/notices.h"

typedef struct Tally
{
	int64 count;
	char *detail; /* of the first occurrence */
} Tally;

/* Lives in the context that it watches, which is a query's or a portal's. */
typedef struct Watch
{
	dlist_node link;
	MemoryContext context;
	MemoryContextCallback callback;
	MemoryContext portal_context; /* in which the tallies were last added to */
	Tally tallies[NUM_NOTICE_KINDS];
} Watch;

static dlist_head watches = DLIST_STATIC_INIT(watches);
static Watch *last_counted;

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

/* Report what was counted in a query or a portal, unless it has failed. */
void
notices_report(MemoryContext context)
{
	dlist_iter iter;

	/* A cancel must not interrupt the deletion of a memory context. */
	HOLD_INTERRUPTS();
	dlist_foreach (iter, &watches)
	{
		Watch *watch = dlist_container(Watch, link, iter.cur);

		if (watch->context != context && watch->portal_context != context)
			continue;
		for (int kind = 0; kind < NUM_NOTICE_KINDS; kind++)
		{
			Tally tally = watch->tallies[kind];

			watch->tallies[kind] = (Tally){0};
			if (tally.count > 0 && IsTransactionState())
				report(kind, &tally);
			if (tally.detail)
				pfree(tally.detail);
		}
	}
	RESUME_INTERRUPTS();
}

static void
end_watch(void *argument)
{
	Watch *watch = argument;

	notices_report(watch->context);
	dlist_delete(&watch->link);
}

static Watch *
watch_context(MemoryContext context)
{
	dlist_iter iter;
	Watch *watch;

	dlist_foreach (iter, &watches)
	{
		watch = dlist_container(Watch, link, iter.cur);
		if (watch->context == context)
			return watch;
	}
	watch = MemoryContextAllocZero(context, sizeof(Watch));
	watch->context = context;
	watch->callback = (MemoryContextCallback){.func = end_watch, .arg = watch};
	MemoryContextRegisterResetCallback(context, &watch->callback);
	dlist_push_head(&watches, &watch->link);
	return watch;
}

/* Add to a tally.  Returns true the first time, when the caller may add a detail. */
bool
notice_count(NoticeKind kind, int64 count, MemoryContext query_context)
{
	last_counted = watch_context(query_context);
	if (ActivePortal)
		last_counted->portal_context = watch_context(ActivePortal->portalContext)->context;
	last_counted->tallies[kind].count += count;
	return last_counted->tallies[kind].count == count;
}

/* For the tally just counted. */
void
notice_detail(NoticeKind kind, const char *detail)
{
	last_counted->tallies[kind].detail = MemoryContextStrdup(last_counted->context, detail);
}
