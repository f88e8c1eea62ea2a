/*
 * export.c
 *	  A model as a SQL expression that needs no extension.
 *
 * The expression is one CASE.  Its arms do what scorer_read() does about missing values, lengths
 * of arrays and unseen levels, and its ELSE is the score.  That adds the same products in the same
 * order as scorer.h lays down, so it agrees even where large terms cancel; the lanes also keep the
 * parse tree shallow.  There is no sub-select, so a generated column or an index can use it.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"
#include "utils/memutils.h"

#include "report/export.h"
#include "input/sql_values.h"

/* The text repeats levels, names and whole scores, so it can be far larger than the model. */
#define MAX_EXPORT_MB 128

/* How a categorical predictor is spelled in SQL. */
typedef struct LevelSql
{
	const char *key;
	const char *is_missing;
	List *literals;	   /* by level, but for the one below */
	int missing_level; /* or LEVEL_AVERAGE if training saw no missing value */
} LevelSql;

typedef struct Exporter
{
	const Scorer *scorer;
	const Design *design;
	const Formula *formula;
	const Options *options;
	LevelSql *levels; /* by predictor */
} Exporter;

/* One slot of one score, and the levels that the enclosing CASEs have settled. */
typedef struct Slot
{
	int score;
	int effect;
	int element;
	int *levels;
} Slot;

static void append_weight(StringInfo sql, const Exporter *exporter, Slot *slot, int position);

static void
check_progress(void)
{
	CHECK_FOR_INTERRUPTS();
	if (MemoryContextMemAllocated(CurrentMemoryContext, false) > (Size) MAX_EXPORT_MB * 1024 * 1024)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("writing the model as SQL takes more than %d MB", MAX_EXPORT_MB),
				errhint("Shorten its levels and the option \"missing\", or use fewer terms."));
}

static LevelSql
describe_levels(const Variable *variable, const Domain *domain, const TextRules *rules)
{
	LevelSql sql = {sql_level_key(variable, domain->levels, domain->nlevels, rules),
					sql_is_missing(variable, rules), NIL, LEVEL_AVERAGE};
	int count = domain->nlevels;

	if (count > 0 && strcmp(domain->levels[count - 1], MISSING_LEVEL) == 0)
		sql.missing_level = --count;
	for (int i = 0; i < count; i++)
		sql.literals = lappend(sql.literals, sql_level_literal(variable, domain->levels[i], rules));
	return sql;
}

static Exporter
exporter_create(const Scorer *scorer)
{
	const Design *design = &scorer->model->design;
	const Formula *formula = &design->spec->formula;
	Exporter exporter = {scorer, design, formula, &design->spec->options,
						 palloc0(formula->npredictors * sizeof(LevelSql))};

	for (int i = 0; i < formula->ncategorical; i++)
	{
		int v = formula->categorical[i];

		check_progress();
		exporter.levels[v] =
			describe_levels(&formula->variables[v], &design->domains[v], &exporter.options->text);
	}
	return exporter;
}

static void
append_guard(StringInfo sql, const char *condition, const char *result)
{
	check_progress();
	appendStringInfo(sql, "\nWHEN %s THEN %s", condition, result);
}

static void
guard_missing(StringInfo sql, const Exporter *exporter, int v)
{
	const Variable *variable = &exporter->formula->variables[v];
	const Options *options = exporter->options;
	const char *is_missing = sql_is_missing(variable, &options->text);

	/* A NULL number makes the sum NULL by itself, if no error comes first and there is a sum. */
	bool propagates = !variable->categorical && variable->kind != KIND_ARRAY &&
					  options->unseen != UNSEEN_ERROR &&
					  exporter->scorer->model->status != FIT_ONE_CLASS;

	if (options->nulls == NULLS_ERROR)
		append_guard(
			sql, is_missing,
			sql_error(psprintf("column \"%s\" has a missing value: ", variable->name), is_missing));
	else if (!propagates && (options->nulls == NULLS_SKIP || v >= exporter->formula->npredictors))
		append_guard(sql, is_missing, "NULL");
}

static void
guard_length(StringInfo sql, const Exporter *exporter, int v)
{
	const Variable *variable = &exporter->formula->variables[v];
	int width = exporter->design->domains[v].width;
	const char *length = psprintf("pg_catalog.cardinality(%s)", sql_column(variable));

	append_guard(
		sql, psprintf("%s <> %d", length, width),
		sql_error(psprintf("array \"%s\" must have %d elements, not ", variable->name, width),
				  length));
}

static void
guard_unseen(StringInfo sql, const Exporter *exporter, int v)
{
	const Variable *variable = &exporter->formula->variables[v];
	const LevelSql *levels = &exporter->levels[v];
	const char *known = sql_in_list(levels->key, levels->literals);
	const char *result = "NULL";

	if (exporter->options->nulls == NULLS_IMPUTE)
		known = psprintf("%s OR %s", levels->is_missing, known);
	if (exporter->options->unseen == UNSEEN_ERROR)
		result = sql_error(
			psprintf("column \"%s\" has a level that training never saw: ", variable->name),
			sql_column(variable));
	append_guard(sql, psprintf("NOT (%s)", known), result);
}

