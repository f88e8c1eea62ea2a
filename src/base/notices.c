/*
 * notices.c
 *	  Messages that come once for each statement, with a count.
 *
 * A query may fit a million groups, and a warning for each would bury its result.  So occurrences
 * are only counted, and plan/executor.c has them reported when the outermost statement ends.
 * Sending a message can fail, for example if the client's encoding lacks one of its characters, so
 * that is done only where an error is safe.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/notices.h"
#include "base/wire.h"

/* The fixed text of one kind of message. */
typedef struct Wording
{
	int level;			  /* NOTICE or WARNING */
	const char *singular; /* these two are formats for the count */
	const char *plural;
	const char *hint; /* NULL if it depends on the occurrence */
} Wording;

/* The occurrences of one kind of message since it was last reported. */
typedef struct Tally
{
	int64 count;

	/* The detail and the hint are those of the occurrence that added the most to the count. */
	int64 largest;
	char *detail;
	char *hint;
} Tally;

/* Each of these expands to both the singular and the plural format of a Wording. */
#define IN_FITS(text) text " in %lld fit", text " in %lld fits"
#define FITS_THAT(text) "%lld fit " text, "%lld fits " text

static const Wording wordings[NUM_NOTICE_KINDS] = {
	[NOTICE_SKIPPED_ROWS] = {NOTICE, "skipped %lld row with a missing value",
							 "skipped %lld rows with missing values", NULL},
	[NOTICE_SINGLETONS] = {NOTICE, "dropped %lld row that is alone in an absorbed level",
						   "dropped %lld rows that are alone in an absorbed level", NULL},
	[NOTICE_PERFECT_ROWS] = {NOTICE, "dropped %lld row whose absorbed level has no finite effect",
							 "dropped %lld rows whose absorbed levels have no finite effect", NULL},
	[NOTICE_MERGED_SPELLINGS] = {NOTICE, "merged different spellings of %lld level",
								 "merged different spellings of %lld levels",
								 "The option \"exact_text\" keeps them apart."},
	[NOTICE_POSITIVE_CLASS] = {NOTICE, IN_FITS("took the later class in sorted order as positive"),
							   "The option \"positive\" chooses the class."},
	[NOTICE_ABSENT_REFERENCE] = {NOTICE,
								 "took the first level in place of %lld absent reference level",
								 "took the first level in place of %lld absent reference levels",
								 "Check the option \"reference\"."},
	[NOTICE_SAMPLING_WEIGHTS] =
		{NOTICE, IN_FITS("took the weights as sampling weights"),
		 "Set the option \"weight_type\" to \"sampling\", or to \"frequency\" if they are counts."},
	[NOTICE_IDLE_CATEGORY] = {NOTICE, "left %lld category out of s()",
							  "left %lld categories out of s()", NULL},
	[NOTICE_NUMBERS_AS_LEVELS] = {NOTICE, "took %lld text column of numbers as a category in s()",
								  "took %lld text columns of numbers as categories in s()", NULL},
	[NOTICE_ALIKE_LEVELS] = {WARNING, IN_FITS("levels that look alike were kept apart"), NULL},
	[NOTICE_KEY_COLUMN] = {WARNING, IN_FITS("a category has nearly one level for each row"), NULL},
	[NOTICE_UNDERDETERMINED] = {WARNING, IN_FITS("there are too few rows for the terms"), NULL},
	[NOTICE_SEPARATED] = {WARNING, IN_FITS("the classes are separated"), NULL},
	[NOTICE_INFINITE_ESTIMATES] = {WARNING, IN_FITS("some estimates are infinite"), NULL},
	[NOTICE_ITERATION_LIMIT] = {WARNING, FITS_THAT("ran out of iterations"), NULL},
	[NOTICE_STALLED] = {WARNING, FITS_THAT("stalled far from the optimum"), NULL},
	[NOTICE_DIVERGED] = {WARNING, FITS_THAT("diverged"), NULL},
	[NOTICE_ONE_CLASS] = {WARNING, IN_FITS("every row has the same class"), NULL},
	[NOTICE_UNKNOWN_CLASS] = {WARNING,
							  IN_FITS("it is unknown whether the only class is the positive one"),
							  NULL},
	[NOTICE_NO_ROWS] = {WARNING, IN_FITS("no row could be used"), NULL},
	[NOTICE_NO_ERRORS] = {WARNING, IN_FITS("there are no standard errors"), NULL},
	[NOTICE_FEW_CLUSTERS] = {WARNING,
							 IN_FITS("there are too few clusters to trust the standard errors"),
							 NULL},
	[NOTICE_REPAIRED_COVARIANCE] =
		{WARNING, IN_FITS("the multiway clustered covariance is not positive semi-definite"), NULL},
	[NOTICE_UNSEEN_LEVEL] =
		{WARNING, "%lld row has no score because training never saw one of its levels",
		 "%lld rows have no score because training never saw one of their levels",
		 "Train with the option \"unseen\" set to \"average\" or \"error\"."},
};

