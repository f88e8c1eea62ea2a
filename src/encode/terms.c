/*
 * terms.c
 *	  The rule from a transformed row to its terms, which terms.h states.
 *
 * Counts are doubles until they are known to be within the limit on terms, since the product of a
 * few widths can overflow any integer.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "encode/smooth.h"
#include "encode/terms.h"

/* The number of values that a predictor has after its transforms. */
static inline int
predictor_width(const Design *design, int v)
{
	int nbasis = design->spec->formula.variables[v].width;

	return nbasis > 0 ? nbasis : design->learned[v].width;
}

/* Those values, for the row that the reader holds. */
static inline Elements
predictor_values(const Reader *reader, int v)
{
	return reader->variables[v].width > 0 ? reader->arrays[v] : reader_elements(reader, v);
}

/*
 * Return the number of values that a row gives an effect.  Each cell that has terms has one term
 * for each value.
 */
double
effect_width(const Design *design, const Effect *effect)
{
	double width = 1;

	for (int i = 0; i < effect->order; i++)
		width *= predictor_width(design, effect->variables[i]);
	return width;
}

/*
 * Return which element, from 0, of the effect's predictor at "position" is a factor of the effect's
 * value number "value".  It is always 0 for a predictor that has a single value.
 */
int
effect_element(const Design *design, const Effect *effect, int value, int position)
{
	Assert(position >= 0 && position < effect->order);
	for (int i = 0; i < position; i++)
		value /= predictor_width(design, effect->variables[i]);
	return value % predictor_width(design, effect->variables[position]);
}

/*
 * Compute an effect's values for the row that the reader holds, and return how many there are.
 * "values" must have room for effect_width() of them.
 */
int
effect_values(const Reader *reader, const Effect *effect, double *values)
{
	int count = 1;

	/*
	 * An empty array leaves the effect no values.  Test for that first, since "values" would then
	 * have no room for the products of the predictors before it.
	 */
	for (int i = 0; i < effect->order; i++)
	{
		if (predictor_values(reader, effect->variables[i]).count == 0)
			return 0;
	}

	values[0] = 1;
	for (int i = 0; i < effect->order; i++)
	{
		Elements factor = predictor_values(reader, effect->variables[i]);

		if (reader->variables[effect->variables[i]].categorical)
			continue;

		/* Go backwards, since k = 0 overwrites the products so far, which every k needs. */
		for (int k = factor.count - 1; k >= 0; k--)
		{
			for (int j = 0; j < count; j++)
				values[k * count + j] = values[j] * factor.values[k];
		}
		count *= factor.count;
	}
	return count;
}

/*
 * Compute the values of all the effects that have no categories into "buffer", and return it.  This
 * is the general path of row_numbers().
 */
const double *
row_multiply_numbers(const Formula *formula, const Reader *reader, double *buffer)
{
	int count = 0;

	for (int i = 0; i < formula->nnumeric_effects; i++)
	{
		const Effect *effect = &formula->effects[formula->effect_order[i]];
		const Variable *first = &formula->variables[effect->variables[0]];

		if (effect->order == 1 && first->kind != KIND_ARRAY && first->width == 0)
			buffer[count++] = reader->numbers[effect->variables[0]];
		else
			count += effect_values(reader, effect, buffer + count);
	}
	return buffer;
}

/*
 * Can a cell have terms if the effect's category at "position" has this level?  It cannot if that
 * is the reference level and the effect leaves it out.
 */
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
count_effect_terms(const Design *design, int e)
{
	const Effect *effect = &design->spec->formula.effects[e];
	double count = effect_width(design, effect);

	if (effect->smooth && effect->order == 1)
		return count_positions(design, effect->variables[0]);
	if (effect->smooth)
		return design->grids
				   ? (double) design->grids[e].sides[0].count * design->grids[e].sides[1].count
				   : 0;
	for (int i = 0; i < effect->order; i++)
		count *= count_coded_levels(design, effect, i);
	return count;
}

/*
 * Return the number of terms that the user sees, which includes the constant only if the formula
 * has an intercept.  This may be called before terms_lay_out().
 */
double
terms_count(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	double count = formula->intercept;

	for (int e = 0; e < formula->neffects; e++)
		count += count_effect_terms(design, e);
	return count;
}

/*
 * Return how many of the terms_count() need a square matrix, and so count against pgfit.max_terms.
 * A fit eliminates its absorbed levels.  If it has none, it can do without the matrix if it is
 * penalized, and otherwise eliminates its largest s() category.
 */
double
terms_count_square(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	double absorbed = 0;
	double largest = 0;

	for (int e = formula->neffects - formula->nabsorbed; e < formula->neffects; e++)
		absorbed += count_effect_terms(design, e);
	if (formula->nabsorbed > 0)
		return terms_count(design) - absorbed;
	if (options_allow_sparse(&design->spec->options) && !design->needs_products)
		return 0;
	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];

		if (effect->smooth && effect->order == 1 && effect->ncategorical == 1)
			largest = Max(largest, count_effect_terms(design, e));
	}
	return terms_count(design) - largest;
}

/* Return the total width of the first "neffects" effects in Formula.effect_order. */
double
terms_count_values(const Design *design, int neffects)
{
	const Formula *formula = &design->spec->formula;
	double count = 0;

	for (int i = 0; i < neffects; i++)
		count += effect_width(design, &formula->effects[formula->effect_order[i]]);
	return count;
}

/*
 * Number the terms, setting design->nterms and a palloc'd design->first_term.  Term 0 is the
 * constant, even if there is no intercept.  The caller must have checked terms_count() against the
 * limit.
 */
