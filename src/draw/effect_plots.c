/*
 * effect_plots.c
 *	  The panel of a model's curves, levels and pairs.
 *
 * The curves share one scale of effects and the categories another, so that the eye can compare
 * them.  A few whose effects reach much further would flatten all the others, so they get their
 * own.
 */
#include "postgres.h"

#include "datatype/timestamp.h"
#include "miscadmin.h"

#include "draw/plots.h"
#include "encode/smooth.h"
#include "infer/coefficients.h"
#include "infer/distributions.h"
#include "infer/effects.h"

/* A smooth term with fewer effective degrees of freedom than this has been shrunk to nothing. */
#define NEGLIGIBLE_DF 0.005

/* Pairs add less than their variables do by themselves, so this many panes are kept for them. */
#define PANES_FOR_PAIRS 3

/* A pane gets its own scale if its effects span this many times as much as a typical large one. */
#define OWN_SCALE_RATIO 2

/*
 * A band is widest where there are few rows.  Lest that flatten the curve, the scale stretches for
 * it by at most this share of the effects' own span at each end.
 */
#define BAND_ALLOWANCE 0.15

/* A curve's tails are compressed if the middle half of its knots covers less of its range. */
#define CROWDED_SHARE 0.125

/*
 * A curve is jagged if the changes between its successive steps add up to this many times its
 * height.  Five periods of a sine wave over 64 knots come to about 5.
 */
#define JAGGED_BENDING 8

/* A jagged curve's trend averages this share of its knots on each side. */
#define TREND_REACH 0.1

/* What the panes of one panel have in common. */
typedef struct EffectStyle
{
	const Model *model;
	Axis axis;			   /* for effects, with no range yet */
	double critical_value; /* how many standard errors a band reaches each way */
	double magnitude;	   /* the greatest importance, or NaN; it sets the number of decimals */
} EffectStyle;

static char *
format_effect(const EffectStyle *style, double effect)
{
	if (style->axis.scale == AXIS_RATIO)
		return format_beside(exp(effect), effect > log(0.1) ? 1 : 0);
	return format_beside(effect, style->magnitude);
}

static void
add_remark(Chart *chart, const char *remark)
{
	chart->subtitle = psprintf("%s%s%s", chart->subtitle, *chart->subtitle ? "; " : "", remark);
}

static double
margin_of(const EffectStyle *style, const EffectPoint *point)
{
	return style->critical_value * point->std_err;
}

/* Return an x axis for these knots, and set the factor that takes a knot to its units. */
static Axis
curve_axis(const Variable *variable, const double *knots, int nknots, double *factor)
{
	double range = knots[nknots - 1] - knots[0];
	double middle_half = knots[nknots - 1 - nknots / 4] - knots[nknots / 4];
	Axis axis = {.title = variable->name};

	*factor = variable->kind == KIND_DATE ? SECS_PER_DAY : 1;
	if (variable->kind == KIND_INTERVAL)
	{
		bool in_days = range > 2 * SECS_PER_DAY;

		*factor = in_days ? 1.0 / SECS_PER_DAY : 1;
		axis.title = psprintf("%s, in %s", axis.title, in_days ? "days" : "seconds");
	}
	else if (variable->kind >= KIND_DATE && variable->kind <= KIND_TIMESTAMPTZ)
		axis.scale = AXIS_TIME;
	if (variable->kind == KIND_TIMESTAMPTZ)
		axis.title = psprintf("%s, in UTC", axis.title);

	/* The last test keeps the quotients of axis_scaled() finite. */
	if (middle_half < CROWDED_SHARE * range && middle_half > 1e-50 * range && range < 1e150)
	{
		axis.center = *factor * knots[nknots / 2];
		axis.spread = *factor * middle_half;
		axis.title = psprintf("%s (tails compressed)", axis.title);
	}
	return axis;
}

/*
 * Does a curve jump up and down from knot to knot?  That happens where exact values act as codes,
 * as some amounts of capital gain do in census data.
 */
static bool
is_jagged(const Position *line, int nknots)
{
	double low = INFINITY, high = -INFINITY;
	double bending = 0;

	for (int k = 0; k < nknots; k++)
	{
		low = fmin(low, line[k].y);
		high = fmax(high, line[k].y);
		if (k >= 2)
			bending += fabs(line[k].y - 2 * line[k - 1].y + line[k - 2].y);
	}
	return TREND_REACH * nknots >= 2 && bending > JAGGED_BENDING * (high - low);
}

/*
 * Return a moving average of a curve, with triangular weights.  Its window narrows towards each end
 * and so stays centred, which keeps it true to a straight line and to the first and last knots.
 */
