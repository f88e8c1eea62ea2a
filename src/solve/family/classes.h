/*
 * classes.h
 *	  What the families whose labels are classes have in common.
 */
#ifndef PGFIT_SOLVE_CLASSES_H
#define PGFIT_SOLVE_CLASSES_H

#include "solve/family/family.h"

/* Does one class have no rows?  Only a fit of two classes can be asked to go ahead without one. */
static inline bool
classes_lack_rows(const ResponseTotals *totals)
{
	return totals->nclasses > 0 && (totals->class_weights[0] == 0 || totals->class_weights[1] == 0);
}

extern double classes_null_model(const ResponseTotals *totals, bool intercept, int nscores,
								 double *intercepts);
extern double classes_log_likelihood(const ResponseTotals *totals, double deviance);

#endif
