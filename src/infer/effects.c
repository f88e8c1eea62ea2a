/*
 * effects.c
 *	  What a curve, a category or a pair adds to the score, point by point.
 *
 * Each smooth term's coefficient is already the effect at its knot, level or cell, so this file
 * only selects and names coefficients.  A plain category's main effect is listed in the same way,
 * with an effect of 0 for a reference level.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "encode/smooth.h"
#include "infer/coefficients.h"
#include "infer/effects.h"

/* A hint lists at most this many names, so that it stays readable. */
#define MOST_NAMES_IN_HINT 10

/* Is the effect a smooth one, or a plain category by itself? */
static bool
has_points(const Effect *effect)
{
	return effect->smooth || (effect->order == 1 && effect->ncategorical == 1);
}

/* Is this the effect's name, or the name of its only variable? */
static bool
goes_by(const Design *design, int e, const char *name, int (*compare)(const char *, const char *))
{
	const Effect *effect = &design->spec->formula.effects[e];
	const Variable *first = &design->spec->formula.variables[effect->variables[0]];

	return compare(effect_name(design, e), name) == 0 ||
		   (effect->order == 1 && compare(first->name, name) == 0);
}

/*
 * Return the name as some effect that has points spells it, or raise an error.  As in a formula, it
 * may differ in letter case if that leaves only one effect.
 */
static const char *
find_variable(const Design *design, const char *name)
{
	const Formula *formula = &design->spec->formula;
	StringInfoData known;
	int nknown = 0, nsimilar = 0;
	const char *similar = NULL;

	initStringInfo(&known);
	for (int e = 0; e < formula->neffects; e++)
	{
		if (!has_points(&formula->effects[e]))
			continue;
		if (goes_by(design, e, name, strcmp))
			return name;
		if (goes_by(design, e, name, pg_strcasecmp))
		{
			similar = effect_name(design, e);
			nsimilar++;
		}
		if (++nknown <= MOST_NAMES_IN_HINT)
			appendStringInfo(&known, "%s\"%s\"", nknown > 1 ? ", " : "", effect_name(design, e));
	}
	if (nsimilar == 1)
		return similar;
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("the model has no curve, category or pair \"%s\"", name),
			nknown == 0 ? errhint("It has none at all. Its coefficients give its effects.")
						: errhint("It has %s%s.", known.data,
								  nknown > MOST_NAMES_IN_HINT
									  ? ", and others that a call without a variable lists"
									  : ""));
}

/*
 * Return the parts that effect_table() takes, in the order of their terms.  If "variable" is not
 * NULL, return only those that go by that name, such as "age" or "s(age)"; an unknown name is an
 * error.  So is a multinomial model.  A model without estimates has no such parts.
 */
PartTable
parts_with_effects(const Model *model, const char *variable)
{
	PartTable table = part_table(model);
	int kept = 0;

	if (model->nscores > 1)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a multinomial model has no table of effects"),
			errhint("Call logreg_coefficients(), which gives each level's effect on each class."));
	if (variable && model_has_estimates(model))
		variable = find_variable(&model->design, variable);
	for (int i = 0; i < table.nrows; i++)
	{
		const NamedPart *part = &table.rows[i];

		if (has_points(part->effect) &&
			(!variable || goes_by(&model->design, part->effect_number, variable, strcmp)))
			table.rows[kept++] = *part;
	}
	table.nrows = kept;
	return table;
}

static EffectPoint
point_of_term(const Model *model, int term, const char *level)
{
	return (EffectPoint){level, NAN, model->coef[term], model->std_err[term], false};
}

static EffectPoint
smooth_point(const Model *model, const NamedPart *part, int position)
{
	const Design *design = &model->design;
	const Part *terms = &part->terms;
	int v = part->effect->variables[0];
	EffectPoint point = point_of_term(model, terms->first + position, NULL);

	if (terms->kind == PART_PAIR)
	{
		point.level = psprintf(
			"%s : %s", bin_label(design, part->effect_number, 0, position % terms->nbins[0]),
			bin_label(design, part->effect_number, 1, position / terms->nbins[0]));
		return point;
	}
	if (terms->kind == PART_CURVE && position < terms->nknots)
		point.value = terms->knots[position];
	if (isnan(point.value) || design->spec->formula.variables[v].kind > KIND_BOOLEAN)
		point.level = position_label(design, v, position);
	return point;
}

static EffectTable
plain_levels(const Model *model, const NamedPart *part)
{
	int v = part->effect->variables[0];
	int nlevels = model->design.learned[v].nlevels;
	EffectTable table = {nlevels, palloc(nlevels * sizeof(EffectPoint))};
	bool *separated = model_separated_terms(model);
	int term = part->terms.first;

	for (int level = 0; level < nlevels; level++)
	{
		const char *label = position_label(&model->design, v, level);

		table.rows[level] = (EffectPoint){label, NAN, 0, NAN, false};
		if (level_has_terms(&model->design, part->effect, 0, level))
		{
			table.rows[level] = point_of_term(model, term, label);
			table.rows[level].separated = separated[term++];
		}
	}
	pfree(separated);
	return table;
}

/* Return a palloc'd table of the points of one of parts_with_effects(). */
EffectTable
effect_table(const Model *model, const NamedPart *part)
{
	EffectTable table = {.nrows = part->terms.count};

	Assert(model->nscores == 1 && has_points(part->effect));
	if (!part_is_smooth(&part->terms))
		return plain_levels(model, part);
	table.rows = palloc(table.nrows * sizeof(EffectPoint));
	for (int position = 0; position < table.nrows; position++)
	{
		CHECK_FOR_INTERRUPTS();
		table.rows[position] = smooth_point(model, part, position);
	}
	return table;
}
