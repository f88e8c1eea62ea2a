/*
 * sets.c
 *	  The transform that turns an array or a tsvector into the levels that it contains.
 *
 * A set's levels are learned, sorted and stored as a category's are, but a row may have any number
 * of them and none is a reference.  An element that is blank, or that means a missing value, is no
 * level.  A set that is itself missing has no elements, if the options let the row be used.
 *
 * In training, "learn" leaves the row's levels in Coder.members.  A scorer asks for them with
 * set_find_levels().
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "input/sql_values.h"
#include "transform/categories.h"
#include "transform/sets.h"

#define ST_SORT sort_integers
#define ST_ELEMENT_TYPE int
#define ST_COMPARE(a, b) (*(a) - *(b))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
is_set(const Variable *variable, const Options *options pg_attribute_unused())
{
	return variable->set != SET_NONE;
}

/* Return the spelling of an element that was not in the dictionary, or NULL if it is no level. */
static pg_noinline Spelling *
learn_element(Coder *coder, int v, const Category *element)
{
	const Variable *variable = &coder->variables[v];

	CHECK_FOR_INTERRUPTS();
	if (category_is_missing(element, variable, variable_rules(variable, &coder->options->text)))
		return NULL;
	return category_learn_value(coder, v, element);
}

/*
 * Find the row's members, and count the row once for each.  If the row spells a level in several
 * ways, the first in byte order counts, so that the order of the elements does not matter.
 */
static void
learn_set(Coder *coder, int v, double weight)
{
	SetElements set = coder->reader->sets[v];
	Spelling **spellings = palloc(set.count * sizeof(Spelling *));
	int count = 0;

	dictionary_look_up_many(coder->dictionary, v, set.items, set.count, spellings);
	for (int i = 0; i < set.count; i++)
	{
		Spelling *spelling = spellings[i] ? spellings[i] : learn_element(coder, v, &set.items[i]);
		int place = spelling ? spelling->level->spellings->place : 0;

		if (spelling && place == 0)
		{
			spellings[count++] = spelling;
			spelling->level->spellings->place = count;
		}
		else if (spelling && spelling != spellings[place - 1] &&
				 strcmp(spelling->text, spellings[place - 1]->text) < 0)
			spellings[place - 1] = spelling;
	}
	for (int i = 0; i < count; i++)
	{
		spellings[i]->level->spellings->place = 0;
		spelling_count_row(spellings[i], weight);
	}
	coder->members[v] = (Members){spellings, count};
}

static void
learn(Coder *coder, const Step *step, double weight)
{
	for (int i = 0; i < step->count; i++)
		learn_set(coder, step->predictors[i], weight);
}

static void
conclude(Coder *coder, const Step *step)
{
	for (int i = 0; i < step->count; i++)
		category_conclude(coder, step->predictors[i]);
}

/* There is nothing to change: the encoder and the scorer take a set's levels themselves. */
static bool
apply(Coder *coder pg_attribute_unused(), const Step *step pg_attribute_unused())
{
	return true;
}

/*
 * In scoring, set *levels to a palloc'd array of the levels in the reader's set, and return how
 * many there are.  They are in ascending order, and each is there once.  Elements that training did
 * not see are left out.
 */
int
set_find_levels(Coder *coder, int v, int **levels)
{
	SetElements set = coder->reader->sets[v];
	Spelling **spellings = palloc(set.count * sizeof(Spelling *));
	int *found = *levels = palloc(set.count * sizeof(int));
	int nfound = 0;
	int count = 0;

	dictionary_look_up_many(coder->dictionary, v, set.items, set.count, spellings);
	for (int i = 0; i < set.count; i++)
	{
		const char *text;

		CHECK_FOR_INTERRUPTS();
		found[nfound] =
			spellings[i] ? spellings[i]->code : category_find_value(coder, v, &set.items[i], &text);
		nfound += found[nfound] >= 0;
	}
	pfree(spellings);
	sort_integers(found, nfound);
	for (int i = 0; i < nfound; i++)
	{
		if (count == 0 || found[i] != found[count - 1])
			found[count++] = found[i];
	}
	return count;
}

/*
 * Return SQL for the sum of the coefficients of a row's levels, in the order in which a scorer adds
 * them.  "coef" is by level, and NaN counts as 0.  It is an error if the set has too many levels,
 * or is one of intervals.
 */
char *
set_sum_sql(const PredictorSql *sql, const double *coef)
{
	const Learned *learned = sql->learned;
	StringInfoData sum;

	/* A level counts a year as 365.25 days, but SQL compares intervals as if it had 360. */
	if (sql->variable->kind == KIND_INTERVAL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("set \"%s\" of intervals cannot be written as SQL", sql->variable->name),
				errhint("Score with the model itself, or train on an array of their seconds."));
	if (learned->nlevels > MAX_EXPORTED_ELEMENTS)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("set \"%s\" has too many elements to be written as SQL", sql->variable->name),
			errdetail("It has %d, and the limit is %d.", learned->nlevels, MAX_EXPORTED_ELEMENTS),
			errhint("Score with the model itself, or join its coefficients to the elements."));
	initStringInfo(&sum);
	appendStringInfo(&sum, "(%s", sql_constant(0));
	for (int i = 0; i < learned->nlevels; i++)
	{
		if (!isnan(coef[i]) && coef[i] != 0)
			appendStringInfo(
				&sum, "\n  + CASE WHEN %s THEN %s ELSE 0 END",
				sql_set_contains(sql->variable, learned->levels[i], &sql->options->text),
				sql_constant(coef[i]));
	}
	appendStringInfoChar(&sum, ')');
	return sum.data;
}

static void
to_sql(PredictorSql *sql)
{
	if (sql->learned->nlevels == 0)
		return;
	sql->refused =
		sql_set_has_separator(sql->variable, sql->learned->levels[0], &sql->options->text);
	sql->refusal = sql_error(
		psprintf("an element of set \"%s\" contains the character U+0001: ", sql->variable->name),
		sql_column(sql->variable));
}

static void
read_json(JsonbContainer *object, const Options *options pg_attribute_unused(), Learned *learned)
{
	category_read_levels(object, learned);
}

const Transform set_transform = {.is_implied = is_set,
								 .only_checks = true,
								 .learn = learn,
								 .conclude = conclude,
								 .apply = apply,
								 .to_sql = to_sql,
								 .write = category_write_levels,
								 .read = read_json};
