/*
 * pass.h
 *	  The solvers' only view of the data: one pass over the rows at given coefficients.
 *
 * Term 0 is always the constant, even in a model without an intercept, where its coefficient is
 * held at zero.  Terms are read as x - center, and coefficients apply to those.  Vectors over the
 * parameters hold all the terms for the first score, then all for the second, and so on.
 *
 * Unless pass_needs_all_rows() says otherwise, all that a pass returns is a sum or a maximum over
 * the rows.  So the rows may be divided among threads, workers or servers, and the results put
 * together by pass_result_merge().
 */
#ifndef PGFIT_SOLVE_PASS_H
#define PGFIT_SOLVE_PASS_H

#include "solve/family/family.h"
#include "solve/linalg/symmetric.h"

/* What a pass computes.  Below, w is a row's weight, r its residual and x its centred terms. */
typedef enum PassKind
{
	/* These describe the rows, and take no coefficients. */
	PASS_RESPONSES, /* the sums that ResponseTotals needs */
	PASS_MOMENTS,	/* each term's weighted sum, weighted sum of squares and peak magnitude */
	PASS_DESIGN,	/* the sum of w x x'; under least squares x ends with the response */

	/* These give the loss and its gradient, and the Hessian too if the pass asks for it. */
	PASS_LOSS,
	PASS_STEP,	/* also measures a step, and leaves out the rows it separates; see margins.c */
	PASS_FIRTH, /* the gradient and Hessian include Firth's penalty; see leverages.c */

	/* These are cheaper, and need one score. */
	PASS_NULL,	/* the loss and its two derivatives by the constant, with no other term */
	PASS_SHAPE, /* the log-likelihood's two derivatives by the family's shape */

	/* These do without a square matrix; see curvature.c.  A product is left in the gradient. */
	PASS_DESIGN_TIMES,	/* the sum of w x x' times the coefficients of one score */
	PASS_HESSIAN_TIMES, /* the Hessian times the step */
	PASS_DIAGONAL,		/* as PASS_MOMENTS, with each w times the row's second derivative */

	PASS_RESIDUALS, /* the sum of w r x x', for one score; see smooth/pairs.c */

	/* These give the middle, or "meat", of a sandwich covariance.  They need one score. */
	PASS_MEAT,		   /* the sum of g g' over the rows' gradients g = w r x */
	PASS_MEAT_HC3,	   /* as PASS_MEAT, with each r divided by 1 minus the row's leverage */
	PASS_MEAT_CLUSTERS /* with g summed within clusters, and no loss; see cluster_meat.c */
} PassKind;

#define LAST_PASS_KIND PASS_MEAT_CLUSTERS

/*
 * A row has a margin against each class but its own: the log odds of its own class against that
 * one.  Under separation a Newton step raises some margins by about 1, so one that it changes by no
 * more than MARGIN_AT_REST is safely taken to be at rest.  Beyond MARGIN_CERTAIN the odds exceed
 * 2^52, and the probability is 1 as far as float8 can tell.  Beyond MARGIN_IGNORED, where the
 * kernels' exponential stops, even a value of LARGEST_MAGNITUDE has no pull on the fit.
 */
#define MARGIN_AT_REST 1e-3
#define MARGIN_CERTAIN 36
#define MARGIN_IGNORED 300

typedef struct Pass
{
	PassKind kind;
	const Family *family;
	int nclasses; /* 0 if the label is a number */
	int nscores;  /* not counting a base class's; 1 unless pass_has_all_scores() */

	double shape; /* the family's, if it has one */

	/* Use the expected second derivatives.  A PASS_LOSS then sums Pearson's statistic too. */
	bool expected;

	bool with_hessian;		  /* for PASS_LOSS, PASS_STEP and PASS_FIRTH */
	bool with_moments;		  /* for PASS_LOSS: also do the job of PASS_MOMENTS */
	bool precise;			  /* take the cross-products in double-double */
	bool careful;			  /* take the scores and the gradient in double-double */
	bool weights_repeat_rows; /* see FitOptions */

	int ncluster_columns; /* for PASS_MEAT_CLUSTERS: the keys that a row has */

	/* Read about one row in this many. */
	int every;

	/*
	 * Unless nfolds is 0, hold out the rows of this fold; see folds.c.  A pass that takes no
	 * coefficients describes the held-out rows alone.
	 */
	int nfolds;
	int fold;
	bool weights_are_counts; /* then part of a row can be held out */

	const double *center; /* by term, and one more for the response of a PASS_DESIGN */
	const double *coef;	  /* by parameter, if pass_takes_coefficients() */
	const double *step;	  /* by parameter, if pass_takes_step() */

	/*
	 * If pass_takes_leverages(): a square, upper triangular U such that U U' inverts the Hessian.
	 */
	const double *leverage_root;
} Pass;

/* The row that Firth's objective would gain most from holding at a score near zero; see firth.c. */
typedef struct Outlier
{
	double gain;   /* estimated; 0 if no row has any, and then the other fields mean nothing */
	double change; /* in its score, to hold it */
	double *terms; /* its x - center */
} Outlier;

/* How many numbers at the start of a PassResult are plain sums over the rows. */
#define PASS_TOTALS 13

