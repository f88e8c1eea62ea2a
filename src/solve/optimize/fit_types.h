/*
 * fit_types.h
 *	  What goes into a fit, and what comes out.
 */
#ifndef PGFIT_SOLVE_FIT_TYPES_H
#define PGFIT_SOLVE_FIT_TYPES_H

#include "solve/pass/pass.h"

typedef enum Solver
{
	SOLVER_AUTO,
	SOLVER_GD,
	SOLVER_ADAGRAD
} Solver;

typedef enum SearchedPenalty
{
	SEARCH_NONE,
	SEARCH_L1,
	SEARCH_L2
} SearchedPenalty;

typedef struct FitOptions
{
	const Family *family;
	bool intercept;
	bool standardize;
	bool firth;
	double l1;
	double l2;
	SearchedPenalty search;
	int folds;

	Solver solver;
	double learning_rate;
	int max_iter;
	double tol; /* 0 leaves the exact solver to its own test */

	ErrorKind errors;
	bool clustered;
	bool frequency_weights;	  /* the weights add up to the number of observations */
	bool weights_repeat_rows; /* robust errors take a row of weight w as w rows, not as one */
	bool covariance;
} FitOptions;

typedef struct FitData
{
	int nterms; /* the constant included */
	int64_t nrows;
	double weight;
	double log_weights; /* their sum, for a linear fit's likelihood */
	int nclasses;
	const double *class_weights;

	/* In key order for clusters and folds.  Other linear fits need it only for robust errors. */
	Source *source;

	/*
	 * Precise cross-products of the terms, which the fit overwrites, and each one's peak
	 * magnitude.  A linear fit needs them, with the response last; a logistic fit can use them.
	 */
	Symmetric *products;
	const double *peaks;
} FitData;

typedef enum FitStatus
{
	FIT_CONVERGED,
	FIT_UNDERDETERMINED,
	FIT_SEPARATED,
	FIT_ITERATION_LIMIT,
	FIT_STALLED,
	FIT_DIVERGED,
	FIT_ONE_CLASS,
	FIT_NO_ROWS
} FitStatus;

#define SEARCH_POINTS 25

typedef struct PenaltySearch
{
	double chosen;
	double penalties[SEARCH_POINTS];
	double losses[SEARCH_POINTS]; /* held out, per unit of weight */
	double std_errs[SEARCH_POINTS];
} PenaltySearch;

/* NaN stands for a number that does not exist.  Models store these in this order. */
typedef struct FitStatistics
{
	double observations; /* rows, or their total weight if weights are counts */
	double rank;
	double df_residual;
	double df_test; /* of the t distribution for tests; infinite for the normal */
	double log_likelihood;
	double deviance; /* for a linear fit, the residual and total sums of squares */
	double null_deviance;
} FitStatistics;

typedef struct Fit
{
	FitStatus status;

	/* If not negative, nothing was fitted: this column is too close to zero to square. */
	int tiny_term;

	/* Score by score, in the user's units.  A multinomial base class has no score. */
	int nscores;
	double *coef;
	double *std_err;
	bool *separated;

	/*
	 * If kept, the variance of a prediction at x is |U'(x - center)|^2, where the root U is
	 * upper triangular and row-major.
	 */
	double *center;
	double *covariance_root;

	/*
	 * With the covariance come the directions in which the data leave the coefficients free.  Each
	 * is a vector d over the terms, and then a tolerance for rounding.  The data determine a
	 * prediction at x only if d'(x - center) is within the tolerance for all of them.
	 */
	int nfree;
	double *free_directions;

	/* With robust errors, the Wald F statistic of all the terms but the intercept; else NaN. */
	double robust_f;

	double loss;
	int iterations;
	int nhistory;
	double *history;
	FitStatistics statistics;
	PenaltySearch *search;
} Fit;

static inline bool
fit_is_penalized(const FitOptions *options)
{
	return options->l1 > 0 || options->l2 > 0 || options->search != SEARCH_NONE;
}

/* Only these fits alias terms, look for separation and have standard errors. */
static inline bool
fit_is_exact(const FitOptions *options)
{
	return options->solver == SOLVER_AUTO && !fit_is_penalized(options);
}

static inline bool
fit_has_robust_errors(const FitOptions *options)
{
	return options->errors != ERRORS_CLASSICAL && options->errors != ERRORS_NONE;
}

static inline FitStatistics
fit_statistics_unknown(const FitOptions *options, int64_t nrows, double weight)
{
	return (FitStatistics){
		options->frequency_weights ? weight : (double) nrows, NAN, NAN, NAN, NAN, NAN, NAN};
}

/* A vector of NaNs, which stand for numbers that do not exist yet. */
static inline double *
allocate_missing(int count)
{
	double *values = ALLOCATE(double, count);

	for (int i = 0; i < count; i++)
		values[i] = NAN;
	return values;
}

#endif