static Position *
trend_of(const Position *line, int nknots)
{
	Position *trend = palloc(nknots * sizeof(Position));

	for (int k = 0; k < nknots; k++)
	{
		int reach = Min((int) (TREND_REACH * nknots), Min(k, nknots - 1 - k));

		CHECK_FOR_INTERRUPTS();
		trend[k] = (Position){line[k].x, 0};
		for (int i = -reach; i <= reach; i++)
			trend[k].y += line[k + i].y * (reach + 1 - abs(i)) / pow(reach + 1, 2);
	}
	return trend;
}

static void
add_curve(Pane *pane, const EffectStyle *style, const NamedPart *part, EffectTable table)
{
	const Formula *formula = &style->model->design.spec->formula;
	int nknots = part->terms.nknots;
	Position *line = palloc(nknots * sizeof(Position));
	Position *band = palloc(2 * nknots * sizeof(Position));
	Chart *chart = &pane->chart;
	double factor = 1;

	chart->x.title = "";
	if (nknots > 0)
		chart->x = curve_axis(&formula->variables[part->effect->variables[0]], part->terms.knots,
							  nknots, &factor);
	chart->y = style->axis;

	/* The band's outline runs out along its top, and back along its bottom. */
	for (int k = 0; k < nknots; k++)
	{
		double margin = margin_of(style, &table.rows[k]);

		line[k] = (Position){factor * table.rows[k].value, table.rows[k].effect};
		band[k] = (Position){line[k].x, line[k].y + margin};
		band[2 * nknots - 1 - k] = (Position){line[k].x, line[k].y - margin};
	}
	chart_add_horizontal_guide(chart, 0);
	if (is_jagged(line, nknots))
	{
		chart_add(chart, MARK_AREA, band, 2 * nknots);
		chart_add(chart, MARK_THIN_LINE, line, nknots);
		chart_add(chart, MARK_ACCENT_LINE, trend_of(line, nknots), nknots);
		add_remark(chart, "trend in orange");
	}
	else
	{
		chart_add(chart, MARK_BAND, band, 2 * nknots);
		chart_add(chart, nknots > 1 ? MARK_LINE : MARK_DOTS, line, nknots);
	}

	if (table.nrows > nknots)
	{
		double effect = table.rows[nknots].effect;
		double margin = margin_of(style, &table.rows[nknots]);

		pane->aside.x.title = "missing";
		chart_add_horizontal_guide(&pane->aside, 0);
		chart_add_segment(&pane->aside, MARK_THIN_LINE, (Position){0, effect - margin},
						  (Position){0, effect + margin});
		chart_add(&pane->aside, MARK_DOTS, &(Position){0, effect}, 1);
	}
}

static int
compare_effects(const void *left, const void *right)
{
	const EffectPoint *a = left, *b = right;
	int order = compare_descending(a->effect, b->effect);

	CHECK_FOR_INTERRUPTS();
	return order ? order : strcmp(a->level, b->level);
}

/*
 * Sort levels from the highest effect down, and keep as many from both ends as a pane has room for.
 * Those that have no finite estimate are dropped.
 */
static void
choose_levels(EffectTable *table)
{
	int count = 0;

	for (int i = 0; i < table->nrows; i++)
	{
		if (!table->rows[i].separated && !isnan(table->rows[i].effect))
			table->rows[count++] = table->rows[i];
	}
	qsort(table->rows, count, sizeof(EffectPoint), compare_effects);
	table->nrows = Min(count, MOST_PANE_ROWS);
	for (int i = MOST_PANE_ROWS / 2; i < table->nrows; i++)
		table->rows[i] = table->rows[count - table->nrows + i];
}

static void
add_levels(Chart *chart, const EffectStyle *style, EffectTable table)
{
	ChartRow *rows = palloc(table.nrows * sizeof(ChartRow));

	chart->x = style->axis;
	chart->rows = rows;
	chart->nrows = table.nrows;
	chart_add_vertical_guide(chart, 0);
	for (int i = 0; i < table.nrows; i++)
	{
		double effect = table.rows[i].effect;
		double margin = margin_of(style, &table.rows[i]);

		rows[i] = (ChartRow){table.rows[i].level, format_effect(style, effect)};
		chart_add_segment(chart, MARK_THIN_LINE, (Position){effect - margin, -i},
						  (Position){effect + margin, -i});
		chart_add(chart, MARK_DOTS, &(Position){effect, -i}, 1);
	}
}

