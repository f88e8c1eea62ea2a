/*
 * notices.h
 *	  Messages that come once for each statement, with a count.
 */
#ifndef PGFIT_NOTICES_H
#define PGFIT_NOTICES_H

typedef enum NoticeKind
{
	NOTICE_SKIPPED_ROWS,
	NOTICE_MERGED_SPELLINGS,
	NOTICE_POSITIVE_CLASS,
	NOTICE_ABSENT_REFERENCE,
	NOTICE_SEPARATED,
	NOTICE_ITERATION_LIMIT,
	NOTICE_STALLED,
	NOTICE_DIVERGED,
	NOTICE_UNSEEN_LEVEL,
	NUM_NOTICE_KINDS
} NoticeKind;

extern bool notice_count(NoticeKind kind, int64 count, MemoryContext query_context);
extern void notice_detail(NoticeKind kind, const char *detail);
extern void notices_report(MemoryContext context);

#endif
