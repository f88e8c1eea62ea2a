/*
 * contrast.c
 *	  A weighted sum of coefficients that the user names.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "encode/smooth.h"
#include "infer/combination.h"
#include "infer/contrast.h"
#include "infer/distributions.h"
#include "infer/importance.h"

#define EXAMPLE_HINT "Write it like '{\"diet=3\": 1, \"diet=2\": -1}'."

/* Weights that add up to within this share of their magnitudes count as adding up exactly. */
#define SUM_ROUNDING 1e-12

/* A name that a contrast can use. */
typedef struct KnownName
{
	const char *text;
	int term;	  /* -1 for a reference level, whose coefficient is 0 */
	bool is_used; /* the contrast has given it a weight */
} KnownName;

typedef struct KnownNames
{
	int count;
	KnownName *items;
} KnownNames;

/* List the model's terms, and the reference level of each category that is an effect by itself. */
static KnownNames
list_names(const Model *model)
{
	const Design *design = &model->design;
	const Formula *formula = &design->spec->formula;
	KnownNames names = {0, palloc((design->nterms + formula->neffects) * sizeof(KnownName))};

	for (int term = design_first_shown(design); term < design->nterms; term++)
		names.items[names.count++] = (KnownName){model->terms[term], term, false};
	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];
		int v = effect->variables[0];

		if (effect->order == 1 && !effect->all_levels[0] && design->learned[v].nlevels > 0)
			names.items[names.count++] =
				(KnownName){psprintf("%s=%s", effect_name(design, e),
									 position_label(design, v, design->learned[v].reference)),
							-1, false};
	}
	return names;
}

/* Are two names the same, but for spaces and the case of ASCII letters? */
static bool
look_alike(const char *a, const char *b)
{
	for (;; a++, b++)
	{
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (pg_ascii_tolower(*a) != pg_ascii_tolower(*b))
			return false;
		if (*a == '\0')
			return true;
	}
}

/* Return the name that equals the key, or else the only one that looks alike, or raise an error. */
static KnownName *
find_name(KnownNames names, const char *key)
{
	KnownName *alike = NULL, *another = NULL;

	for (KnownName *name = names.items; name < names.items + names.count; name++)
	{
		CHECK_FOR_INTERRUPTS();
		if (strcmp(name->text, key) == 0)
			return name;
		if (look_alike(name->text, key))
			*(alike ? &another : &alike) = name;
	}
	if (another)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN), errmsg("term \"%s\" is ambiguous", key),
				errhint("Write \"%s\" or \"%s\".", alike->text, another->text));
	if (!alike)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN), errmsg("the model has no term \"%s\"", key),
			errhint(
				"The model's field \"terms\" lists their names. A level's is written as in \"diet=3\"."));
	return alike;
}

/* Return the term that a key names, or -1 for a reference level.  No key may repeat another. */
static int
take_term(const Model *model, KnownNames names, const char *key)
{
	KnownName *name = find_name(names, key);

	if (name->is_used)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the contrast names \"%s\" twice", name->text),
				errhint("Give each term one weight."));
	if (name->term >= design_unabsorbed_terms(&model->design))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a contrast cannot use the absorbed level \"%s\"", name->text),
				errdetail("The errors of the levels' effects are not computed."),
				errhint("Train the model with that category as a term, before the \"|\"."));
	name->is_used = true;
	return name->term;
}

/* Return a palloc'd array of each term's weight, from an object whose keys are their names. */
static double *
read_weights(const Model *model, Jsonb *object)
{
	double *weights = palloc0(combination_length(model) * sizeof(double));
	KnownNames names = list_names(model);
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	JsonbValue key, value;

	if (JsonbIteratorNext(&iterator, &key, true) != WJB_BEGIN_OBJECT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a contrast must be a JSON object"), errhint(EXAMPLE_HINT));
	while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY)
	{
		const char *name = pnstrdup(key.val.string.val, key.val.string.len);
		int term = take_term(model, names, name);

		JsonbIteratorNext(&iterator, &value, true);
		if (value.type != jbvNumeric)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("the weight of \"%s\" must be a number", name), errhint(EXAMPLE_HINT));
		if (term >= 0)
			weights[term] = DatumGetFloat8(
				DirectFunctionCall1(numeric_float8, NumericGetDatum(value.val.numeric)));
	}
	return weights;
}

/*
 * Raise an error unless each curve's weights add up to the intercept's.  A curve's mean was moved
 * to the intercept after the fit, and the covariance does not follow that.
 */
static void
check_curves_balance(const Model *model, const double *weights)
{
	PartTable parts = part_table(model);

	for (const NamedPart *part = parts.rows; part < parts.rows + parts.nrows; part++)
	{
		double excess = -weights[0], size = 0;

		if (part->terms.kind != PART_CURVE)
			continue;
		for (int term = part->terms.first; term < part->terms.first + part->terms.count; term++)
		{
			excess += weights[term];
			size += fabs(weights[term]);
		}
		if (fabs(excess) > SUM_ROUNDING * size)
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the weights of the terms of \"%s\" must add up to the intercept's",
					   part->name),
				errdetail(
					"The data determine only the curve's shape, and its sum with the intercept."),
				errhint("Take a difference between two of its knots."));
	}
}

/* Divide the weights by their greatest magnitude, so that no square overflows, and return that. */
static double
normalize_weights(double *weights, int length)
{
	double scale = 0;

	for (int i = 0; i < length; i++)
		scale = fmax(scale, fabs(weights[i]));
	if (scale == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a contrast must give some term a weight other than 0"),
				errhint(EXAMPLE_HINT));
	for (int i = 0; i < length; i++)
		weights[i] /= scale;
	return scale;
}

/*
 * Return the sum of coefficients that a JSON object of weights describes, with its test and its
 * interval at this confidence level.  The model must have been read whole.
 */
Coefficient
model_contrast(const Model *model, Jsonb *object, double level)
{
	Coefficient row = {.estimate = NAN, .std_err = NAN, .note = "not estimated"};

	check_confidence_level(level);
	check_knows_determined(model, "contrasts");
	if (model_has_estimates(model))
	{
		double *weights = read_weights(model, object);
		double scale = normalize_weights(weights, combination_length(model));
		Combination sum = combination_create(model, weights);

		check_curves_balance(model, weights);
		row.note = sum.is_determined ? NULL
				   : model->center	 ? "not determined"
									 : "no standard errors";
		row.estimate = sum.is_determined || !model->center ? scale * sum.estimate : NAN;
		row.std_err = scale * sqrt(combination_variance(&sum));
	}
	coefficient_test(&row, model, t_critical_value(level, model->statistics.df_test));
	return row;
}
