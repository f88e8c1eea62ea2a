/*
 * terms.h
 *	  The rule from a transformed row to its terms.  Training, scoring and SQL export all follow it.
 *
 * A row gives each effect some values and a cell.
 *
 * The values are the products of the effect's numeric predictors, one for each combination of
 * their elements, with the first predictor's varying fastest.  An effect with nothing but
 * categories has the single value 1.
 *
 * The cell is the combination of the levels of the effect's categories.  Each cell has a run of
 * terms, one for each value, unless one of its levels is a reference level that the effect leaves
 * out.  The row's terms in that run take the values, and all the effect's other terms are 0.
 *
 * A smooth effect has the single value 1 too, but no cells.  smooth.h gives its terms.
 *
 * Terms are numbered effect by effect, and within an effect cell by cell, with the first
 * category's levels varying fastest.  A row's values are listed in Formula.effect_order.
 */
#ifndef PGFIT_TERMS_H
#define PGFIT_TERMS_H

#include "encode/design.h"

/*
 * Called by cells_visit() for one cell.  The row's values, each multiplied by "share", belong to
 * the terms from "first" on.  The share is 1 unless a level is LEVEL_AVERAGE.
 */
typedef void (*CellVisitor)(int first, double share, void *argument);

extern double terms_count(const Design *design);
extern double terms_count_square(const Design *design);
extern double terms_count_values(const Design *design, int neffects);
extern void terms_lay_out(Design *design);
extern const char **terms_names(const Design *design);

extern const char *effect_name(const Design *design, int effect);
extern double effect_width(const Design *design, const Effect *effect);
extern int effect_element(const Design *design, const Effect *effect, int value, int position);
extern int effect_values(const Reader *reader, const Effect *effect, double *values);

extern bool level_has_terms(const Design *design, const Effect *effect, int position, int level);
extern int cell_first_term(const Design *design, int effect, const int *levels);
extern void cells_visit(const Design *design, int effect, int *levels, CellVisitor visit,
						void *argument);

extern const double *row_multiply_numbers(const Formula *formula, const Reader *reader,
										  double *buffer);

/*
 * Return the row's values for all the effects that have no categories.  If the reader already holds
 * them in that order, the result points into the reader or its input; otherwise they are computed
 * into "buffer".
 */
static inline const double *
row_numbers(const Formula *formula, const Reader *reader, double *buffer)
{
	if (formula->numbers_are_scalars)
		return reader->numbers;
	if (formula->numbers_are_array)
		return reader->arrays[0].values;
	return row_multiply_numbers(formula, reader, buffer);
}

/* The sum of the row's offsets, which are added to its score. */
static inline double
row_offset(const Formula *formula, const Reader *reader)
{
	double sum = 0;

	for (int v = formula->npredictors; v < formula->ninputs; v++)
		sum += reader->numbers[v];
	return sum;
}

#endif
