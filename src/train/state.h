/*
 * state.h
 *	  The state of one group's fit, while its rows arrive.
 */
#ifndef PGFIT_STATE_H
#define PGFIT_STATE_H

#include "datatype/timestamp.h"

#include "input/encoder.h"
#include "rows/packer.h"

typedef struct State
{
	const Spec *spec;		 /* NULL while every row has been a NULL record */
	const struct Plan *plan; /* how its call site reads rows */
	struct Answer *answer;	 /* on a shard, what it has been asked */
	TimestampTz started;
	MemoryContext context;
	Pool *pool;
	Encoder encoder;
	Size charged_bytes; /* of the dictionary */

	int64 nrows;
	int64 nskipped;
	int first_missing; /* the lowest variable that has been missing */
	double weight;
	double log_weights;

	/* If wanted, the sum of the rows' hashes, which any change to them would alter. */
	bool keeps_checksum;
	uint64 checksum;

	/* Rows not yet folded; rows.store.pool is NULL until the first. */
	Packer rows;

	/* If "folds", rows become precise cross-products, by feature, once they outweigh them. */
	bool folds;
	Symmetric products;
	double *peaks;
} State;

extern State *state_create(MemoryContext context, TimestampTz started);
extern void state_set_spec(State *state, const Spec *spec);
extern void state_add_row(State *state, Reader *reader, Spelling **spellings);
extern void state_add_encoded(State *state, const Reader *reader, Spelling *const *spellings,
							  Row *row);
extern void state_charge_dictionary(State *state);
extern void state_grow_products(State *state);
extern void state_add_products(State *state, const int *column_of, Symmetric *products,
							   double *peaks);
extern void state_report_skipped(const State *state, MemoryContext query_context);

#endif
