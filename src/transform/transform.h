/*
 * transform.h
 *	  What happens to a predictor's values between its column and its terms.
 *
 * A predictor passes through each transform that applies to it, in the order of the table in
 * transform.c.  It comes out as a level, or as a fixed number of values.  Training, scoring, the
 * stored model and SQL export all go through the same Transform, so a new one needs only its own
 * file and a row in that table.
 */
#ifndef PGFIT_TRANSFORM_H
#define PGFIT_TRANSFORM_H

#include "lib/stringinfo.h"

#include "input/options.h"
#include "solve/linalg/dd.h"
#include "transform/dictionary.h"

/*
 * A level number that means a mixture of all the levels, each in its share of the training weight.
 */
#define LEVEL_AVERAGE (-1)

/* A level number that means that the row has no usable level, and so no score. */
#define LEVEL_NONE (-2)

/* A smooth predictor's position in a row whose value training never met.  It has no effect. */
#define NO_POSITION (-1)

/* What training has learned about one predictor.  Each transform fills in its own part. */
typedef struct Learned
{
	int width;		/* the number of values that are read: 1, unless it is an array */
	bool has_width; /* training has met an array that is not NULL */

	int nlevels;
	int reference;		 /* the reference level's position in "levels" */
	const char **levels; /* their names, sorted, with any MISSING_LEVEL last */
	double *shares;		 /* of the weight, by level; may be NULL unless "uses_shares" */
	bool uses_shares;	 /* LEVEL_AVERAGE can occur, so the design stores the shares */
	int *level_of_code;	 /* in training, from the dictionary's codes to positions in "levels" */
	Spelling *other;	 /* in training, of the level that stands for all the rare ones; or NULL */

	/* For a curve or ns(). */
	int nknots;
	double *knots;	  /* ascending */
	bool has_missing; /* training met a curve's missing value */

	/* For poly() and ns(): the number of functions, and what defines them.  See their files. */
	int nbasis;
	double *centers;
	double *norms;
	double *pieces;

	/* In training, for a smooth predictor: how many rows lie at or nearest to each position. */
	double *rows_at;

	/* In training, for a category in s().  See shrunk_levels.c. */
	int64 nvalues;					 /* the rows in which it is not missing */
	Size spelling_bytes;			 /* of its different spellings, until there is a sketch */
	struct hyperLogLogState *sketch; /* NULL while the dictionary has all its levels */
	bool is_idle;

	double *means;				 /* by element; only if missing values are imputed */
	struct RunningMean *running; /* in training, the sums from which "means" will come */
} Learned;

/* The levels that a row has in a set, each by one of its spellings. */
typedef struct Members
{
	Spelling **spellings;
	int count;
} Members;

/* One row on its way through the transforms, and what they need in order to work on it. */
typedef struct Coder
{
	const Variable *variables;
	const Options *options;
	Learned *learned; /* by predictor */
	Dictionary *dictionary;

	/*
	 * The row.  Transforms change the reader's numbers in place, and put the values of poly() and
	 * ns() in its arrays.  The arrays here are by variable.
	 */
	Reader *reader;
	Spelling **spellings; /* from dictionary_look_up_all(); NULL for a new or missing category */
	int *levels;		  /* each category's code or LEVEL_AVERAGE, once "apply" has run */
	Members *members;	  /* of each set, in the current memory context; see sets.c */

	/*
	 * For a smooth predictor, "levels" has its position or NO_POSITION.  This says how far the row
	 * is on the way from there to a curve's next knot, and is otherwise 0.
	 */
	double *fractions;

	/*
	 * "learn" sets this to a variable that has gained a width or a spelling.  The caller must then
	 * check the limits on the model's size, and reset it to NULL.
	 */
	const Variable *grown;

	bool gives_notices; /* "conclude" may tell the user about the levels */
} Coder;

