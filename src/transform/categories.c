/*
 * categories.c
 *	  The transform that turns a category into one of its levels.
 *
 * In training, the dictionary gives levels their codes in the order in which they arrive, and they
 * are sorted only by conclude().  A scorer fills its dictionary in the sorted order, so there a
 * level's code is also its position in Learned.levels.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"

#include "base/datums.h"
#include "base/encoding.h"
#include "base/notices.h"
#include "base/pages.h"
#include "base/settings.h"
#include "input/members.h"
#include "input/sql_values.h"
#include "transform/categories.h"
#include "transform/rare_levels.h"
#include "transform/sql_combination.h"
#include "transform/sql_tables.h"

/* Sorted levels lie anywhere in memory, so they are fetched this far ahead of their use. */
#define PREFETCH_LEVELS 8

static bool
is_category(const Variable *variable, const Options *options pg_attribute_unused())
{
	return variable->categorical && !variable->smooth && !variable->set;
}

/*
 * Must the model store each level's share of the training weight?  It must if scoring can meet
 * LEVEL_AVERAGE, which stands in for an unseen level if the options say so, and for a missing
 * category that is to be imputed but was never missing in training.
 */
bool
category_needs_shares(const Options *options)
{
	return options->unseen == UNSEEN_AVERAGE || options->nulls == NULLS_IMPUTE;
}

/*
 * Find or add a spelling and its level, as dictionary_add() does, then update the variable's count
 * of levels and set coder->grown.  It is an error if the spellings take too many bytes in all.
 */
Spelling *
category_learn_spelling(Coder *coder, int variable, const Category *category, const char *spelling,
						double order)
{
	Spelling *entry = dictionary_add(coder->dictionary, variable, category, spelling, order);

	/* Under "min_count" all the levels may yet be merged, so the limits count only one. */
	coder->learned[variable].nlevels =
		coder->variables[variable].has_min_count ? 1 : category_count_met(coder, variable);
	coder->grown = &coder->variables[variable];
	check_name_bytes(coder->dictionary->text_bytes, coder->dictionary->nspellings, coder->grown);
	return entry;
}

/* Add a category that the dictionary does not have, and return its spelling. */
Spelling *
category_learn_value(Coder *coder, int variable, const Category *category)
{
	const char *spelling;
	double order;

	/* A text may be as long as a gigabyte, so check before making any copy. */
	if (category->form == CATEGORY_TEXT)
		check_name_bytes(coder->dictionary->text_bytes + category->length,
						 coder->dictionary->nspellings, &coder->variables[variable]);
	spelling = category_spelling(category, &coder->variables[variable], &order);
	return category_learn_spelling(coder, variable, category, spelling, order);
}

/*
 * Add the reader's present category of this variable, which dictionary_look_up() did not find, and
 * return its spelling.  A missing value gets MISSING_LEVEL, which sorts last.
 */
Spelling *
category_learn_new(Coder *coder, int variable)
{
	if (coder->reader->missing[variable])
		return category_learn_spelling(coder, variable, NULL, MISSING_LEVEL, DBL_MAX);
	return category_learn_value(coder, variable, &coder->reader->categories[variable]);
}

/*
 * Do as category_learn() does, for some rows' categories of one variable, none of which is missing.
 * "spellings" is from dictionary_look_up_many(), and is completed.  NULL stands for weights of 1.
 */
void
category_learn_many(Coder *coder, int variable, const Category *categories, const double *weights,
					int count, Spelling **spellings)
{
	for (int i = 0; i < count; i++)
	{
		/* Sorted rows repeat a new value, and learning it again would spell it again. */
		if (unlikely(!spellings[i]))
			spellings[i] = i > 0 && categories_equal(&categories[i], &categories[i - 1])
							   ? spellings[i - 1]
							   : category_learn_value(coder, variable, &categories[i]);
		spelling_count_row(spellings[i], weights ? weights[i] : 1);
	}
}

static void
learn(Coder *coder, const Step *step, double weight)
{
	for (int i = 0; i < step->count; i++)
		category_learn(coder, step->predictors[i], weight);
}

/*
 * Total the weights of a level's spellings, and choose the commonest spelling to name it.  A tie
 * goes to the first in byte order, so that the order of the rows does not matter.
 */
