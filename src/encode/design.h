/*
 * design.h
 *	  A formula, together with what training has learned about its predictors.
 */
#ifndef PGFIT_DESIGN_H
#define PGFIT_DESIGN_H

#include "formula/spec.h"

typedef struct Design
{
	const Spec *spec;
	Learned *learned; /* by predictor */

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

#endif