static char *
guards_sql(const Exporter *exporter)
{
	const Formula *formula = exporter->formula;
	StringInfoData sql;

	initStringInfo(&sql);
	for (int v = 0; v < formula->ninputs; v++)
		guard_missing(&sql, exporter, v);
	for (int i = 0; i < formula->narrays; i++)
		guard_length(&sql, exporter, formula->arrays[i]);
	for (int i = 0; i < formula->ncategorical && exporter->options->unseen != UNSEEN_AVERAGE; i++)
		guard_unseen(&sql, exporter, formula->categorical[i]);
	return sql.data;
}

/* The weight, once the predictor at this position of the effect is known to have this level. */
static void
append_weight_at_level(StringInfo sql, const Exporter *exporter, Slot *slot, int position,
					   int level)
{
	const Effect *effect = &exporter->formula->effects[slot->effect];
	int v = effect->variables[position];

	slot->levels[v] = level;
	if (!effect->all_levels[position] && level == exporter->design->domains[v].reference)
		appendStringInfoChar(sql, '0');
	else
		append_weight(sql, exporter, slot, position + 1);
}

static void
append_weight_by_level(StringInfo sql, const Exporter *exporter, Slot *slot, int position)
{
	const LevelSql *levels =
		&exporter->levels[exporter->formula->effects[slot->effect].variables[position]];
	ListCell *cell;

	if (levels->literals != NIL)
		appendStringInfo(sql, "CASE %s", levels->key);
	foreach (cell, levels->literals)
	{
		appendStringInfo(sql, " WHEN %s THEN ", (const char *) lfirst(cell));
		append_weight_at_level(sql, exporter, slot, position, foreach_current_index(cell));
	}
	if (levels->literals != NIL)
		appendStringInfoString(sql, " ELSE ");

	/* Under the other rules, a guard has dealt with unseen levels. */
	if (exporter->options->unseen == UNSEEN_AVERAGE)
		append_weight_at_level(sql, exporter, slot, position, LEVEL_AVERAGE);
	else
		appendStringInfoString(sql, sql_constant(0));
	if (levels->literals != NIL)
		appendStringInfoString(sql, " END");
}

/* A slot's weight, as a CASE within a CASE for the effect's categories from this position on. */
static void
append_weight(StringInfo sql, const Exporter *exporter, Slot *slot, int position)
{
	const Effect *effect = &exporter->formula->effects[slot->effect];

	check_progress();
	while (position < effect->order &&
		   !exporter->formula->variables[effect->variables[position]].categorical)
		position++;
	if (position == effect->order)
		appendStringInfoString(
			sql, sql_constant(cell_weight(exporter->scorer->model, slot->score, slot->effect,
										  slot->levels, slot->element)));
	else if (exporter->options->nulls != NULLS_IMPUTE)
		append_weight_by_level(sql, exporter, slot, position);
	else
	{
		const LevelSql *levels = &exporter->levels[effect->variables[position]];

		appendStringInfo(sql, "CASE WHEN %s THEN ", levels->is_missing);
		append_weight_at_level(sql, exporter, slot, position, levels->missing_level);
		appendStringInfoString(sql, " ELSE ");
		append_weight_by_level(sql, exporter, slot, position);
		appendStringInfoString(sql, " END");
	}
}

/* A slot's value, as in reader_effect_values(), and a times sign; or nothing if it is 1. */
static void
append_factors(StringInfo sql, const Exporter *exporter, const Slot *slot)
{
	const Effect *effect = &exporter->formula->effects[slot->effect];
	int element = slot->element;

	for (int i = 0; i < effect->order; i++)
	{
		const Variable *variable = &exporter->formula->variables[effect->variables[i]];
		const Domain *domain = &exporter->design->domains[effect->variables[i]];
		const char *number;

		if (variable->categorical)
			continue;
		number = sql_number(variable, element % domain->width);
		if (domain->means)
			number = psprintf("COALESCE(%s, %s)", number,
							  sql_constant(domain->means[element % domain->width]));
		appendStringInfo(sql, "%s * ", number);
		element /= domain->width;
	}
}

static char *
slot_sql(const Exporter *exporter, Slot *slot)
{
	const int *first_term = &exporter->design->first_term[slot->effect];
	StringInfoData sql;

	check_progress();
	initStringInfo(&sql);
	append_factors(&sql, exporter, slot);
	if (first_term[0] == first_term[1])
		appendStringInfoString(&sql, sql_constant(0));
	else
		append_weight(&sql, exporter, slot, 0);
	return sql.data;
}

