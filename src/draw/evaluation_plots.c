/*
 * evaluation_plots.c
 *	  The charts of an evaluation.
 */
#include "postgres.h"

#include "draw/plots.h"
#include "evaluate/curve.h"
#include "evaluate/deciles.h"
#include "evaluate/sample.h"

/* Calibration is shown by deciles of the predicted probability, as is customary. */
#define CALIBRATION_GROUPS 10

/* The normal quantile for a 95% interval. */
#define Z_95 1.959963984540054

/*
 * Up to this many points are drawn as solid dots.  More would hide one another, so they are drawn
 * as a cloud.
 */
#define FEW_POINTS 100

/* The totals of the curve's bands that start in one decile. */
typedef struct Group
{
	double weight;
	double squared_weights;
	double positives;
	double probability_sum;
} Group;

static char *
describe_rows(int64 n)
{
	return psprintf("%s %s", format_grouped((double) Max(n, 0), 0), n == 1 ? "row" : "rows");
}

static char *
describe_ranked_rows(const LogisticEvaluation *evaluation, Curve curve)
{
	return psprintf("%s%s", describe_rows(evaluation->n),
					curve.weights_are_counts ? "" : ", weighted");
}

static char *
describe_measure(const char *name, double value)
{
	return isnan(value) ? psprintf("%s undefined", name) : psprintf("%s %.4g", name, value);
}

/* Return the evaluation's curve.  It is an error if it has none, as for a multinomial model. */
static Curve
two_class_curve(const LogisticEvaluation *evaluation)
{
	if (!evaluation->curve)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the evaluation has no curve to plot"),
				errdetail("A multinomial model has no positive class."),
				errhint("Read its field \"%s\" instead.",
						evaluation->confusion ? "confusion" : "accuracy"));
	return curve_of(evaluation);
}

/*
 * Chart the ROC curve, which is empty unless both classes occur.  It is an error if the evaluation
 * has no curve.
 */
Chart
plot_roc(const LogisticEvaluation *evaluation)
{
	Curve curve = two_class_curve(evaluation);
	Position *points = palloc0((curve.count + 2) * sizeof(Position));
	Chart chart = {.title = "ROC curve",
				   .subtitle = psprintf("%s on %s; the dashed line is chance",
										describe_measure("AUC", evaluation->auc),
										describe_ranked_rows(evaluation, curve)),
				   .x = {.title = "False positive rate"},
				   .y = {.title = "True positive rate"}};

	if (curve.count == 0 || isnan(evaluation->auc))
		return chart;
	for (int i = 0; i < curve.count; i++)
		points[i + 1] =
			(Position){curve.points[i].false_positive_rate, curve.points[i].true_positive_rate};

	/*
	 * The first point is the origin.  This last one closes the shaded area, and is not on the line.
	 */
	points[curve.count + 1] = (Position){1, 0};

	chart_add(&chart, MARK_AREA, points, curve.count + 2);
	chart_add_segment(&chart, MARK_GUIDE, (Position){0, 0}, (Position){1, 1});
	chart_add(&chart, MARK_LINE, points, curve.count + 1);
	return chart;
}

/*
 * Draw Wilson's 95% interval for a group's share of positives, p.  Unlike Wald's, it stays within 0
 * and 1, and does not shrink to nothing at either end:
 *
 *	  (n p + z^2 / 2 +- z sqrt(n p (1 - p) + z^2 / 4)) / (n + z^2)
 *
 * Here n is Kish's effective number of rows, (sum of w)^2 / (sum of w^2), which does not depend on
 * the scale of the weights.  If weights are counts, it is simply their sum.
 */
static void
add_share_interval(Chart *chart, Position point, const Group *group)
{
	double n = group->weight * ratio(group->weight, group->squared_weights);
	double z2 = Z_95 * Z_95;
	double center = (n * point.y + z2 / 2) / (n + z2);
	double half = Z_95 * sqrt(n * point.y * (1 - point.y) + z2 / 4) / (n + z2);

	chart_add_segment(chart, MARK_THIN_LINE, (Position){point.x, center - half},
					  (Position){point.x, center + half});
}

static void
group_bands(Curve curve, Group *groups)
{
	for (int i = 0; i < curve.count; i++)
	{
		const Band *band = &curve.points[i].band;
		Group *group = &groups[(curve.points[i].percentile - 1) * CALIBRATION_GROUPS / 100];

		Assert(group >= groups && group < groups + CALIBRATION_GROUPS);
		group->weight += band->weight;
		group->squared_weights += band->squared_weights;
		group->positives += band->positives;
		group->probability_sum += band->weight * band->predicted;
	}
}

