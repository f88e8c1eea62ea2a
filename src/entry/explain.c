/*
 * explain.c
 *	  The functions that spell a score out: term by term, or as SQL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "call/results.h"
#include "entry/score.h"
#include "infer/explain.h"
#include "input/sql_values.h"
#include "report/export.h"

PG_FUNCTION_INFO_V1(pgfit_explain);
PG_FUNCTION_INFO_V1(pgfit_to_sql);

/*
 * logreg_explain(model, x [, class]) and linreg_explain(model, x): return the terms' contributions
 * to the row's score.  There are no rows if the score is NULL.
 */
Datum
pgfit_explain(PG_FUNCTION_ARGS)
{
	Scorer *scorer = scorer_for_call(fcinfo, true);
	ScoreSite *site = fcinfo->flinfo->fn_extra;
	int class = DEFAULT_CLASS;
	Explanation explanation = {0};

	if (scorer_read(scorer, PG_GETARG_DATUM(1)) &&
		(PG_NARGS() < 3 || read_class(scorer, fcinfo, &site->class_column, &class)))
		explanation = explain_row(scorer, class);

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < explanation.count; i++)
	{
		ResultRow row = {0};

		result_add_text(&row, explanation.contributions[i].term);
		result_add_number(&row, explanation.contributions[i].value);
		result_add_number(&row, explanation.contributions[i].amount);
		result_append_to_set(&row, fcinfo);
	}
	return (Datum) 0;
}

/*
 * logreg_to_sql(model [, class]) and linreg_to_sql(model): return an SQL expression that predicts
 * as the model does.  If the model cannot score, the expression is a NULL.
 */
Datum
pgfit_to_sql(PG_FUNCTION_ARGS)
{
	const Model *model = model_read(PG_GETARG_DATUM(0));

	/* A scorer needs a type of input, though it will read no row here.  JSON suits every model. */
	Scorer *scorer = scorer_create(model, input_describe(JSONBOID, CurrentMemoryContext), NULL);
	int class = model->nclasses - 1;

	if (PG_NARGS() < 2)
		require_two_classes(model, "Pass the class as a second argument.");
	if (!scorer->can_score || (PG_NARGS() > 1 && !read_class(scorer, fcinfo, &(Column){0}, &class)))
		PG_RETURN_TEXT_P(cstring_to_text(SQL_NULL));
	PG_RETURN_TEXT_P(cstring_to_text(export_sql(scorer, class)));
}
