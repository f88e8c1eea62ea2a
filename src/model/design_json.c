/*
 * design_json.c
 *	  A model's design, to and from JSON.
 *
 * The formula's text is there for people to read.  Scoring relies only on its expansion, which is
 * stored too, so that no change to the parser can alter what a stored model means.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/datums.h"
#include "base/pages.h"
#include "base/settings.h"
#include "encode/smooth.h"
#include "formula/absorbed.h"
#include "formula/counts.h"
#include "input/members.h"
#include "model/model.h"
#include "model/variable_json.h"
#include "solve/data/block.h"
#include "solve/family/table.h"

/* Write a predictor's object: its column, its function, and what its transforms have learned. */
static void
write_predictor(StringInfo json, const Design *design, int v)
{
	const Variable *variable = &design->spec->formula.variables[v];
	ListCell *cell;

	variable_write_open(json, variable);
	if (variable->function && !variable->function->makes_category)
	{
		json_key(json, "function");
		json_string(json, variable->function->function);
	}
	if (variable->title)
	{
		json_key(json, "title");
		json_string(json, variable->title);
	}
	if (variable->width > 0)
		appendStringInfo(json, ",\"df\":%d", variable->width);
	if (variable->knots)
		json_numbers(json, "given_knots", variable->knots, variable->width - 1);
	if (variable->smooth)
		appendStringInfoString(json, ",\"smooth\":true");
	if (variable->absorbed)
		appendStringInfoString(json, ",\"absorbed\":true");
	if (variable->set)
		appendStringInfoString(json, ",\"set\":true");
	if (variable->set == SET_OF_LEXEMES)
		appendStringInfoString(json, ",\"lexemes\":true");
	foreach (cell, design->spec->formula.steps)
	{
		const Transform *transform = ((const Step *) lfirst(cell))->transform;

		if (transform->write && transform_applies(transform, variable, &design->spec->options))
			transform->write(json, &design->learned[v]);
	}
	appendStringInfoChar(json, '}');
}

/*
 * Write an effect as an array of its predictors' numbers, counted from 1.  A number is negated if
 * every level of that predictor has a term, including the reference level.  A smooth effect is an
 * object, which has that array as its member "smooth", and for a pair its grid.
 */
static void
write_effect(StringInfo json, const Design *design, int e)
{
	const Effect *effect = &design->spec->formula.effects[e];

	json_separate(json);
	appendStringInfoString(json, effect->smooth ? "{\"smooth\":[" : "[");
	for (int i = 0; i < effect->order; i++)
		json_number(json, (effect->variables[i] + 1) * (effect->all_levels[i] ? -1 : 1));
	appendStringInfoChar(json, ']');
	if (effect->smooth && effect->order == 2)
		grid_write(json, design, e);
	if (effect->smooth)
		appendStringInfoChar(json, '}');
}

static bool
is_key(const JsonbValue *key, const char *name)
{
	return key->val.string.len == (int) strlen(name) &&
		   memcmp(key->val.string.val, name, key->val.string.len) == 0;
}

/* Return the value of an object's member.  The object is a tree in memory, and must have it. */
static JsonbValue *
tree_member(const JsonbValue *object, const char *key)
{
	JsonbPair *pair = object->val.object.pairs;

	while (!is_key(&pair->key, key))
		pair++;
	return &pair->value;
}

/*
 * Return the design's JSON with each category's levels in its empty array "levels".  Quoting and
 * parsing a million of them as text would take several times as long, and could not be cancelled.
 */
static Jsonb *
fill_in_levels(Jsonb *json, const Design *design)
{
	const Formula *formula = &design->spec->formula;
	JsonbParseState *state = NULL;
	JsonbValue whole = {.type = jbvBinary,
						.val.binary = {(int) (VARSIZE(json) - VARHDRSZ), &json->root}};
	JsonbValue *tree;
	const JsonbValue *predictors;

	if (formula->ncategorical + formula->nsets == 0)
		return json;

	/* Pushing a binary value takes it apart into a tree. */
	tree = pushJsonbValue(&state, WJB_VALUE, &whole);
	predictors = tree_member(tree, "predictors");
	for (int v = 0; v < formula->npredictors; v++)
	{
		const Learned *learned = &design->learned[v];
		JsonbValue *levels;

		if (learned->nlevels == 0)
			continue;
		levels = tree_member(&predictors->val.array.elems[v], "levels");
		levels->val.array.nElems = learned->nlevels;
		levels->val.array.elems =
			pages_allocate_large(CurrentMemoryContext, learned->nlevels * sizeof(JsonbValue));
		for (int i = 0; i < learned->nlevels; i++)
		{
			CHECK_FOR_INTERRUPTS();
			levels->val.array.elems[i] = (JsonbValue){
				.type = jbvString,
				.val.string = {(int) strlen(learned->levels[i]), (char *) learned->levels[i]}};
		}
	}
	return JsonbValueToJsonb(tree);
}

