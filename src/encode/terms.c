/*
 * terms.c
 *	  The rule from a transformed row to its terms, which terms.h states.
 *
 * Counts are doubles until they are known to be within the limit on terms, since the product of a
 * few widths can overflow any integer.
 */
#include "postgres.h"

#include "encode/terms.h"

/* How many values a row gives an effect, which is also how many terms each of its cells has. */
double
effect_width(const Design *design, const Effect *effect)
{
	double width = 1;

	for (int i = 0; i < effect->order; i++)
		width *= design->learned[effect->variables[i]].width;
	return width;
}

/* Which element of the predictor at this position in the effect goes into the value of this number.
 */
int
effect_element(const Design *design, const Effect *effect, int value, int position)
{
	for (int i = 0; i < position; i++)
		value /= design->learned[effect->variables[i]].width;
	return value % design->learned[effect->variables[position]].width;
}

/* Compute an effect's values for the row that the reader holds, and return how many there are. */
int
effect_values(const Reader *reader, const Effect *effect, double *values)
{
	int count = 1;

	/* With an empty array there are no values, and no room for the products that lead up to them.
	 */
	for (int i = 0; i < effect->order; i++)
	{
		if (reader_elements(reader, effect->variables[i]).count == 0)
			return 0;
	}

	values[0] = 1;
	for (int i = 0; i < effect->order; i++)
	{
		Elements factor = reader_elements(reader, effect->variables[i]);

		if (reader->variables[effect->variables[i]].categorical)
			continue;

		/* Going backwards leaves the earlier products in place until they are last needed. */
		for (int k = factor.count - 1; k >= 0; k--)
		{
			for (int j = 0; j < count; j++)
				values[k * count + j] = values[j] * factor.values[k];
		}
		count *= factor.count;
	}
	return count;
}

/* The general case of row_numbers(). */
const double *
row_multiply_numbers(const Formula *formula, const Reader *reader, double *buffer)
{
	int count = 0;

	for (int i = 0; i < formula->nnumeric_effects; i++)
	{
		const Effect *effect = &formula->effects[formula->effect_order[i]];

		if (effect->order == 1 && formula->variables[effect->variables[0]].kind != KIND_ARRAY)
			buffer[count++] = reader->numbers[effect->variables[0]];
		else
			count += effect_values(reader, effect, buffer + count);
	}
	return buffer;
}

/* Do cells with this level, of the category at this position in the effect, have terms? */
bool
level_has_terms(const Design *design, const Effect *effect, int position, int level)
{
	return effect->all_levels[position] ||
		   level != design->learned[effect->variables[position]].reference;
}

/* How many levels of the predictor at this position have terms; 1 if it is not a category. */
static int
count_coded_levels(const Design *design, const Effect *effect, int position)
{
	int v = effect->variables[position];
	int nlevels = design->learned[v].nlevels;

	if (!design->spec->formula.variables[v].categorical)
		return 1;
	return effect->all_levels[position] ? nlevels : Max(nlevels - 1, 0);
}

static double
count_effect_terms(const Design *design, const Effect *effect)
{
	double count = effect_width(design, effect);

	for (int i = 0; i < effect->order; i++)
		count *= count_coded_levels(design, effect, i);
	return count;
}

/* How many terms the user sees.  The design need not have been laid out. */
double
terms_count(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	double count = formula->intercept;

	for (int e = 0; e < formula->neffects; e++)
		count += count_effect_terms(design, &formula->effects[e]);
	return count;
}

/* How many values a row has for so many leading effects of Formula.effect_order. */
double
terms_count_values(const Design *design, int neffects)
{
	const Formula *formula = &design->spec->formula;
	double count = 0;

	for (int i = 0; i < neffects; i++)
		count += effect_width(design, &formula->effects[formula->effect_order[i]]);
	return count;
}

/* Number the terms.  The caller must have checked that they are within the limit. */
void
terms_lay_out(Design *design)
{
	const Formula *formula = &design->spec->formula;

	Assert(terms_count(design) <= MAX_TERMS_LIMIT);
	design->first_term = palloc((formula->neffects + 1) * sizeof(int));
	design->first_term[0] = 1;
	for (int e = 0; e < formula->neffects; e++)
		design->first_term[e + 1] =
			design->first_term[e] + (int) count_effect_terms(design, &formula->effects[e]);
	design->nterms = design->first_term[formula->neffects];
}

