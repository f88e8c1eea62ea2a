/*
 * plot.c
 *	  The functions that draw a model or an evaluation.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "draw/plots.h"

PG_FUNCTION_INFO_V1(model_plot);
PG_FUNCTION_INFO_V1(logreg_evaluation_plot);
PG_FUNCTION_INFO_V1(linreg_evaluation_plot);
PG_FUNCTION_INFO_V1(glm_evaluation_plot);

static NORETURN void
report_unknown_kind(const char *kind, const char *subject)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("there is no plot \"%s\" of %s", kind, subject),
			errhint("A model has \"effects\", \"importance\", \"coefficients\", \"loss\" and "
					"\"cv\"; a logistic evaluation has \"roc\", \"calibration\" and \"lift\"; a "
					"linear evaluation has \"fit\" and \"residuals\"; a glm evaluation has "
					"\"lift\" and \"calibration\"."));
}

static Datum
draw(Chart chart)
{
	return CStringGetTextDatum(chart_draw(&chart));
}

/* _plot(model, kind): return the named chart as SVG. */
Datum
model_plot(PG_FUNCTION_ARGS)
{
	const Model *model = model_read(PG_GETARG_DATUM(0));
	const char *kind = TextDatumGetCString(PG_GETARG_DATUM(1));

	if (pg_strcasecmp(kind, "effects") == 0)
		return CStringGetTextDatum(panel_draw(plot_effects(model)));
	if (pg_strcasecmp(kind, "importance") == 0)
		return draw(plot_importance(model));
	if (pg_strcasecmp(kind, "loss") == 0)
		return draw(plot_loss(model));
	if (pg_strcasecmp(kind, "coefficients") == 0)
		return draw(plot_coefficients(model));
	if (pg_strcasecmp(kind, "cv") == 0)
		return draw(plot_cv(model));
	report_unknown_kind(kind, "a model");
}

/* logreg_plot(evaluation, kind): return the named chart as SVG. */
Datum
logreg_evaluation_plot(PG_FUNCTION_ARGS)
{
	LogisticEvaluation evaluation = logistic_evaluation_read(PG_GETARG_DATUM(0));
	const char *kind = TextDatumGetCString(PG_GETARG_DATUM(1));

	if (pg_strcasecmp(kind, "roc") == 0)
		return draw(plot_roc(&evaluation));
	if (pg_strcasecmp(kind, "calibration") == 0)
		return draw(plot_calibration(&evaluation));
	if (pg_strcasecmp(kind, "lift") == 0)
		return draw(plot_lift(&evaluation));
	report_unknown_kind(kind, "a logistic evaluation");
}

/* linreg_plot(evaluation, kind): return the named chart as SVG. */
Datum
linreg_evaluation_plot(PG_FUNCTION_ARGS)
{
	LinearEvaluation evaluation = linear_evaluation_read(PG_GETARG_DATUM(0));
	const char *kind = TextDatumGetCString(PG_GETARG_DATUM(1));

	if (pg_strcasecmp(kind, "fit") == 0)
		return draw(plot_fit(&evaluation));
	if (pg_strcasecmp(kind, "residuals") == 0)
		return draw(plot_residuals(&evaluation));
	report_unknown_kind(kind, "a linear evaluation");
}

/* glm_plot(evaluation, kind): return the named chart as SVG. */
Datum
glm_evaluation_plot(PG_FUNCTION_ARGS)
{
	GlmEvaluation evaluation = glm_evaluation_read(PG_GETARG_DATUM(0));
	const char *kind = TextDatumGetCString(PG_GETARG_DATUM(1));

	if (pg_strcasecmp(kind, "lift") == 0)
		return draw(plot_decile_lift(&evaluation));
	if (pg_strcasecmp(kind, "calibration") == 0)
		return draw(plot_decile_calibration(&evaluation));
	report_unknown_kind(kind, "a glm evaluation");
}
