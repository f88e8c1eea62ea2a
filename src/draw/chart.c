/*
 * chart.c
 *	  A chart: marks between two axes, drawn as SVG.
 */
#include "postgres.h"

#include <math.h>

#include "draw/chart.h"
#include "draw/style.h"

/*
 * The layout, in pixels, chosen for a chart that fits a page of text.  The frame is the rectangle
 * between the axes.  The margins to its left and right grow with the text in them.
 */
#define FRAME_WIDTH 520
#define FRAME_HEIGHT 330
#define FRAME_WIDTH_BESIDE_ROWS 400
#define ROW_HEIGHT 20
#define LEAST_FRAME_HEIGHT 60
#define TOP_MARGIN 68
#define BOTTOM_MARGIN 58
#define Y_TITLE_WIDTH 24
#define MOST_NAME_WIDTH 420 /* a longer name of a row is shortened */

/*
 * A very long line is cut into this many stretches, and only the lowest and the highest point of
 * each is kept.  That is about one stretch for each pixel of the frame's width, so the line looks
 * the same and the document stays small.
 */
#define LINE_STRETCHES 500

static const struct
{
	const char *attributes;
	double radius; /* 0 to join the points */
} styles[] = {
	[MARK_LINE] = {STROKE(BLUE, 2), 0},
	[MARK_ACCENT_LINE] = {STROKE(ORANGE, 2), 0},
	[MARK_THIN_LINE] = {STROKE(BLUE, 1.5) " opacity=\"0.55\"", 0},
	[MARK_GUIDE] = {STROKE(GREY, 1) " stroke-dasharray=\"5 4\"", 0},
	[MARK_AREA] = {"fill=\"" BLUE "\" fill-opacity=\"0.1\"", 0},
	[MARK_BAND] = {"fill=\"" BLUE "\" fill-opacity=\"0.2\"", 0},
	[MARK_BAR] = {STROKE(BLUE, 12), 0},
	[MARK_DOTS] = {"fill=\"" BLUE "\"", 3.5},
	[MARK_ACCENT_DOTS] = {"fill=\"" ORANGE "\"", 5},
	[MARK_CLOUD] = {"fill=\"" BLUE "\" fill-opacity=\"0.35\"", 2.5},
};

typedef struct Mark
{
	MarkStyle style;
	int count;
	Position points[FLEXIBLE_ARRAY_MEMBER];
} Mark;

static Mark *
add_mark(Chart *chart, MarkStyle style, int capacity)
{
	Mark *mark = palloc(sizeof(Mark) + capacity * sizeof(Position));

	mark->style = style;
	mark->count = 0;
	chart->marks = lappend(chart->marks, mark);
	return mark;
}

/* Thin a line, in place, to the lowest and the highest point of each stretch, in their order. */
static void
keep_extremes(Mark *line)
{
	int length = line->count / LINE_STRETCHES + 1;
	int kept = 0;

	Assert(line->count >= 2 * LINE_STRETCHES);
	for (int start = 0; start < line->count; start += length)
	{
		int low = start, high = start;

		for (int i = start; i < Min(start + length, line->count); i++)
		{
			low = line->points[i].y <= line->points[low].y ? i : low;
			high = line->points[i].y > line->points[high].y ? i : high;
		}
		line->points[kept++] = line->points[Min(low, high)];
		line->points[kept++] = line->points[Max(low, high)];
	}
	line->count = kept;
}

/*
 * Add a mark through a copy of these points, and widen the axes to hold them.  Points that the axes
 * cannot show are left out.  Marks are drawn in the order in which they are added.
 */
void
chart_add(Chart *chart, MarkStyle style, const Position *points, int count)
{
	Mark *mark = add_mark(chart, style, count);

	for (int i = 0; i < count; i++)
	{
		if (!axis_can_show(&chart->x, points[i].x) || !axis_can_show(&chart->y, points[i].y))
			continue;
		axis_include(&chart->x, points[i].x);
		axis_include(&chart->y, points[i].y);
		mark->points[mark->count++] = points[i];
	}
	if (style == MARK_LINE && mark->count > 4 * LINE_STRETCHES)
		keep_extremes(mark);
}

/* Add a mark that has just two points. */
void
chart_add_segment(Chart *chart, MarkStyle style, Position from, Position to)
{
	chart_add(chart, style, (Position[]){from, to}, 2);
}

/* Add a dashed line without widening the axes.  An infinite coordinate is drawn at the frame. */
static void
add_guide(Chart *chart, Position from, Position to)
{
	Mark *mark = add_mark(chart, MARK_GUIDE, 2);

	mark->points[mark->count++] = from;
	mark->points[mark->count++] = to;
}

