/*
 * redesign.c
 *	  Copies of a design that have fewer or more smooth effects than its formula named.
 */
#include "postgres.h"

#include "encode/redesign.h"
#include "encode/terms.h"

static void *
copy_with_room(const void *items, int count, int room, Size size)
{
	void *copy = palloc0((count + room) * size);

	return items ? memcpy(copy, items, count * size) : copy;
}

/* Copy a spec, with its own variables and effects, and with room for so many more effects. */
static Spec *
copy_spec(const Spec *spec, int room)
{
	Spec *copy = copy_with_room(spec, 1, 0, sizeof(Spec));
	Formula *formula = &copy->formula;

	formula->variables =
		copy_with_room(formula->variables, formula->nvariables, 0, sizeof(Variable));
	formula->effects = copy_with_room(formula->effects, formula->neffects, room, sizeof(Effect));
	return copy;
}

/* Bring the derived fields of a copy's formula up to date with its variables and effects. */
static void
derive_again(Spec *spec)
{
	Formula *formula = &spec->formula;

	memset(&formula->ncategorical, 0, sizeof(Formula) - offsetof(Formula, ncategorical));
	for (int e = 0; e < formula->neffects; e++)
		formula->effects[e].ncategorical = 0;
	formula_derive(formula, &spec->options);
}

/* Remove the idle predictors from a copy's formula, and return each variable's new number or -1. */
static int *
remove_idle_variables(Formula *formula, const Learned *learned, Learned *kept)
{
	int *number_of = palloc(formula->nvariables * sizeof(int));
	int nidle = 0;

	for (int v = 0; v < formula->nvariables; v++)
	{
		if (v < formula->npredictors && learned[v].is_idle)
		{
			number_of[v] = -1;
			nidle++;
			continue;
		}
		number_of[v] = v - nidle;
		formula->variables[v - nidle] = formula->variables[v];
		if (v < formula->npredictors)
			kept[v - nidle] = learned[v];
	}
	formula->npredictors -= nidle;
	formula->ninputs -= nidle;
	formula->nvariables -= nidle;
	formula->weight -= formula->weight >= 0 ? nidle : 0;
	return number_of;
}

/*
 * Return a design that lacks the idle predictors and their effects, so that scoring does not ask
 * for their columns.  Those have no terms, so the terms keep their numbers.  The result is in the
 * current memory context, and shares what it can with the original.
 */
Design
design_without_idle(const Design *design)
{
	const Formula *original = &design->spec->formula;
	Design copy = {0};
	bool has_idle = false;
	const int *number_of;
	Spec *spec;

	for (int v = 0; v < original->npredictors; v++)
		has_idle |= design->learned[v].is_idle;
	if (!has_idle)
		return *design;

	copy.spec = spec = copy_spec(design->spec, 0);
	copy.learned = palloc(original->npredictors * sizeof(Learned));
	copy.grids = design->grids ? palloc(original->neffects * sizeof(Grid)) : NULL;
	number_of = remove_idle_variables(&spec->formula, design->learned, copy.learned);
	spec->as_sampling = NULL;
	spec->formula.neffects = 0;
	for (int e = 0; e < original->neffects; e++)
	{
		Effect effect = original->effects[e];
		bool is_idle = false;

		for (int i = 0; i < effect.order; i++)
			is_idle |= (effect.variables[i] = number_of[effect.variables[i]]) < 0;
		if (is_idle)
			continue;
		if (copy.grids)
			copy.grids[spec->formula.neffects] = design->grids[e];
		spec->formula.effects[spec->formula.neffects++] = effect;
	}
	derive_again(spec);
	terms_lay_out(&copy);
	Assert(copy.nterms == design->nterms);
	return copy;
}

static const Spec *
spec_with_pairs(const Spec *original, const int (*variables)[2], int count)
{
	Spec *spec = copy_spec(original, count);

	for (int i = 0; i < count; i++)
		spec->formula.effects[spec->formula.neffects++] =
			(Effect){.order = 2,
					 .variables = {variables[i][0], variables[i][1]},
					 .all_levels = {true, true},
					 .smooth = true};
	derive_again(spec);
	if (spec->as_sampling)
		spec->as_sampling = spec_with_pairs(spec->as_sampling, variables, count);
	return spec;
}

/*
 * Return a design that has these pairs of smooth predictors after its other effects.  It is in the
 * current memory context, shares what was learned with the original, and is not yet laid out.
 */
Design
design_with_pairs(const Design *design, const int (*variables)[2], const Grid *grids, int count)
{
	int neffects = design->spec->formula.neffects;
	Design copy = {.spec = spec_with_pairs(design->spec, variables, count),
				   .learned = design->learned,
				   .grids = copy_with_room(design->grids, neffects, count, sizeof(Grid))};

	memcpy(copy.grids + neffects, grids, count * sizeof(Grid));
	return copy;
}