/* Add the slots of the effects that have categories, or of those that have none. */
static List *
add_slots(List *slots, const Exporter *exporter, int score, bool categorical)
{
	Slot slot = {.score = score, .levels = exporter->scorer->levels};

	for (slot.effect = 0; slot.effect < exporter->formula->neffects; slot.effect++)
	{
		const Effect *effect = &exporter->formula->effects[slot.effect];
		int width = (int) design_effect_width(exporter->design, effect);

		if ((effect->ncategorical > 0) != categorical)
			continue;
		for (slot.element = 0; slot.element < width; slot.element++)
			slots = lappend(slots, slot_sql(exporter, &slot));
	}
	return slots;
}

/* The sum of the addends at first, first + stride and so on, of which there is at least one. */
static void
append_lanes(StringInfo sql, const List *addends, int first, int stride)
{
	if (first + stride >= list_length(addends))
	{
		appendStringInfoString(sql, list_nth(addends, first));
		return;
	}
	appendStringInfoChar(sql, '(');
	if (stride < SCORE_LANES)
	{
		append_lanes(sql, addends, first, 2 * stride);
		appendStringInfoString(sql, "\n  + ");
		append_lanes(sql, addends, first + stride, 2 * stride);
	}
	else
	{
		for (int i = first; i < list_length(addends); i += stride)
			appendStringInfo(sql, "%s%s", i > first ? "\n  + " : "",
							 (const char *) list_nth(addends, i));
	}
	appendStringInfoChar(sql, ')');
}

/* The addends' sum in the scorer's order, plus a constant. */
static void
append_sum(StringInfo sql, const List *addends, double constant)
{
	if (addends != NIL)
	{
		append_lanes(sql, addends, 0, 1);
		appendStringInfoString(sql, "\n  + ");
	}
	appendStringInfoString(sql, sql_constant(constant));
}

/* The linear predictor, in parentheses. */
static char *
score_sql(const Exporter *exporter, int score)
{
	const Formula *formula = exporter->formula;
	List *slots = add_slots(add_slots(NIL, exporter, score, false), exporter, score, true);
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoChar(&sql, '(');
	append_sum(&sql, slots, exporter->scorer->intercepts[score]);
	list_free_deep(slots);
	for (int v = formula->npredictors; v < formula->ninputs; v++)
		appendStringInfo(&sql, "%s%s%s", v == formula->npredictors ? " + (" : " + ",
						 sql_number(&formula->variables[v], 0),
						 v == formula->ninputs - 1 ? ")" : "");
	appendStringInfoChar(&sql, ')');
	return sql.data;
}

/*
 * exp(-margin), kept within the range where the server neither overflows nor underflows.
 * GREATEST and LEAST would turn a NULL or a NaN into a limit.
 */
static char *
odds_against(const char *margin, int nclasses)
{
	const char *limit = sql_constant(-floor(log(DBL_MAX / nclasses)));

	return psprintf(
		"pg_catalog.exp(pg_catalog.float8larger(-pg_catalog.float8larger(\n  %s,\n  %s), %s))",
		margin, limit, limit);
}

/* One over one plus the odds of each other class against this one. */
static char *
probability_sql(const Exporter *exporter, int class)
{
	const Model *model = exporter->scorer->model;
	bool multinomial = model_family(model) == FAMILY_MULTINOMIAL;
	const char *own = score_sql(exporter, multinomial ? class : 0);
	List *odds = NIL;
	StringInfoData sql;

	for (int other = 0; other < model->nclasses; other++)
	{
		const char *margin;

		check_progress();
		if (other == class)
			continue;
		margin = multinomial ? psprintf("%s\n  - %s", own, score_sql(exporter, other))
							 : psprintf("%s%s", class == 0 ? "-" : "", own);
		odds = lappend(odds, odds_against(margin, model->nclasses));
	}
	initStringInfo(&sql);
	appendStringInfo(&sql, "(%s / (", sql_constant(1));
	append_sum(&sql, odds, 1);
	appendStringInfoString(&sql, "))");
	return sql.data;
}

static char *
prediction_sql(const Exporter *exporter, int class)
{
	const Model *model = exporter->scorer->model;

	if (model_family(model) == FAMILY_LINEAR)
		return score_sql(exporter, 0);
	if (model->status == FIT_ONE_CLASS)
		return sql_constant(class == model->nclasses - 1 ? model->certainty : 1 - model->certainty);
	return probability_sql(exporter, class);
}

/* The fitted value, or the probability of a class.  The scorer must be able to score. */
char *
export_sql(const Scorer *scorer, int class)
{
	/* A context of its own, so that it can be measured.  It ends with the caller's. */
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "pgfit export", ALLOCSET_DEFAULT_SIZES));
	Exporter exporter = exporter_create(scorer);
	const char *guards = guards_sql(&exporter);
	char *prediction = prediction_sql(&exporter, class);

	MemoryContextSwitchTo(caller);
	return guards[0] != '\0' ? psprintf("CASE%s\nELSE %s\nEND", guards, prediction) : prediction;
}
