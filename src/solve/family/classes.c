/*
 * classes.c
 *	  What the families whose labels are classes have in common.
 */
#include "solve/family/classes.h"

/*
 * A Family's null_model().  Each class gets its share of the weight as its probability or, without
 * an intercept, an equal share.  The scores are those of the last nscores classes.
 *
 * If a class has no rows, the best intercept is infinite.  The start is then Firth's estimate,
 * which adds half a row to each class.
 */
double
classes_null_model(const ResponseTotals *totals, bool intercept, int nscores, double *intercepts)
{
	int first_scored = totals->nclasses - nscores;
	double added = classes_lack_rows(totals) ? 0.5 : 0;
	double deviance = 0;

	for (int k = 0; k < totals->nclasses; k++)
	{
		double weight = totals->class_weights[k];

		if (weight > 0)
			deviance += 2 * weight * log(intercept ? totals->weight / weight : totals->nclasses);
		if (intercept && k >= first_scored)
			intercepts[k - first_scored] =
				log((weight + added) / (totals->class_weights[0] + added));
	}
	return deviance;
}

/* A Family's log_likelihood().  A perfect fit gives every row's class the probability 1. */
double
classes_log_likelihood(const ResponseTotals *totals, double deviance)
{
	return -deviance / 2;
}