/*
 * Chart each decile's observed share of positives against its mean predicted probability.  It is an
 * error if the evaluation has no curve.
 */
Chart
plot_calibration(const LogisticEvaluation *evaluation)
{
	Curve curve = two_class_curve(evaluation);
	Group groups[CALIBRATION_GROUPS] = {0};
	Position points[CALIBRATION_GROUPS];
	double top;
	Chart chart = {.title = "Calibration",
				   .subtitle = psprintf("%s on %s; deciles with 95%% intervals",
										describe_measure("Brier score", evaluation->brier),
										describe_ranked_rows(evaluation, curve)),
				   .x = {.title = "Mean predicted probability"},
				   .y = {.title = "Observed share of positives"}};

	group_bands(curve, groups);
	for (int i = 0; i < CALIBRATION_GROUPS; i++)
	{
		points[i] = (Position){ratio(groups[i].probability_sum, groups[i].weight),
							   ratio(groups[i].positives, groups[i].weight)};
		add_share_interval(&chart, points[i], &groups[i]);
	}

	/*
	 * The diagonal stretches both axes to its end.  For a rare class it stops at the largest value
	 * drawn, since on axes that reach 1 the points would all be in one corner.
	 */
	top = Max(chart.x.high, chart.y.high);
	top = top > 0.5 ? 1 : top;
	chart_add_segment(&chart, MARK_GUIDE, (Position){0, 0}, (Position){top, top});
	chart_add(&chart, MARK_LINE, points, CALIBRATION_GROUPS);
	chart_add(&chart, MARK_DOTS, points, CALIBRATION_GROUPS);
	return chart;
}

/*
 * Chart the lift of the rows with the highest probabilities, against their share of all the rows.
 * It is an error if the evaluation has no curve.
 */
Chart
plot_lift(const LogisticEvaluation *evaluation)
{
	Curve curve = two_class_curve(evaluation);
	Position *points = palloc((curve.count + 1) * sizeof(Position));
	Chart chart = {
		.title = "Lift",
		.subtitle = psprintf("%s; how many times likelier a positive is than among all",
							 describe_ranked_rows(evaluation, curve)),
		.x = {.title = "Share of rows, highest probability first", .scale = AXIS_PERCENT},
		.y = {.title = "Lift"}};

	if (curve.count == 0)
		return chart;
	points[0] = (Position){0, curve.points[0].lift};
	for (int i = 0; i < curve.count; i++)
		points[i + 1] = (Position){curve.points[i].share, curve.points[i].lift};

	axis_include(&chart.y, 0);
	chart_add_horizontal_guide(&chart, 1);
	chart_add(&chart, MARK_LINE, points, curve.count + 1);
	return chart;
}

static const SamplePoint *
read_sample(const LinearEvaluation *evaluation, int *count)
{
	return array_to_records(evaluation->sample, "sample", sizeof(SamplePoint), SAMPLE_POINTS,
							count);
}

static char *
describe_sample(const LinearEvaluation *evaluation, const char *measures, int count)
{
	char *all = psprintf("%s on %s", measures, describe_rows(evaluation->n));

	if (count == SAMPLE_POINTS && evaluation->n > count)
		return psprintf("%s, of which %d are shown", all, count);
	return all;
}

static const char *
label_name(const char *label)
{
	return label ? label : ARRAY_FORM_LABEL;
}

static void
add_scatter(Chart *chart, const Position *points, int count)
{
	chart_add(chart, count <= FEW_POINTS ? MARK_DOTS : MARK_CLOUD, points, count);
}

/*
 * Chart a sample of the observed labels, and the fitted line.  The x axis is the predictor if the
 * model has just one, and otherwise the fitted value.  In either case the fitted values lie on a
 * straight line, so it is drawn between the outermost two.
 */