/* Add a dashed line across the whole frame at this y, and widen the y axis to hold it. */
void
chart_add_horizontal_guide(Chart *chart, double y)
{
	axis_include(&chart->y, y);
	add_guide(chart, (Position){-INFINITY, y}, (Position){INFINITY, y});
}

/* Add a dashed line down the whole frame at this x, and widen the x axis to hold it. */
void
chart_add_vertical_guide(Chart *chart, double x)
{
	axis_include(&chart->x, x);
	add_guide(chart, (Position){x, -INFINITY}, (Position){x, INFINITY});
}

/* Does the chart have any point to plot?  Guides do not count, since they are not data. */
static bool
has_data(const Chart *chart)
{
	ListCell *cell;

	foreach (cell, chart->marks)
	{
		const Mark *mark = lfirst(cell);

		if (mark->count > 0 && mark->style != MARK_GUIDE)
			return true;
	}
	return false;
}

static double
widest_tick(const Axis *axis, const Font *font)
{
	double width = 0;

	for (int i = 0; i < axis->nticks; i++)
		width = fmax(width, svg_text_width(font, axis->ticks[i].label));
	return width;
}

/* Do the texts of an x axis's ticks leave gaps between them? */
static bool
has_room_for_ticks(const Axis *x)
{
	double needed = widest_tick(x, &x_tick_font) + 2 * GAP;

	for (int i = 1; i < x->nticks; i++)
	{
		if (axis_pixel(x, x->ticks[i].value) - axis_pixel(x, x->ticks[i - 1].value) < needed)
			return false;
	}
	return true;
}

/* Settle the x axis and place it, with as many ticks as leave a gap between their texts. */
void
chart_place_x(Chart *chart, double left, double width)
{
	Axis *x = &chart->x;
	int most = MOST_STEPS;

	axis_settle_range(x);
	x->low_pixel = left;
	x->high_pixel = left + width;
	do
		axis_choose_ticks(x, most);
	while (--most >= 2 && !has_room_for_ticks(x));
}

/* Settle the y axis and place it, with the chart's rows or else with as many ticks as fit. */
void
chart_place_y(Chart *chart, double top, double height)
{
	Axis *y = &chart->y;

	y->high_pixel = top;
	y->low_pixel = top + height;
	if (chart->nrows > 0)
	{
		y->high = 0.7;
		y->low = 0.3 - chart->nrows;
		return;
	}
	axis_settle_range(y);
	axis_choose_ticks(y, Min((int) height / ROW_HEIGHT, MOST_STEPS));
}

/*
 * Place the frame of a chart with a numeric y axis.  Returns the width of the text that sticks out
 * to the right of the frame.
 */
static double
lay_out_ticks(Chart *chart)
{
	chart_place_y(chart, TOP_MARGIN, FRAME_HEIGHT);
	chart_place_x(chart, EDGE + Y_TITLE_WIDTH + ceil(widest_tick(&chart->y, &y_tick_font)) + GAP,
				  FRAME_WIDTH);
	return widest_tick(&chart->x, &x_tick_font) / 2;
}

/*
 * Place the frame of a chart that has named rows, with each name on the left and its value on the
 * right.  Returns the width of the text to the right of the frame.
 */
static double
lay_out_rows(Chart *chart)
{
	double names = 0, values = 0;

	for (int i = 0; i < chart->nrows; i++)
	{
		names = fmax(names, svg_text_width(&name_font, chart->rows[i].name));
		values = fmax(values, svg_text_width(&y_tick_font, chart->rows[i].value));
	}
	chart_place_y(chart, TOP_MARGIN, Max(ROW_HEIGHT * chart->nrows + GAP, LEAST_FRAME_HEIGHT));
	chart_place_x(chart, EDGE + Y_TITLE_WIDTH + ceil(Min(names, MOST_NAME_WIDTH)) + GAP,
				  FRAME_WIDTH_BESIDE_ROWS);
	return fmax(GAP + values, widest_tick(&chart->x, &x_tick_font) / 2);
}

static void
draw_grid_line(StringInfo svg, double x1, double y1, double x2, double y2)
{
	appendStringInfo(svg, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"#e8eaee\"/>\n", x1, y1, x2,
					 y2);
}

static void
draw_x_ticks(StringInfo svg, const Chart *chart)
{
	for (int i = 0; i < chart->x.nticks; i++)
	{
		double x = axis_pixel(&chart->x, chart->x.ticks[i].value);

		draw_grid_line(svg, x, chart->y.high_pixel, x, chart->y.low_pixel);
		svg_text(svg, &x_tick_font, x, chart->y.low_pixel + 18, INFINITY, chart->x.ticks[i].label);
	}
}

