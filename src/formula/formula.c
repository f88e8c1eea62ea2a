/*
 * formula.c
 *	  What a model is made of: variables, and the effects that multiply them.
 *
 * The parser gives products of mentions of columns.  This file checks the columns' types, makes
 * variables and effects of them, and chooses which categories have a reference level.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "formula/formula.h"

/* Append the variable of a mention, and return its number. */
static int
add_variable(Formula *formula, const Columns *columns, const Mention *mention, bool categorical)
{
	Variable *variable = &formula->variables[formula->nvariables];

	/* Refuse an ambiguous name.  The parser has not looked it up if the column came from ".". */
	columns_find(columns, columns->items[mention->column].name, true);
	*variable = mention->variable;
	variable->categorical = false;
	if (categorical)
		variable_make_category(variable);
	return formula->nvariables++;
}

/* Raise the error for a mention whose values do not suit a role, such as "a weight". */
static NORETURN void
report_wrong_kind(const Columns *columns, const Mention *mention, const char *role,
				  const char *hint)
{
	if (mention->variable.expression)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("category %s cannot be %s", mention->variable.name, role),
				errhint("Use the number itself, without cut()."));
	report_wrong_type(&columns->items[mention->column], role, hint);
}

/*
 * Raise an error if a predictor gives the label away.  If the label has several columns, as in
 * I(after - before) ~ before, a predictor may use any of them.
 */
static void
check_against_label(const Variable *predictor, const Variable *label)
{
	if (variable_ncolumns(label) == 1 &&
		variable_reads_column(predictor, variable_column(label, 0)))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("column \"%s\" is both the label and a predictor", variable_column(label, 0)),
			errhint("Remove it from the right of the formula."));
}

/* Make that check for the label or, under cbind(), for both of its counts. */
static void
check_not_label(const Variable *predictor, const ParsedFormula *parsed)
{
	check_against_label(predictor, &parsed->label.variable);
	if (parsed->has_counts)
		check_against_label(predictor, &parsed->failures.variable);
}

/* Raise an error if a set is in an interaction. */
static void
check_sets(const Formula *formula)
{
	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];

		for (int i = 0; i < effect->order && effect->order > 1; i++)
		{
			if (formula->variables[effect->variables[i]].set)
				ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("set \"%s\" cannot be used in an interaction",
							   formula->variables[effect->variables[i]].name),
						errhint("Build a set of the combinations in a subquery."));
		}
	}
}

/* Append a variable for the mention of this number, after checking that it can be a predictor. */
static int
add_predictor(Formula *formula, const Columns *columns, const ParsedFormula *parsed, int number)
{
	const Mention *mention = &parsed->mentions[number];
	const Variable *variable = &mention->variable;
	const Column *column = &columns->items[mention->column];

	check_not_label(variable, parsed);
	if (variable->smooth && (column->set || variable->kind == KIND_ARRAY))
		report_wrong_type(column, "in s()",
						  psprintf("Leave it out of s(.) with \"- %s\". Outside s() it can be %s.",
								   quote_identifier(column->name),
								   column->kind == KIND_ARRAY ? "an array of numbers" : "a set"));
	if (column->set && variable->categorical)
	{
		Variable *set = &formula->variables[add_variable(formula, columns, mention, true)];

		set->set = column->set;
		set->kind = column->element_kind;
		return formula->nvariables - 1;
	}
	if (variable->function && !variable->categorical && variable->kind > KIND_INTERVAL)
		report_wrong_kind(columns, mention, psprintf("in %s()", variable->function->function),
						  "Cast it to a number in a subquery.");
	if (variable->kind == KIND_OTHER && !variable->categorical)
		report_wrong_type(
			column, "a predictor",
			psprintf("Leave it out with \"- %s\" in the formula, put it in factor(), or cast it.",
					 quote_identifier(column->name)));
	return add_variable(formula, columns, mention, variable->categorical);
}

/*
 * Make an effect of each product, and a predictor of each mention that they use.  Numbers that are
 * effects by themselves get the first variables, so that the reader's array of numbers can be
 * stored without rearranging it.
 */
