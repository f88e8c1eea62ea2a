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
#include "base/members.h"
#include "model/model.h"
#include "base/settings.h"
#include "solve/block.h"

static void
write_variable(StringInfo json, const Variable *variable, const Domain *domain)
{
	json_separate(json);
	appendStringInfoChar(json, '{');
	json_key(json, "name");
	json_string(json, variable->name);
	json_key(json, "kind");
	json_string(json, value_kind_names[variable->kind]);
	if (domain && variable->kind == KIND_ARRAY)
		appendStringInfo(json, ",\"length\":%d", domain->width);
	if (domain && variable->categorical)
	{
		appendStringInfo(json, ",\"reference\":%d,\"levels\":[", domain->reference + 1);
		for (int i = 0; i < domain->nlevels; i++)
			json_string(json, domain->levels[i]);
		appendStringInfoChar(json, ']');
	}
	if (domain && domain->shares)
		json_numbers(json, "shares", domain->shares, domain->nlevels);
	if (domain && domain->means)
		json_numbers(json, "means", domain->means, domain->width);
	appendStringInfoChar(json, '}');
}

/* Predictors by their number from 1, negated if every level has a term. */
static void
write_effect(StringInfo json, const Effect *effect)
{
	json_separate(json);
	appendStringInfoChar(json, '[');
	for (int i = 0; i < effect->order; i++)
		json_number(json, (effect->variables[i] + 1) * (effect->all_levels[i] ? -1 : 1));
	appendStringInfoChar(json, ']');
}

Jsonb *
design_to_json(const Design *design)
{
	const Spec *spec = design->spec;
	const Formula *formula = &spec->formula;
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfo(&json, "{\"intercept\":%s", formula->intercept ? "true" : "false");
	if (!spec->array_form)
	{
		json_key(&json, "formula");
		json_string(&json, spec->text);
	}
	if (spec->given)
	{
		/* The names are the model's terms. */
		Jsonb *given = DatumGetJsonbP(DirectFunctionCall2(
			jsonb_delete, PointerGetDatum(spec->given), CStringGetTextDatum("names")));

		json_key(&json, "options");
		JsonbToCString(&json, &given->root, (int) VARSIZE(given));
	}
	json_key(&json, "label");
	write_variable(&json, formula_label(formula), NULL);

	appendStringInfoString(&json, ",\"predictors\":[");
	for (int v = 0; v < formula->npredictors; v++)
		write_variable(&json, &formula->variables[v], &design->domains[v]);
	appendStringInfoString(&json, "],\"offsets\":[");
	for (int v = formula->npredictors; v < formula->ninputs; v++)
		write_variable(&json, &formula->variables[v], NULL);
	appendStringInfoString(&json, "],\"effects\":[");
	for (int e = 0; e < formula->neffects; e++)
		write_effect(&json, &formula->effects[e]);
	appendStringInfoString(&json, "]}");
	return json_parse(json.data);
}

static Variable
read_variable(JsonbContainer *object, ValueKind last_kind)
{
	Variable variable = {.name = member_string(object, "name")};
	const char *kind = member_string(object, "kind");

	while (strcmp(kind, value_kind_names[variable.kind]) != 0)
	{
		if (variable.kind++ == last_kind)
			report_malformed_model(psprintf("Column \"%s\" is of the wrong kind.", variable.name));
	}
	return variable;
}

static void
read_levels(Domain *domain, JsonbContainer *object, bool with_shares)
{
	JsonbContainer *levels = as_array(member_find(object, "levels"), "levels");

	domain->nlevels = (int) JsonContainerSize(levels);
	if (domain->nlevels > MAX_TERMS_LIMIT + 1)
		report_malformed_model("It has too many levels.");
	domain->levels = palloc(domain->nlevels * sizeof(char *));
	for (int i = 0; i < domain->nlevels; i++)
		domain->levels[i] = as_string(getIthJsonbValueFromContainer(levels, i), "levels");
	domain->reference =
		as_integer(member_find(object, "reference"), "reference", 1, Max(domain->nlevels, 1)) - 1;
	if (with_shares)
		domain->shares = member_numbers(object, "shares", domain->nlevels);
}

