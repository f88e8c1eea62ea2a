/*
 * shrunk_levels.c
 *	  The transform that turns a category in s() into the position of its level.
 *
 * It differs from a plain category in what it tolerates.  A missing value is a level, and a level
 * that training never saw has no effect.  A column such as a key, in which nearly every row with a
 * value has its own level, is "idle": it gets no levels, and so no terms.
 *
 * Under the option "min_count", a key's levels are merged as rare ones instead, unless they are too
 * long to keep.
 *
 * Only the last row can show whether a column is idle, and a key's levels need not fit in memory.
 * So once they are too many or too long to be terms, further levels are only counted, with a
 * HyperLogLog sketch.  Its estimate depends on the set of levels, and not on their order.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "lib/hyperloglog.h"

#include "base/notices.h"
#include "rows/pool.h"
#include "transform/categories.h"

/* A category with more levels for each row than this cannot tell anything about other rows. */
#define IDLE_LEVELS_PER_ROW 0.9

/*
 * The most that one category's spellings may take, besides BYTES_PER_NAME for each level.  It is
 * well below the limit for all of them, so that a table can have several columns of free text.
 */
#define MAX_SPELLINGS_MB 2

/* The sketch has 2 to this power registers of one byte, for a standard error of 0.8%. */
#define SKETCH_BITS 14

static bool
is_shrunk(const Variable *variable, const Options *options pg_attribute_unused())
{
	return variable->smooth && variable->categorical;
}

static void
sketch_level(hyperLogLogState *sketch, const char *key)
{
	if (strcmp(key, MISSING_LEVEL) != 0)
		addHyperLogLog(sketch, hash_bytes((const unsigned char *) key, (int) strlen(key)));
}

/* Return a sketch of the levels that the dictionary has for a variable, in its memory. */
static hyperLogLogState *
begin_sketch(Dictionary *dictionary, int v)
{
	hyperLogLogState *sketch = key_table_allocate(&dictionary->table, sizeof(hyperLogLogState));
	MemoryContext caller = MemoryContextSwitchTo(dictionary->table.context);
	ListCell *cell;

	initHyperLogLog(sketch, SKETCH_BITS);
	MemoryContextSwitchTo(caller);
	dictionary->table.bytes += sketch->arrSize;
	foreach (cell, dictionary->levels[v])
		sketch_level(sketch, ((const Level *) lfirst(cell))->key);
	return sketch;
}

static bool
has_long_spellings(const Coder *coder, int v)
{
	return coder->learned[v].spelling_bytes >
		   ((Size) MAX_SPELLINGS_MB << 20) + (Size) category_count_met(coder, v) * BYTES_PER_NAME;
}

/*
 * May the dictionary take another level of this category?  One that looks like a key so far must
 * leave half of the memory for levels to the other columns.
 */
static bool
has_room_for_level(const Coder *coder, int v)
{
	const Learned *learned = &coder->learned[v];

	if (learned->nlevels > pgfit_max_sparse_terms || has_long_spellings(coder, v))
		return false;
	return learned->nlevels <= pgfit_max_terms ||
		   learned->nlevels <= IDLE_LEVELS_PER_ROW * (double) learned->nvalues ||
		   coder->dictionary->table.bytes <= budget_pinned_limit() / 2;
}

/* Learn from a row whose category is missing or has a spelling that the dictionary lacks. */
static pg_noinline void
learn_unfamiliar(Coder *coder, int v, double weight)
{
	Learned *learned = &coder->learned[v];
	const Category *category = &coder->reader->categories[v];
	double order;

	if (coder->reader->missing[v])
	{
		category_learn(coder, v, weight);
		return;
	}
	learned->nvalues++;
	if (!learned->sketch)
	{
		learned->spelling_bytes += category->form == CATEGORY_TEXT ? category->length : 0;
		if (has_room_for_level(coder, v))
		{
			category_learn(coder, v, weight);
			return;
		}
		learned->sketch = begin_sketch(coder->dictionary, v);
	}
	sketch_level(learned->sketch,
				 level_key(category_spelling(category, &coder->variables[v], &order),
						   &coder->options->text));
}

