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
	int order;
	int variables[MAX_ORDER];
	bool all_levels[MAX_ORDER]; /* else the reference level has no term */

	/* Derived. */
	int ncategorical;
} Effect;

typedef struct Formula
{
	bool intercept;

	/* Predictors, then offsets; these are the inputs.  Then the label, and what options name. */
	int npredictors;
	int ninputs;
	int nvariables;
	Variable *variables;
	int weight; /* -1 if none */
	int cluster;

	int neffects;
	Effect *effects;

	/* formula_derive() sets the rest.  These are the predictors that are categories, and arrays. */
	int ncategorical;
	int *categorical;
	int narrays;
	int *arrays;

	/* The transforms, as a list of Step; and whether one of them must see every row before any. */
	List *steps;
	bool needs_all_rows;

	/* The order of a row's values: the effects without categories, and then the others. */
	int *effect_order;
	int nnumeric_effects;

	/* The effects without categories are just the first variables, or just one array. */
	bool numbers_are_scalars;
	bool numbers_are_array;

	/* Besides, there are no other effects, no offsets, and no transform that changes a value. */
	bool has_plain_rows;
} Formula;

static inline const Variable *
formula_label(const Formula *formula)
{
	return &formula->variables[formula->ninputs];
}

extern void formula_build(Formula *formula, const char *text, const Columns *columns,
						  const Options *options);
extern void formula_derive(Formula *formula, const Options *options);
extern bool formula_equal(const Formula *a, const Formula *b);

#endif