static void
add_effects(Formula *formula, const Columns *columns, const ParsedFormula *parsed)
{
	int *variable_of = palloc(parsed->nmentions * sizeof(int));

	memset(variable_of, -1, parsed->nmentions * sizeof(int));
	formula->neffects = parsed->products.count;
	formula->effects =
		palloc0((formula->neffects + list_length(parsed->absorbed)) * sizeof(Effect));
	for (int only_plain = 1; only_plain >= 0; only_plain--)
	{
		for (int e = 0; e < formula->neffects; e++)
		{
			const Product *product = &parsed->products.items[e];

			formula->effects[e].order = product->order;
			for (int i = 0; i < product->order; i++)
			{
				int mention = product->mentions[i];
				const Variable *variable = &parsed->mentions[mention].variable;

				if (only_plain && (product->order > 1 || variable->categorical || variable->smooth))
					break;
				formula->effects[e].smooth = formula->effects[e].all_levels[i] = variable->smooth;
				if (variable_of[mention] < 0)
					variable_of[mention] = add_predictor(formula, columns, parsed, mention);
				formula->effects[e].variables[i] = variable_of[mention];
			}
		}
	}
	formula->npredictors = formula->nvariables;
}

/* Append a predictor and an effect for each absorbed category.  The intercept gives way to them. */
static void
add_absorbed(Formula *formula, const Columns *columns, const ParsedFormula *parsed)
{
	ListCell *cell;

	foreach (cell, parsed->absorbed)
	{
		const Mention *mention = lfirst(cell);
		Effect *effect = &formula->effects[formula->neffects++];

		check_not_label(&mention->variable, parsed);
		effect->order = 1;
		effect->variables[0] = add_variable(formula, columns, mention, true);
		effect->all_levels[0] = effect->absorbed = true;
		formula->npredictors++;
		formula->nabsorbed++;
		formula->intercept = false;
	}
}

/* Does "other" have every variable of the effect but the one at "position"? */
static bool
contains_rest(const Effect *other, const Effect *effect, int position)
{
	for (int i = 0; i < effect->order; i++)
	{
		bool found = i == position;

		for (int j = 0; j < other->order && !found; j++)
			found = other->variables[j] == effect->variables[i];
		if (!found)
			return false;
	}
	return true;
}

/*
 * Set each plain effect's all_levels by R's rule: a category's reference level has no term if an
 * earlier effect contains the rest of this one.  Without an intercept, the formula's first category
 * keeps all its levels.  A penalized fit keeps them everywhere, so that no level is shrunk
 * differently from the others.
 */
static void
choose_coding(Formula *formula, bool penalized)
{
	bool constant_is_covered = formula->intercept;

	for (int e = 0; e < formula->neffects && !formula->effects[e].smooth; e++)
	{
		Effect *effect = &formula->effects[e];

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < effect->order; i++)
		{
			bool covered = effect->order == 1;

			effect->all_levels[i] = effect_is_set(formula, effect);
			if (!formula->variables[effect->variables[i]].categorical || effect->all_levels[i])
				continue;
			for (int earlier = 0; earlier < e && !covered; earlier++)
				covered = contains_rest(&formula->effects[earlier], effect, i);
			effect->all_levels[i] = penalized || !covered || !constant_is_covered;
			constant_is_covered = true;
		}
	}
}

/* Append a variable that must be a number.  "role" names it in the error, as in "a weight". */
static int
add_number(Formula *formula, const Columns *columns, Mention mention, const char *role)
{
	if (mention.variable.kind > KIND_BOOLEAN)
		report_wrong_kind(columns, &mention, role, "Cast it to a number in a subquery.");
	return add_variable(formula, columns, &mention, false);
}

