/*
 * spec.h
 *	  What the user asked for: a formula and options, resolved against some columns.
 */
#ifndef PGFIT_SPEC_H
#define PGFIT_SPEC_H

#include "formula/formula.h"

/* The array form is treated as a formula over columns of these names, which are its arguments. */
#define ARRAY_FORM_LABEL "label"
#define ARRAY_FORM_FEATURES "x"
#define ARRAY_FORM_WEIGHT "weight"

typedef struct Spec
{
	bool array_form;
	const char *text; /* the formula as it was written */
	Jsonb *given;	  /* the options as given; NULL if there are none */
	Columns columns;

	Options options;
	Formula formula;

	/*
	 * The spec that takes this one's place if the weights turn out not to be whole numbers, and so
	 * cannot be counts.  NULL unless there are weights of an unstated type.
	 */
	const struct Spec *as_sampling;
} Spec;

/*
 * Do the stored rows have a field for the offset?  Least squares needs none: it subtracts the
 * offset from the response, so that cross-products are still enough.
 */
static inline bool
spec_stores_offsets(const Spec *spec)
{
	return spec->formula.ninputs > spec->formula.npredictors &&
		   !spec->options.fit.family->least_squares;
}

extern Spec *spec_create(const Family *family, const char *text, const Jsonb *given,
						 Columns columns);
extern const char *spec_function_needing_rows(const Spec *spec);
extern const char *spec_needing_rows(const Spec *spec);
extern bool spec_can_condense(const Spec *spec);
extern Coder *spec_create_coder(const Spec *spec);

#endif
