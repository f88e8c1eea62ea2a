/*
 * describe.c
 *	  The functions that describe a model of any kind.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "call/results.h"
#include "infer/coefficients.h"
#include "infer/dispersion.h"
#include "infer/effects.h"
#include "infer/odds_ratios.h"
#include "infer/statistics.h"
#include "report/summary.h"

PG_FUNCTION_INFO_V1(pgfit_coefficients);
PG_FUNCTION_INFO_V1(pgfit_effects);
PG_FUNCTION_INFO_V1(pgfit_importance);
PG_FUNCTION_INFO_V1(pgfit_statistics);
PG_FUNCTION_INFO_V1(pgfit_summary);

/*
 * _coefficients(model, level): return a row for each coefficient, with its test and its confidence
 * interval.  A logreg_model adds the class and the odds ratio, and a glm_model adds the ratio.
 */
Datum
pgfit_coefficients(PG_FUNCTION_ARGS)
{
	const Model *model = model_read(PG_GETARG_DATUM(0));
	CoefficientTable table = coefficient_table(model, PG_GETARG_FLOAT8(1));
	const Family *family = model_family(model);
	const double *ratios =
		family_has_classes(family) || family->is_generalized ? model_odds_ratios(model) : NULL;

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < table.nrows; i++)
	{
		const Coefficient *coefficient = &table.rows[i];
		ResultRow row = {0};

		CHECK_FOR_INTERRUPTS();
		result_add_text(&row, coefficient->term);
		result_add_estimate(&row, coefficient);
		result_add_text(&row, coefficient->note);
		if (family_has_classes(family))
			result_add_text(&row, coefficient->class);
		if (ratios)
			result_add_number(&row, ratios[coefficient->position]);
		result_append_to_set(&row, fcinfo);
	}
	return (Datum) 0;
}

/*
 * _effects(model [, variable]): return a row for each knot of a curve, level of a category and cell
 * of a pair.
 */
Datum
pgfit_effects(PG_FUNCTION_ARGS)
{
	const Model *model = model_read(PG_GETARG_DATUM(0));
	const char *variable = PG_NARGS() > 1 ? TextDatumGetCString(PG_GETARG_DATUM(1)) : NULL;
	PartTable parts = parts_with_effects(model, variable);

	InitMaterializedSRF(fcinfo, 0);
	for (const NamedPart *part = parts.rows; part < parts.rows + parts.nrows; part++)
	{
		EffectTable table = effect_table(model, part);

		for (const EffectPoint *point = table.rows; point < table.rows + table.nrows; point++)
		{
			ResultRow row = {0};

			CHECK_FOR_INTERRUPTS();
			result_add_text(&row, part->name);
			result_add_text(&row, point->level);
			result_add_number(&row, point->value);
			result_add_number(&row, point->effect);
			result_add_number(&row, point->std_err);
			result_append_to_set(&row, fcinfo);
		}
	}
	return (Datum) 0;
}

/* _importance(model): return a row for each part of the model, the most important first. */
Datum
pgfit_importance(PG_FUNCTION_ARGS)
{
	PartTable parts = importance_table(model_read(PG_GETARG_DATUM(0)));

	InitMaterializedSRF(fcinfo, 0);
	for (const NamedPart *part = parts.rows; part < parts.rows + parts.nrows; part++)
	{
		ResultRow row = {0};

		CHECK_FOR_INTERRUPTS();
		result_add_text(&row, part->name);
		result_add_number(&row, part->fit.importance);
		result_add_number(&row, part->fit.df);
		result_append_to_set(&row, fcinfo);
	}
	return (Datum) 0;
}

/* Add the rank as an integer, or NULL for NaN.  A model stores it as a float8 of any size. */
static void
add_rank(ResultRow *row, double rank)
{
	if (rank < 0 || rank > PG_INT32_MAX)
		report_malformed_model("Its rank is out of range.");
	result_add(row, Int32GetDatum(isnan(rank) ? 0 : (int32) rank), isnan(rank));
}

/* _statistics(model): return one row of statistics of the fit.  Its last columns vary by type. */
Datum
pgfit_statistics(PG_FUNCTION_ARGS)
{
	const Model *model = model_read(PG_GETARG_DATUM(0));
	const Family *family = model_family(model);
	const FitStatistics *statistics = &model->statistics;
	Goodness goodness = model_goodness(model);
	ResultRow row = {0};

	result_add(&row, Int64GetDatum(model->n), false);
	add_rank(&row, statistics->rank);
	result_add_number(&row, statistics->df_residual);
	result_add_number(&row, statistics->log_likelihood);
	result_add_number(&row, goodness.aic);
	result_add_number(&row, goodness.bic);
	if (!family_has_classes(family) && !family->is_generalized)
	{
		result_add_number(&row, goodness.r2);
		result_add_number(&row, goodness.adjusted_r2);
		result_add_number(&row, goodness.sigma);
		result_add_number(&row, goodness.f_statistic);
		result_add_number(&row, goodness.f_p_value);
	}
	else
	{
		result_add_number(&row, statistics->deviance);
		result_add_number(&row, statistics->null_deviance);
		result_add_number(&row, goodness.pseudo_r2);
	}
	if (family->is_generalized)
	{
		result_add_number(&row, family->has_dispersion ? pearson_dispersion(model) : 1);
		result_add_number(&row, model->pearson);
		result_add_number(&row, model_theta(model));
		result_add_number(&row, model->shape_std_err);
	}
	return result_as_datum(&row, result_descriptor(fcinfo, &fcinfo->flinfo->fn_extra));
}

/* _summary(model): return the fit as text to read. */
Datum
pgfit_summary(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(model_summary(model_read(PG_GETARG_DATUM(0)))));
}