/* One predictor as SQL.  Each transform in turn rewrites it to do what its "apply" does. */
typedef struct PredictorSql
{
	const Variable *variable;
	const Learned *learned;
	const Options *options;

	const char **values; /* by element, if it is not a category */

	/*
	 * A category has level i where the expression "key" equals literals[i], and the level
	 * "otherwise" where it equals none.  If the condition "is_missing" is given, it is tested
	 * first, and where it holds the category has "missing_level".
	 */
	const char *key;
	List *literals;
	int otherwise;
	const char *is_missing; /* may be NULL */
	int missing_level;

	/*
	 * A transform that refuses some rows sets these.  Where the condition "refused" holds, the
	 * score is the expression "refusal", which is NULL or raises an error.
	 */
	const char *refused;
	const char *refusal;
} PredictorSql;

/* A transform, and the predictors of one formula that it applies to. */
typedef struct Step
{
	const struct Transform *transform;
	int count;
	int *predictors;
} Step;

struct Survey;

/* The description and the methods of one transform.  Only "apply" is required. */
typedef struct Transform
{
	/* The name by which a formula calls it, as in factor(x); or NULL. */
	const char *function;
	bool makes_category; /* that call has the column read as a category */

	/* Does it apply to this predictor?  If this is NULL, it does where the formula calls it. */
	bool (*is_implied)(const Variable *variable, const Options *options);

	bool only_checks;	 /* it leaves every value as it is, so plain rows may bypass it */
	bool needs_all_rows; /* in training, "apply" has to wait for "conclude" */

	/*
	 * "learn" is called for each training row, and "conclude" after the last, to finish the
	 * Learned.
	 */
	void (*learn)(Coder *coder, const Step *step, double weight);
	void (*conclude)(Coder *coder, const Step *step);

	/*
	 * Learn from all of a predictor's values, in order.  This comes after "conclude", and the
	 * values have passed through the transforms that precede the first to have a survey.  It is not
	 * called if there are no rows.  It needs "needs_all_rows".
	 */
	void (*survey)(const Variable *variable, Learned *learned, const struct Survey *survey);

	/* Transform one row.  Returns false if it has no score, which never happens in training. */
	bool (*apply)(Coder *coder, const Step *step);

	/* If "apply" turns a number x into several values, set their derivatives by x. */
	void (*slopes)(const Learned *learned, double x, double *slopes);

	/* Rewrite one predictor's SQL to do what "apply" does, unless it needs no change. */
	void (*to_sql)(PredictorSql *sql);

	/*
	 * Write what was learned as members of the predictor's JSON object, and read it back.  A user
	 * may have edited the JSON, so "read" must check everything.
	 */
	void (*write)(StringInfo json, const Learned *learned);
	void (*read)(JsonbContainer *object, const Options *options, Learned *learned);
} Transform;

/*
 * What to do with a row that lacks this variable's value.  Only a predictor can be imputed.  For a
 * smooth one that means no more than that the row is used.  This is the rule for training, for
 * scoring and for SQL export.
 */
static inline NullRule
missing_rule(const Options *options, const Variable *variable, bool is_predictor)
{
	if (options->nulls == NULLS_ERROR)
		return NULLS_ERROR;
	return is_predictor && (options->nulls == NULLS_IMPUTE || variable->smooth) ? NULLS_IMPUTE
																				: NULLS_SKIP;
}

/*
 * Does the formula call this transform on the predictor, or do its type and the options imply it?
 */
static inline bool
transform_applies(const Transform *transform, const Variable *predictor, const Options *options)
{
	return transform->is_implied ? transform->is_implied(predictor, options)
								 : predictor->function == transform;
}

/* The transforms, for the table in transform.c. */
extern const Transform array_transform;
extern const Transform imputation_transform;
extern const Transform mean_transform;
extern const Transform polynomial_transform;
extern const Transform spline_transform;
extern const Transform curve_transform;
extern const Transform rare_levels_transform;
extern const Transform shrunk_levels_transform;
extern const Transform set_transform;
extern const Transform category_transform;

extern const Transform *transform_of_function(const char *name, size_t length);
extern char *transform_list_functions(void);
extern List *transform_steps(const Variable *predictors, int npredictors, const Options *options);
extern const char *predictor_name(const Variable *variable);

extern Coder *coder_create(const Variable *variables, int nvariables, const Options *options);
extern bool coder_accepts_missing(const Coder *coder, int npredictors, int nvariables);

#endif
