/*
 * ordering.h
 *	  Putting what an encoder met in an order that does not depend on the order of the rows.
 */
#ifndef PGFIT_ORDERING_H
#define PGFIT_ORDERING_H

#include "encode/encoder.h"

typedef struct Classes
{
	int count;
	const char **names; /* the positive class last */
	double *weights;
	int *class_of; /* by code */

	/*
	 * If only one class occurred, "names" includes the other where it can be inferred.  Where that
	 * leaves nothing to fit, nfitted is 1 and "certainty" is the probability of the positive class,
	 * or NaN if there is no telling which class that is.  Otherwise nfitted equals count.
	 */
	int nfitted;
	double certainty;
} Classes;

typedef struct Ordering
{
	Design design;
	int *term_of; /* by feature; -1 for none */
	Classes classes;
} Ordering;

extern void ordering_settle(Ordering *ordering, const Encoder *encoder, bool gives_notices);

#endif
