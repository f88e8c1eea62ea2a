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
 * A row has moved if a Newton step raises its margin by MARGIN_MOVED.  A row far beyond the others
 * no longer steers the step, and counts as moved by any change that would leave it extreme even
 * if repeated MARGIN_FORESIGHT times.
 */
#define MARGIN_MOVED 0.5
#define MARGIN_AT_REST 1e-3
#define MARGIN_EXTREME 18
#define MARGIN_FORESIGHT 10

typedef struct Pass
{
	Family family;
	int nclasses;
	int nscores;
	bool weights_repeat_rows; /* see FitOptions */

	const double *center; /* by term, and one more for a linear response */
	const double *coef;	  /* NULL for moments, or design products, alone */
	PassProducts products;
	bool precise;

	/* Read about one row in this many. */
	int every;

	/* Hold out rows at positions fold, fold + nfolds, ...; design products are of those alone. */
	int nfolds;
	int fold;

	/* Measure this step's margins, and leave out what it moves. */
	const double *step;

	/*
	 * Take leverages from this root of the inverse Hessian.  For the products of scores they
	 * inflate the residuals, as HC3 does.  Otherwise they are Firth's: each row counts its leverage
	 * more, half in each class.
	 */
	const double *leverage_root;
} Pass;

typedef struct PassResult
{
	double weight; /* of the rows that were not held out */
	double loss;
	double held_out_weight;
	double held_out_loss;
	int64_t nclusters;
	bool has_full_leverage; /* some row alone determines a term, so HC3 is undefined */

	/* Without coefficients, the weighted sum of each term. */
	double *gradient;
	double *squares; /* for moments only */
	double *peaks;

	/* Over all scores and terms, score by score.  The caller frees it. */
	Symmetric products;

	int64_t nmoved; /* margins, of which a row has one for each other class */
	int64_t nunsettled;
	double largest_margin;
} PassResult;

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