void
terms_lay_out(Design *design)
{
	const Formula *formula = &design->spec->formula;

	Assert(terms_count(design) <= MAX_SPARSE_TERMS_LIMIT);
	design->first_term = palloc((formula->neffects + 1) * sizeof(int));
	design->first_term[0] = 1;
	for (int e = 0; e < formula->neffects; e++)
		design->first_term[e + 1] = design->first_term[e] + (int) count_effect_terms(design, e);
	design->nterms = design->first_term[formula->neffects];
}

/*
 * Return the first term of one of an effect's cells, or -1 if the cell has no terms.  "levels" is
 * indexed by predictor, and holds positions among the sorted levels, never LEVEL_AVERAGE.
 */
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

/*
 * Replace each LEVEL_AVERAGE from this position in the effect on by every level in turn, and visit
 * the resulting cells.  "share" is the product of the shares of the levels chosen so far.
 */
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
	Assert(!design->spec->formula.effects[effect].smooth);
	if (design->first_term[effect] < design->first_term[effect + 1])
		visit_from(design, effect, levels, 0, 1, visit, argument);
}

/* Return what stands inside a smooth predictor's title.  A user may have edited a stored one. */
static const char *
smoothed_value(const Variable *variable)
{
	size_t length = strlen(variable->title);

	return length > strlen("s()") ? pnstrdup(variable->title + strlen("s("), length - strlen("s()"))
								  : variable->name;
}

/* Return an effect's name, such as "age:sex" or "s(age, sex)", in the current memory context. */
const char *
effect_name(const Design *design, int effect_number)
{
	const Formula *formula = &design->spec->formula;
	const Effect *effect = &formula->effects[effect_number];
	const char *name = predictor_name(&formula->variables[effect->variables[0]]);

	if (effect->smooth && effect->order == 2)
		return psprintf("s(%s, %s)", smoothed_value(&formula->variables[effect->variables[0]]),
						smoothed_value(&formula->variables[effect->variables[1]]));
	for (int i = 1; i < effect->order; i++)
		name = psprintf("%s:%s", name, predictor_name(&formula->variables[effect->variables[i]]));
	return name;
}

/* Do as term_name() does, for a smooth effect. */
static char *
smooth_term_name(const Design *design, int e, int number, StringInfo name)
{
	const Effect *effect = &design->spec->formula.effects[e];

	resetStringInfo(name);
	appendStringInfoString(name, effect_name(design, e));
	appendStringInfoChar(name, '=');
	if (effect->order == 1)
		appendStringInfoString(name, position_label(design, effect->variables[0], number));
	else
	{
		int nbins = design->grids[e].sides[0].count;

		appendStringInfo(name, "%s, %s", bin_label(design, e, 0, number % nbins),
						 bin_label(design, e, 1, number / nbins));
	}
	return pstrdup(name->data);
}

/*
 * Build the name of an effect's term in the buffer "name", and return a copy.  "number" counts from
 * the effect's first term.
 */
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

		if (i > 0)
			appendStringInfoChar(name, ':');
		appendStringInfoString(name, predictor_name(variable));
		if (variable->kind == KIND_ARRAY)
			appendStringInfo(name, "[%d]", effect_element(design, effect, number % width, i) + 1);
		else if (variable->width > 1)
			appendStringInfo(name, "%d", effect_element(design, effect, number % width, i) + 1);
		else if (variable->categorical)
		{
			int count = Max(count_coded_levels(design, effect, i), 1);
			int level = cell % count;

			cell /= count;
			level += !effect->all_levels[i] && level >= learned->reference;
			appendStringInfoCharMacro(name, '=');
			appendStringInfoString(name, position_label(design, effect->variables[i], level));
		}
	}
	return pstrdup(name->data);
}

/*
 * Do as term_name() does, for all the terms of an effect that is one category.  It may have
 * millions, and this takes a third of the time.  *total is the length of all the names so far.
 */
static void
name_levels(const Design *design, const Effect *effect, const char **names, Size *total, int first)
{
	int v = effect->variables[0];
	const Variable *variable = &design->spec->formula.variables[v];
	const char *prefix = psprintf("%s=", predictor_name(variable));
	Size prefix_length = strlen(prefix);

	for (int level = 0, term = first; level < design->learned[v].nlevels; level++)
	{
		const char *label = position_label(design, v, level);
		Size length = strlen(label);
		char *name;

		CHECK_FOR_INTERRUPTS();
		if (!level_has_terms(design, effect, 0, level))
			continue;
		check_name_bytes(*total += prefix_length + length, term, variable);
		names[term++] = name = palloc(prefix_length + length + 1);
		memcpy(name, prefix, prefix_length + 1);
		memcpy(name + prefix_length, label, length + 1);
	}
}

/*
 * Return a palloc'd array with the name of each term, the constant first.  The design must have
 * been laid out.  It is an error if the names are too long in all.
 */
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

		if (!given && !effect->smooth && effect->order == 1 && effect->ncategorical == 1)
		{
			name_levels(design, effect, names, &total, design->first_term[e]);
			continue;
		}
		for (int term = design->first_term[e]; term < design->first_term[e + 1]; term++)
		{
			int number = term - design->first_term[e];

			CHECK_FOR_INTERRUPTS();
			if (given)
				names[term] = list_nth(given, term - 1);
			else if (effect->smooth)
				names[term] = smooth_term_name(design, e, number, &name);
			else
				names[term] = term_name(design, effect, number, &name);
			total += name.len;
			check_name_bytes(total, term, &formula->variables[effect->variables[0]]);
		}
	}
	return names;
}