static SortedLevel
summarize_level(const Coder *coder, const Variable *variable, const Level *level)
{
	const Spelling *commonest = level->spellings;
	const Spelling *runner_up = NULL;
	SortedLevel sorted = {.level = level, .utf8_key = portable_text(level->key)};

	sorted.weight = commonest->weight;
	for (const Spelling *spelling = commonest->next; spelling; spelling = spelling->next)
	{
		const Spelling *loser = spelling;

		sorted.weight += spelling->weight;
		if (spelling->count > commonest->count ||
			(spelling->count == commonest->count && strcmp(spelling->text, commonest->text) < 0))
		{
			loser = commonest;
			commonest = spelling;
		}
		if (!runner_up || loser->count > runner_up->count)
			runner_up = loser;
	}
	sorted.spelling = commonest->text;

	if (runner_up && coder->gives_notices && notice_count(NOTICE_MERGED_SPELLINGS, 1))
		notice_detail(NOTICE_MERGED_SPELLINGS,
					  psprintf("In column \"%s\", \"%s\" is taken as \"%s\".", variable->name,
							   runner_up->text, commonest->text));
	return sorted;
}

/*
 * Return a palloc'd array of all a variable's levels, in an order that depends neither on the order
 * of the rows nor on a locale or an encoding.  If coder->gives_notices is set, this also counts the
 * notice about merged spellings.
 */
SortedLevel *
category_sort_levels(const Coder *coder, int variable)
{
	const List *levels = coder->dictionary->levels[variable];
	SortedLevel *sorted =
		pages_allocate_large(CurrentMemoryContext, list_length(levels) * sizeof(SortedLevel));

	for (int i = 0; i < list_length(levels); i++)
	{
		CHECK_FOR_INTERRUPTS();
		sorted[i] = summarize_level(coder, &coder->variables[variable], list_nth(levels, i));
	}
	return levels_sort(sorted, list_length(levels));
}

/*
 * Return the spelling that rows would have for a level that an option names.  For a numeric
 * variable "1.0" becomes "1", and a name that is not a number is an error.
 */
const char *
category_named_spelling(const Variable *variable, const char *name)
{
	Category category = category_parse(name, (int) strlen(name), variable);
	double order;

	return category_spelling(&category, variable, &order);
}

/*
 * Return the position in "sorted", from category_sort_levels(), of the level that an option names;
 * or -1 if there is no such level.
 */
int
category_find_named(const Coder *coder, int variable, const SortedLevel *sorted, const char *name)
{
	const char *key = level_key(category_named_spelling(&coder->variables[variable], name),
								&coder->options->text);

	for (int i = 0; i < coder->learned[variable].nlevels; i++)
	{
		if (strcmp(sorted[i].level->key, key) == 0)
			return i;
	}
	return -1;
}

/* Return the position of the reference level: the one that the options name, or else the first. */
static int
choose_reference(const Coder *coder, int v, const SortedLevel *sorted)
{
	const Variable *variable = &coder->variables[v];
	int reference =
		variable->reference ? category_find_named(coder, v, sorted, variable->reference) : 0;

	if (reference < 0 && coder->gives_notices && notice_count(NOTICE_ABSENT_REFERENCE, 1))
		notice_detail(NOTICE_ABSENT_REFERENCE, psprintf("Column \"%s\" has no level \"%s\".",
														variable->name, variable->reference));
	return Max(reference, 0);
}

/* Sort and name a category's levels, in the current memory context, and choose the reference. */
void
category_conclude(Coder *coder, int v)
{
	Learned *learned = &coder->learned[v];
	SortedLevel *sorted = category_sort_levels(coder, v);
	double total = 0;

	learned->nlevels = category_count_met(coder, v);
	learned->level_of_code = palloc(learned->nlevels * sizeof(int));
	for (int i = 0; i < learned->nlevels; i++)
		learned->level_of_code[sorted[i].level->code] = i;
	if (coder->variables[v].has_min_count)
		rare_levels_merge(coder, v, sorted);

	learned->levels = palloc(learned->nlevels * sizeof(char *));
	learned->reference = choose_reference(coder, v, sorted);
	for (int i = 0; i < learned->nlevels; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (i + PREFETCH_LEVELS < learned->nlevels)
		{
			__builtin_prefetch(sorted[i + PREFETCH_LEVELS].spelling);
			__builtin_prefetch(&sorted[i + PREFETCH_LEVELS].level->code);
		}
		learned->levels[i] = level_label(
			sorted[i].spelling, variable_rules(&coder->variables[v], &coder->options->text));
		total += sorted[i].weight;
	}
	learned->uses_shares = category_needs_shares(coder->options) && !coder->variables[v].set;
	if (learned->uses_shares || category_keeps_shares(&coder->variables[v], learned))
	{
		learned->shares = palloc(learned->nlevels * sizeof(double));
		for (int i = 0; i < learned->nlevels; i++)
			learned->shares[i] = sorted[i].weight / total;
	}
	pfree(sorted);
}