/* Return the design as palloc'd JSON, in the form that docs/format.md describes. */
Jsonb *
design_to_json(const Design *design)
{
	const Spec *spec = design->spec;
	const Formula *formula = &spec->formula;
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfo(&json, "{\"intercept\":%s", formula->intercept ? "true" : "false");
	json_key(&json, "family");
	json_string(&json, spec->options.fit.family->name);
	if (!spec->array_form)
	{
		json_key(&json, "formula");
		json_string(&json, spec->text);
	}
	if (spec->given)
	{
		/* The option "names" is left out, because the model's field "terms" already holds it. */
		Jsonb *given = DatumGetJsonbP(DirectFunctionCall2(
			jsonb_delete, PointerGetDatum(spec->given), CStringGetTextDatum("names")));

		json_key(&json, "options");
		JsonbToCString(&json, &given->root, (int) VARSIZE(given));
	}
	json_key(&json, "label");
	variable_write(&json, formula_label(formula));
	if (formula->has_counts)
	{
		json_key(&json, "failures");
		variable_write(&json, formula_failures(formula));
	}

	appendStringInfoString(&json, ",\"predictors\":[");
	for (int v = 0; v < formula->npredictors; v++)
		write_predictor(&json, design, v);
	appendStringInfoString(&json, "],\"offsets\":[");
	for (int v = formula->npredictors; v < formula->ninputs; v++)
		variable_write(&json, &formula->variables[v]);
	appendStringInfoString(&json, "],\"effects\":[");
	for (int e = 0; e < formula->neffects; e++)
		write_effect(&json, design, e);
	appendStringInfoString(&json, "]}");
	return fill_in_levels(json_parse(json.data), design);
}

/* Read how many values a function such as ns() makes, and any knots that the formula gave it. */
static void
read_basis(Variable *variable, JsonbContainer *object)
{
	variable->width =
		as_integer(member_find(object, "df"), "df", 1, function_max_width(variable->function));
	if (!member_find(object, "given_knots"))
		return;
	variable->knots = member_numbers(object, "given_knots", variable->width - 1);
	for (int i = 1; i < variable->width - 1; i++)
	{
		if (variable->knots[i] <= variable->knots[i - 1])
			report_malformed_model(psprintf("Column \"%s\" has invalid knots.", variable->name));
	}
}

static Variable
read_predictor(JsonbContainer *object)
{
	Variable variable = variable_read(object, KIND_OTHER);

	CHECK_FOR_INTERRUPTS();
	variable.categorical = variable.kind != KIND_ARRAY &&
						   (variable.kind >= KIND_TEXT || member_find(object, "levels"));
	variable.smooth = member_flag(object, "smooth");
	variable.absorbed = member_flag(object, "absorbed");
	if (member_flag(object, "set"))
		variable.set = member_flag(object, "lexemes") ? SET_OF_LEXEMES : SET_OF_ELEMENTS;
	if ((variable.smooth && variable.kind == KIND_ARRAY) ||
		(variable.absorbed && (!variable.categorical || variable.set)) ||
		(variable.set && (!variable.categorical || variable.smooth || variable.expression)))
		report_malformed_model(psprintf("Column \"%s\" is of the wrong kind.", variable.name));
	if (member_find(object, "function"))
	{
		const char *name = member_string(object, "function");

		variable.function = transform_of_function(name, strlen(name));
		if (!variable.function || variable.function->makes_category || variable.categorical ||
			variable.kind == KIND_ARRAY || variable.smooth)
			report_malformed_model(
				psprintf("Column \"%s\" has an invalid function.", variable.name));
	}
	if (function_max_width(variable.function) > 0)
		read_basis(&variable, object);
	if (variable.smooth || variable.width > 0)
		variable.title = member_string(object, "title");
	return variable;
}

