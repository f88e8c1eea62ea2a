/*
 * export.c
 *	  A model as a SQL expression that needs no extension.
 *
 * The expression is a CASE.  Its WHEN arms, called guards here, give NULL or an error for the rows
 * that scorer_read() refuses, and its ELSE is the prediction.  A score adds the same products as
 * the scorer, in the order that scorer.h specifies, so the two agree even where large terms cancel.
 * The subtotals of that order also keep the parse tree shallow.
 *
 * The expression has no sub-select, so a generated column or an index can use it.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"
#include "utils/memutils.h"

#include "input/sql_values.h"
#include "report/export.h"
#include "report/export_smooth.h"
#include "transform/categories.h"
#include "transform/sets.h"
#include "transform/sql_tables.h"

/*
 * The text repeats levels, names and whole scores, so it can be far larger than the model.  This
 * limit on the memory for writing it keeps a small model from exhausting the server's.
 */
#define MAX_EXPORT_MB 128

/* The SQL for more terms than this would take the server seconds just to parse. */
#define MAX_EXPORT_TERMS 100000

/*
 * An effect whose categories have up to this many combinations is written as a CASE, which is easy
 * to read and as quick as a look-up in a table.
 */
#define MOST_CASE_ARMS 12

/*
 * An interaction of many categories can have far more combinations than terms, since each reference
 * level and each unseen one adds to them.  Beyond this many it is a CASE too, which skips those.
 */
#define MOST_TABLE_ENTRIES 100000

typedef struct Exporter
{
	const Scorer *scorer;
	const Design *design;
	const Formula *formula;
	const Options *options;
	PredictorSql *predictors; /* after all their transforms */
	StringInfoData guards;	  /* the arms of the CASE */
} Exporter;

/*
 * One product in one score: a value of an effect, times its multiplier.  "levels" is indexed by
 * predictor, and holds the levels that the enclosing CASE expressions have already selected.
 */
typedef struct Summand
{
	int score;
	int effect;
	int value;
	int *levels;
} Summand;

static void append_multiplier(StringInfo sql, const Exporter *exporter, Summand *summand,
							  int position);

/* Check for interrupts, and for MAX_EXPORT_MB.  The current memory context must be the export's. */
static void
check_limits(void)
{
	CHECK_FOR_INTERRUPTS();
	if (MemoryContextMemAllocated(CurrentMemoryContext, false) > (Size) MAX_EXPORT_MB * 1024 * 1024)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("writing the model as SQL takes more than %d MB", MAX_EXPORT_MB),
				errhint("Shorten its levels and the option \"missing\", or use fewer terms."));
}

static void
add_guard(Exporter *exporter, const char *condition, const char *result)
{
	check_limits();
	appendStringInfo(&exporter->guards, "\nWHEN %s THEN %s", condition, result);
}

/* Add the guard, if one is needed, for rows in which variable "v" is missing. */
static void
guard_missing(Exporter *exporter, int v)
{
	const Variable *variable = &exporter->formula->variables[v];
	const Options *options = exporter->options;
	const char *is_missing = sql_is_missing(variable, &options->text);
	NullRule rule = missing_rule(options, variable, v < exporter->formula->npredictors);

	/*
	 * A NULL number needs no guard, since it makes the sum NULL.  That is not enough if a later
	 * guard could raise an error for the row, or if the model has one class and so no sum.
	 */
	bool propagates = !variable->categorical && variable->kind != KIND_ARRAY &&
					  options->unseen != UNSEEN_ERROR &&
					  exporter->scorer->model->status != FIT_ONE_CLASS;

	if (rule == NULLS_ERROR)
		add_guard(
			exporter, is_missing,
			sql_error(psprintf("column \"%s\" has a missing value: ", variable->name), is_missing));
	else if (rule == NULLS_SKIP && !propagates)
		add_guard(exporter, is_missing, "NULL");
}

/* Return the SQL for predictor "v" as the reader would give it, before any transform. */
static PredictorSql
read_predictor(const Exporter *exporter, int v)
{
	PredictorSql sql = {.variable = &exporter->formula->variables[v],
						.learned = &exporter->design->learned[v],
						.options = exporter->options};

	check_limits();
	sql.values = palloc(sql.learned->width * sizeof(char *));
	for (int i = 0; i < sql.learned->width && !sql.variable->categorical; i++)
		sql.values[i] = sql_number(sql.variable, i);
	return sql;
}

