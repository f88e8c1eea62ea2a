/*
 * ordering.h
 *	  Putting what an encoder met in an order that does not depend on the order of the rows.
 */
#ifndef PGFIT_ORDERING_H
#define PGFIT_ORDERING_H

#include "input/encoder.h"

typedef struct Classes
{
	int count;
	const char **names; /* the positive class last */
	double *weights;
	int *class_of; /* by code */

	/*
	 * With one class seen, "names" includes the other if it can be inferred, and this is the
	 * probability of the positive class, or NaN if there is no telling which that is.
	 */
	int nseen;
	double certainty;
} Classes;

typedef struct Ordering
{
	Design design;
	int *term_of; /* by feature; -1 for none */
	Classes classes;
} Ordering;

extern void ordering_settle(Ordering *ordering, const Encoder *encoder, MemoryContext notices);

#endif
