/*
 * derive.c
 *	  The fields of a Formula that follow from its variables, its effects and the options.
 *
 * They are worked out in the same way for a formula that was parsed and for one that was read from
 * a stored model, so no model stores them.
 */
#include "postgres.h"

#include "formula/formula.h"

/* Set effect_order, and the fields that say how the effects without categories lie in a row. */
static void
order_effects(Formula *formula)
{
	bool in_place = true;
	int count = 0;

	formula->effect_order = palloc(formula->neffects * sizeof(int));
	for (int e = 0; e < formula->neffects; e++)
	{
		Effect *effect = &formula->effects[e];

		for (int i = 0; i < effect->order; i++)
			effect->ncategorical += formula->variables[effect->variables[i]].categorical;
		if (effect->ncategorical > 0 || effect->smooth)
			continue;
		in_place &= effect->order == 1 && effect->variables[0] == count &&
					formula->variables[count].width == 0;
		formula->effect_order[count++] = e;
	}
	formula->nnumeric_effects = count;
	formula->numbers_are_scalars = in_place && formula->narrays == 0;
	formula->numbers_are_array = in_place && count == 1 && formula->variables[0].kind == KIND_ARRAY;
	for (int e = 0; e < formula->neffects; e++)
	{
		if (formula->effects[e].ncategorical > 0 || formula->effects[e].smooth)
			formula->effect_order[count++] = e;
	}
}

/*
 * Fill in the fields that follow from the variables, the effects and the options, allocating in the
 * current memory context.  Those fields must still be zeros.
 */
void
formula_derive(Formula *formula, const Options *options)
{
	ListCell *cell;

	Assert(formula->ncategorical == 0 && formula->narrays == 0);
	formula->categorical = palloc(formula->npredictors * sizeof(int));
	formula->sets = palloc(formula->npredictors * sizeof(int));
	formula->arrays = palloc(formula->npredictors * sizeof(int));
	for (int v = 0; v < formula->npredictors; v++)
	{
		formula->variables[v].has_min_count = options->min_count > 1 &&
											  formula->variables[v].categorical &&
											  !formula->variables[v].absorbed;
		if (formula->variables[v].set)
			formula->sets[formula->nsets++] = v;
		else if (formula->variables[v].categorical)
			formula->categorical[formula->ncategorical++] = v;
		else if (formula->variables[v].kind == KIND_ARRAY)
			formula->arrays[formula->narrays++] = v;
	}
	order_effects(formula);

	formula->steps = transform_steps(formula->variables, formula->npredictors, options);
	formula->has_plain_rows = (formula->numbers_are_scalars || formula->numbers_are_array) &&
							  formula->nnumeric_effects == formula->neffects &&
							  formula->ninputs == formula->npredictors && !formula->has_counts;
	formula->fits_sheets = !formula->has_counts;
	for (int i = formula->nnumeric_effects; i < formula->neffects; i++)
		formula->fits_sheets &= formula->effects[formula->effect_order[i]].order == 1;
	foreach (cell, formula->steps)
	{
		const Transform *transform = ((const Step *) lfirst(cell))->transform;

		formula->needs_all_rows |= transform->needs_all_rows;
		formula->has_plain_rows &= transform->only_checks;
		formula->fits_sheets &= transform == &category_transform;
	}
}
