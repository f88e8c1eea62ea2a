/*
 * design.h
 *	  A formula, together with what training has learned about its predictors.
 */
#ifndef PGFIT_DESIGN_H
#define PGFIT_DESIGN_H

#include "formula/spec.h"

/*
 * A smooth predictor has a term for each "position".  A category's positions are its levels.  A
 * curve's are its knots, and then one for a missing value if training met any.  In a pair, each
 * predictor's positions are merged into bins.
 */
typedef struct Bins
{
	int count;
	int nranges;	  /* how many, from the first, are runs of a curve's knots; 0 for a category */
	int *of_position; /* a row between two knots counts as at the nearer */
} Bins;

/* A pair has a term for each combination of bins, with the first side's varying fastest. */
typedef struct Grid
{
	Bins sides[2];
} Grid;

typedef struct Design
{
	const Spec *spec;
	Learned *learned; /* by predictor */
	Grid *grids;	  /* by effect, and set only for pairs; NULL if there are none */

	/* In training: the rows become cross-products whatever the fit, as they do in a partial. */
	bool needs_products;

	/* Set by terms_lay_out().  Term 0 is the constant, whether or not the model uses it. */
	int nterms;
	int *first_term; /* by effect; one more element holds nterms */
} Design;

/* Return the first term that the user sees, which is the constant only if there is an intercept. */
static inline int
design_first_shown(const Design *design)
{
	return design->spec->formula.intercept ? 0 : 1;
}

/* Return the number of terms, counting the constant, that come before the absorbed levels. */
static inline int
design_unabsorbed_terms(const Design *design)
{
	const Formula *formula = &design->spec->formula;

	return design->first_term[formula->neffects - formula->nabsorbed];
}

#endif
