/*
 * protocol.c
 *	  What a coordinator asks of a shard, and what comes back.
 */
#include "postgres.h"

#include <limits.h>

#include "base/settings.h"
#include "shard/protocol.h"
#include "solve/family/table.h"
#include "train/pass_message.h"

/* Raise the error for a round whose rows differ from those of the first round. */
void
report_changed_rows(void)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("rows changed on a shard during training"),
			errdetail("This fit reads the shards several times, and they share no snapshot."),
			errhint("Train while nothing writes to the table, or on a copy of it."));
}

/*
 * Initialise "message" with the header of a request of this kind, which carries this session's
 * limits.  The caller appends the body and calls wire_end().
 */
void
request_begin(StringInfo message, RequestKind kind, const Family *family)
{
	wire_begin(message, WIRE_REQUEST);
	pq_sendint32(message, kind);
	pq_sendint32(message, family_number(family));
	pq_sendint32(message, pgfit_work_mem);
	pq_sendint32(message, pgfit_max_terms);
}

/*
 * Read the header of a request, and leave "message" at the start of its body.  The message points
 * into the request.  A malformed request is an error.
 */
RequestHeader
request_open(StringInfo message, const bytea *request)
{
	RequestHeader header;

	wire_open(message, request, WIRE_REQUEST);
	header.kind = wire_get_int(message, 0, REQUEST_PASS);
	header.family = family_numbered(wire_get_int(message, 0, family_count() - 1));
	header.work_mem = wire_get_int(message, 1, INT_MAX);
	header.max_terms = wire_get_int(message, 1, MAX_TERMS_LIMIT);
	return header;
}

/*
 * Reset a reply to what this pass would give for no rows, in the current memory context.  It must
 * be all zeros, or an earlier reply in the same fit, whose vectors are then reused.
 */
void
reply_reset(Reply *reply, const Pass *pass, int nterms)
{
	*reply = (Reply){.result = reply->result};
	pass_result_reset(&reply->result, pass, nterms);
	if (pass_takes_products(pass))
		reply->result.products = symmetric_create(pass_products_order(pass, nterms), pass->precise);
}

/* Return a shard's reply to this pass as bytes, in the current memory context. */
bytea *
reply_write(const Reply *reply, const Pass *pass, int nterms)
{
	const Symmetric *products = &reply->result.products;
	StringInfoData message;

	Assert(products->order == pass_products_order(pass, nterms));
	wire_begin(&message, WIRE_REPLY);
	pq_sendint64(&message, reply->nrows);
	pq_sendint64(&message, reply->checksum);
	pass_result_write(&message, &reply->result, pass, nterms);
	wire_put_doubles(&message, products->hi, triangle(products->order));
	if (pass->precise)
		wire_put_doubles(&message, products->lo, triangle(products->order));
	return wire_end(&message);
}

/*
 * Add the bytes of a shard's reply to a reply that reply_reset() made for the same pass.
 * Malformed bytes are an error.
 */
void
reply_merge(Reply *reply, const bytea *bytes, const Pass *pass, int nterms)
{
	int order = pass_products_order(pass, nterms);
	StringInfoData message;
	PassResult result;

	wire_open(&message, bytes, WIRE_REPLY);
	reply->nrows += wire_get_count(&message);
	reply->checksum += wire_get_bits(&message);
	result = pass_result_read(&message, pass, nterms);
	if (order > 0)
	{
		result.products.order = order;
		result.products.hi = wire_get_any_doubles(&message, triangle(order));
		result.products.lo = pass->precise ? wire_get_any_doubles(&message, triangle(order)) : NULL;
	}
	wire_close(&message);
	pass_result_merge(&reply->result, &result, pass, nterms);
}