/*
 * Draw a grid line across the frame, with text to its left that starts no further left than "left".
 * Returns the text's baseline.
 */
static double
draw_y_label(StringInfo svg, const Chart *chart, const Font *font, Tick tick, double left)
{
	double y = axis_pixel(&chart->y, tick.value);
	double end = chart->x.low_pixel - GAP;
	double baseline = y + 4;

	draw_grid_line(svg, chart->x.low_pixel, y, chart->x.high_pixel, y);
	svg_text(svg, font, end, baseline, end - left, tick.label);
	return baseline;
}

static void
draw_y_ticks(StringInfo svg, const Chart *chart, double left, double right)
{
	for (int i = 0; i < chart->y.nticks; i++)
		draw_y_label(svg, chart, &y_tick_font, chart->y.ticks[i], -INFINITY);
	for (int i = 0; i < chart->nrows; i++)
	{
		double baseline =
			draw_y_label(svg, chart, &name_font, (Tick){-i, chart->rows[i].name}, left);

		svg_text(svg, &y_tick_font, right, baseline, INFINITY, chart->rows[i].value);
	}
}

static void
draw_mark(StringInfo svg, const Chart *chart, const Mark *mark)
{
	double radius = styles[mark->style].radius;

	if (mark->count == 0)
		return;
	appendStringInfo(svg, radius > 0 ? "<g %s>" : "<polyline %s points=\"",
					 styles[mark->style].attributes);
	for (int i = 0; i < mark->count; i++)
	{
		double x = axis_pixel(&chart->x, mark->points[i].x);
		double y = axis_pixel(&chart->y, mark->points[i].y);

		if (radius > 0)
			appendStringInfo(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"/>", x, y, radius);
		else
			appendStringInfo(svg, "%s%.1f,%.1f", i > 0 ? " " : "", x, y);
	}
	appendStringInfoString(svg, radius > 0 ? "</g>\n" : "\"/>\n");
}

static void
draw_frame(StringInfo svg, const Chart *chart)
{
	appendStringInfo(svg, "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" %s/>\n",
					 chart->x.low_pixel, chart->y.high_pixel,
					 chart->x.high_pixel - chart->x.low_pixel,
					 chart->y.low_pixel - chart->y.high_pixel, STROKE("#c4c9d1", 1));
}

/*
 * Draw the ticks, the marks and the frame of a chart whose axes have been placed.  If it has rows,
 * their names start no further left than "left", and their values end at "right".
 */
void
chart_draw_data(StringInfo svg, const Chart *chart, double left, double right)
{
	ListCell *cell;

	draw_x_ticks(svg, chart);
	draw_y_ticks(svg, chart, left, right);
	foreach (cell, chart->marks)
		draw_mark(svg, chart, lfirst(cell));
	draw_frame(svg, chart);
}

static double
middle(const Axis *axis)
{
	return (axis->low_pixel + axis->high_pixel) / 2;
}

static void
draw_titles(StringInfo svg, const Chart *chart, int width)
{
	double frame_width = chart->x.high_pixel - chart->x.low_pixel;
	double frame_height = chart->y.low_pixel - chart->y.high_pixel;

	svg_text(svg, &title_font, EDGE, 30, width - 2 * EDGE, chart->title);
	svg_text(svg, &subtitle_font, EDGE, 50, width - 2 * EDGE, chart->subtitle);
	svg_text(svg, &x_title_font, middle(&chart->x), chart->y.low_pixel + 42, frame_width,
			 chart->x.title);
	svg_text(svg, &y_title_font, EDGE + 10, middle(&chart->y), frame_height, chart->y.title);
}

/*
 * Return the chart as a palloc'd SVG document.  The title, the subtitle and both axes' titles must
 * be set.  This adds margins to the axes' ranges, so a chart can be drawn only once.
 */
char *
chart_draw(Chart *chart)
{
	double overhang = chart->nrows > 0 ? lay_out_rows(chart) : lay_out_ticks(chart);
	int width = (int) ceil(chart->x.high_pixel + overhang) + EDGE;
	StringInfoData svg;

	Assert(chart->title && chart->subtitle && chart->x.title && chart->y.title);
	initStringInfo(&svg);
	svg_begin(&svg, width, (int) chart->y.low_pixel + BOTTOM_MARGIN, chart->title);
	if (chart->nrows > 0 || has_data(chart))
		chart_draw_data(&svg, chart, EDGE + Y_TITLE_WIDTH, width - EDGE);
	else
	{
		svg_text(&svg, &message_font, middle(&chart->x), middle(&chart->y), INFINITY,
				 "Nothing to plot");
		draw_frame(&svg, chart);
	}
	draw_titles(&svg, chart, width);
	svg_end(&svg);
	return svg.data;
}
