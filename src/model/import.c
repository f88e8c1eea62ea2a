/*
 * import.c
 *	  A model from the names and coefficients of its terms.
 *
 * The names imply a design.  Every level in it has terms, the reference too, so the coefficients
 * mean the same whichever coding they were fitted with.  A term of that design that is not named,
 * such as an interaction's with the reference level, gets the coefficient 0.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/settings.h"
#include "input/given.h"
#include "model/import.h"
#include "model/term_names.h"

typedef struct Term
{
	const char *key;
	double coefficient;
	TermName name;
	int effect;
	int *predictors; /* by factor */
} Term;

typedef struct Import
{
	int nterms;
	Term *terms;
	Spec *spec;
	Model *model;
	Dictionary dictionary;
} Import;

static NORETURN void
report_too_many_terms(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("cannot import a model with more than %d terms", MAX_TERMS_LIMIT),
			errdetail("An interaction has a term for every combination of its levels."));
}

/* Main effects come before interactions, as in a fit. */
static int
compare_terms(const void *left, const void *right)
{
	const Term *a = left, *b = right;

	return a->name.order != b->name.order ? a->name.order - b->name.order : strcmp(a->key, b->key);
}

/* A null stands for R's NA, the coefficient of an aliased term, which has no effect. */
static double
read_coefficient(const char *key, const JsonbValue *value)
{
	double number = value->type == jbvNull ? 0 : NAN;

	if (value->type == jbvNumeric)
		number = numeric_to_double(NumericGetDatum(value->val.numeric));
	if (!isfinite(number))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the coefficient of \"%s\" is not a finite number", key),
				errhint("Give one number for each term. A multinomial model cannot be imported."));
	return number;
}

static void
read_terms(Import *import, Jsonb *object)
{
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	JsonbValue value;

	if (!JB_ROOT_IS_OBJECT(object) || JB_ROOT_COUNT(object) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("coefficients must be a JSON object with a key for each term"),
				errhint("Write them as in '{\"(Intercept)\": -3.1, \"age\": 0.04}'."));
	if (JB_ROOT_COUNT(object) > MAX_TERMS_LIMIT)
		report_too_many_terms();
	import->nterms = (int) JB_ROOT_COUNT(object);
	import->terms = palloc0(import->nterms * sizeof(Term));
	JsonbIteratorNext(&iterator, &value, true);
	for (Term *term = import->terms; term < import->terms + import->nterms; term++)
	{
		CHECK_FOR_INTERRUPTS();
		JsonbIteratorNext(&iterator, &value, true);
		term->key = pnstrdup(value.val.string.val, value.val.string.len);
		term->name = term_name_parse(term->key);
		JsonbIteratorNext(&iterator, &value, true);
		term->coefficient = read_coefficient(term->key, &value);
		if (term->name.is_offset && term->coefficient != 1)
			report_bad_term(term->key, "An offset has the coefficient 1.");
	}
	qsort(import->terms, import->nterms, sizeof(Term), compare_terms);
}

/* Return the number of a predictor, which is added if it is new. */
static int
find_predictor(Formula *formula, const Variable *variable)
{
	for (int v = formula->npredictors - 1; v >= 0; v--)
	{
		if (variables_equal(&formula->variables[v], variable))
			return v;
	}
	if (formula->npredictors == MAX_TERMS_LIMIT)
		report_too_many_terms();
	formula->variables[formula->npredictors] = *variable;
	return formula->npredictors++;
}

/* Return the position of a predictor among these, or -1. */
static int
position_of(int predictor, const int *predictors, int count)
{
	while (--count >= 0 && predictors[count] != predictor)
		;
	return count;
}

/* Return the number of the effect of a term's predictors, in any order.  A new one is added. */
static int
find_effect(Formula *formula, const Term *term)
{
	int order = term->name.order;
	Effect *effect;

	for (int e = formula->neffects - 1; e >= 0; e--)
	{
		bool same = formula->effects[e].order == order;

		for (int i = 0; i < order && same; i++)
			same = position_of(formula->effects[e].variables[i], term->predictors, order) >= 0;
		if (same)
			return e;
	}
	effect = &formula->effects[formula->neffects];
	effect->order = order;
	for (int i = 0; i < order; i++)
	{
		effect->variables[i] = term->predictors[i];
		effect->all_levels[i] = formula->variables[term->predictors[i]].categorical;
	}
	return formula->neffects++;
}

static bool
has_effect(const Term *term)
{
	return term->name.order > 0 && !term->name.is_offset;
}

