/*
 * binomial.h
 *	  The parts of the binomial family that the logistic family for counts shares.
 */
#ifndef PGFIT_SOLVE_BINOMIAL_H
#define PGFIT_SOLVE_BINOMIAL_H

#include "solve/family/numbers.h"

/* The members that give a family the binomial likelihood. */
#define BINOMIAL_LIKELIHOOD_MEMBERS \
	.log_likelihood = likelihood_from_saturated, .saturated = binomial_saturated, \
	.saturated_counts = binomial_saturated_counts

extern void binomial_logit_loss(const LossRows *rows);
extern int binomial_direction(double response);
extern double binomial_saturated_counts(double successes, double failures);
extern double binomial_saturated(const LossRows *rows, const double *weights,
								 bool weights_repeat_rows);

#endif