/* Append the label.  R users may wrap a label of classes in factor(), which changes nothing. */
static void
add_label(Formula *formula, const Columns *columns, Mention label, const Family *family)
{
	const Transform *function = label.variable.function;

	if (function && !(function->makes_category && family_has_classes(family)))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("label \"%s\" cannot be in %s() %s", label.variable.name, function->function,
					   describe_fit("in", family)),
				errhint("Leave the function out%s.",
						function->makes_category ? ", or use logreg_train for classes" : ""));
	label.variable.function = NULL;

	if (family->takes_counts && kind_is_text(label.variable.kind))
		report_wrong_kind(
			columns, &label, family->label_phrase,
			"For classes use logreg_train, or make the label a boolean in a subquery.");
	else if (!family_has_classes(family))
		add_number(formula, columns, label, family->label_phrase);
	else if ((label.variable.kind <= KIND_BOOLEAN && !label.variable.variant) ||
			 kind_is_text(label.variable.kind))
		add_variable(formula, columns, &label, true);
	else
		report_wrong_type(&columns->items[label.column], family->label_phrase,
						  "Use a boolean, a whole number, text or an enum.");
}

/* The numbers of the columns that the option "cluster" names. */
static List *
find_clusters(const Columns *columns, const Options *options)
{
	List *numbers = NIL;
	ListCell *cell;

	foreach (cell, options->clusters)
	{
		int number = columns_find(columns, lfirst(cell), false);

		if (list_member_int(numbers, number))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"cluster\" names column \"%s\" twice", columns->items[number].name),
				errhint("Name each column once."));
		numbers = lappend_int(numbers, number);
	}
	return numbers;
}

static void
add_cluster(Formula *formula, const Columns *columns, int number)
{
	const Column *column = &columns->items[number];
	Mention cluster = mention_of_column(columns, number, NULL);

	if (column->kind == KIND_ARRAY)
		report_wrong_type(column, "a cluster", "Cast it to text in a subquery.");

	/* A numeric id may have more digits than a double tells apart, so its text is compared. */
	if (column->read_as == NUMERICOID)
		cluster.variable.kind = KIND_TEXT;
	add_variable(formula, columns, &cluster, true);
	formula->nclusters++;
}

/*
 * If "clash" is set, raise the error that some syntax, such as "s()", cannot be used; "with" says
 * in what case.
 */
void
refuse_syntax_if(bool clash, const char *syntax, const char *with, const char *hint)
{
	if (clash)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s cannot be used %s", syntax, with), errhint("%s", hint));
}

/*
 * Raise an error if the formula's smooth predictors do not suit its options or its lack of an
 * intercept.  The fields that formula_derive() sets are not needed.
 */
void
formula_check_smooth(const Formula *formula, const Options *options)
{
	const FitOptions *fit = &options->fit;
	bool has_curve = false;
	int count = 0;

	for (int v = 0; v < formula->npredictors; v++)
	{
		count += formula->variables[v].smooth;
		has_curve |= formula->variables[v].smooth && !formula->variables[v].categorical;
	}
	if (options->pairs != 0 && count < 2)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"pairs\" cannot be used with fewer than two s() terms"),
				errhint("Write the formula as in 'label ~ s(.)', or leave the option out."));
	if (count == 0)
		return;
	refuse_syntax_if(formula->nabsorbed > 0, "s()", "with absorbed effects",
					 "Use ns(x, 4) for a curve, and put each category after the \"|\".");
	refuse_syntax_if(has_curve && !formula->intercept, "s()", "for a curve without an intercept",
					 "Keep the intercept, since a curve is centred on the training rows.");
	refuse_syntax_if(fit_is_penalized(fit), "s()", "with the option \"l1\" or \"l2\"",
					 "Leave the option out: s() chooses its own penalty.");
	refuse_syntax_if(fit->firth, "s()", "with the option \"firth\"",
					 "Leave the option out: the estimates in s() are always finite.");
	refuse_syntax_if(fit->solver != SOLVER_AUTO, "s()", "with a gradient solver",
					 "Leave out the options \"solver\" and \"learning_rate\".");
	refuse_syntax_if(family_has_classes(fit->family) && !family_has_positive_class(fit->family),
					 "s()", "in a multinomial fit",
					 "Use ns(x, 4) for a curve, or fit each class against the rest.");
}