/* The fields that a kind of pass does not compute are zero. */
typedef struct PassResult
{
	union
	{
		double totals[PASS_TOTALS];
		struct
		{
			double weight; /* of the rows that were summed */

			/* From PASS_RESPONSES. */
			double response_sum;
			double offset_sum;
			double saturated_sum;
			double bound_weights[2];

			/* From a pass that takes coefficients. */
			double loss;
			double pearson;
			double held_out_weight;
			double held_out_loss;

			double variance_sum; /* from PASS_NULL */
			ShapeSlopes shape;	 /* from PASS_SHAPE */
		};
	};

	/* If pass_takes_moments(), by term. */
	double *sums;
	double *squares;
	double *peaks;

	/* From a pass that takes coefficients. */
	double *gradient;
	double *gradient_lo; /* if the pass is careful, what the gradient lost in rounding to float8 */

	/* If pass_takes_products().  The caller frees them. */
	Symmetric products;

	/* From PASS_STEP. */
	int64_t nmoved;		   /* margins that are certain, or on their way to infinity */
	int64_t nunsettled;	   /* margins that are neither at rest nor on their way to infinity */
	double largest_margin; /* the largest change in a margin that is not ignored */

	/* From PASS_FIRTH. */
	double largest_variance; /* of any row's score */
	Outlier outlier;

	bool has_full_leverage; /* from PASS_MEAT_HC3: one row alone determines a term */

	/* From PASS_MEAT_CLUSTERS: the cluster column that makes the fewest clusters, and how many. */
	int scarcest_column;
	int64_t nclusters;
} PassResult;

_Static_assert(offsetof(PassResult, sums) == PASS_TOTALS * sizeof(double), "PASS_TOTALS is wrong");

/* Rough costs in nanoseconds, from which a solver decides how often to take a Hessian. */
typedef struct PassCosts
{
	double gradient;
	double products;
} PassCosts;

/* Whatever can make a pass: local rows, workers, shards, or the profile of solve/absorb. */
typedef struct Source Source;
struct Source
{
	int nterms;
	int64_t nrows;
	bool has_offsets;
	bool can_sample; /* a pass over a sample is cheaper than one over all the rows */
	PassCosts costs; /* of a pass over all the rows, for one score */

	/* If a pass does nothing but read these rows, a solver may copy them; else NULL. */
	const struct LocalRows *local;

	/* The result's vectors belong to the source, and last until its next pass. */
	void (*run)(Source *source, const Pass *pass, PassResult *result);
};

static inline bool
pass_takes_coefficients(const Pass *pass)
{
	return pass->kind >= PASS_LOSS;
}

static inline bool
pass_takes_low_parts(const Pass *pass)
{
	return pass->careful && pass_takes_coefficients(pass);
}

static inline bool
pass_takes_moments(const Pass *pass)
{
	return pass->kind == PASS_MOMENTS || pass->kind == PASS_DIAGONAL || pass->with_moments;
}

static inline bool
pass_takes_step(const Pass *pass)
{
	return pass->kind == PASS_STEP || pass->kind == PASS_HESSIAN_TIMES;
}

static inline bool
pass_has_all_scores(const Pass *pass)
{
	return pass_takes_coefficients(pass) && pass->kind != PASS_DESIGN_TIMES;
}

static inline bool
pass_takes_meat(const Pass *pass)
{
	return pass->kind >= PASS_MEAT;
}

static inline bool
pass_takes_leverages(const Pass *pass)
{
	return pass->kind == PASS_FIRTH || pass->kind == PASS_MEAT_HC3;
}

static inline bool
pass_takes_products(const Pass *pass)
{
	return pass->kind == PASS_DESIGN || pass->kind == PASS_RESIDUALS || pass->with_hessian ||
		   pass_takes_meat(pass);
}

/* Must the pass read all the rows in one place?  Folds and clusters cannot be divided at will. */
static inline bool
pass_needs_all_rows(const Pass *pass)
{
	return pass->kind == PASS_MEAT_CLUSTERS || pass->nfolds > 0;
}

/* The length of pass->center, which is also the order of the cross-products for one score. */
static inline int
pass_count_columns(const Pass *pass, int nterms)
{
	return nterms + (pass->kind == PASS_DESIGN && pass->family->least_squares);
}

/* The order of the result's products; 0 if the pass takes none. */
static inline int
pass_products_order(const Pass *pass, int nterms)
{
	return pass_takes_products(pass) ? pass->nscores * pass_count_columns(pass, nterms) : 0;
}

/* A Hessian takes one set of cross-products or, if each class has a score, one for each pair. */
static inline int
hessian_count_parts(const Family *family, int nclasses)
{
	return family_scores_each_class(family) ? (int) triangle(nclasses - 1) : 1;
}

/* How many sets of cross-products the pass adds each row to. */
static inline int
pass_count_products(const Pass *pass)
{
	if (pass->kind == PASS_RESIDUALS)
		return 2;
	return pass->with_hessian ? hessian_count_parts(pass->family, pass->nclasses)
							  : pass_takes_products(pass);
}

/* The class of the first of the pass's scores: 1 if there is a base class, and otherwise 0. */
static inline int
pass_first_scored(const Pass *pass)
{
	return family_count_scores(pass->family, pass->nclasses) - pass->nscores;
}

extern bool pass_is_valid(const Pass *pass);

extern void pass_result_reset(PassResult *result, const Pass *pass, int nterms);
extern void pass_result_merge(PassResult *sum, PassResult *part, const Pass *pass, int nterms);

#endif