/* Build the formula that the terms imply. */
static void
build_formula(Import *import, Variable label)
{
	Formula *formula = &import->spec->formula;
	Term *end = import->terms + import->nterms;
	Size nfactors = 0;

	for (const Term *term = import->terms; term < end; term++)
		nfactors += term->name.order;
	formula->variables = palloc0((nfactors + 1) * sizeof(Variable));
	formula->effects = palloc0(import->nterms * sizeof(Effect));
	for (Term *term = import->terms; term < end; term++)
	{
		CHECK_FOR_INTERRUPTS();
		formula->intercept |= term->name.order == 0;
		if (!has_effect(term))
			continue;
		term->predictors = palloc(term->name.order * sizeof(int));
		for (int i = 0; i < term->name.order; i++)
		{
			term->predictors[i] = find_predictor(formula, &term->name.factors[i].variable);
			if (position_of(term->predictors[i], term->predictors, i) >= 0)
				report_bad_term(term->key, "It has a factor twice. Write a square as in I(x^2).");
		}
		term->effect = find_effect(formula, term);
	}
	formula->ninputs = formula->npredictors;
	for (const Term *term = import->terms; term < end; term++)
	{
		if (term->name.is_offset)
			formula->variables[formula->ninputs++] = term->name.factors[0].variable;
	}
	if (formula->ninputs > MAX_TERMS_LIMIT)
		report_too_many_terms();
	formula->variables[formula->ninputs] = label;
	formula->nvariables = formula->ninputs + 1;
	formula->weight = -1;
	import->spec->options.fit.intercept = formula->intercept;
	formula_derive(formula, &import->spec->options);
}

/* Return the position of a level, which is added if it is new.  Spellings merge as in training. */
static int
find_level(Import *import, int v, const char *level)
{
	Learned *learned = &import->model->design.learned[v];
	int code = dictionary_add(&import->dictionary, v, NULL, level, 0)->code;

	if (code < learned->nlevels)
		return code;

	/* The array doubles whenever its length reaches a power of two. */
	if ((code & (code - 1)) == 0)
	{
		Size size = (2 * code + 1) * sizeof(char *);

		learned->levels = code == 0 ? palloc(size) : repalloc(learned->levels, size);
	}
	learned->levels[learned->nlevels++] = level;
	return code;
}

/*
 * Find the levels and the lengths of arrays that the terms mention, and number the design's terms.
 */
static void
build_design(Import *import)
{
	const Formula *formula = &import->spec->formula;
	const TextRules *rules = &import->spec->options.text;
	Design *design = &import->model->design;

	design->spec = import->spec;
	design->learned = palloc0(formula->npredictors * sizeof(Learned));
	dictionary_init(&import->dictionary, formula->variables, formula->nvariables, rules,
					CurrentMemoryContext);
	for (const Term *term = import->terms; term < import->terms + import->nterms; term++)
	{
		for (int i = 0; has_effect(term) && i < term->name.order; i++)
		{
			const TermFactor *factor = &term->name.factors[i];
			Learned *learned = &design->learned[term->predictors[i]];
			int level;

			learned->width = Max(learned->width, factor->element + 1);
			if (!factor->level)
				continue;
			if (text_is_missing(factor->level, (int) strlen(factor->level), rules))
				report_bad_term(term->key, "A level cannot be blank, or mean a missing value.");
			level = find_level(import, term->predictors[i], factor->level);
			if (term->name.order == 1 && term->coefficient == 0)
				learned->reference = level;
		}
	}
	for (int v = 0; v < formula->npredictors; v++)
	{
		if (design->learned[v].nlevels == 1)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("column \"%s\" has only the level \"%s\"", formula->variables[v].name,
						   design->learned[v].levels[0]),
					errhint("Name the reference level too, with the coefficient 0."));
	}
	if (terms_count(design) > MAX_TERMS_LIMIT)
		report_too_many_terms();
	terms_lay_out(design);
}

/*
 * Return a term's number in the design.  "levels" is scratch space, with room for each predictor.
 */
static int
find_term(Import *import, const Term *term, int *levels)
{
	const Design *design = &import->model->design;
	const Effect *effect = &design->spec->formula.effects[term->effect];
	int value = 0;

	if (term->name.order == 0)
		return 0;
	for (int i = effect->order - 1; i >= 0; i--)
	{
		int v = effect->variables[i];
		const TermFactor *factor =
			&term->name.factors[position_of(v, term->predictors, effect->order)];

		value = value * design->learned[v].width + factor->element;
		if (factor->level)
			levels[v] = find_level(import, v, factor->level);
	}
	return cell_first_term(design, term->effect, levels) + value;
}

static void
place_coefficients(Import *import)
{
	Model *model = import->model;
	int nterms = model->design.nterms;
	int *levels = palloc0(import->spec->formula.npredictors * sizeof(int));
	const char **keys = palloc0(nterms * sizeof(char *));

	model->coef = palloc0(nterms * sizeof(double));
	model->std_err = palloc(nterms * sizeof(double));
	for (int i = 0; i < nterms; i++)
		model->std_err[i] = NAN;
	for (const Term *term = import->terms; term < import->terms + import->nterms; term++)
	{
		int number;

		if (term->name.is_offset)
			continue;
		number = find_term(import, term, levels);
		if (keys[number])
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"%s\" and \"%s\" are the same term", keys[number], term->key),
				errhint("Remove one or, if levels differ in case, set the option \"exact_text\"."));
		keys[number] = term->key;
		model->coef[number] = term->coefficient;
	}
}

