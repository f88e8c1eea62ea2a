/*
 * protocol.c
 *	  What a coordinator asks of a shard, and what comes back.
 */
#include "postgres.h"

#include <limits.h>

#include "base/settings.h"
#include "shard/protocol.h"

/* A pass is sent as 0 in float8, 1 with precise products, and this if it is careful as well. */
#define ARITHMETIC_CAREFUL 2

void
report_changed_rows(void)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("rows changed on a shard during training"),
			errdetail("A logistic fit reads the shards several times, and they share no snapshot."),
			errhint("Train while nothing writes to the table, or on a copy of it."));
}

/* Start a request of this kind, with this session's settings.  wire_end() finishes it. */
void
request_begin(StringInfo message, RequestKind kind)
{
	wire_begin(message, WIRE_REQUEST);
	pq_sendint32(message, kind);
	pq_sendint32(message, pgfit_work_mem);
	pq_sendint32(message, pgfit_max_terms);
}

/* Check a request and read its header, leaving "message" at what follows. */
RequestHeader
request_open(StringInfo message, const bytea *request)
{
	RequestHeader header;

	wire_open(message, request, WIRE_REQUEST);
	header.kind = wire_get_int(message, 0, REQUEST_PASS);
	header.work_mem = wire_get_int(message, 1, INT_MAX);
	header.max_terms = wire_get_int(message, 1, MAX_TERMS_LIMIT);
	return header;
}

/*
 * Append a pass to a request.  It must read every row at given coefficients, without leverages.
 * Its products, if any, are the Hessian or, for a binary fit's robust errors, those of the scores.
 */
void
pass_write(StringInfo message, const Pass *pass, int nterms)
{
	Size count = (Size) pass->nscores * nterms;

	Assert(pass->coef && pass->every == 1 && pass->nfolds == 0 && !pass->leverage_root);
	Assert(pass->products != PRODUCTS_DESIGN && pass->products != PRODUCTS_CLUSTERS);
	pq_sendint32(message, nterms);
	pq_sendint32(message, pass->nclasses);
	pq_sendint32(message, pass->nscores);
	pq_sendint32(message, pass->products);
	pq_sendint32(message, pass->careful ? ARITHMETIC_CAREFUL : pass->precise);
	pq_sendint32(message, pass->weights_repeat_rows);
	pq_sendint32(message, pass->step != NULL);
	wire_put_doubles(message, pass->center, nterms);
	wire_put_doubles(message, pass->coef, count);
	if (pass->step)
		wire_put_doubles(message, pass->step, count);
}

/* Read a pass, which must fit the classes and terms that the shard made of the request's levels. */
Pass
pass_read(StringInfo message, Family family, int nclasses, int nterms)
{
	Pass pass = {.family = family, .nclasses = nclasses, .every = 1};
	int arithmetic;
	bool has_step;

	wire_get_int(message, nterms, nterms);
	wire_get_int(message, Max(nclasses, 2), nclasses);
	pass.nscores = wire_get_int(message, nclasses - 1, nclasses - (family == FAMILY_LOGISTIC));
	pass.products = wire_get_int(message, PRODUCTS_NONE, PRODUCTS_SCORES);
	arithmetic = wire_get_int(message, 0, ARITHMETIC_CAREFUL);
	pass.precise = arithmetic > 0;
	pass.careful = arithmetic == ARITHMETIC_CAREFUL;
	pass.weights_repeat_rows = wire_get_int(message, 0, 1);
	wire_require(pass.products != PRODUCTS_DESIGN && (pass.products != PRODUCTS_SCORES ||
													  (family == FAMILY_LOGISTIC && pass.precise)),
				 "It asks for cross-products that a shard does not take.");
	has_step = wire_get_int(message, 0, 1);
	pass.center = wire_get_doubles(message, nterms);
	pass.coef = wire_get_doubles(message, (Size) pass.nscores * nterms);
	if (has_step)
		pass.step = wire_get_doubles(message, (Size) pass.nscores * nterms);
	wire_require(pass.center[0] == 0, "It centres the constant.");
	return pass;
}

/* The reply for no rows. */
Reply
reply_create(const Pass *pass, int nterms)
{
	int nparameters = pass->nscores * nterms;
	Reply reply = {.result.gradient = palloc0(2 * sizeof(double) * nparameters)};

	reply.result.gradient_lo = reply.result.gradient + nparameters;
	if (pass->products != PRODUCTS_NONE)
		reply.result.products = symmetric_create(nparameters, pass->precise);
	return reply;
}

void
reply_add_result(Reply *reply, const PassResult *result, int nparameters)
{
	PassResult *sum = &reply->result;

	sum->weight += result->weight;
	sum->loss += result->loss;
	sum->nmoved += result->nmoved;
	sum->nunsettled += result->nunsettled;
	sum->largest_margin = Max(sum->largest_margin, result->largest_margin);
	for (int i = 0; i < nparameters; i++)
		pass_add_to_gradient(sum, i, (DD){result->gradient[i], result->gradient_lo[i]});
	symmetric_add(&sum->products, &result->products, NULL);
}

bytea *
reply_write(const Reply *reply, int nparameters)
{
	const PassResult *result = &reply->result;
	StringInfoData message;

	wire_begin(&message, WIRE_REPLY);
	pq_sendint64(&message, reply->nrows);
	pq_sendint64(&message, reply->checksum);
	pq_sendint64(&message, result->nmoved);
	pq_sendint64(&message, result->nunsettled);
	pq_sendfloat8(&message, result->weight);
	pq_sendfloat8(&message, result->loss);
	pq_sendfloat8(&message, result->largest_margin);
	wire_put_doubles(&message, result->gradient, nparameters);
	wire_put_doubles(&message, result->gradient_lo, nparameters);
	wire_put_doubles(&message, result->products.hi, triangle(result->products.order));
	if (result->products.lo)
		wire_put_doubles(&message, result->products.lo, triangle(result->products.order));
	return wire_end(&message);
}

/* Add a shard's reply to the sum, which says what shape to expect. */
void
reply_merge(Reply *reply, const bytea *bytes, int nparameters)
{
	PassResult result = {.products.order = reply->result.products.order};
	StringInfoData message;

	wire_open(&message, bytes, WIRE_REPLY);
	reply->nrows += wire_get_count(&message);
	reply->checksum += wire_get_bits(&message);
	result.nmoved = wire_get_count(&message);
	result.nunsettled = wire_get_count(&message);
	result.weight = wire_get_double(&message);
	result.loss = wire_get_double(&message);
	result.largest_margin = wire_get_double(&message);
	result.gradient = wire_get_doubles(&message, nparameters);
	result.gradient_lo = wire_get_doubles(&message, nparameters);
	result.products.hi = wire_get_doubles(&message, triangle(result.products.order));
	if (reply->result.products.lo)
		result.products.lo = wire_get_doubles(&message, triangle(result.products.order));
	wire_close(&message);
	reply_add_result(reply, &result, nparameters);
}
