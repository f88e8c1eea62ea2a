/*
 * smooth.h
 *	  The rule from a transformed row to the terms of s().  Training and scoring both follow it.
 *
 * s(x) has a term for each of its predictor's positions, which design.h explains.  A row is at one
 * position, or between two neighbouring knots of a curve, which then share it.  s(a, b) has a term
 * for each cell of its grid, and a row is in one of them.
 */
#ifndef PGFIT_SMOOTH_H
#define PGFIT_SMOOTH_H

#include "encode/design.h"
#include "transform/curves.h"

/* A row has the value 1 - fraction at "term", and "fraction" at the next term. */
typedef struct SmoothPlace
{
	int term;		 /* -1 if the row has none, since training never met its value */
	double fraction; /* if this is 0, the next term need not belong to the effect */
} SmoothPlace;

/* In smooth.c. */
extern int count_positions(const Design *design, int variable);
extern const char *position_label(const Design *design, int variable, int position);

/* In grid.c. */
extern Bins bins_choose(const Design *design, int variable, const double *rows_at, int most);
extern void grids_choose(Design *design);
extern const char *bin_label(const Design *design, int effect, int side, int bin);
extern void grid_write(StringInfo json, const Design *design, int effect);
extern void grid_read(Design *design, int effect, JsonbContainer *object);

/* Which of a pair's terms, from 0, is that of a row at these two positions? */
static inline int
grid_cell(const Grid *grid, int first, int second)
{
	return grid->sides[0].of_position[first] +
		   grid->sides[0].count * grid->sides[1].of_position[second];
}

/*
 * Return the terms that the coder's row has in a smooth effect.  The row must have passed through
 * all its transforms, and the design must have been laid out.
 */
static inline SmoothPlace
smooth_place(const Design *design, const Coder *coder, int effect_number)
{
	const Effect *effect = &design->spec->formula.effects[effect_number];
	int first_term = design->first_term[effect_number];
	int a = effect->variables[0];
	int b = effect->variables[effect->order - 1];

	Assert(effect->smooth);
	if (coder->levels[a] == NO_POSITION || coder->levels[b] == NO_POSITION)
		return (SmoothPlace){-1, 0};
	if (effect->order == 1)
		return (SmoothPlace){first_term + coder->levels[a], coder->fractions[a]};
	return (SmoothPlace){first_term +
							 grid_cell(&design->grids[effect_number],
									   coder->levels[a] + (coder->fractions[a] >= HALFWAY),
									   coder->levels[b] + (coder->fractions[b] >= HALFWAY)),
						 0};
}

#endif