/* Return a formula that shows the design to a reader. */
static char *
spell_formula(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "%s ~ %d", formula_label(formula)->name, formula->intercept);
	for (int e = 0; e < formula->neffects; e++)
		appendStringInfo(&text, " + %s", effect_name(design, e));
	for (int v = formula->npredictors; v < formula->ninputs; v++)
		appendStringInfo(&text, " + offset(%s)", formula->variables[v].name);
	return text.data;
}

/* Set the model's classes and its label's kind from the option "classes", which may be NULL. */
static void
read_classes(Model *model, const JsonbValue *given, const TextRules *rules, Variable *label)
{
	const char *expected = "an array of two different classes, with the positive one last";

	model->nclasses = 2;
	model->classes = palloc(2 * sizeof(char *));
	model->classes[0] = "false";
	model->classes[1] = "true";
	label->categorical = true;
	label->kind = given ? KIND_TEXT : KIND_BOOLEAN;
	if (!given)
		return;
	if (given->type != jbvBinary || !JsonContainerIsArray(given->val.binary.data) ||
		JsonContainerSize(given->val.binary.data) != 2)
		report_bad_value("classes", expected);
	for (int k = 0; k < 2; k++)
	{
		model->classes[k] = given_scalar_text(
			getIthJsonbValueFromContainer(given->val.binary.data, k), "classes", expected);
		if (text_is_missing(model->classes[k], (int) strlen(model->classes[k]), rules))
			report_bad_value("classes", expected);
	}
	if (strcmp(level_key(model->classes[0], rules), level_key(model->classes[1], rules)) == 0)
		report_bad_value("classes", expected);
}

/* As given_take(), but a JSON null counts as not given. */
static const JsonbValue *
take_option(Jsonb **options, const char *name)
{
	const JsonbValue *value = given_take(options, name);

	return value && value->type != jbvNull ? value : NULL;
}

/* Parse the options into the spec and the model, and return the label.  Its name may be NULL. */
static Variable
read_options(Import *import, Jsonb *given, const Family *type_family)
{
	static const char *const names[] = {"classes", "label",		 "family", "link",
										"power",   "theta",		 "unseen", "nulls",
										"missing", "exact_text", NULL};
	Options *options = &import->spec->options;
	bool has_classes = family_has_classes(type_family);
	Variable label = {.kind = KIND_NUMBER};
	const JsonbValue *name, *classes;

	given_check_names(given, has_classes ? names : names + 1, "in an imported model");
	name = take_option(&given, "label");
	classes = take_option(&given, "classes");
	import->spec->given = JB_ROOT_COUNT(given) > 0 ? given : NULL;
	options_parse(options, given, type_family, false);

	if (options->unseen == UNSEEN_AVERAGE)
		refuse_imported(import->model, "shares of levels to average");
	if (options->nulls == NULLS_IMPUTE)
		refuse_imported(import->model, "means to impute");
	if (fit_estimates_shape(&options->fit))
		report_bad_option(KEY_THETA, "given for an imported negative binomial model");
	if (name)
		label.name = given_scalar_text(name, "label", "the name of a column");
	if (has_classes)
		read_classes(import->model, classes, &options->text, &label);
	return label;
}

/*
 * Make a model, ready for model_write(), from a JSON object of coefficients by the names of their
 * terms.  "type_family" is that of the model's type.  Anything invalid is an error.
 */
Model *
model_import(Jsonb *coefficients, Jsonb *options, const Family *type_family)
{
	Model *model = palloc0(sizeof(Model));
	Import import = {.spec = palloc0(sizeof(Spec)), .model = model};
	const Formula *formula = &import.spec->formula;
	Variable label;
	bool names_label;

	model->status = FIT_IMPORTED;
	label = read_options(&import, options, type_family);
	names_label = label.name != NULL;
	if (!names_label)
		label.name = ARRAY_FORM_LABEL;
	read_terms(&import, coefficients);
	build_formula(&import, label);
	build_design(&import);
	place_coefficients(&import);

	/* Terms that are named as the array form names them make a model of that form. */
	import.spec->array_form = !names_label && formula->ninputs == 1 && formula->numbers_are_array &&
							  strcmp(formula->variables[0].name, ARRAY_FORM_FEATURES) == 0;
	import.spec->text = spell_formula(&model->design);
	model->nscores = 1;
	model->loss = model->certainty = model->pearson = NAN;
	model->statistics = (FitStatistics){NAN, NAN, NAN, NAN, NAN, NAN, NAN};
	return model;
}
