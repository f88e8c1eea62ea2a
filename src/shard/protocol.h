/*
 * protocol.h
 *	  What a coordinator asks of a shard, and what comes back.
 *
 * The first round asks each shard for a partial.  From those the coordinator learns the levels, the
 * terms' scales and the rank, and a least-squares fit needs nothing more.  Each later round asks
 * for one pass.
 */
#ifndef PGFIT_PROTOCOL_H
#define PGFIT_PROTOCOL_H

#include "base/wire.h"
#include "solve/pass/pass.h"

typedef enum RequestKind
{
	REQUEST_PARTIAL,
	REQUEST_PASS /* the levels and the pass follow the header */
} RequestKind;

/* What every request starts with. */
typedef struct RequestHeader
{
	RequestKind kind;
	const Family *family;

	/* The coordinator's values of the settings that limit a fit. */
	int work_mem;
	int max_terms;
} RequestHeader;

/* The result of a pass over the rows of one or more shards. */
typedef struct Reply
{
	int64 nrows;
	uint64 checksum; /* the sum of the rows' hashes, which shows if they have changed */
	PassResult result;
} Reply;

extern void request_begin(StringInfo message, RequestKind kind, const Family *family);
extern RequestHeader request_open(StringInfo message, const bytea *request);
extern void reply_reset(Reply *reply, const Pass *pass, int nterms);
extern bytea *reply_write(const Reply *reply, const Pass *pass, int nterms);
extern void reply_merge(Reply *reply, const bytea *bytes, const Pass *pass, int nterms);
extern NORETURN void report_changed_rows(void);

#endif