/*
 * Write the guards and each predictor's SQL.  The guards follow the order of the steps in scoring,
 * so that a row with several problems has the same outcome in both.
 */
static Exporter
exporter_create(const Scorer *scorer)
{
	const Design *design = &scorer->model->design;
	const Formula *formula = scorer->formula;
	Exporter exporter = {.scorer = scorer,
						 .design = design,
						 .formula = formula,
						 .options = &design->spec->options,
						 .predictors = palloc(formula->npredictors * sizeof(PredictorSql))};
	ListCell *cell;

	if (design->nterms > MAX_EXPORT_TERMS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the model has too many terms to be written as SQL"),
				errdetail("It has %d, and the limit is %d.", design->nterms, MAX_EXPORT_TERMS),
				errhint("Score with the model itself, or join its coefficients to the rows."));
	initStringInfo(&exporter.guards);

	/* The scoring functions are strict, so a NULL in place of their array is never imputed. */
	if (design->spec->array_form && exporter.options->nulls != NULLS_SKIP)
		add_guard(&exporter, psprintf("%s IS NULL", sql_column(&formula->variables[0])), "NULL");
	for (int v = 0; v < formula->ninputs; v++)
		guard_missing(&exporter, v);
	for (int v = 0; v < formula->npredictors; v++)
		exporter.predictors[v] = read_predictor(&exporter, v);
	foreach (cell, formula->steps)
	{
		const Step *step = lfirst(cell);

		for (int i = 0; i < step->count && step->transform->to_sql; i++)
		{
			PredictorSql *predictor = &exporter.predictors[step->predictors[i]];

			check_limits();
			predictor->refused = NULL;
			step->transform->to_sql(predictor);
			if (predictor->refused)
				add_guard(&exporter, predictor->refused, predictor->refusal);
		}
	}
	return exporter;
}

/*
 * Append the summand's multiplier for rows that have this level in the category at "position" in
 * the effect.
 */
static void
append_at_level(StringInfo sql, const Exporter *exporter, Summand *summand, int position, int level)
{
	const Effect *effect = &exporter->formula->effects[summand->effect];

	summand->levels[effect->variables[position]] = level;

	/*
	 * A guard has already caught the rows that have no usable level, so this branch is never taken.
	 * It is written as a float8 so that the CASE has that type even if every other branch is a
	 * plain 0.
	 */
	if (level == LEVEL_NONE)
		appendStringInfoString(sql, sql_constant(0));
	else if (level_has_terms(exporter->design, effect, position, level))
		append_multiplier(sql, exporter, summand, position + 1);
	else
		appendStringInfoChar(sql, '0');
}

/*
 * Append a CASE that selects the summand's multiplier by the level of the category at "position".
 */
static void
append_by_level(StringInfo sql, const Exporter *exporter, Summand *summand, int position)
{
	const PredictorSql *category =
		&exporter->predictors[exporter->formula->effects[summand->effect].variables[position]];
	ListCell *cell;

	if (category->is_missing)
	{
		appendStringInfo(sql, "CASE WHEN %s THEN ", category->is_missing);
		append_at_level(sql, exporter, summand, position, category->missing_level);
		appendStringInfoString(sql, " ELSE ");
	}
	if (category->literals != NIL)
		appendStringInfo(sql, "CASE %s", category->key);
	foreach (cell, category->literals)
	{
		appendStringInfo(sql, " WHEN %s THEN ", (const char *) lfirst(cell));
		append_at_level(sql, exporter, summand, position, foreach_current_index(cell));
	}
	if (category->literals != NIL)
		appendStringInfoString(sql, " ELSE ");
	append_at_level(sql, exporter, summand, position, category->otherwise);
	if (category->literals != NIL)
		appendStringInfoString(sql, " END");
	if (category->is_missing)
		appendStringInfoString(sql, " END");
}

/*
 * Append the summand's multiplier.  Each of the effect's categories from "position" on adds one
 * nested CASE, and the innermost branches are the coefficients.
 */
static void
append_multiplier(StringInfo sql, const Exporter *exporter, Summand *summand, int position)
{
	const Effect *effect = &exporter->formula->effects[summand->effect];

	check_limits();
	while (position < effect->order &&
		   !exporter->formula->variables[effect->variables[position]].categorical)
		position++;
	if (position < effect->order)
		append_by_level(sql, exporter, summand, position);
	else
		appendStringInfoString(
			sql, sql_constant(cell_coefficient(exporter->scorer->model, summand->score,
											   summand->effect, summand->levels, summand->value)));
}

