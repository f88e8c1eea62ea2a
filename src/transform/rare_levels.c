/*
 * rare_levels.c
 *	  The transform that merges a category's rare levels, and drops a set's.
 *
 * Under the option "min_count", a category's levels with fewer rows become one, OTHER_LEVEL.  Only
 * the last row can show which those are, so the dictionary keeps them all and the rows wait.  The
 * model stores no rare level, and so scoring cannot tell one from a level that training never saw.
 *
 * A level that the data spell as OTHER_LEVEL joins the merged one however common it is, so no two
 * levels have one name.  The level of missing values is never merged.
 */
#include "postgres.h"

#include "transform/rare_levels.h"

#define OTHER_LEVEL "(other)"

static bool
has_min_count(const Variable *variable, const Options *options pg_attribute_unused())
{
	return variable->has_min_count;
}

static bool
is_rare(const Level *level, const Variable *variable, const Options *options)
{
	if (strcmp(level->key, MISSING_LEVEL) == 0)
		return false;
	if (!variable->set && strcmp(level->key, OTHER_LEVEL) == 0)
		return true;
	return level_count_rows(level, options->fit.weights_repeat_rows) < options->min_count;
}

/*
 * Take the rare levels out of "sorted", from category_sort_levels().  If a category had any, put
 * OTHER_LEVEL after the common ones.  This updates the Learned's "nlevels" and "level_of_code".
 */
void
rare_levels_merge(Coder *coder, int v, SortedLevel *sorted)
{
	static const Level other_level = {.key = OTHER_LEVEL};
	const Variable *variable = &coder->variables[v];
	Learned *learned = &coder->learned[v];
	SortedLevel other = {.level = &other_level, .spelling = OTHER_LEVEL};
	int nmet = learned->nlevels;
	int count = 0;
	int position;

	learned->other = NULL;
	for (int i = 0; i < nmet; i++)
	{
		Level *level = list_nth(coder->dictionary->levels[v], sorted[i].level->code);

		if (is_rare(level, variable, coder->options))
		{
			learned->level_of_code[level->code] = LEVEL_NONE;
			learned->other = level->spellings;
			other.weight += sorted[i].weight;
			continue;
		}
		learned->level_of_code[level->code] = count;
		sorted[count++] = sorted[i];
	}
	learned->nlevels = position = count;
	if (variable->set || count == nmet)
		return;

	/* The level of missing values must stay last, so it moves up to make room. */
	if (count > 0 && strcmp(sorted[count - 1].level->key, MISSING_LEVEL) == 0)
	{
		sorted[count] = sorted[--position];
		learned->level_of_code[sorted[count].level->code] = count;
	}
	sorted[position] = other;
	learned->nlevels++;
	for (int code = 0; code < nmet; code++)
	{
		if (learned->level_of_code[code] == LEVEL_NONE)
			learned->level_of_code[code] = position;
	}
}

/* Return the position of OTHER_LEVEL among a category's sorted levels, or -1 if it has none. */
int
rare_levels_position(const Variable *variable, const Learned *learned)
{
	int last = learned->nlevels - 1;

	if (!variable->has_min_count || last < 0)
		return -1;
	last -= strcmp(learned->levels[last], MISSING_LEVEL) == 0;
	return last >= 0 && strcmp(learned->levels[last], OTHER_LEVEL) == 0 ? last : -1;
}

static void
drop_rare_members(Members *members, const Learned *learned)
{
	int count = 0;

	for (int i = 0; i < members->count; i++)
	{
		if (learned->level_of_code[members->spellings[i]->code] != LEVEL_NONE)
			members->spellings[count++] = members->spellings[i];
	}
	members->count = count;
}

/*
 * In training, let one rare level stand for them all, so that they share their features.  A scorer
 * has nothing to do here, since its dictionary has no rare level.
 */
static bool
apply(Coder *coder, const Step *step)
{
	for (int i = 0; i < step->count; i++)
	{
		int v = step->predictors[i];
		const Learned *learned = &coder->learned[v];

		if (!learned->other)
			continue;
		if (coder->variables[v].set)
			drop_rare_members(&coder->members[v], learned);
		else if (learned->level_of_code[coder->spellings[v]->code] ==
				 learned->level_of_code[learned->other->code])
			coder->spellings[v] = learned->other;
	}
	return true;
}

const Transform rare_levels_transform = {
	.is_implied = has_min_count, .needs_all_rows = true, .apply = apply};