static void
learn(Coder *coder, const Step *step, double weight)
{
	for (int i = 0; i < step->count; i++)
	{
		int v = step->predictors[i];

		if (unlikely(!coder->spellings[v]))
			learn_unfamiliar(coder, v, weight);
		else
		{
			coder->learned[v].nvalues++;
			category_learn(coder, v, weight);
		}
	}
}

static bool
is_idle(const Coder *coder, int v)
{
	const Learned *learned = &coder->learned[v];
	double nlevels = category_count_met(coder, v);

	if (learned->sketch)
		nlevels = estimateHyperLogLog(learned->sketch);
	else if (coder->variables[v].has_min_count)
		return false;
	else if (dictionary_find_level(coder->dictionary, v, MISSING_LEVEL))
		nlevels--;
	return nlevels > IDLE_LEVELS_PER_ROW * (double) learned->nvalues;
}

static void
count_rows_at_levels(Learned *learned, const List *levels, bool weights_repeat_rows)
{
	ListCell *cell;

	learned->rows_at = palloc0(learned->nlevels * sizeof(double));
	foreach (cell, levels)
	{
		const Level *level = lfirst(cell);

		learned->rows_at[learned->level_of_code[level->code]] +=
			level_count_rows(level, weights_repeat_rows);
	}
}

static NORETURN void
report_long_spellings(const Variable *variable)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the levels of column \"%s\" take more than %d MB", variable->name,
				   MAX_SPELLINGS_MB),
			errhint("%s, or shorten its levels.", advise_leaving_out(variable)));
}

static NORETURN void
report_lost_levels(const Variable *variable)
{
	ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("the levels of column \"%s\" do not fit in pgfit.work_mem", variable->name),
			errhint("%s, or raise pgfit.work_mem.", advise_leaving_out(variable)));
}

static void
conclude(Coder *coder, const Step *step)
{
	const char *idle_names = NULL;
	bool some_are_text = false;
	int nidle = 0;

	for (int i = 0; i < step->count; i++)
	{
		int v = step->predictors[i];
		Learned *learned = &coder->learned[v];

		learned->is_idle = is_idle(coder, v);
		if (learned->is_idle)
		{
			some_are_text |= coder->variables[v].kind == KIND_TEXT;
			learned->nlevels = 0;
			learned->shares = palloc(0);
			idle_names = nidle++ > 0 ? psprintf("%s, \"%s\"", idle_names, coder->variables[v].name)
									 : psprintf("\"%s\"", coder->variables[v].name);
			continue;
		}
		if (has_long_spellings(coder, v))
			report_long_spellings(&coder->variables[v]);
		if (learned->sketch && learned->nlevels <= pgfit_max_sparse_terms)
			report_lost_levels(&coder->variables[v]);
		category_conclude(coder, v);
		count_rows_at_levels(learned, coder->dictionary->levels[v],
							 coder->options->fit.weights_repeat_rows);
	}
	if (nidle > 0 && coder->gives_notices && notice_count(NOTICE_IDLE_CATEGORY, nidle))
		notice_explain(
			NOTICE_IDLE_CATEGORY,
			psprintf("Nearly every value is a level of its own in %s %s.",
					 nidle > 1 ? "columns" : "column", idle_names),
			some_are_text
				? "For free text, use to_tsvector() of it from a subquery, as a plain term in a fit with the option \"l2\"."
				: NULL);
}

static bool
apply(Coder *coder, const Step *step)
{
	StaticAssertStmt(NO_POSITION == -1, "a level that is not found must have no position");
	for (int i = 0; i < step->count; i++)
	{
		int v = step->predictors[i];
		const Learned *learned = &coder->learned[v];
		const Spelling *spelling = coder->spellings[v];
		const char *unseen;

		if (unlikely(learned->is_idle))
			coder->levels[v] = NO_POSITION;
		else if (unlikely(!spelling))
			coder->levels[v] = category_find_unfamiliar(coder, v, &unseen);
		else
			coder->levels[v] =
				learned->level_of_code ? learned->level_of_code[spelling->code] : spelling->code;
	}
	return true;
}

const Transform shrunk_levels_transform = {.is_implied = is_shrunk,
										   .needs_all_rows = true,
										   .learn = learn,
										   .conclude = conclude,
										   .apply = apply,
										   .to_sql = category_to_sql,
										   .write = category_write,
										   .read = category_read};
