/*
 * finish.h
 *	  From a group's accumulator to its model.
 */
#ifndef PGFIT_FINISH_H
#define PGFIT_FINISH_H

#include "encode/ordering.h"
#include "model/model.h"
#include "train/accumulator.h"

/* Rows that lie in other processes or on other servers, whose contents have been merged. */
typedef struct Remote Remote;
struct Remote
{
	Source source; /* for all the rows, the accumulator's own included */

	/* The accumulator has the cross-products of all the rows, whatever its family. */
	bool is_sharded;

	/* If the fit needs passes, the source is given its sizes, and this must fill in the rest. */
	void (*open)(Remote *remote, Accumulator *accumulator, const Ordering *ordering);
};

extern Datum finish_model(Accumulator *accumulator, Remote *remote, ModelWriter *writer);

#endif
