/*
 * parts.c
 *	  A design's terms, in the runs that the user thinks of as one.
 */
#include "postgres.h"

#include "encode/parts.h"
#include "encode/terms.h"

/* The knot of the median row.  A stored model does not know it, and has no use for it. */
static int
find_anchor(const Learned *learned)
{
	double above = 0;
	double below = 0;
	int knot = 0;

	for (int k = 0; learned->rows_at && k < learned->nknots; k++)
		above += learned->rows_at[k];
	while (learned->rows_at && knot + 1 < learned->nknots &&
		   2 * (below += learned->rows_at[knot]) < above)
		knot++;
	return knot;
}

static Part
describe_effect(const Design *design, int e)
{
	const Effect *effect = &design->spec->formula.effects[e];
	const Learned *learned = &design->learned[effect->variables[0]];
	Part part = {.first = design->first_term[e],
				 .count = design->first_term[e + 1] - design->first_term[e]};

	part.is_unscaled = effect_is_set(&design->spec->formula, effect);
	if (part.is_unscaled)
		part.kind = PART_SHARED;
	else if (effect->absorbed)
		part.kind = PART_ABSORBED;
	else if (!effect->smooth)
		part.kind = effect_width(design, effect) > 1 ? PART_SHARED : PART_EXCLUSIVE;
	else if (effect->order == 2)
	{
		part.kind = PART_PAIR;
		for (int side = 0; side < 2; side++)
		{
			part.nbins[side] = design->grids[e].sides[side].count;
			part.nranges[side] = design->grids[e].sides[side].nranges;
		}
	}
	else if (design->spec->formula.variables[effect->variables[0]].categorical)
		part.kind = PART_LEVELS;
	else
	{
		part.kind = PART_CURVE;
		part.nknots = learned->nknots;
		part.knots = learned->knots;
		part.anchor = find_anchor(learned);
	}
	return part;
}

/* List the parts of a design that has been laid out, in the current memory context. */
Parts
design_parts(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	Size most = formula->narrays > 0 ? design->nterms : formula->neffects;
	Parts parts = {0, palloc(most * sizeof(Part)), palloc(most * sizeof(int))};

	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];
		bool is_array =
			effect->order == 1 && formula->variables[effect->variables[0]].kind == KIND_ARRAY;

		for (int term = design->first_term[e]; term < design->first_term[e + 1];
			 term += parts.items[parts.count++].count)
		{
			parts.effects[parts.count] = e;
			parts.items[parts.count] =
				is_array ? (Part){.kind = PART_EXCLUSIVE, .first = term, .count = 1}
						 : describe_effect(design, e);
		}
	}
	return parts;
}