static Tally tallies[NUM_NOTICE_KINDS];

/*
 * Add one occurrence, which stands for "count" rows, levels or fits, to a message's total.  Returns
 * true if it is the largest occurrence so far.  The caller should then describe it with
 * notice_detail() or notice_explain(), since the message gives the details of only one.
 */
bool
notice_count(NoticeKind kind, int64 count)
{
	Tally *tally = &tallies[kind];

	/*
	 * Test the message level now and not when reporting.  A function may have silenced messages
	 * with a SET clause, which will have been undone by the end of the statement.
	 */
	if (!message_level_is_interesting(wordings[kind].level))
		return false;
	tally->count += count;
	if (count <= tally->largest)
		return false;
	tally->largest = count;
	return true;
}

/*
 * Return a message's count so far and start again from 0, so that another process can report it.
 * If the count is not 0, *detail is set to the detail, which lasts until the next occurrence.
 */
int64
notice_withdraw(NoticeKind kind, const char **detail)
{
	Tally *tally = &tallies[kind];
	int64 count = tally->count;

	*detail = tally->detail;
	tally->count = tally->largest = 0;
	return count;
}

static void
replace_text(char **kept, const char *text)
{
	char *copy = text ? MemoryContextStrdup(TopMemoryContext, text) : NULL;

	if (*kept)
		pfree(*kept);
	*kept = copy;
}

/* Describe the occurrence just counted.  The texts are copied, and either may be NULL. */
void
notice_explain(NoticeKind kind, const char *detail, const char *hint)
{
	replace_text(&tallies[kind].detail, detail);
	replace_text(&tallies[kind].hint, hint);
}

/* Describe the occurrence just counted, and use the kind's fixed hint.  The detail is copied. */
void
notice_detail(NoticeKind kind, const char *detail)
{
	notice_explain(kind, detail, wordings[kind].hint);
}

/* Send the messages for all that has been counted.  This may raise an error. */
void
notices_report(void)
{
	for (int kind = 0; kind < NUM_NOTICE_KINDS; kind++)
	{
		const Wording *wording = &wordings[kind];
		Tally *tally = &tallies[kind];
		int64 count = tally->count;

		if (count == 0)
			continue;

		/* Reset first, so that a message that cannot be sent is not tried again. */
		tally->count = tally->largest = 0;
		ereport(wording->level,
				errmsg_plural(wording->singular, wording->plural, count, (long long) count),
				tally->detail ? errdetail_internal("%s", tally->detail) : 0,
				tally->hint ? errhint("%s", tally->hint) : 0);
		notice_explain(kind, NULL, NULL);
	}
}

/* Forget all that has been counted.  This cannot fail. */
void
notices_discard(void)
{
	for (int kind = 0; kind < NUM_NOTICE_KINDS; kind++)
	{
		tallies[kind].count = tallies[kind].largest = 0;
		notice_explain(kind, NULL, NULL);
	}
}

static void
put_optional_text(StringInfo message, const char *text)
{
	pq_sendint32(message, text != NULL);
	if (text)
		wire_put_text(message, text);
}

static char *
get_optional_text(StringInfo message)
{
	return wire_get_int(message, 0, 1) ? wire_get_text(message) : NULL;
}

/* Move all that has been counted into a message, for another process to report. */
void
notices_hand_over(StringInfo message)
{
	for (int kind = 0; kind < NUM_NOTICE_KINDS; kind++)
	{
		pq_sendint64(message, tallies[kind].count);
		pq_sendint64(message, tallies[kind].largest);
		put_optional_text(message, tallies[kind].detail);
		put_optional_text(message, tallies[kind].hint);
	}
	notices_discard();
}

/* Count what another process wrote with notices_hand_over(). */
void
notices_take_over(StringInfo message)
{
	for (int kind = 0; kind < NUM_NOTICE_KINDS; kind++)
	{
		int64 count = wire_get_count(message);
		int64 largest = wire_get_count(message);
		char *detail = get_optional_text(message);
		char *hint = get_optional_text(message);

		if (notice_count(kind, largest))
			notice_explain(kind, detail, hint);
		tallies[kind].count += count - largest;
	}
}
