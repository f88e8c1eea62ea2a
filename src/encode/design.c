/*
 * design.c
 *	  A formula's terms, once the data has shown its levels and the lengths of its arrays.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "encode/design.h"

/* A model holds each level's text several times, and once more for each term of an interaction. */
#define MAX_NAME_BYTES (32 << 20)

/* The terms in each cell.  Counts are doubles until they are known to be within the limit. */
double
design_effect_width(const Design *design, const Effect *effect)
{
	double width = 1;

	for (int i = 0; i < effect->order; i++)
		width *= design->domains[effect->variables[i]].width;
	return width;
}

/* How many of a variable's levels have terms in an effect; 1 if it has no levels to have. */
static int
coded_levels(const Design *design, const Effect *effect, int position)
{
	int v = effect->variables[position];
	int nlevels = design->domains[v].nlevels;

	if (!design->spec->formula.variables[v].categorical)
		return 1;
	return effect->all_levels[position] ? nlevels : Max(nlevels - 1, 0);
}

static double
effect_terms(const Design *design, const Effect *effect)
{
	double count = design_effect_width(design, effect);

	for (int i = 0; i < effect->order; i++)
		count *= coded_levels(design, effect, i);
	return count;
}

/* The terms that the user sees. */
double
design_count_terms(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	double count = formula->intercept;

	for (int e = 0; e < formula->neffects; e++)
		count += effect_terms(design, &formula->effects[e]);
	return count;
}

void
design_lay_out(Design *design)
{
	const Formula *formula = &design->spec->formula;

	design->first_term = palloc((formula->neffects + 1) * sizeof(int));
	design->first_term[0] = 1;
	for (int e = 0; e < formula->neffects; e++)
		design->first_term[e + 1] =
			design->first_term[e] + (int) effect_terms(design, &formula->effects[e]);
	design->nterms = design->first_term[formula->neffects];
}

/* The first term of the cell with these levels, by variable; or -1 if it has no terms. */
int
design_cell_term(const Design *design, int effect_number, const int *levels)
{
	const Effect *effect = &design->spec->formula.effects[effect_number];
	int stride = (int) design_effect_width(design, effect);
	int term = design->first_term[effect_number];

	if (term == design->first_term[effect_number + 1])
		return -1;
	for (int i = 0; i < effect->order; i++)
	{
		int v = effect->variables[i];
		int reference = design->domains[v].reference;

		if (!design->spec->formula.variables[v].categorical)
			continue;
		if (!effect->all_levels[i] && levels[v] == reference)
			return -1;
		term += stride * (levels[v] - (!effect->all_levels[i] && levels[v] > reference));
		stride *= coded_levels(design, effect, i);
	}
	return term;
}

static char *
term_name(const Design *design, const Effect *effect, int number, StringInfo name)
{
	int width = (int) design_effect_width(design, effect);
	int element = number % width;
	int cell = number / width;

	resetStringInfo(name);
	for (int i = 0; i < effect->order; i++)
	{
		const Variable *variable = &design->spec->formula.variables[effect->variables[i]];
		const Domain *domain = &design->domains[effect->variables[i]];

		appendStringInfo(name, "%s%s", i > 0 ? ":" : "", variable->name);
		if (variable->kind == KIND_ARRAY)
		{
			appendStringInfo(name, "[%d]", element % domain->width + 1);
			element /= domain->width;
		}
		else if (variable->categorical)
		{
			int count = Max(coded_levels(design, effect, i), 1);
			int level = cell % count;

			cell /= count;
			level += !effect->all_levels[i] && level >= domain->reference;
			appendStringInfo(name, "=%s",
							 domain->levels[level][0] ? domain->levels[level] : "(missing)");
		}
	}
	return pstrdup(name->data);
}

/* Refuse levels or terms whose texts take too many bytes, the last of them for this variable. */
void
check_name_bytes(Size bytes, const Variable *variable)
{
	if (bytes > MAX_NAME_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the names of the terms take more than %d MB", MAX_NAME_BYTES >> 20),
				errdetail("The last is for column \"%s\".", variable->name),
				errhint("Shorten the levels, or leave the column out."));
}

const char **
design_term_names(const Design *design)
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
