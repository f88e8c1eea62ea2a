/*
 * options.h
 *	  The options of a fit.
 */
#ifndef PGFIT_OPTIONS_H
#define PGFIT_OPTIONS_H

#include "utils/jsonb.h"

#include "input/value.h"
#include "solve/fit/fit.h"

/* The most that the option "max_iter" can be.  It bounds a model's history of losses to 80 MB. */
#define MAX_ITERATIONS 10000000

/*
 * By default a model keeps its covariance if it has up to this many terms, since that grows with
 * their square.  A single s() may have a hundred terms, so a model that has any gets the second
 * limit, at which the covariance takes 36 MB.
 */
#define COVARIANCE_TERMS 256
#define SMOOTH_COVARIANCE_TERMS 3000

/* The option "nulls": what becomes of a row that has a missing value. */
typedef enum NullRule
{
	NULLS_SKIP,
	NULLS_ERROR,
	NULLS_IMPUTE
} NullRule;

/* The option "unseen": what scoring does with a level that training did not meet. */
typedef enum UnseenRule
{
	UNSEEN_NULL,
	UNSEEN_ERROR,
	UNSEEN_AVERAGE
} UnseenRule;

/* The option "weight_type". */
typedef enum WeightType
{
	WEIGHTS_PRECISION, /* inverse variances; the default for a linear fit */
	WEIGHTS_FREQUENCY, /* each row stands for that many identical rows */
	WEIGHTS_SAMPLING,  /* each row is one sampled unit, which represents that many */

	/*
	 * The default for a family that takes no precisions, as in a logistic fit.  As in R, weights
	 * are counts in the likelihood, but robust errors take each row as one unit.  If they are not
	 * whole numbers, see Spec.as_sampling.
	 */
	WEIGHTS_UNSTATED
} WeightType;

typedef struct Options
{
	FitOptions fit;		  /* all that the solver reads */
	int covariance_terms; /* a model with up to this many terms keeps its covariance */
	int pairs;			  /* the most pairs of s() terms to look for */
	WeightType weight_type;
	bool errors_given;
	bool lacks_robust_errors; /* sampling weights call for them, but this kind of fit has none */

	TextRules text;
	bool text_rules_given; /* "exact_text" is given, as true or as false */
	NullRule nulls;
	UnseenRule unseen;
	int min_count; /* the fewest rows that a level needs in order to have its own terms */

	const char *weights;	 /* the name of a column, or NULL */
	List *clusters;			 /* of strings: the names of the cluster columns */
	const char *positive;	 /* the positive class, or NULL */
	List *names;			 /* of strings: in the array form, names for the elements */
	List *reference_columns; /* of strings: the keys of the option "reference" */
	List *reference_levels;	 /* of strings: its values, in the same order */
} Options;

extern const char *const solver_names[];
extern const char *const error_kind_names[];

extern void options_parse(Options *options, Jsonb *object, const Family *family, bool array_form);
extern Jsonb *options_with_sampling_weights(const Jsonb *object);
extern const char *options_needing_rows(const Options *options);
extern bool options_allow_sparse(const Options *options);
extern bool options_may_need_rows(Jsonb *object);

/* In clashes.c. */
extern char *describe_fit(const char *preposition, const Family *family);
extern char *describe_fits_without_robust_errors(void);

#endif
