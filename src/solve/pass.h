/*
 * pass.h
 *	  The solvers' only view of the data: one pass over the rows at given coefficients.
 *
 * Term 0 is always the constant, even in a model without an intercept, where it is held at zero.
 * Terms are read as x - center, and coefficients apply to those.  A multinomial model has one
 * "score", that is, one vector of coefficients, for each class but the base class if it has one.
 */
#ifndef PGFIT_SOLVE_PASS_H
#define PGFIT_SOLVE_PASS_H

#include "solve/symmetric.h"

typedef enum Family
{
	FAMILY_LINEAR,
	FAMILY_LOGISTIC,
	FAMILY_MULTINOMIAL
} Family;

/* The weights, if any, with which a pass also takes cross-products. */
typedef enum PassProducts
{
	PRODUCTS_NONE,
	PRODUCTS_DESIGN,	/* the rows' own; a linear fit's response is one more column */
	PRODUCTS_CURVATURE, /* the Hessian of the loss */
	PRODUCTS_SCORES,	/* the outer products of each row's gradient */
	PRODUCTS_CLUSTERS	/* the same for each run of rows with one key */
} PassProducts;

/*
 * A row has a margin against each class but its own: the log odds of its own class against that
 * one.  A step that changes a margin by no more than MARGIN_AT_REST leaves it at rest.  Beyond
 * MARGIN_CERTAIN the odds exceed 2^52, and the probability is 1 as far as float8 can tell.  Beyond
 * MARGIN_IGNORED, where the kernels' exponential stops, even a value of LARGEST_MAGNITUDE has no
 * pull on the fit.
 */
#define MARGIN_AT_REST 1e-3
#define MARGIN_CERTAIN 36
#define MARGIN_IGNORED 300

typedef struct Pass
{
	Family family;
	int nclasses;
	int nscores;
	bool weights_repeat_rows; /* see FitOptions */

	const double *center; /* by term, and one more for a linear response */
	const double *coef;	  /* NULL for moments, or design products, alone */
	PassProducts products;
	bool precise; /* take the products in double-double */
	bool careful; /* and the scores and the gradient too */

	/* Read about one row in this many. */
	int every;

	/*
	 * Hold out rows at positions fold, fold + nfolds, ...; design products are of those alone.  If
	 * weights are counts, a row takes as many positions as its weight, so part of it is held out.
	 */
	int nfolds;
	int fold;
	bool weights_are_counts;

	/*
	 * Measure what this step does to the margins.  Those that it drives towards infinity are taken
	 * to that limit, and those beyond MARGIN_CERTAIN add nothing to the products.
	 */
	const double *step;

	/*
	 * Take leverages from this root of the inverse Hessian.  For the products of scores they
	 * inflate the residuals, as HC3 does.  Otherwise they are Firth's: each row counts its leverage
	 * more, half in each class.
	 */
	const double *leverage_root;
} Pass;

/* A Hessian takes one set of cross-products for each pair of classes. */
static inline int
pass_class_pairs(const Pass *pass)
{
	return pass->family == FAMILY_MULTINOMIAL ? (int) triangle(pass->nclasses - 1) : 1;
}

/* The row that Firth's objective would gain most from holding at a score near zero; see firth.c. */
typedef struct Outlier
{
	double gain;   /* estimated; 0 if no row has any, and then the rest is not set */
	double change; /* in its score, to hold it */
	double *terms; /* its x - center */
} Outlier;

typedef struct PassResult
{
	double weight; /* of the rows that were not held out */
	double loss;
	double held_out_weight;
	double held_out_loss;
	int64_t nclusters;
	bool has_full_leverage; /* some row alone determines a term, so HC3 is undefined */

	/* From a pass with Firth's leverages. */
	double largest_variance; /* of any row's score */
	Outlier outlier;

	/* Without coefficients, the weighted sum of each term. */
	double *gradient;
	double *gradient_lo; /* what a careful pass's gradient lost in rounding to float8 */
	double *squares;	 /* for moments only */
	double *peaks;

	/* Over all scores and terms, score by score.  The caller frees it. */
	Symmetric products;

	/* With a step: margins that add nothing to the products, and others that are not at rest. */
	int64_t nmoved;
	int64_t nunsettled;
	double largest_margin; /* the largest change in a margin that is not ignored */
} PassResult;

/* Add one part of the rows' sum to an element of the gradient, keeping what rounding would lose. */
static inline void
pass_add_to_gradient(PassResult *result, int at, DD value)
{
	DD sum = dd_add((DD){result->gradient[at], result->gradient_lo[at]}, value);

	result->gradient[at] = sum.hi;
	result->gradient_lo[at] = sum.lo;
}

/* Rough costs in nanoseconds, from which a solver decides how often to take a Hessian. */
typedef struct PassCosts
{
	double gradient;
	double products;
} PassCosts;

typedef struct Source Source;
struct Source
{
	int nterms;
	int64_t nrows;
	bool has_offsets;
	bool can_sample;
	PassCosts costs; /* for one score */

	/* The result's vectors last until the next pass. */
	void (*run)(Source *source, const Pass *pass, PassResult *result);
};

#endif