/* Choose a category's reference level, as the option "reference" asks. */
static void
set_reference(Formula *formula, const char *column, const char *level)
{
	CHECK_FOR_INTERRUPTS();
	for (int v = 0; v < formula->npredictors; v++)
	{
		if (!formula->variables[v].categorical || formula->variables[v].set ||
			strcmp(variable_column(&formula->variables[v], 0), column) != 0)
			continue;
		if (formula->variables[v].reference)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("option \"reference\" names column \"%s\" twice", column),
					errhint("Give one reference level for each column."));
		formula->variables[v].reference = level;
		return;
	}
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("option \"reference\" names column \"%s\", which is not a category in the formula",
			   column),
		errhint("Write factor(%s) to treat a number as categories.", quote_identifier(column)));
}

/*
 * Parse a formula against the columns, and fill in *formula in the current memory context.  It
 * points to strings in the columns and the options.  Bad syntax, an unknown column or an unsuitable
 * type is an error.
 */
void
formula_build(Formula *formula, const char *text, const Columns *columns, const Options *options)
{
	int weight = options->weights ? columns_find(columns, options->weights, false) : -1;
	List *clusters = find_clusters(columns, options);
	List *reserved = weight >= 0 ? list_make1_int(weight) : NIL;
	ParsedFormula parsed;
	ListCell *cell;

	parse_formula(&parsed, text, columns, list_concat(reserved, clusters));
	*formula = (Formula){.intercept = (parsed.intercept && options->fit.intercept) ||
									  parsed.absorbed != NIL};

	/* Besides the mentions and the offsets, there may be two counts, a weight and clusters. */
	formula->variables = palloc((parsed.nmentions + list_length(parsed.offsets) +
								 list_length(parsed.absorbed) + 3 + list_length(clusters)) *
								sizeof(Variable));
	add_effects(formula, columns, &parsed);
	check_sets(formula);
	choose_coding(formula, fit_is_penalized(&options->fit));
	foreach (cell, options->reference_columns)
		set_reference(formula, columns->items[columns_find(columns, lfirst(cell), false)].name,
					  list_nth(options->reference_levels, foreach_current_index(cell)));
	add_absorbed(formula, columns, &parsed);
	if (formula->neffects == 0 && !formula->intercept)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("formula has no terms"),
				errhint("Add a column, or keep the intercept."));
	formula_check_smooth(formula, options);

	if (parsed.offsets != NIL && !options->fit.family->takes_offsets)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("offset() cannot be used in a %s fit", options->fit.family->name),
				errhint("Use the column as a predictor."));
	foreach (cell, parsed.offsets)
		add_number(formula, columns, *(Mention *) lfirst(cell), "an offset");
	formula->ninputs = formula->nvariables;

	formula->has_counts = parsed.has_counts;
	if (parsed.has_counts)
	{
		add_number(formula, columns, parsed.label, "a count");
		add_number(formula, columns, parsed.failures, "a count");
	}
	else
		add_label(formula, columns, parsed.label, options->fit.family);
	formula->weight = -1;
	if (weight >= 0)
		formula->weight =
			add_number(formula, columns, mention_of_column(columns, weight, NULL), "a weight");
	foreach (cell, clusters)
		add_cluster(formula, columns, lfirst_int(cell));
	formula_derive(formula, options);
}

/* Would the two formulas make the same terms from the same rows? */
bool
formula_equal(const Formula *a, const Formula *b)
{
	if (a->intercept != b->intercept || a->npredictors != b->npredictors ||
		a->ninputs != b->ninputs || a->nvariables != b->nvariables || a->weight != b->weight ||
		a->has_counts != b->has_counts || a->neffects != b->neffects ||
		memcmp(a->effects, b->effects, a->neffects * sizeof(Effect)) != 0)
		return false;
	for (int v = 0; v < a->nvariables; v++)
	{
		if (!variables_equal(&a->variables[v], &b->variables[v]))
			return false;
	}
	return true;
}

/*
 * Return a sentence, after a space, for the hint on a predictor that has too many levels.  It is
 * empty unless the predictor could be a column of messages or descriptions.
 */
const char *
advise_using_words(const Variable *predictor)
{
	if (predictor->kind != KIND_TEXT || predictor->set || predictor->absorbed ||
		predictor->expression)
		return "";
	return " If it is free text, use to_tsvector() of it from a subquery, with the option \"l2\".";
}