static void
conclude(Coder *coder, const Step *step)
{
	for (int i = 0; i < step->count; i++)
		category_conclude(coder, step->predictors[i]);
}

/*
 * In scoring, return the code of the level of a category that the dictionary does not have; or -1
 * if training never saw that level.  A new spelling of a known level is remembered, up to the
 * dictionary's limit.  *spelling is set for use in a message.
 */
int
category_find_value(Coder *coder, int variable, const Category *category, const char **spelling)
{
	Dictionary *dictionary = coder->dictionary;
	const Level *level;
	double order;

	*spelling = category_spelling(category, &coder->variables[variable], &order);
	level = dictionary_find_level(dictionary, variable, *spelling);
	if (level && dictionary->nspellings < dictionary->spelling_limit)
		dictionary_add(dictionary, variable, category, *spelling, order);
	return level ? level->code : -1;
}

/* Call category_find_value() for the reader's present category of this variable. */
int
category_find_code(Coder *coder, int variable, const char **spelling)
{
	return category_find_value(coder, variable, &coder->reader->categories[variable], spelling);
}

/* Raise the error that the option "unseen" asks for. */
static NORETURN void
report_unseen_level(const Variable *variable, const char *spelling)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("column \"%s\" has the level \"%s\", which training never saw", variable->name,
			   spelling),
		errhint("Filter such rows out, or train with the option \"unseen\" set to \"average\"."));
}

/*
 * In scoring, return the level of the reader's category, which is missing or has a new spelling.
 * If the model has no level for it, return -1, and set *unseen to its spelling unless it is
 * missing.  The option "unseen" may make an unseen level an error instead.
 */
int
category_find_unfamiliar(Coder *coder, int variable, const char **unseen)
{
	int code;

	if (coder->reader->missing[variable])
	{
		const Level *level = dictionary_find_level(coder->dictionary, variable, MISSING_LEVEL);

		return level ? level->code : -1;
	}
	code = category_find_code(coder, variable, unseen);
	if (code < 0)
		code = rare_levels_position(&coder->variables[variable], &coder->learned[variable]);
	if (code < 0 && coder->options->unseen == UNSEEN_ERROR)
		report_unseen_level(&coder->variables[variable], *unseen);
	return code;
}

/*
 * Return the level with which to score a category that is missing or has a new spelling.  This may
 * be LEVEL_AVERAGE, or LEVEL_NONE if the row is to have no score.
 */
static pg_noinline int
find_unfamiliar_level(Coder *coder, int v)
{
	const char *name = coder->variables[v].name;
	const char *spelling = NULL;
	int code = category_find_unfamiliar(coder, v, &spelling);

	if (code >= 0)
		return code;
	if (coder->reader->missing[v] || coder->options->unseen == UNSEEN_AVERAGE)
		return LEVEL_AVERAGE;
	if (notice_count(NOTICE_UNSEEN_LEVEL, 1))
		notice_detail(
			NOTICE_UNSEEN_LEVEL,
			psprintf("Column \"%s\" has the level \"%s\"%s.", name, spelling,
					 coder->variables[v].absorbed ? ", which may have been dropped" : ""));
	return LEVEL_NONE;
}

/* Set each category's level.  Returns false if one is unseen and the row is to have no score. */
static bool
apply(Coder *coder, const Step *step)
{
	Spelling *const *spellings = coder->spellings;
	int *levels = coder->levels;

	for (int i = 0, count = step->count; i < count; i++)
	{
		int v = step->predictors[i];

		if (likely(spellings[v]))
			levels[v] = spellings[v]->code;
		else if ((levels[v] = find_unfamiliar_level(coder, v)) == LEVEL_NONE)
			return false;
	}
	return true;
}

/*
 * Describe the category's levels in SQL, and refuse any other value unless it joins the rare
 * levels, is averaged or, in s(), has no effect.
 */