/* The first term of an effect's cell with these levels, by predictor; or -1 if it has no terms. */
int
cell_first_term(const Design *design, int effect_number, const int *levels)
{
	const Effect *effect = &design->spec->formula.effects[effect_number];
	int stride = (int) effect_width(design, effect);
	int term = design->first_term[effect_number];

	if (term == design->first_term[effect_number + 1])
		return -1;
	for (int i = 0; i < effect->order; i++)
	{
		int v = effect->variables[i];

		if (!design->spec->formula.variables[v].categorical)
			continue;
		Assert(levels[v] >= 0 && levels[v] < design->learned[v].nlevels);
		if (!level_has_terms(design, effect, i, levels[v]))
			return -1;

		/* The levels after one that is left out move down to fill its place. */
		term += stride *
				(levels[v] - (!effect->all_levels[i] && levels[v] > design->learned[v].reference));
		stride *= count_coded_levels(design, effect, i);
	}
	return term;
}

/* Expand each LEVEL_AVERAGE from this position in the effect on. */
static void
visit_from(const Design *design, int e, int *levels, int position, double share, CellVisitor visit,
		   void *argument)
{
	const Effect *effect = &design->spec->formula.effects[e];
	int term;

	for (int i = position; i < effect->order; i++)
	{
		int v = effect->variables[i];

		if (!design->spec->formula.variables[v].categorical || levels[v] != LEVEL_AVERAGE)
			continue;
		for (levels[v] = 0; levels[v] < design->learned[v].nlevels; levels[v]++)
			visit_from(design, e, levels, i + 1, share * design->learned[v].shares[levels[v]],
					   visit, argument);
		levels[v] = LEVEL_AVERAGE;
		return;
	}
	term = cell_first_term(design, e, levels);
	if (term >= 0)
		visit(term, share, argument);
}

/*
 * Visit the cells of an effect that have terms and that these levels stand for.  That is at most
 * one, unless a level is LEVEL_AVERAGE.  The levels are by predictor, and end as they began.
 */
void
cells_visit(const Design *design, int effect, int *levels, CellVisitor visit, void *argument)
{
	if (design->first_term[effect] < design->first_term[effect + 1])
		visit_from(design, effect, levels, 0, 1, visit, argument);
}

/* Write the name of an effect's term of this number into "name", and return a copy. */
static char *
term_name(const Design *design, const Effect *effect, int number, StringInfo name)
{
	int width = (int) effect_width(design, effect);
	int cell = number / width;

	resetStringInfo(name);
	for (int i = 0; i < effect->order; i++)
	{
		const Variable *variable = &design->spec->formula.variables[effect->variables[i]];
		const Learned *learned = &design->learned[effect->variables[i]];

		appendStringInfo(name, "%s%s", i > 0 ? ":" : "", predictor_name(variable));
		if (variable->kind == KIND_ARRAY)
			appendStringInfo(name, "[%d]", effect_element(design, effect, number % width, i) + 1);
		else if (variable->categorical)
		{
			int count = Max(count_coded_levels(design, effect, i), 1);
			int level = cell % count;

			cell /= count;
			level += !effect->all_levels[i] && level >= learned->reference;
			appendStringInfo(name, "=%s",
							 learned->levels[level][0] ? learned->levels[level] : "(missing)");
		}
	}
	return pstrdup(name->data);
}

/* The name of each term, from the constant on.  It is an error if they are too long together. */
const char **
terms_names(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	const List *given = design->spec->options.names;
	const char **names = palloc(design->nterms * sizeof(char *));
	StringInfoData name;
	Size total = 0;

	initStringInfo(&name);
	names[0] = "(Intercept)";
	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];

		for (int term = design->first_term[e]; term < design->first_term[e + 1]; term++)
		{
			names[term] = given ? list_nth(given, term - 1)
								: term_name(design, effect, term - design->first_term[e], &name);
			total += name.len;
			check_name_bytes(total, &formula->variables[effect->variables[0]]);
		}
	}
	return names;
}