static void
read_predictor(Design *design, int v, JsonbContainer *object)
{
	Variable *variable = &design->spec->formula.variables[v];
	Domain *domain = &design->domains[v];

	CHECK_FOR_INTERRUPTS();
	*variable = read_variable(object, KIND_ARRAY);
	variable->categorical = variable->kind != KIND_ARRAY &&
							(kind_is_text(variable->kind) || member_find(object, "levels"));
	domain->width = variable->kind != KIND_ARRAY
						? 1
						: as_integer(member_find(object, "length"), "length", 0, MAX_TERMS_LIMIT);
	if (variable->categorical)
		read_levels(domain, object, design_averages_levels(design));
	else if (design->spec->options.nulls == NULLS_IMPUTE)
		domain->means = member_numbers(object, "means", domain->width);
}

static void
read_effect(Effect *effect, JsonbContainer *array, int npredictors)
{
	effect->order = (int) JsonContainerSize(array);
	if (effect->order < 1 || effect->order > MAX_ORDER)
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
		if (number == 0 || repeated)
			report_malformed_model("An effect has an invalid predictor.");
	}
}

static void
read_options(Spec *spec, JsonbContainer *root, bool logistic)
{
	JsonbValue *options = member_find(root, "options");

	spec->array_form = !member_find(root, "formula");
	if (!spec->array_form)
		spec->text = member_string(root, "formula");
	if (options)
		spec->given = JsonbValueToJsonb(options);
	options_parse(&spec->options, spec->given, logistic, spec->array_form);
	spec->options.names = NIL;
	spec->options.fit.intercept = spec->formula.intercept = member_flag(root, "intercept");
}

/* The values in one row: an effect has as many as one of its cells has terms. */
double
design_count_values(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	double count = 0;

	for (int e = 0; e < formula->neffects; e++)
		count += design_effect_width(design, &formula->effects[e]);
	return count;
}

static void
check_size(const Design *design)
{
	const Spec *spec = design->spec;

	if (design_count_terms(design) > MAX_TERMS_LIMIT || design_count_values(design) > MAX_FEATURES)
		report_malformed_model("It has too many terms.");
	if (spec->array_form && (spec->formula.ninputs != 1 || !spec->formula.numbers_are_array))
		report_malformed_model("It has no formula, yet is not a model of one array.");
}

void
design_from_json(Design *design, Jsonb *json, bool logistic)
{
	JsonbContainer *root = &json->root;
	JsonbContainer *predictors = as_array(member_find(root, "predictors"), "predictors");
	JsonbContainer *offsets = as_array(member_find(root, "offsets"), "offsets");
	JsonbContainer *effects = as_array(member_find(root, "effects"), "effects");
	Spec *spec = palloc0(sizeof(Spec));
	Formula *formula = &spec->formula;

	read_options(spec, root, logistic);
	formula->npredictors = (int) JsonContainerSize(predictors);
	formula->ninputs = formula->npredictors + (int) JsonContainerSize(offsets);
	formula->nvariables = formula->ninputs + 1;
	formula->neffects = (int) JsonContainerSize(effects);
	formula->weight = formula->cluster = -1;
	if (Max(formula->ninputs, formula->neffects) > MAX_TERMS_LIMIT)
		report_malformed_model("It has too many terms.");
	formula->variables = palloc0(formula->nvariables * sizeof(Variable));
	formula->effects = palloc0(formula->neffects * sizeof(Effect));
	*design = (Design){.spec = spec, .domains = palloc0(formula->npredictors * sizeof(Domain))};

	for (int v = 0; v < formula->npredictors; v++)
		read_predictor(design, v,
					   as_object(getIthJsonbValueFromContainer(predictors, v), "predictors"));
	for (int v = formula->npredictors; v < formula->ninputs; v++)
		formula->variables[v] = read_variable(
			as_object(getIthJsonbValueFromContainer(offsets, v - formula->npredictors), "offsets"),
			KIND_BOOLEAN);
	formula->variables[formula->ninputs] = read_variable(
		as_object(member_find(root, "label"), "label"), logistic ? KIND_ENUM : KIND_BOOLEAN);
	formula->variables[formula->ninputs].categorical = logistic;
	for (int e = 0; e < formula->neffects; e++)
		read_effect(&formula->effects[e],
					as_array(getIthJsonbValueFromContainer(effects, e), "effects"),
					formula->npredictors);

	formula_derive(formula);
	check_size(design);
	design_lay_out(design);
}
