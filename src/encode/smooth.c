/*
 * smooth.c
 *	  The positions of smooth predictors.
 */
#include "postgres.h"

#include "encode/smooth.h"

/* Return a smooth predictor's number of positions.  It is 0 until training has seen every row. */
int
count_positions(const Design *design, int variable)
{
	const Learned *learned = &design->learned[variable];

	if (design->spec->formula.variables[variable].categorical)
		return learned->levels ? learned->nlevels : 0;
	return learned->nknots + learned->has_missing;
}

/* Return a position as the user knows it: a level, a knot in its column's terms, or "(missing)". */
const char *
position_label(const Design *design, int variable, int position)
{
	const Variable *predictor = &design->spec->formula.variables[variable];
	const Learned *learned = &design->learned[variable];
	Category knot = {.form = CATEGORY_REAL};
	double order;

	if (predictor->categorical)
		return learned->levels[position][0] ? learned->levels[position] : MISSING_LABEL;
	if (position == learned->nknots)
		return MISSING_LABEL;
	knot.real = learned->knots[position];
	return category_spelling(&knot, predictor, &order);
}
