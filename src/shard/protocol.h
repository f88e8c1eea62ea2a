/*
 * protocol.h
 *	  What a coordinator asks of a shard, and what comes back.
 *
 * The first round asks each shard for a partial, which tells the levels, the scales and the rank;
 * for a linear fit that is all.  Each later round asks for one pass.
 */
#ifndef PGFIT_PROTOCOL_H
#define PGFIT_PROTOCOL_H

#include "base/wire.h"
#include "solve/pass.h"

typedef enum RequestKind
{
	REQUEST_LINEAR_PARTIAL,
	REQUEST_LOGISTIC_PARTIAL,
	REQUEST_PASS /* then the domains, and the pass */
} RequestKind;

/* What every request starts with. */
typedef struct RequestHeader
{
	RequestKind kind;

	/* The coordinator's values of the settings that limit a fit. */
	int work_mem;
	int max_terms;
} RequestHeader;

/* The sums over some shards' rows. */
typedef struct Reply
{
	int64 nrows;
	uint64 checksum;
	PassResult result;
} Reply;

extern void request_begin(StringInfo message, RequestKind kind);
extern RequestHeader request_open(StringInfo message, const bytea *request);
extern void pass_write(StringInfo message, const Pass *pass, int nterms);
extern Pass pass_read(StringInfo message, Family family, int nclasses, int nterms);
extern Reply reply_create(const Pass *pass, int nterms);
extern void reply_add_result(Reply *reply, const PassResult *result, int nparameters);
extern bytea *reply_write(const Reply *reply, int nparameters);
extern void reply_merge(Reply *reply, const bytea *bytes, int nparameters);
extern NORETURN void report_changed_rows(void);

#endif
