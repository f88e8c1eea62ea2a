/*
 * fit_types.h
 *	  What goes into a fit, and what comes out.
 */
#ifndef PGFIT_SOLVE_FIT_TYPES_H
#define PGFIT_SOLVE_FIT_TYPES_H

#include "solve/optimize/part.h"
#include "solve/pass/pass.h"

typedef enum Solver
{
	SOLVER_AUTO, /* direct least squares, or Newton's method */
	SOLVER_GD,	 /* this and the next are the gradient solvers of descent.c */
	SOLVER_ADAGRAD
} Solver;

/* Which penalty, if either, cross-validation is to choose. */
typedef enum SearchedPenalty
{
	SEARCH_NONE,
	SEARCH_L1,
	SEARCH_L2
} SearchedPenalty;

/* The default of the option "max_iter" under SOLVER_AUTO. */
#define DEFAULT_MAX_ITER 200

/* From this many terms on, robust errors are far cheaper if the covariance is not wanted. */
#define LARGE_SANDWICH_TERMS 512

typedef struct FitOptions
{
	const Family *family;
	double shape; /* the family's; 0 if it has none, or if theta is to be estimated */
	bool intercept;
	bool standardize; /* penalties and gradient steps see each term in units of its SD */
	bool firth;
	double l1; /* the penalty is l1 |b| + l2 b^2 / 2, for each b but the intercept */
	double l2;
	SearchedPenalty search;
	int folds;

	Solver solver;
	double learning_rate;
	int max_iter;
	double tol; /* 0 leaves the exact solver to its own test */

	ErrorKind errors;
	int ncluster_columns;	  /* a row has a key for each; 0 unless errors are clustered */
	bool frequency_weights;	  /* the weights add up to the number of observations */
	bool weights_repeat_rows; /* robust errors take a row of weight w as w rows, not as one */
	bool sampling_weights;	  /* the scale of the weights means nothing */
	bool covariance;		  /* keep it in the fit, for intervals and tests */
} FitOptions;

typedef struct FitData
{
	int nterms; /* the constant included */
	int64_t nrows;
	double weight;
	double log_weights;		 /* the sum of the weights' logarithms */
	double saturated_excess; /* what to add to the sum of Family.saturated() over the rows */
	int nclasses;			 /* 0 if the label is a number */
	const double *class_weights;

	/*
	 * For cross-validation, the rows must be sorted by key.  Least squares needs a source only for
	 * that, for robust errors, and in a sparse or a rough fit; otherwise it may be NULL.
	 */
	Source *source;

	/*
	 * Precise cross-products of the terms, which the fit overwrites, and their peaks as
	 * gram_begin() defines them.  Least squares needs them, with the response as a last column.
	 * For other fits they may be NULL, and otherwise save some passes.
	 */
	Symmetric *products;
	const double *peaks;

	/*
	 * If solve/absorb has eliminated some levels, the source and the products are those of what the
	 * levels leave of the terms.  These are then the products of the terms themselves; else NULL.
	 */
	const Symmetric *whole_products;
	double absorbed_df; /* the degrees of freedom that absorbed levels take */
	double robust_df;	/* those that eliminated levels take in the correction of robust errors */

	/* By absorbed category: is it nested in a cluster column?  If NULL, the rows decide. */
	const bool *is_nested;

	/*
	 * Unless NULL, the Fit.coef of a fit to similar rows.  A fit may start from them where that can
	 * change nothing but its rounding and its history.
	 */
	const double *start;

	/*
	 * A sparse fit is one that solve/sparse makes, as sparse_is_faster() advises.  It needs a
	 * source and no products.  It may keep a copy of the rows if that takes no more than
	 * spare_bytes.
	 */
	bool is_sparse;
	size_t spare_bytes;

	/* Every term but the constant is in one part.  A fit that is not smooth may do without them. */
	int nparts;
	const Part *parts;

	/*
	 * A rough fit is a smooth one that ends once it is tuned, with nothing but Fit.tuned.  A fit to
	 * the same rows, with more parts after the same first ones, may start from that.
	 */
	bool is_rough;
	const struct Tuned *earlier;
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
	FIT_NO_ROWS,
	FIT_IMPORTED /* no fit has this status, but a model that was made from its coefficients does */
} FitStatus;