void
category_to_sql(PredictorSql *sql)
{
	const Variable *variable = sql->variable;
	const Learned *learned = sql->learned;
	const TextRules *rules = &sql->options->text;
	int count = learned->nlevels;
	bool takes_unseen = variable->smooth ? sql->options->unseen != UNSEEN_ERROR
										 : sql->options->unseen == UNSEEN_AVERAGE;
	int other = rare_levels_position(variable, learned);
	const char *known;

	StaticAssertStmt(NO_POSITION == LEVEL_AVERAGE, "one number must stand for any unseen level");
	sql->missing_level = LEVEL_AVERAGE;
	if (count > 0 && strcmp(learned->levels[count - 1], MISSING_LEVEL) == 0)
		sql->missing_level = --count;
	if (other >= 0)
		count = other;

	/* A missing value needs no test of its own if it fares as an unseen level does. */
	if (missing_rule(sql->options, variable, true) == NULLS_IMPUTE &&
		(count < learned->nlevels || !takes_unseen))
		sql->is_missing = sql_is_missing(variable, rules);
	sql->key = variable_is_combination(variable)
				   ? sql_combination_key(variable, learned->levels, count, rules)
				   : sql_level_key(variable, learned->levels, count, rules);
	for (int i = 0; i < count; i++)
		sql->literals =
			lappend(sql->literals, sql_level_literal(variable, learned->levels[i], rules));

	sql->otherwise = takes_unseen || variable->smooth ? LEVEL_AVERAGE : LEVEL_NONE;
	if (other >= 0)
		sql->otherwise = other;
	if (takes_unseen || other >= 0)
		return;
	known = sql_in_list(sql->key, sql->literals);
	if (sql->is_missing)
		known = psprintf("%s OR %s", sql->is_missing, known);
	sql->refused = psprintf("NOT (%s)", known);
	sql->refusal = "NULL";
	if (sql->options->unseen == UNSEEN_ERROR)
		sql->refusal = sql_error(
			psprintf("column \"%s\" has a level that training never saw: ", variable->name),
			variable_is_combination(variable) ? sql->key : sql_column(variable));
}

/* Return an integer expression for the slot of a category that category_to_sql() has described. */
char *
category_slot_sql(const PredictorSql *sql)
{
	int count = list_length(sql->literals);
	List *keys = NIL;
	char *slot;

	for (int i = 0; i < count && sql_key_is_level_key(sql->variable); i++)
		keys = lappend(keys, level_key(sql->learned->levels[i], &sql->options->text));
	slot = psprintf(
		"COALESCE(%s, %d)",
		keys ? sql_text_index(sql->key, keys) : sql_literal_index(sql->key, sql->literals), count);
	if (!sql->is_missing)
		return slot;
	return psprintf("CASE WHEN %s THEN %d ELSE %s END", sql->is_missing, count + 1, slot);
}

/* Write a placeholder for the levels.  They may be millions, so design_to_json() fills them in. */
void
category_write_levels(StringInfo json, const Learned *learned pg_attribute_unused())
{
	appendStringInfoString(json, ",\"levels\":[]");
}

/* The "write" method of a transform whose predictors have levels. */
void
category_write(StringInfo json, const Learned *learned)
{
	appendStringInfo(json, ",\"reference\":%d", learned->reference + 1);
	category_write_levels(json, learned);
	if (learned->uses_shares)
		json_numbers(json, "shares", learned->shares, learned->nlevels);
}

/* Read just the levels that category_write() wrote. */
void
category_read_levels(JsonbContainer *object, Learned *learned)
{
	JsonbContainer *levels = as_array(member_find(object, "levels"), "levels");
	JsonbIterator *iterator = JsonbIteratorInit(levels);
	JsonbValue level;

	learned->nlevels = (int) JsonContainerSize(levels);
	if (learned->nlevels > MAX_SPARSE_TERMS_LIMIT + 1)
		report_malformed_model("It has too many levels.");
	learned->levels = palloc(learned->nlevels * sizeof(char *));
	JsonbIteratorNext(&iterator, &level, true);
	for (int i = 0; i < learned->nlevels; i++)
	{
		CHECK_FOR_INTERRUPTS();
		JsonbIteratorNext(&iterator, &level, true);
		learned->levels[i] = as_string(&level, "levels");
	}
}

/* The "read" method that goes with category_write(). */
void
category_read(JsonbContainer *object, const Options *options, Learned *learned)
{
	category_read_levels(object, learned);
	learned->reference =
		as_integer(member_find(object, "reference"), "reference", 1, Max(learned->nlevels, 1)) - 1;

	/* A level in s() is never averaged. */
	learned->uses_shares = category_needs_shares(options) && !member_flag(object, "smooth");
	if (learned->uses_shares)
		learned->shares = member_numbers(object, "shares", learned->nlevels);
}

const Transform category_transform = {.function = "factor",
									  .makes_category = true,
									  .is_implied = is_category,
									  .learn = learn,
									  .conclude = conclude,
									  .apply = apply,
									  .to_sql = category_to_sql,
									  .write = category_write,
									  .read = category_read};