/* The y axis has more room for long labels, so a category goes there if only one side is one. */
static void
add_pair(Pane *pane, const EffectStyle *style, const NamedPart *part, EffectTable table)
{
	const Design *design = &style->model->design;
	const Part *terms = &part->terms;
	int across = terms->nranges[0] == 0 && terms->nranges[1] > 0;
	int sides[2] = {across, !across};
	int strides[2] = {1, terms->nbins[0]};
	HeatMap *map = palloc0(sizeof(HeatMap));
	double *values = palloc(table.nrows * sizeof(double));

	for (int i = 0; i < 2; i++)
	{
		map->nbins[i] = terms->nbins[sides[i]];
		map->labels[i] = palloc(map->nbins[i] * sizeof(char *));
		for (int bin = 0; bin < map->nbins[i]; bin++)
			map->labels[i][bin] = bin_label(design, part->effect_number, sides[i], bin);
	}
	for (int i = 0; i < table.nrows; i++)
	{
		int cell = i % map->nbins[0] * strides[sides[0]] + i / map->nbins[0] * strides[sides[1]];

		values[i] = table.rows[cell].effect;
		map->limit = fmax(map->limit, fabs(values[i]));
	}
	map->values = values;
	for (int i = 0; i < (int) lengthof(map->key); i++)
		map->key[i] = format_effect(style, (i - 1) * map->limit + 0.0);
	pane->map = map;
	pane->chart.x.title = design->spec->formula.variables[part->effect->variables[sides[0]]].name;
	pane->chart.y.title = design->spec->formula.variables[part->effect->variables[sides[1]]].name;
}

/* Return an axis whose range holds 0, the effects, and as much of their bands as is allowed. */
static Axis
range_of_effects(const EffectStyle *style, EffectTable table)
{
	Axis range = style->axis;
	double narrowest = INFINITY;
	double allowance, least, most;

	axis_include(&range, 0);
	for (int i = 0; i < table.nrows; i++)
		axis_include(&range, table.rows[i].effect);
	allowance = BAND_ALLOWANCE * (range.high - range.low);

	/* A narrow band always fits, or else a curve that is only noise would seem to have a shape. */
	for (int i = 0; i < table.nrows; i++)
		narrowest = fmin(narrowest, margin_of(style, &table.rows[i]));
	allowance = fmax(allowance, isinf(narrowest) ? 0 : 3 * narrowest);

	least = range.low - allowance;
	most = range.high + allowance;
	for (int i = 0; i < table.nrows; i++)
	{
		double margin = margin_of(style, &table.rows[i]);

		if (isnan(margin))
			continue;
		axis_include(&range, fmax(table.rows[i].effect - margin, least));
		axis_include(&range, fmin(table.rows[i].effect + margin, most));
	}
	return range;
}

/* Return the axis on which a pane shows effects, or NULL for a heat map. */
static Axis *
effect_axis(Pane *pane)
{
	if (pane->map)
		return NULL;
	return pane->chart.rows ? &pane->chart.x : &pane->chart.y;
}

static void
add_pane(Panel *panel, const EffectStyle *style, const NamedPart *part)
{
	EffectTable table = effect_table(style->model, part);
	Pane *pane = &panel->panes[panel->npanes++];
	Chart *chart = &pane->chart;
	int count = table.nrows;

	chart->title = part->name;
	chart->subtitle = "";
	if (!isnan(part->fit.importance))
		add_remark(chart, psprintf("importance %s",
								   format_beside(part->fit.importance, style->magnitude)));
	if (part->terms.kind == PART_PAIR)
	{
		add_remark(chart, "what the pair adds");
		add_pair(pane, style, part, table);
		return;
	}
	if (part->terms.kind == PART_CURVE)
		add_curve(pane, style, part, table);
	else
	{
		choose_levels(&table);
		add_levels(chart, style, table);
		if (table.nrows < count)
			add_remark(chart, psprintf("the extremes of %d levels", count));
	}
	*effect_axis(pane) = range_of_effects(style, table);
}

static int
compare_spans(const void *left, const void *right)
{
	return compare_descending(*(const double *) left, *(const double *) right);
}

