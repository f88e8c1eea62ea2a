/*
 * ordering.h
 *	  Putting what an encoder met in an order that does not depend on the order of the rows.
 */
#ifndef PGFIT_ORDERING_H
#define PGFIT_ORDERING_H

#include "encode/classes.h"
#include "encode/encoder.h"

typedef struct Ordering
{
	Design design;	 /* concluded, with its terms laid out */
	int *term_of;	 /* by feature; -1 for none */
	Classes classes; /* set only if the family has classes */
} Ordering;

extern void ordering_settle(Ordering *ordering, Encoder *encoder, bool gives_notices);

#endif
