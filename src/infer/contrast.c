/*
 * contrast.c
 *	  A weighted sum of coefficients that the user names.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "infer/combination.h"
#include "infer/contrast.h"
#include "infer/distributions.h"
#include "infer/effects.h"

#define EXAMPLE_HINT "Write it like '{\"diet=3\": 1, \"diet=2\": -1}'."

/* Weights that add up to within this share of their magnitudes count as adding up exactly. */
#define SUM_ROUNDING 1e-12

/* Does a name that is no term's stand for a level of a plain category, and so for its reference? */
static bool
names_reference_level(const Model *model, const char *name)
{
	PartTable parts = parts_with_effects(model, NULL);

	for (const NamedPart *part = parts.rows; part < parts.rows + parts.nrows; part++)
	{
		size_t length = strlen(part->name);
		EffectTable table;

		if (part->effect->smooth || strncmp(name, part->name, length) != 0 || name[length] != '=')
			continue;
		table = effect_table(model, part);
		for (const EffectPoint *point = table.rows; point < table.rows + table.nrows; point++)
		{
			if (strcmp(point->level, name + length + 1) == 0)
				return true;
		}
	}
	return false;
}

/* Return the term that has this name, or -1 for a reference level.  Any other name is an error. */
static int
find_term(const Model *model, const char *name)
{
	const Design *design = &model->design;
	const char *similar = NULL;

	for (int term = design_first_shown(design); term < design->nterms; term++)
	{
		CHECK_FOR_INTERRUPTS();
		if (pg_strcasecmp(model->terms[term], name) != 0)
			continue;
		similar = model->terms[term];
		if (strcmp(similar, name) != 0)
			continue;
		if (term >= design_unabsorbed_terms(design))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a contrast cannot use the absorbed level \"%s\"", name),
					errdetail("The errors of the levels' effects are not computed."),
					errhint("Train the model with that category as a term, before the \"|\"."));
		return term;
	}
	if (!names_reference_level(model, name))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("the model has no term \"%s\"", name),
				similar ? errhint("Perhaps you meant \"%s\".", similar)
						: errhint("The model's field \"terms\" lists their names."));
	return -1;
}

/* Return a palloc'd array of each term's weight, from an object whose keys are their names. */
static double *
read_weights(const Model *model, Jsonb *object)
{
	double *weights = palloc0(combination_length(model) * sizeof(double));
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	JsonbValue key, value;

	if (JsonbIteratorNext(&iterator, &key, true) != WJB_BEGIN_OBJECT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a contrast must be a JSON object"), errhint(EXAMPLE_HINT));
	while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY)
	{
		const char *name = pnstrdup(key.val.string.val, key.val.string.len);
		int term = find_term(model, name);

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