/* Return the number of combinations of the slots of an effect's categories. */
static double
count_slots(const Exporter *exporter, const Effect *effect)
{
	double count = 1;

	for (int i = 0; i < effect->order; i++)
	{
		if (exporter->formula->variables[effect->variables[i]].categorical)
			count *= category_count_slots(&exporter->predictors[effect->variables[i]]);
	}
	return count;
}

/* Return the summand's multiplier in a combination of slots.  The first category's vary fastest. */
static double
multiplier_in_slots(const Exporter *exporter, Summand *summand, int combination)
{
	const Effect *effect = &exporter->formula->effects[summand->effect];

	check_limits();
	for (int i = 0; i < effect->order; i++)
	{
		int v = effect->variables[i];
		const PredictorSql *category = &exporter->predictors[v];

		if (!category->variable->categorical)
			continue;
		summand->levels[v] =
			category_slot_level(category, combination % category_count_slots(category));
		if (summand->levels[v] == LEVEL_NONE)
			return 0;
		combination /= category_count_slots(category);
	}
	return cell_coefficient(exporter->scorer->model, summand->score, summand->effect,
							summand->levels, summand->value);
}

/* Append the summand's multiplier as a look-up in a table of "count" combinations of slots. */
static void
append_look_up(StringInfo sql, const Exporter *exporter, Summand *summand, int count)
{
	const Effect *effect = &exporter->formula->effects[summand->effect];
	double *table = palloc(count * sizeof(double));
	const char *index = NULL;

	for (int i = 0; i < count; i++)
		table[i] = multiplier_in_slots(exporter, summand, i);
	for (int i = effect->order - 1; i >= 0; i--)
	{
		const PredictorSql *category = &exporter->predictors[effect->variables[i]];
		const char *slot;

		if (!category->variable->categorical)
			continue;
		slot = category_slot_sql(category);
		index =
			index ? psprintf("%s + %d * (%s)", slot, category_count_slots(category), index) : slot;
	}
	appendStringInfoString(sql, sql_table(table, count, index));
	pfree(table);
}

/* Return the SQL for one of the row's values times its multiplier. */
static char *
summand_sql(const Exporter *exporter, Summand *summand)
{
	const Effect *effect = &exporter->formula->effects[summand->effect];
	const int *first_term = &exporter->design->first_term[summand->effect];
	double nslots = count_slots(exporter, effect);
	StringInfoData sql;

	check_limits();
	if (effect->smooth)
		return smooth_effect_sql(exporter->scorer->model, summand->score, summand->effect,
								 exporter->predictors);
	if (effect_is_set(exporter->formula, effect))
		return set_sum_sql(&exporter->predictors[effect->variables[0]],
						   exporter->scorer->model->coef +
							   (Size) summand->score * exporter->design->nterms + first_term[0]);
	initStringInfo(&sql);
	for (int i = 0; i < effect->order; i++)
	{
		const PredictorSql *predictor = &exporter->predictors[effect->variables[i]];

		if (!predictor->variable->categorical)
			appendStringInfo(
				&sql, "%s * ",
				predictor->values[effect_element(exporter->design, effect, summand->value, i)]);
	}

	/* An effect that has no terms still takes its place in the order of the sum. */
	if (first_term[0] == first_term[1])
		appendStringInfoString(&sql, sql_constant(0));
	else if (nslots > MOST_CASE_ARMS && nslots <= MOST_TABLE_ENTRIES)
		append_look_up(&sql, exporter, summand, (int) nslots);
	else
		append_multiplier(&sql, exporter, summand, 0);
	return sql.data;
}

/* Return a list of the SQL for each of a score's summands, in the order of the row's values. */
static List *
summands_sql(const Exporter *exporter, int score)
{
	Summand summand = {.score = score, .levels = exporter->scorer->coder->levels};
	List *summands = NIL;

	for (int i = 0; i < exporter->formula->neffects; i++)
	{
		int width;

		summand.effect = exporter->formula->effect_order[i];
		width = (int) effect_width(exporter->design, &exporter->formula->effects[summand.effect]);
		for (summand.value = 0; summand.value < width; summand.value++)
			summands = lappend(summands, summand_sql(exporter, &summand));
	}
	return summands;
}

/*
 * Append the sum of the addends at first, first + stride and so on, of which there must be at least
 * one.  Starting from a stride of 1, this splits them into alternate halves until each part is one
 * of the subtotals of scorer.h.
 */
