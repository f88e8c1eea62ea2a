/*
 * design.h
 *	  A formula's terms, once the data has shown its levels and the lengths of its arrays.
 *
 * Term 0 is the constant, whether or not the model uses it.  Each effect's terms follow in turn:
 * a run of one for each combination of array elements, for each "cell", that is, combination of
 * levels.  The first variable's levels vary fastest.
 */
#ifndef PGFIT_DESIGN_H
#define PGFIT_DESIGN_H

#include "formula/spec.h"

/* What training saw of one predictor. */
typedef struct Domain
{
	int width;		/* 1, but for an array */
	bool has_width; /* training has met the array */
	int nlevels;
	int reference;
	const char **levels; /* labels in order, with any MISSING_LEVEL last */
	double *shares;		 /* of the weight, by level; only if they stand in for unseen levels */
	double *means;		 /* by element; only if missing values are imputed */
} Domain;

typedef struct Design
{
	const Spec *spec;
	Domain *domains;

	/* Set by design_lay_out(). */
	int nterms;
	int *first_term; /* by effect, and one more */
} Design;

/* The first term that the user sees. */
static inline int
design_first_shown(const Design *design)
{
	return design->spec->formula.intercept ? 0 : 1;
}

/* Does scoring ever need the levels' shares? */
static inline bool
design_averages_levels(const Design *design)
{
	const Options *options = &design->spec->options;

	return options->unseen == UNSEEN_AVERAGE || options->nulls == NULLS_IMPUTE;
}

extern double design_effect_width(const Design *design, const Effect *effect);
extern double design_count_terms(const Design *design);
extern void design_lay_out(Design *design);
extern int design_cell_term(const Design *design, int effect_number, const int *levels);
extern void check_name_bytes(Size bytes, const Variable *variable);
extern const char **design_term_names(const Design *design);

#endif