/* Have each transform read what it learned about each of its predictors. */
static void
read_learned(Design *design, JsonbContainer *predictors)
{
	ListCell *cell;

	for (int v = 0; v < design->spec->formula.npredictors; v++)
		design->learned[v].width = 1;
	foreach (cell, design->spec->formula.steps)
	{
		const Step *step = lfirst(cell);

		for (int i = 0; i < step->count && step->transform->read; i++)
		{
			int v = step->predictors[i];

			CHECK_FOR_INTERRUPTS();
			step->transform->read(
				as_object(getIthJsonbValueFromContainer(predictors, v), "predictors"),
				&design->spec->options, &design->learned[v]);
		}
	}
}

/* Read an effect as write_effect() wrote it. */
static void
read_effect(Effect *effect, const JsonbValue *value, const Formula *formula)
{
	int npredictors = formula->npredictors;
	JsonbContainer *array;

	effect->smooth = value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data);
	array =
		as_array(effect->smooth ? member_find(value->val.binary.data, "smooth") : value, "effects");
	effect->order = (int) JsonContainerSize(array);
	if (effect->order < 1 || effect->order > (effect->smooth ? 2 : MAX_ORDER))
		report_malformed_model("An effect has too few or too many predictors.");
	for (int i = 0; i < effect->order; i++)
	{
		int number = as_integer(getIthJsonbValueFromContainer(array, i), "effects", -npredictors,
								npredictors);
		bool repeated = false;

		effect->variables[i] = abs(number) - 1;
		effect->all_levels[i] = number < 0;
		for (int j = 0; j < i; j++)
			repeated |= effect->variables[j] == effect->variables[i];
		if (number == 0 || repeated || (effect->smooth && number > 0) ||
			(formula->variables[effect->variables[i]].set && (number > 0 || effect->order > 1)) ||
			formula->variables[effect->variables[i]].smooth != effect->smooth)
			report_malformed_model("An effect has an invalid predictor.");
		effect->absorbed |= formula->variables[effect->variables[i]].absorbed;
	}
}

/*
 * Check that the plain effects come first, then one effect for each smooth predictor, and last the
 * pairs.
 */
static void
check_smooth_effects(const Formula *formula)
{
	int *own_effects = palloc0(formula->npredictors * sizeof(int));
	int previous_rank = 0;
	bool valid = true;

	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];
		int rank = effect->smooth ? effect->order : 0;

		valid &= rank >= previous_rank;
		previous_rank = rank;
		own_effects[effect->variables[0]] += rank == 1;
	}
	for (int v = 0; v < formula->npredictors; v++)
		valid &= own_effects[v] == (formula->variables[v].smooth ? 1 : 0);
	if (!valid)
		report_malformed_model("Its smooth effects are absent, repeated or out of order.");
	pfree(own_effects);
}

/* Count the absorbed predictors, and check that they and their effects are last, and in step. */
static void
count_absorbed(Formula *formula)
{
	bool valid;

	for (int v = 0; v < formula->npredictors; v++)
		formula->nabsorbed += formula->variables[v].absorbed;
	valid =
		formula->nabsorbed == 0 || (formula->nabsorbed <= formula->neffects && !formula->intercept);
	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];
		int from_end = formula->neffects - e;

		valid &= effect->absorbed == (from_end <= formula->nabsorbed);
		if (effect->absorbed)
			valid &= effect->order == 1 && effect->all_levels[0] &&
					 effect->variables[0] == formula->npredictors - from_end;
	}
	if (!valid)
		report_malformed_model("Its absorbed effects are absent, repeated or out of order.");
}

/*
 * Return the design's family.  Format 1 does not name it, so such a model gets its type's default,
 * which the option "multinomial" may then replace.
 */
static const Family *
read_family(JsonbContainer *root, const Family *type_family)
{
	const JsonbValue *name = member_find(root, "family");
	const Family *family = name ? family_named(as_string(name, "family")) : type_family;

	if (!family || family_has_classes(family) != family_has_classes(type_family) ||
		family->is_generalized != type_family->is_generalized)
		report_malformed_model("Its family is not one that its type can hold.");
	return family;
}

