/*
 * inference.c
 *	  The functions that test a model of any kind, and that report its covariance.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "call/calls.h"
#include "call/results.h"
#include "infer/collinearity.h"
#include "infer/comparison.h"
#include "infer/contrast.h"
#include "infer/statistics.h"

PG_FUNCTION_INFO_V1(pgfit_anova);
PG_FUNCTION_INFO_V1(pgfit_compare);
PG_FUNCTION_INFO_V1(pgfit_contrast);
PG_FUNCTION_INFO_V1(pgfit_vcov);
PG_FUNCTION_INFO_V1(pgfit_vif);

static void
add_test(ResultRow *row, const JointTest *test)
{
	result_add_text(row, test->kind);
	result_add_number(row, test->statistic);
	result_add_number(row, test->df);
	result_add_number(row, test->df_residual);
	result_add_number(row, test->p_value);
}

/* _anova(model): return a row for each part of the model, with its type II Wald test. */
Datum
pgfit_anova(PG_FUNCTION_ARGS)
{
	const Model *model = model_read(PG_GETARG_DATUM(0));
	const JointTest *tests = anova_tests(model);
	PartTable parts = part_table(model);

	InitMaterializedSRF(fcinfo, 0);
	for (int p = 0; p < parts.nrows; p++)
	{
		ResultRow row = {0};

		CHECK_FOR_INTERRUPTS();
		result_add_text(&row, parts.rows[p].name);
		add_test(&row, &tests[p]);
		result_add_text(&row, tests[p].note);
		result_append_to_set(&row, fcinfo);
	}
	return (Datum) 0;
}

/* _compare(smaller, larger): return one row, with the test of the two models and their AICs. */
Datum
pgfit_compare(PG_FUNCTION_ARGS)
{
	const Model *smaller = model_read(PG_GETARG_DATUM(0));
	const Model *larger = model_read(PG_GETARG_DATUM(1));
	JointTest test = compare_models(smaller, larger);
	ResultRow row = {0};

	add_test(&row, &test);
	result_add_number(&row, model_goodness(smaller).aic);
	result_add_number(&row, model_goodness(larger).aic);
	result_add_text(&row, test.note);
	return result_as_datum(&row, result_descriptor(fcinfo, &fcinfo->flinfo->fn_extra));
}

/* _contrast(model, weights, level): return one row for a weighted sum of the coefficients. */
Datum
pgfit_contrast(PG_FUNCTION_ARGS)
{
	Coefficient sum = model_contrast(model_read(PG_GETARG_DATUM(0)), call_argument_json(fcinfo, 1),
									 PG_GETARG_FLOAT8(2));
	ResultRow row = {0};

	result_add_estimate(&row, &sum);
	result_add_text(&row, sum.note);
	return result_as_datum(&row, result_descriptor(fcinfo, &fcinfo->flinfo->fn_extra));
}

/* _vcov(model): return a row for each ordered pair of plain terms, with their covariance. */
Datum
pgfit_vcov(PG_FUNCTION_ARGS)
{
	const Model *model = model_read(PG_GETARG_DATUM(0));
	const Combination *items = coefficient_combinations(model);
	int first = design_first_shown(&model->design);
	int nplain = model_plain_terms(model);

	InitMaterializedSRF(fcinfo, 0);
	for (int i = first; i < nplain; i++)
	{
		for (int j = first; j < nplain; j++)
		{
			ResultRow row = {0};

			CHECK_FOR_INTERRUPTS();
			result_add_text(&row, model->terms[i]);
			result_add_text(&row, model->terms[j]);
			result_add_number(&row, combination_covariance(&items[i], &items[j]));
			result_append_to_set(&row, fcinfo);
			pfree(DatumGetPointer(row.values[0]));
			pfree(DatumGetPointer(row.values[1]));
		}
	}
	return (Datum) 0;
}

/* _vif(model): return a row for each plain part of the model, with its variance inflation. */
Datum
pgfit_vif(PG_FUNCTION_ARGS)
{
	const Model *model = model_read(PG_GETARG_DATUM(0));
	PartTable parts = parts_with_inflation(model);

	InitMaterializedSRF(fcinfo, 0);
	for (const NamedPart *part = parts.rows; part < parts.rows + parts.nrows; part++)
	{
		Inflation inflation = part_inflation(model, &part->terms);
		ResultRow row = {0};

		result_add_text(&row, part->name);
		result_add_number(&row, inflation.factor);
		result_add_number(&row, inflation.df);
		result_add_number(&row, pow(inflation.factor, 1 / (2 * inflation.df)));
		result_add_text(&row, inflation.note);
		result_append_to_set(&row, fcinfo);
	}
	return (Datum) 0;
}
