/*
 * numbers.h
 *	  What the families of glm_fit have in common.
 */
#ifndef PGFIT_SOLVE_NUMBERS_H
#define PGFIT_SOLVE_NUMBERS_H

#include "solve/family/family.h"

/* Its exponential is above any response, and far from overflow when it is squared. */
#define MOST_LOG_SCORE 150

/* The members that all these families give the same values.  Weights are R's prior weights. */
#define GENERALIZED_MEMBERS \
	.is_generalized = true, .label = LABEL_NUMBER, .takes_precisions = true, \
	.robust_errors = ERRORS_HC0, .takes_offsets = true

/* And those of the families whose labels may be any number from 0. */
#define NONNEGATIVE_MEMBERS \
	.least_response = 0, .greatest_response = LARGEST_MAGNITUDE, \
	.response_phrase = "a number from 0 to 1e60", .separating_direction = falls_unless_positive

/* A function of a count and of the family's shape. */
typedef double (*CountFunction)(double count, double shape);

extern int falls_unless_positive(double response);
extern double likelihood_from_saturated(const ResponseTotals *totals, double deviance);

extern void limit_scores(const LossRows *rows, double least, double most, double *limited);
extern void limit_log_scores(const LossRows *rows, double most, double *limited);
extern void extend_losses(const LossRows *rows, const double *limited);
extern void divide_by_means(const LossRows *rows, const double *limited, double *means,
							double *ratios);
extern void log_ratios(int count, const double *ratios, const double *excesses, double *logs);

extern double sum_over_counts(const LossRows *rows, const double *weights, CountFunction function);
extern double stirling_error(double x);

#endif