static void
read_options(Spec *spec, JsonbContainer *root, const Family *family)
{
	JsonbValue *options = member_find(root, "options");

	spec->array_form = !member_find(root, "formula");
	if (!spec->array_form)
		spec->text = member_string(root, "formula");
	if (options)
		spec->given = JsonbValueToJsonb(options);
	options_parse(&spec->options, spec->given, family, spec->array_form);
	spec->options.names = NIL;
	spec->options.fit.intercept = spec->formula.intercept = member_flag(root, "intercept");
}

static void
read_label(Spec *spec, JsonbContainer *root)
{
	Formula *formula = &spec->formula;
	Variable *label = &formula->variables[formula->ninputs];
	bool is_class = family_has_classes(spec->options.fit.family) && !formula->has_counts;

	*label = variable_read(as_object(member_find(root, "label"), "label"),
						   is_class ? KIND_ENUM : KIND_BOOLEAN);
	label->categorical = is_class;
	if (formula->has_counts)
		label[1] =
			variable_read(as_object(member_find(root, "failures"), "failures"), KIND_BOOLEAN);
	counts_adapt_options(formula, &spec->options);
}

/* Refuse a design that training could not have made, before memory is allocated for its terms. */
static void
check_size(const Design *design)
{
	const Spec *spec = design->spec;

	if (terms_count(design) > MAX_SPARSE_TERMS_LIMIT ||
		terms_count_square(design) > MAX_TERMS_LIMIT ||
		terms_count_values(design, spec->formula.neffects) > MAX_ROW_VALUES)
		report_malformed_model("It has too many terms.");
	if (spec->array_form && (spec->formula.ninputs != 1 || !spec->formula.numbers_are_array ||
							 formula_label(&spec->formula)->expression || spec->formula.has_counts))
		report_malformed_model("It has no formula, yet is not a model of one array.");
}

/*
 * Fill in a design from its JSON, in the current memory context.  "type_family" is that of the
 * model's type.  A user may have edited the JSON, so everything is checked, and a
 * malformed design is an error.
 */
void
design_from_json(Design *design, Jsonb *json, const Family *type_family)
{
	JsonbContainer *root = &json->root;
	JsonbContainer *predictors = as_array(member_find(root, "predictors"), "predictors");
	JsonbContainer *offsets = as_array(member_find(root, "offsets"), "offsets");
	JsonbContainer *effects = as_array(member_find(root, "effects"), "effects");
	Spec *spec = palloc0(sizeof(Spec));
	Formula *formula = &spec->formula;

	read_options(spec, root, read_family(root, type_family));
	formula->npredictors = (int) JsonContainerSize(predictors);
	formula->ninputs = formula->npredictors + (int) JsonContainerSize(offsets);
	formula->has_counts = member_find(root, "failures") != NULL;
	formula->nvariables = formula->ninputs + 1 + formula->has_counts;
	formula->neffects = (int) JsonContainerSize(effects);
	formula->weight = -1;
	if (Max(formula->ninputs, formula->neffects) > MAX_TERMS_LIMIT)
		report_malformed_model("It has too many terms.");
	formula->variables = palloc0(formula->nvariables * sizeof(Variable));
	formula->effects = palloc0(formula->neffects * sizeof(Effect));
	*design = (Design){.spec = spec, .learned = palloc0(formula->npredictors * sizeof(Learned))};

	for (int v = 0; v < formula->npredictors; v++)
		formula->variables[v] =
			read_predictor(as_object(getIthJsonbValueFromContainer(predictors, v), "predictors"));
	for (int v = formula->npredictors; v < formula->ninputs; v++)
		formula->variables[v] = variable_read(
			as_object(getIthJsonbValueFromContainer(offsets, v - formula->npredictors), "offsets"),
			KIND_BOOLEAN);
	read_label(spec, root);
	for (int e = 0; e < formula->neffects; e++)
		read_effect(&formula->effects[e], getIthJsonbValueFromContainer(effects, e), formula);
	check_smooth_effects(formula);
	count_absorbed(formula);
	formula_check_smooth(formula, &spec->options);
	absorbed_adapt_options(formula, &spec->options);

	formula_derive(formula, &spec->options);
	read_learned(design, predictors);
	for (int e = 0; e < formula->neffects; e++)
	{
		if (formula->effects[e].smooth && formula->effects[e].order == 2)
			grid_read(design, e, as_object(getIthJsonbValueFromContainer(effects, e), "effects"));
	}
	check_size(design);
	terms_lay_out(design);
}