/*
 * The number of penalties that a search tries.  Stored models hold this many, so it cannot change.
 */
#define SEARCH_POINTS 25

typedef struct PenaltySearch
{
	double chosen;
	double penalties[SEARCH_POINTS];
	double losses[SEARCH_POINTS]; /* held out, per unit of weight */
	double std_errs[SEARCH_POINTS];
} PenaltySearch;

/* What clustered errors found, for warnings.  It is all zeros if they were not computed. */
typedef struct ClusterReport
{
	int64_t count;	  /* in the column that makes the fewest clusters */
	int column;		  /* that one's place among the cluster columns */
	bool is_repaired; /* see fit/repair.c */
} ClusterReport;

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

	/*
	 * These are by score, then term, for terms that are not centred.  A base class has no score.
	 * An aliased term's coefficient is NaN.
	 */
	int nscores;
	double *coef;
	double *std_err;
	bool *separated;

	/* The weighted mean of each term that is not absorbed; NULL if they were not computed. */
	double *means;

	/*
	 * If kept, the variance of a prediction at x is |U'(x - center)|^2, where the root U is
	 * upper triangular and row-major.  They cover all the terms but the last "neliminated".  With
	 * several scores, U covers the terms of each in turn.
	 */
	int neliminated;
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

	/*
	 * These are NaN unless the label is a number, the family has a shape, and that was estimated.
	 */
	double pearson;
	double shape;
	double shape_std_err;

	double loss; /* the objective, penalty included, per unit of weight */
	int iterations;
	int nhistory;
	double *history; /* that loss at the start, and after each iteration */
	FitStatistics statistics;
	ClusterReport clusters;
	PenaltySearch *search; /* NULL unless a penalty was cross-validated */

	/*
	 * With absorbed effects: the rows that were left out because they were alone in a level, or
	 * because a level's effect would be infinite.  Such levels' coefficients are NaN.  For least
	 * squares, the deviance of the effects without any other term; else NaN.
	 */
	int64_t nsingletons;
	int64_t nperfect_rows;
	double absorbed_deviance;

	PartFit *parts;
	double effective_rank; /* what AIC counts; in a smooth fit, the rank has only the plain terms */
	struct Tuned *tuned;   /* NULL unless the fit is rough */
} Fit;

/* The products from which the terms' means and SDs follow, or NULL if the fit is given none. */
static inline const Symmetric *
fit_describing_products(const FitData *data)
{
	return data->whole_products ? data->whole_products : data->products;
}

static inline bool
fit_is_penalized(const FitOptions *options)
{
	return options->l1 > 0 || options->l2 > 0 || options->search != SEARCH_NONE;
}

static inline bool
fit_has_l1(const FitOptions *options)
{
	return options->l1 > 0 || options->search == SEARCH_L1;
}

static inline bool
fit_is_ridge(const FitOptions *options)
{
	return fit_is_penalized(options) && !fit_has_l1(options);
}

/* Only these fits alias terms, look for separation and have standard errors. */
static inline bool
fit_is_exact(const FitOptions *options)
{
	return options->solver == SOLVER_AUTO && !fit_is_penalized(options);
}

static inline bool
fit_is_clustered(const FitOptions *options)
{
	return options->ncluster_columns > 0;
}

static inline bool
fit_estimates_shape(const FitOptions *options)
{
	return options->family->shape == SHAPE_THETA && options->shape == 0;
}

static inline bool
fit_has_robust_errors(const FitOptions *options)
{
	return options->errors != ERRORS_CLASSICAL && options->errors != ERRORS_NONE;
}

/*
 * The dispersion that smoothing assumes if the family estimates none.  Under sampling weights it is
 * their mean, so that their scale does not matter.
 */
static inline double
fit_fixed_dispersion(const FitOptions *options, const FitData *data)
{
	return options->sampling_weights ? data->weight / (double) data->nrows : 1;
}

/* A fit may be perfect, so smoothing keeps an estimated dispersion above this level of rounding. */
static inline double
fit_least_dispersion(const Fit *fit)
{
	return 1e-24 * fit->statistics.null_deviance + 1e-200;
}

/* The statistics of a fit that has not been made: all NaN but the number of observations. */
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
