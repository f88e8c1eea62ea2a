/*
 * notices.h
 *	  Messages that come once for each statement, with a count.
 */
#ifndef PGFIT_NOTICES_H
#define PGFIT_NOTICES_H

#include "lib/stringinfo.h"

typedef enum NoticeKind
{
	NOTICE_SKIPPED_ROWS,
	NOTICE_SINGLETONS,
	NOTICE_PERFECT_ROWS,
	NOTICE_MERGED_SPELLINGS,
	NOTICE_POSITIVE_CLASS,
	NOTICE_ABSENT_REFERENCE,
	NOTICE_SAMPLING_WEIGHTS,
	NOTICE_IDLE_CATEGORY,
	NOTICE_NUMBERS_AS_LEVELS,
	NOTICE_ALIKE_LEVELS,
	NOTICE_KEY_COLUMN,
	NOTICE_UNDERDETERMINED,
	NOTICE_SEPARATED,
	NOTICE_INFINITE_ESTIMATES, /* separation, for a label that has no classes */
	NOTICE_ITERATION_LIMIT,
	NOTICE_STALLED,
	NOTICE_DIVERGED,
	NOTICE_ONE_CLASS,
	NOTICE_UNKNOWN_CLASS,
	NOTICE_NO_ROWS,
	NOTICE_NO_ERRORS,
	NOTICE_FEW_CLUSTERS,
	NOTICE_REPAIRED_COVARIANCE,
	NOTICE_UNSEEN_LEVEL,
	NUM_NOTICE_KINDS
} NoticeKind;

extern bool notice_count(NoticeKind kind, int64 count);
extern int64 notice_withdraw(NoticeKind kind, const char **detail);
extern void notice_detail(NoticeKind kind, const char *detail);
extern void notice_explain(NoticeKind kind, const char *detail, const char *hint);
extern void notices_report(void);
extern void notices_discard(void);
extern void notices_hand_over(StringInfo message);
extern void notices_take_over(StringInfo message);

#endif
