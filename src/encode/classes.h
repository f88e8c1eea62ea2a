/*
 * classes.h
 *	  The order of a label's classes, and which of two is the positive one.
 */
#ifndef PGFIT_CLASSES_H
#define PGFIT_CLASSES_H

#include "formula/formula.h"
#include "transform/transform.h"

typedef struct Classes
{
	int count;
	const char **names; /* in order; a positive class is last */
	double *weights;	/* the sum of each class's rows' weights */
	int *class_of;		/* by code, the class's place in that order; NULL under cbind() */

	/*
	 * If only one class occurred, "names" includes the other where it can be inferred.  Where that
	 * leaves nothing to fit, nfitted is 1 and "certainty" is the probability of the positive class,
	 * or NaN if there is no telling which class that is.  Otherwise nfitted equals count.
	 */
	int nfitted;
	double certainty;
} Classes;

extern void classes_settle(Classes *classes, const Coder *coder, int label);
extern void classes_of_counts(Classes *classes, const Formula *formula);
extern void classes_weigh_counts(Classes *classes, const double *weights, const Options *options);

#endif
