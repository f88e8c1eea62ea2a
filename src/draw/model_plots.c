/*
 * model_plots.c
 *	  The charts of a model.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "draw/comparable.h"
#include "draw/plots.h"
#include "infer/coefficients.h"
#include "infer/importance.h"

/* Up to this many iterations each get a dot.  More dots would run together and hide the line. */
#define FEW_ITERATIONS 50

/*
 * Losses that differ by more than this factor are drawn on a log scale.  On a linear one, the later
 * iterations would all seem to be zero.
 */
#define WIDE_LOSS_RATIO 1000

/* Each coefficient or variable takes a line, and more than this would not fit on a screen. */
#define MOST_LINES 40

static bool
needs_log_scale(const double *losses, int count)
{
	double least = INFINITY, most = 0;

	for (int i = 0; i < count; i++)
	{
		least = fmin(least, losses[i]);
		most = isfinite(losses[i]) ? fmax(most, losses[i]) : most;
	}
	return least > 0 && most > WIDE_LOSS_RATIO * least;
}

/* Chart the training loss at the start and after each iteration. */
Chart
plot_loss(const Model *model)
{
	Position *points = palloc_extended(model->nhistory * sizeof(Position), MCXT_ALLOC_HUGE);
	Chart chart = {.title = "Training loss",
				   .subtitle = psprintf("Status \"%s\" after %d %s",
										fit_status_names[model->status], model->iterations,
										model->iterations == 1 ? "iteration" : "iterations"),
				   .x = {.title = "Iteration", .scale = AXIS_COUNT},
				   .y = {.title = "Loss"}};

	if (isfinite(model->loss) && model->nhistory > 0)
		chart.subtitle = psprintf("%s, with loss %.6g", chart.subtitle, model->loss);
	if (needs_log_scale(model->history, model->nhistory))
		chart.y = (Axis){.title = "Loss (log scale)", .scale = AXIS_LOG};
	for (int i = 0; i < model->nhistory; i++)
		points[i] = (Position){i, model->history[i]};

	chart_add(&chart, MARK_LINE, points, model->nhistory);
	if (model->nhistory <= FEW_ITERATIONS)
		chart_add(&chart, MARK_DOTS, points, model->nhistory);
	return chart;
}

/*
 * Return the estimate, or NaN to draw no dot if the row has a note.  A separated term's estimate
 * shows only where the solver stopped, and would dwarf the others.
 */
static double
plotted_estimate(const Coefficient *row)
{
	return row->note ? NAN : row->estimate;
}

/*
 * Order coefficients by the magnitude of their test statistics, which do not depend on the terms'
 * units.  Those that have none are ordered by the magnitude of their estimates.
 */
static int
compare_significance(const void *left, const void *right)
{
	const Coefficient *a = left, *b = right;
	int order = compare_descending(fabs(a->statistic), fabs(b->statistic));

	CHECK_FOR_INTERRUPTS();
	return order ? order : compare_descending(fabs(plotted_estimate(a)), fabs(plotted_estimate(b)));
}

static int
compare_estimates(const void *left, const void *right)
{
	return compare_descending(plotted_estimate(left), plotted_estimate(right));
}

/* Intercepts are on a scale of their own, so they are shown only if there is nothing else. */
static void
drop_intercepts(CoefficientTable *table)
{
	int kept = 0;

	for (int i = 0; i < table->nrows; i++)
	{
		if (!table->rows[i].is_intercept)
			table->rows[kept++] = table->rows[i];
	}
	if (kept > 0)
		table->nrows = kept;
}

static bool
has_intervals(const CoefficientTable *table)
{
	for (int i = 0; i < table->nrows; i++)
	{
		if (!isnan(table->rows[i].conf_low))
			return true;
	}
	return false;
}

/*
 * Cut the table down to the MOST_LINES most significant rows, sorted by estimate, if it has
 * more.  Returns a subtitle that says what is shown.
 */
static const char *
choose_coefficients(CoefficientTable *table)
{
	int count = table->nrows;
	bool intervals = has_intervals(table);

	if (count <= MOST_LINES)
		return intervals ? "Estimates with 95% confidence intervals" : "Estimates";
	qsort(table->rows, count, sizeof(Coefficient), compare_significance);
	table->nrows = MOST_LINES;
	qsort(table->rows, table->nrows, sizeof(Coefficient), compare_estimates);
	return psprintf(intervals ? "The %d most significant of %d, with 95%% confidence intervals"
							  : "The %d largest of %d",
					table->nrows, count);
}

static ChartRow
describe_coefficient(const Model *model, const Coefficient *row)
{
	bool names_class = family_scores_each_class(model_family(model));

	return (ChartRow){names_class ? psprintf("%s: %s", row->class, row->term) : row->term,
					  row->note ? row->note : psprintf("%.4g", row->estimate)};
}