Chart
plot_fit(const LinearEvaluation *evaluation)
{
	int count;
	const SamplePoint *sample = read_sample(evaluation, &count);
	Position *points = palloc(count * sizeof(Position));
	Position left = {INFINITY, NAN}, right = {-INFINITY, NAN};
	char *measures = psprintf("%s, %s", describe_measure("R-squared", evaluation->r2),
							  describe_measure("RMSE", evaluation->rmse));
	Chart chart = {.title = "Fitted line",
				   .subtitle = describe_sample(evaluation, measures, count),
				   .x = {.title = evaluation->predictor},
				   .y = {.title = label_name(evaluation->label)}};

	if (!evaluation->predictor)
	{
		chart.title = "Observed against fitted";
		chart.x.title = psprintf("Fitted %s", label_name(evaluation->label));
		chart.y.title = psprintf("Observed %s", label_name(evaluation->label));
	}
	for (int i = 0; i < count; i++)
	{
		Position on_line = {evaluation->predictor ? sample[i].predictor : sample[i].fitted,
							sample[i].fitted};

		points[i] = (Position){on_line.x, sample[i].observed};
		left = on_line.x < left.x ? on_line : left;
		right = on_line.x > right.x ? on_line : right;
	}
	add_scatter(&chart, points, count);
	chart_add_segment(&chart, MARK_ACCENT_LINE, left, right);
	return chart;
}

/* Chart the residuals of a sample of the rows against their fitted values. */
Chart
plot_residuals(const LinearEvaluation *evaluation)
{
	int count;
	const SamplePoint *sample = read_sample(evaluation, &count);
	Position *points = palloc(count * sizeof(Position));
	char *measures = psprintf("%s, %s", describe_measure("RMSE", evaluation->rmse),
							  describe_measure("MAE", evaluation->mae));
	Chart chart = {.title = "Residuals",
				   .subtitle = describe_sample(evaluation, measures, count),
				   .x = {.title = psprintf("Fitted %s", label_name(evaluation->label))},
				   .y = {.title = "Observed minus fitted"}};

	for (int i = 0; i < count; i++)
		points[i] = (Position){sample[i].fitted, sample[i].observed - sample[i].fitted};
	add_scatter(&chart, points, count);
	chart_add_horizontal_guide(&chart, 0);
	return chart;
}

/*
 * Set each decile's predicted and actual rate, with its number as x, and return how many deciles
 * have rows.
 */
static int
read_decile_rates(const GlmEvaluation *evaluation, Position *predicted, Position *actual)
{
	int count;
	const Decile *deciles = deciles_of(evaluation, &count);
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		if (deciles[i].exposure == 0)
			continue;
		predicted[kept] = (Position){i + 1, ratio(deciles[i].predicted, deciles[i].exposure)};
		actual[kept++] = (Position){i + 1, ratio(deciles[i].actual, deciles[i].exposure)};
	}
	return kept;
}

/* Chart the actual and the predicted rate in each decile. */
Chart
plot_decile_lift(const GlmEvaluation *evaluation)
{
	Position predicted[DECILES], actual[DECILES];
	int count = read_decile_rates(evaluation, predicted, actual);
	Chart chart = {.title = "Lift",
				   .subtitle = psprintf("%s; the dots are actual, and the line is predicted",
										describe_rows(evaluation->n)),
				   .x = {.title = "Decile of the predicted rate", .scale = AXIS_COUNT},
				   .y = {.title = psprintf("Rate of %s", label_name(evaluation->label))}};

	axis_include(&chart.y, 0);
	chart_add(&chart, MARK_ACCENT_LINE, predicted, count);
	chart_add(&chart, MARK_DOTS, actual, count);
	return chart;
}

/* Chart each decile's actual rate against its predicted one. */
Chart
plot_decile_calibration(const GlmEvaluation *evaluation)
{
	Position predicted[DECILES], actual[DECILES], points[DECILES];
	int count = read_decile_rates(evaluation, predicted, actual);
	const char *label = label_name(evaluation->label);
	double low = INFINITY, high = -INFINITY;
	Chart chart = {.title = "Calibration",
				   .subtitle =
					   psprintf("%s on %s; by decile",
								describe_measure("Mean deviance", evaluation->mean_deviance),
								describe_rows(evaluation->n)),
				   .x = {.title = psprintf("Predicted rate of %s", label)},
				   .y = {.title = psprintf("Actual rate of %s", label)}};

	for (int i = 0; i < count; i++)
	{
		points[i] = (Position){predicted[i].y, actual[i].y};
		low = fmin(low, fmin(points[i].x, points[i].y));
		high = fmax(high, fmax(points[i].x, points[i].y));
	}
	chart_add_segment(&chart, MARK_GUIDE, (Position){low, low}, (Position){high, high});
	chart_add(&chart, MARK_LINE, points, count);
	chart_add(&chart, MARK_DOTS, points, count);
	return chart;
}
