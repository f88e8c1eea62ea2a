/*
 * formula.h
 *	  What a model is made of: variables, and the effects that multiply them.
 *
 * An effect is what R calls a term, such as age:sex.  It expands to one of our terms for each
 * combination of its variables' levels and array elements.
 */
#ifndef PGFIT_FORMULA_H
#define PGFIT_FORMULA_H

#include "formula/parser.h"

typedef struct Effect
{
	int order; /* how many predictors it multiplies */
	int variables[MAX_ORDER];
	bool all_levels[MAX_ORDER]; /* for each category: its reference level has a term too */
	int ncategorical;			/* set by formula_derive() */

	/* It is s(x) or s(a, b), and its predictors are smooth.  Such effects follow all the others. */
	bool smooth;
	bool absorbed; /* it is one absorbed predictor */
} Effect;

typedef struct Formula
{
	bool intercept;

	/*
	 * The variables are the predictors and then the offsets, which together are the inputs; then
	 * the label; then the weight and the clusters, if the options name them.  Under cbind(), the
	 * label is the successes, and the failures follow it at once; see counts.h.
	 */
	bool has_counts;
	int npredictors;
	int ninputs;
	int nvariables;
	Variable *variables;
	int weight;	   /* the variable's number, or -1 if there is none */
	int nclusters; /* the cluster columns, which are the last variables */

	int neffects;
	int nabsorbed; /* the last effects and the last predictors are absorbed; see absorbed.h */
	Effect *effects;

	/* formula_derive() sets all the fields from here on. */
	int ncategorical;
	int *categorical; /* the numbers of the predictors that are categories, other than sets */
	int nsets;
	int *sets;
	int narrays;
	int *arrays; /* the numbers of those that are arrays */

	List *steps;		 /* of Step, in the order in which the transforms are applied */
	bool needs_all_rows; /* a transform must learn from every row before it is applied to any */

	/*
	 * The effects in the order of a row's values.  The first nnumeric_effects have no categories
	 * and are not smooth.  The smooth ones are last, in the same places as in "effects".
	 */
	int *effect_order;
	int nnumeric_effects;

	/*
	 * If either of these is set, the values of the effects without categories need no copying.
	 * They are the first variables in order, or else the elements of one array.
	 */
	bool numbers_are_scalars;
	bool numbers_are_array;

	/*
	 * One of those two is set, and there are no other effects, no offsets and no transform that
	 * changes a value.  Rows can then be stored just as they are read.
	 */
	bool has_plain_rows;

	/*
	 * Rows can be read as a Sheet, because each effect is one category or a product of single
	 * numbers, and no transform learns anything but levels.
	 */
	bool fits_sheets;
} Formula;

/* The number of the first cluster column's variable, or nvariables if there is none. */
static inline int
formula_first_cluster(const Formula *formula)
{
	return formula->nvariables - formula->nclusters;
}

static inline const Variable *
formula_label(const Formula *formula)
{
	return &formula->variables[formula->ninputs];
}

static inline const Variable *
formula_failures(const Formula *formula)
{
	Assert(formula->has_counts);
	return &formula->variables[formula->ninputs + 1];
}

/* May a row's weight be other than 1? */
static inline bool
formula_weighs_rows(const Formula *formula)
{
	return formula->weight >= 0 || formula->has_counts;
}

/* A set is always an effect by itself. */
static inline bool
effect_is_set(const Formula *formula, const Effect *effect)
{
	return formula->variables[effect->variables[0]].set != SET_NONE;
}

extern void formula_build(Formula *formula, const char *text, const Columns *columns,
						  const Options *options);
extern void formula_check_smooth(const Formula *formula, const Options *options);
extern bool formula_equal(const Formula *a, const Formula *b);
extern void refuse_syntax_if(bool clash, const char *syntax, const char *with, const char *hint);
extern const char *advise_using_words(const Variable *predictor);

/* In derive.c. */
extern void formula_derive(Formula *formula, const Options *options);

#endif
