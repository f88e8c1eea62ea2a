/*
 * family.h
 *	  What differs between kinds of model: their labels, their loss and their link.
 *
 * Each distribution is a file in this folder, with a row of the table in table.c for each of its
 * links.  Other code asks a Family for its properties, and never tests which one it is.  See
 * "Adding a family" in docs/contributing.md.
 *
 * A row with response y and score s has the loss L(y, s), which is half its deviance.  A fit
 * minimises the weighted sum of the losses.
 */
#ifndef PGFIT_SOLVE_FAMILY_H
#define PGFIT_SOLVE_FAMILY_H

#include "solve/family/link.h"
#include "solve/linalg/kernels.h"

/* One number for each row of a span. */
typedef double SpanVector[MAX_SPAN_ROWS];

/* If the label has classes, a response is the number of a class, and scores are log odds. */
typedef enum LabelKind
{
	LABEL_NUMBER,
	LABEL_TWO_CLASSES, /* there is one score, for the second class against the first */
	LABEL_MANY_CLASSES /* each class has a score, and only their differences matter */
} LabelKind;

/*
 * A loss's second derivative by the score may depend on the response.  Its mean over the responses
 * is the "expected" one.  Newton's method is fastest with the first, and R's errors use the second.
 */
typedef enum Curvature
{
	CURVATURE_CANONICAL, /* the two are the same */
	CURVATURE_OBSERVED,	 /* they differ */
	CURVATURE_RAISED	 /* they differ, and the first is raised where it could be negative */
} Curvature;

/* A family may have one more number that its loss depends on, which an option can set. */
typedef enum ShapeKind
{
	SHAPE_NONE,
	SHAPE_POWER, /* Tweedie's */
	SHAPE_THETA	 /* the negative binomial's, which can also be estimated */
} ShapeKind;

/* The kinds of standard errors.  HC0, HC1 and HC3 are the robust ones; see fit/sandwich.c. */
typedef enum ErrorKind
{
	ERRORS_CLASSICAL,
	ERRORS_HC0,
	ERRORS_HC1,
	ERRORS_HC3,
	ERRORS_NONE
} ErrorKind;

/*
 * The rows of a span, as a family's loss sees them.  "scores" and "residuals" have a vector for
 * each class under LABEL_MANY_CLASSES, and otherwise one.  Every vector is padded.
 */
typedef struct LossRows
{
	int count;
	int nclasses;
	double shape;
	bool expected; /* the variances are to be the expected ones */
	double *responses;
	SpanVector *scores; /* LABEL_MANY_CLASSES replaces these by the probabilities */

	/* The results, for a weight of 1. */
	double *losses;
	SpanVector *residuals; /* minus the loss's first derivative by the score */
	double *variances;	   /* its second derivative; not set under LABEL_MANY_CLASSES */

	double *scratch;
} LossRows;

/* What is known about the responses of all the rows, before anything is fitted. */
typedef struct ResponseTotals
{
	double weight;
	double observations; /* the number of rows, or their weight if weights are counts */
	double log_weights;	 /* the sum of the weights' logarithms, or 0 if they are counts */

	/* For a label with classes. */
	int nclasses;
	const double *class_weights;

	/* For a number, unless least squares fits it. */
	double mean;
	double mean_offset;
	double saturated;		 /* the sum of Family.saturated() */
	double bound_weights[2]; /* of the rows whose separating direction is -1, and 1 */
} ResponseTotals;

/* The first two derivatives of the log-likelihood by a family's shape. */
typedef struct ShapeSlopes
{
	double slope;
	double curvature;
} ShapeSlopes;

typedef struct Family Family;
struct Family
{
	/* Stored in models, so it can never change.  It also reads well in "a ... fit". */
	const char *name;
	const char *title;		  /* the first words of a summary */
	const char *label_phrase; /* the label's role, in an error about its type */

	/* glm_fit fits it, and its options "family" and "link" choose among all such families. */
	bool is_generalized;

	const Link *link; /* under LABEL_MANY_CLASSES, only its phrases apply */
	LabelKind label;
	ShapeKind shape;

	/* The range of a label that is a number, and its description, to follow "It must be". */
	double least_response;
	double greatest_response;
	const char *response_phrase;

	/* The family that the option "multinomial" puts in this one's place, if it has classes. */
	const Family *for_many_classes;

	/* Likewise under cbind(successes, failures), if this family does not take that itself. */
	const Family *for_counts;

	/* The log-likelihood of such counts at their own proportion.  NULL if the family has none. */
	double (*saturated_counts)(double successes, double failures);