/* Give the curves one range and the categories another, except those that would flatten others. */
static void
share_scales(Panel *panel, const EffectStyle *style)
{
	Axis curves = style->axis, categories = style->axis;
	double spans[MOST_PANES];
	int count = 0;
	double widest;

	for (int i = 0; i < panel->npanes; i++)
	{
		const Axis *axis = effect_axis(&panel->panes[i]);

		if (axis)
			spans[count++] = axis->high - axis->low;
	}
	if (count == 0)
		return;

	/* The typical large span is the upper quartile, but never the greatest of several. */
	qsort(spans, count, sizeof(double), compare_spans);
	widest = OWN_SCALE_RATIO * spans[Max(count / 4, count > 1)];
	for (int i = 0; i < panel->npanes; i++)
	{
		const Axis *axis = effect_axis(&panel->panes[i]);
		Axis *shared = panel->panes[i].chart.rows ? &categories : &curves;

		if (!axis || axis->high - axis->low > widest)
			continue;
		axis_include(shared, axis->low);
		axis_include(shared, axis->high);
	}
	for (int i = 0; i < panel->npanes; i++)
	{
		Axis *axis = effect_axis(&panel->panes[i]);
		Chart *chart = &panel->panes[i].chart;
		const Axis *shared = chart->rows ? &categories : &curves;

		if (axis && axis->high - axis->low <= widest)
			*axis = *shared;
		else if (axis && shared->has_range)
			add_remark(chart, "wider scale");
	}
}

/* Drop the parts that were shrunk to nothing.  Their panes would magnify rounding errors. */
static void
drop_negligible(PartTable *parts)
{
	int kept = 0;

	for (const NamedPart *part = parts->rows; part < parts->rows + parts->nrows; part++)
	{
		if (!(part_is_smooth(&part->terms) && part->fit.df < NEGLIGIBLE_DF))
			parts->rows[kept++] = *part;
	}
	parts->nrows = kept;
}

/* Cut parts that are sorted by importance down to those that get a pane. */
static void
choose_parts(PartTable *parts)
{
	int reserved = 0;
	int kept = 0;

	for (int i = 0; i < parts->nrows && reserved < PANES_FOR_PAIRS; i++)
		reserved += parts->rows[i].terms.kind == PART_PAIR;
	for (int i = 0; i < parts->nrows; i++)
	{
		if (parts->rows[i].terms.kind == PART_PAIR && reserved > 0)
			reserved--;
		if (kept + reserved < MOST_PANES)
			parts->rows[kept++] = parts->rows[i];
	}
	parts->nrows = kept;
}

/* Does any term of these parts have a standard error? */
static bool
has_errors(const Model *model, const PartTable *parts)
{
	for (const NamedPart *part = parts->rows; part < parts->rows + parts->nrows; part++)
	{
		for (int i = 0; i < part->terms.count; i++)
		{
			if (!isnan(model->std_err[part->terms.first + i]))
				return true;
		}
	}
	return false;
}

/* Draw the most important curves, categories and pairs.  A multinomial model is an error. */
Panel *
plot_effects(const Model *model)
{
	PartTable parts = parts_with_effects(model, NULL);
	const char *label = formula_label(&model->design.spec->formula)->name;
	const Link *link = model_family(model)->link;
	bool as_ratios = link->ratio_phrase != NULL;
	EffectStyle style = {model,
						 {.title = as_ratios ? link->ratio_phrase : "Effect",
						  .scale = as_ratios ? AXIS_RATIO : AXIS_LINEAR},
						 t_critical_value(DEFAULT_CONFIDENCE_LEVEL, model->statistics.df_test),
						 NAN};
	Panel *panel = palloc0(sizeof(Panel));
	int count = parts.nrows;
	int nnegligible;

	if (model->nclasses == 2)
		panel->title = psprintf("Effects on the odds that %s is %s", label, model->classes[1]);
	else if (as_ratios)
		panel->title = psprintf("Effects on the %s of %s", link->multiplied, label);
	else
		panel->title = psprintf("Effects on %s%s", link->score_phrase, label);
	panel->subtitle = as_ratios ? psprintf("The factor by which each variable multiplies the %s",
										   link->multiplied)
								: "What each variable adds";
	if (has_errors(model, &parts))
		panel->subtitle = psprintf("%s, with 95%% intervals", panel->subtitle);

	drop_negligible(&parts);
	nnegligible = count - parts.nrows;
	sort_by_importance(&parts);
	choose_parts(&parts);
	if (parts.nrows > 0)
		style.magnitude = parts.rows[0].fit.importance;
	if (count == 0)
		panel->subtitle = "Nothing to plot: the model has no estimated curve, category or pair";
	else if (count == nnegligible)
		panel->subtitle = "Nothing to plot: no curve, category or pair was found to have an effect";
	else if (parts.nrows + nnegligible < count)
		panel->subtitle = psprintf("%s; %d of %d are shown", panel->subtitle, parts.nrows, count);
	else if (nnegligible > 0)
		panel->subtitle =
			psprintf("%s; no effect was found for %d more", panel->subtitle, nnegligible);
	for (int i = 0; i < parts.nrows; i++)
		add_pane(panel, &style, &parts.rows[i]);
	share_scales(panel, &style);
	return panel;
}
