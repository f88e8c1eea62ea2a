/*
 * solving.h
 *	  Giving a complete accumulator's rows to the solver.
 */
#ifndef PGFIT_SOLVING_H
#define PGFIT_SOLVING_H

#include "encode/ordering.h"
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

extern void order_for_solving(Ordering *ordering, Accumulator *accumulator, bool gives_notices);
extern Fit *solve_design(Accumulator *accumulator, const Ordering *ordering, Remote *remote,
						 bool is_rough, const struct Tuned *earlier);

#endif