	/*
	 * The loss is (y - s)^2 / 2.  So the rows' cross-products determine the fit, which needs no
	 * passes, and an offset is subtracted from the response instead of being stored.
	 */
	bool least_squares;

	/* Fill in the results.  Helper threads call this, so it may only do arithmetic. */
	void (*loss)(const LossRows *rows);
	Curvature curvature;

	/*
	 * For classes: set each of the nscores intercepts to its value in the model that has no other
	 * terms and no offsets, or leave it 0 if "intercept" is false.  The solver starts there.
	 * Returns that model's deviance, or NaN if that takes a pass.
	 */
	double (*null_model)(const ResponseTotals *totals, bool intercept, int nscores,
						 double *intercepts);

	/*
	 * For two classes: the loss's second derivative by the score in that model.  It saves the pass
	 * for the first Hessian.
	 */
	double (*null_variance)(const ResponseTotals *totals, bool intercept);

	/*
	 * Returns 1 if the loss of a row with this response keeps falling as its score rises, -1 if it
	 * does so as its score falls, and 0 if it has a minimum.  Only rows of the first two kinds can
	 * be separated.  NULL if there are none, and under LABEL_MANY_CLASSES, where every row can be.
	 */
	int (*separating_direction)(double response);

	/*
	 * A loss that has a minimum may still level off as the score falls.  Then other rows can take
	 * the row with them to their limit.  Is this score that far out?  NULL if none is.
	 */
	bool (*has_levelled_off)(double response, double score);

	/*
	 * A separated row's loss must fall as exp(-margin) in the end; see pass/margins.c.  If the
	 * score itself will not do as the margin, this returns one that will, and sets its derivative
	 * by the score.  "margin_unit" is then a change in the score that may change the margin by 1.
	 */
	double (*margin)(double score, double shape, double *slope);
	double margin_unit;

	/* The log-likelihood of a fit that has this deviance.  NULL if the family has none. */
	double (*log_likelihood)(const ResponseTotals *totals, double deviance);

	/*
	 * What the above needs summed over the rows: their log-likelihood if each mean equalled its
	 * response, or the part of that which depends on the responses.  NULL if it needs nothing.
	 */
	double (*saturated)(const LossRows *rows, const double *weights, bool weights_repeat_rows);

	/* Under SHAPE_THETA: the derivatives, summed over the rows.  The scores must be set. */
	ShapeSlopes (*shape_slopes)(const LossRows *rows, const double *weights);

	/* The families to advise if labels vary more than this one allows; NULL if they cannot. */
	const char *if_overdispersed;

	/*
	 * For classes: replace a row's scores, at the start of "values", by each class's probability.
	 * As for Link.mean(), the bits must be the same on every machine.
	 */
	void (*probabilities)(int nclasses, double *values);

	/*
	 * Weights are inverse variances by default.  If false, they cannot be, and default to counts.
	 */
	bool takes_precisions;

	/*
	 * The robust errors that clusters and sampling weights imply.  ERRORS_NONE means that the
	 * family has none of any kind, so clusters and an explicit request for robust errors are
	 * refused.
	 */
	ErrorKind robust_errors;

	/* The covariance is scaled by a dispersion, which is estimated from Pearson's statistic. */
	bool has_dispersion;

	/* The label may be cbind(), so that each response is a proportion, even with classes. */
	bool takes_counts;

	bool takes_offsets;
	bool takes_firth; /* leverages.c has Firth's penalty for the logit link only */
};

static inline bool
family_has_classes(const Family *family)
{
	return family->label != LABEL_NUMBER;
}

/* Is each response the number of a class, rather than a quantity or a proportion? */
static inline bool
family_responses_are_classes(const Family *family)
{
	return family_has_classes(family) && !family->takes_counts;
}

static inline bool
family_has_positive_class(const Family *family)
{
	return family->label == LABEL_TWO_CLASSES;
}

static inline bool
family_scores_each_class(const Family *family)
{
	return family->label == LABEL_MANY_CLASSES;
}

/* How many scores a row has, counting that of a base class, which is always 0. */
static inline int
family_count_scores(const Family *family, int nclasses)
{
	return family_scores_each_class(family) ? nclasses : 1;
}

/* Is this number within the range of the family's labels?  NaN is not. */
static inline bool
family_accepts_response(const Family *family, double response)
{
	return response >= family->least_response && response <= family->greatest_response;
}

/* The mean of the response at a score, for a family that has one score. */
static inline double
family_mean(const Family *family, double score)
{
	return family->link->mean(score);
}

#endif
