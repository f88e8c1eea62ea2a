/*
 * combination.h
 *	  Linear combinations of a model's coefficients: their estimates, covariance and joint test.
 */
#ifndef PGFIT_COMBINATION_H
#define PGFIT_COMBINATION_H

#include "infer/prerequisites.h"
#include "model/scorer.h"

/* One weighted sum of the coefficients, in which an aliased coefficient counts as 0. */
typedef struct Combination
{
	double estimate;
	bool is_determined; /* the model has a covariance, and the training data fix this sum */

	/* The covariance of two combinations is the dot product of their roots. */
	int length;
	double *root;

	/* By free direction: how much the sum changes along it, or 0 if that is only rounding. */
	double *drifts;
} Combination;

/* A test that several combinations are all zero. */
typedef struct WaldTest
{
	double chi_square;		/* NaN if "df" is 0, or if their covariance is singular */
	double df;				/* the number of independent sums of them that the data determine */
	double log_determinant; /* of the covariance of those sums */
} WaldTest;

extern int combination_length(const Model *model);
extern Combination combination_create(const Model *model, const double *weights);
extern Combination combination_of_term(const Model *model, int term, int subtracted);
extern void combination_free(Combination *combination);
extern double combination_covariance(const Combination *a, const Combination *b);
extern double row_score_variance(const Scorer *scorer);
extern WaldTest combinations_test(const Model *model, Combination *items, int ntested, int count);

/* Return NaN if the data do not determine the combination. */
static inline double
combination_variance(const Combination *combination)
{
	return combination_covariance(combination, combination);
}

#endif