static void
append_subtotals(StringInfo sql, const List *addends, int first, int stride)
{
	Assert(first < list_length(addends));
	if (first + stride >= list_length(addends))
	{
		appendStringInfoString(sql, list_nth(addends, first));
		return;
	}
	appendStringInfoChar(sql, '(');
	if (stride < SUBTOTALS)
	{
		append_subtotals(sql, addends, first, 2 * stride);
		appendStringInfoString(sql, "\n  + ");
		append_subtotals(sql, addends, first + stride, 2 * stride);
	}
	else
	{
		for (int i = first; i < list_length(addends); i += stride)
			appendStringInfo(sql, "%s%s", i > first ? "\n  + " : "",
							 (const char *) list_nth(addends, i));
	}
	appendStringInfoChar(sql, ')');
}

/* Append the sum of the addends in the scorer's order, plus a constant. */
static void
append_sum(StringInfo sql, const List *addends, double constant)
{
	if (addends != NIL)
	{
		append_subtotals(sql, addends, 0, 1);
		appendStringInfoString(sql, "\n  + ");
	}
	appendStringInfoString(sql, sql_constant(constant));
}

/* Return the SQL for one score, offsets included, in parentheses. */
static char *
score_sql(const Exporter *exporter, int score)
{
	const Formula *formula = exporter->formula;
	List *summands = summands_sql(exporter, score);
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoChar(&sql, '(');
	append_sum(&sql, summands, exporter->scorer->intercepts[score]);
	list_free_deep(summands);
	for (int v = formula->npredictors; v < formula->ninputs; v++)
		appendStringInfo(&sql, "%s%s%s", v == formula->npredictors ? " + (" : " + ",
						 sql_number(&formula->variables[v], 0),
						 v == formula->ninputs - 1 ? ")" : "");
	appendStringInfoChar(&sql, ')');
	return sql.data;
}

/*
 * Return the SQL for exp(-margin).  The server's exp() raises an error if it overflows or
 * underflows, so the exponent is clamped, tightly enough that the sum over all classes is finite
 * too.  That uses float8larger(), because GREATEST and LEAST would turn a NULL or a NaN into one of
 * the limits.
 */
static char *
odds_against(const char *margin, int nclasses)
{
	const char *limit = sql_constant(-floor(log(DBL_MAX / nclasses)));

	return psprintf(
		"pg_catalog.exp(pg_catalog.float8larger(-pg_catalog.float8larger(\n  %s,\n  %s), %s))",
		margin, limit, limit);
}

/*
 * Return the SQL for the probability of a class k, as 1 / (1 + the sum of exp(s[j] - s[k]) over the
 * other classes j), where s holds the scores.
 */
static char *
probability_sql(const Exporter *exporter, int class)
{
	const Model *model = exporter->scorer->model;
	bool scores_each_class = family_scores_each_class(model_family(model));
	const char *own = score_sql(exporter, scores_each_class ? class : 0);
	List *odds = NIL;
	StringInfoData sql;

	for (int other = 0; other < model->nclasses; other++)
	{
		const char *margin;

		check_limits();
		if (other == class)
			continue;
		margin = scores_each_class ? psprintf("%s\n  - %s", own, score_sql(exporter, other))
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

	if (!family_has_classes(model_family(model)))
		return psprintf(model_family(model)->link->mean_sql, score_sql(exporter, 0));
	if (model->status == FIT_ONE_CLASS)
		return sql_constant(class == model->nclasses - 1 ? model->certainty : 1 - model->certainty);
	return probability_sql(exporter, class);
}

/*
 * Return a palloc'd SQL expression for the model's prediction, in terms of its columns.  That is
 * the probability of class number "class", or the fitted value if the label is a number.  The
 * scorer must be able to score.  It is an error if writing the expression takes more than
 * MAX_EXPORT_MB.
 */
char *
export_sql(const Scorer *scorer, int class)
{
	/*
	 * The work has a memory context of its own, so that check_limits() can measure it.  The result
	 * may be in it, so it is left to be deleted with the caller's.
	 */
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "pgfit export", ALLOCSET_DEFAULT_SIZES));
	Exporter exporter = exporter_create(scorer);
	const char *guards = exporter.guards.data;
	char *prediction = prediction_sql(&exporter, class);

	Assert(scorer->can_score);
	MemoryContextSwitchTo(caller);
	return guards[0] != '\0' ? psprintf("CASE%s\nELSE %s\nEND", guards, prediction) : prediction;
}