/* Return the label's name, with its positive class if it has one. */
static const char *
describe_outcome(const Model *model)
{
	const Family *family = model_family(model);
	const char *label = formula_label(&model->design.spec->formula)->name;

	if (!family_has_positive_class(family) || !family_responses_are_classes(family) ||
		model->nclasses < 2)
		return label;
	return psprintf("%s = %s", label, model->classes[1]);
}

/*
 * Chart the coefficients in comparable units, one to a line, with their 95% intervals where they
 * have them.
 */
Chart
plot_coefficients(const Model *model)
{
	CoefficientTable table = coefficient_table(model, DEFAULT_CONFIDENCE_LEVEL);
	ChartRow *rows = palloc(MOST_LINES * sizeof(ChartRow));
	Position estimates[MOST_LINES];
	Chart chart = {.title = "Coefficients", .y = {.title = "Term"}, .rows = rows};

	drop_intercepts(&table);
	if (coefficients_make_comparable(model, &table))
		chart.title = "Coefficients, with numbers per standard deviation";
	chart.subtitle = choose_coefficients(&table);
	chart.nrows = table.nrows;
	chart.x.title = psprintf("Effect on %s%s", model_family(model)->link->score_phrase,
							 describe_outcome(model));

	chart_add_vertical_guide(&chart, 0);
	for (int i = 0; i < table.nrows; i++)
	{
		const Coefficient *row = &table.rows[i];

		rows[i] = describe_coefficient(model, row);
		estimates[i] = (Position){plotted_estimate(row), -i};
		chart_add_segment(&chart, MARK_THIN_LINE, (Position){row->conf_low, -i},
						  (Position){row->conf_high, -i});
	}
	chart_add(&chart, MARK_DOTS, estimates, table.nrows);
	return chart;
}

/* Chart the importance of the model's parts as bars, the most important first. */
Chart
plot_importance(const Model *model)
{
	PartTable table = importance_table(model);
	ChartRow *rows = palloc(MOST_LINES * sizeof(ChartRow));
	const char *label = formula_label(&model->design.spec->formula)->name;
	Chart chart = {.title = "Importance",
				   .subtitle = "How much each variable's effect varies over the training rows",
				   .y = {.title = "Variable"},
				   .rows = rows,
				   .nrows = Min(table.nrows, MOST_LINES)};

	chart.x.title =
		psprintf("SD of the effect on %s%s", model_family(model)->link->score_phrase, label);
	if (chart.nrows < table.nrows)
		chart.subtitle = psprintf("The %d most important of %d", chart.nrows, table.nrows);
	for (int i = 0; i < chart.nrows; i++)
	{
		double importance = table.rows[i].fit.importance;

		rows[i] = (ChartRow){
			table.rows[i].name,
			isnan(importance) ? "" : format_beside(importance, table.rows[0].fit.importance)};
		chart_add_segment(&chart, MARK_BAR, (Position){0, -i}, (Position){importance, -i});
	}
	return chart;
}

/*
 * Chart the held-out loss at each penalty that cross-validation tried, and mark the one that it
 * chose.  It is an error if the model's options did not ask for cross-validation.
 */
Chart
plot_cv(const Model *model)
{
	const PenaltySearch *search = model->search;
	const char *penalty = model_options(model)->fit.search == SEARCH_L1 ? "l1" : "l2";
	Position points[SEARCH_POINTS];
	Position chosen = {NAN, NAN};
	Chart chart = {.title = "Cross-validation",
				   .subtitle = "No penalty was chosen",
				   .x = {.title = psprintf("Penalty %s (log scale)", penalty), .scale = AXIS_LOG},
				   .y = {.title = "Held-out loss"}};

	if (model_options(model)->fit.search == SEARCH_NONE)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the model was not cross-validated"),
				errhint("Train it with the option \"l1\" or \"l2\" set to \"cv\"."));
	if (!search)
		return chart;

	chart.subtitle = psprintf("%s = %.4g was chosen; the bars reach one standard error each way",
							  penalty, search->chosen);
	for (int i = 0; i < SEARCH_POINTS; i++)
	{
		Position point = points[i] = (Position){search->penalties[i], search->losses[i]};

		chart_add_segment(&chart, MARK_THIN_LINE,
						  (Position){point.x, point.y - search->std_errs[i]},
						  (Position){point.x, point.y + search->std_errs[i]});
		chosen = point.x == search->chosen ? point : chosen;
	}
	chart_add_vertical_guide(&chart, search->chosen);
	chart_add(&chart, MARK_LINE, points, SEARCH_POINTS);
	chart_add(&chart, MARK_DOTS, points, SEARCH_POINTS);
	chart_add(&chart, MARK_ACCENT_DOTS, &chosen, 1);
	return chart;
}
