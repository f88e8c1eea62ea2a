/*
 * panel.c
 *	  Several small charts and heat maps in one picture.
 */
#include "postgres.h"

#include "draw/panel.h"
#include "draw/style.h"

/* The layout, in pixels.  Every frame has the same height, so that a shared scale looks alike. */
#define PANES_ACROSS 3
#define PANE_WIDTH 410
#define PANE_HEIGHT 312
#define HEADER_HEIGHT 64
#define LEAST_WIDTH 760 /* which the subtitle needs */

/* Within a pane. */
#define FRAME_TOP 46
#define FRAME_HEIGHT 212
#define RIGHT_MARGIN 26
#define TICKS_WIDTH 76 /* to the left of a frame, for the y axis's title and ticks */
#define NAMES_WIDTH 160
#define VALUES_WIDTH 52
#define ASIDE_WIDTH 36

/* A heat map gives up some of the frame to its slanted labels, and to its key. */
#define MAP_LEFT 130
#define MAP_HEIGHT 162
#define MAP_LABEL_LENGTH 104
#define KEY_WIDTH 10
#define KEY_STEPS 15

/* The least distance between the labels of a heat map's bins.  If need be, some are left out. */
#define LABEL_SPACING 11

static const Font pane_title_font = {14, TEXT(INK, "start") " font-weight=\"bold\"", 0};
static const Font small_x_title_font = {11, TEXT(INK, "middle"), 0};
static const Font small_y_title_font = {11, TEXT(INK, "middle"), 90};
static const Font bin_font = {10, TEXT(GREY, "end"), 0};
static const Font slanted_bin_font = {10, TEXT(GREY, "end"), 40};
static const Font key_font = {10, TEXT(GREY, "start"), 0};

/* Fill a box with the colour for a share from -1 to 1: from blue, through white, to orange. */
static void
draw_heat(StringInfo svg, double x, double y, double width, double height, double share)
{
	appendStringInfo(
		svg, "<path d=\"M%.1f %.1fh%.1fv%.1fh-%.1fz\" fill=\"%s\" opacity=\"%.2f\"/>\n", x, y,
		width, height, width, share < 0 ? BLUE : ORANGE, isnan(share) ? 0 : fmin(fabs(share), 1));
}

static void
draw_key(StringInfo svg, const HeatMap *map, double left, double top)
{
	double step = (double) MAP_HEIGHT / KEY_STEPS;

	for (int i = 0; i < KEY_STEPS; i++)
		draw_heat(svg, left, top + i * step, KEY_WIDTH, step, 1 - 2.0 * i / (KEY_STEPS - 1));
	for (int i = 0; i < (int) lengthof(map->key); i++)
		svg_text(svg, &key_font, left + KEY_WIDTH + 3,
				 top + MAP_HEIGHT - 2 - i * (MAP_HEIGHT - step) / 2, INFINITY, map->key[i]);
}

/* Draw a heat map in the frame of a chart, whose pixels are set. */
static void
draw_map(StringInfo svg, const HeatMap *map, Chart *frame, double left)
{
	double width = (frame->x.high_pixel - frame->x.low_pixel) / map->nbins[0];
	double height = (double) MAP_HEIGHT / map->nbins[1];
	double x = frame->x.low_pixel, y = frame->y.low_pixel;

	for (int j = 0; j < map->nbins[1]; j++)
	{
		for (int i = 0; i < map->nbins[0]; i++)
			draw_heat(svg, x + i * width, y - (j + 1) * height, width, height,
					  map->values[j * map->nbins[0] + i] / map->limit);
	}
	for (int i = 0; i < map->nbins[0]; i += (int) ceil(1.4 * LABEL_SPACING / width))
		svg_text(svg, &slanted_bin_font, x + (i + 0.5) * width + 3, y + 10, MAP_LABEL_LENGTH,
				 map->labels[0][i]);
	for (int j = 0; j < map->nbins[1]; j += (int) ceil(LABEL_SPACING / height))
		svg_text(svg, &bin_font, x - GAP / 2.0, y - (j + 0.5) * height + 3, x - left - 3 * GAP,
				 map->labels[1][j]);
	chart_draw_data(svg, frame, left, frame->x.high_pixel);
	draw_key(svg, map, frame->x.high_pixel + GAP, frame->y.high_pixel);
}

/* Draw the strip beside a chart whose axes have been placed. */
static void
draw_aside(StringInfo svg, Chart *aside, const Chart *chart, double right)
{
	aside->x.low = -1;
	aside->x.high = 1;
	aside->x.low_pixel = right - ASIDE_WIDTH + GAP;
	aside->x.high_pixel = right;
	aside->x.ticks[aside->x.nticks++] = (Tick){0, ""};
	aside->y = chart->y;
	aside->y.nticks = 0;
	chart_draw_data(svg, aside, aside->x.low_pixel, right);
	svg_text(svg, &small_x_title_font, axis_pixel(&aside->x, 0), chart->y.low_pixel + 34, INFINITY,
			 aside->x.title);
}

static void
draw_pane(StringInfo svg, Pane *pane, double left, double top, double width)
{
	Chart *chart = &pane->chart;
	double right = left + width - RIGHT_MARGIN;
	double start = left + (chart->nrows > 0 ? NAMES_WIDTH : TICKS_WIDTH);
	double end = right - (chart->nrows > 0 ? VALUES_WIDTH : pane->aside.marks ? ASIDE_WIDTH : 0);

	svg_text(svg, &pane_title_font, left, top + 18, right - left, chart->title);
	svg_text(svg, &subtitle_font, left, top + 35, right - left, chart->subtitle);
	if (pane->map)
	{
		chart->x.low_pixel = start = left + MAP_LEFT;
		chart->x.high_pixel = end = right - VALUES_WIDTH;
		chart->y.high_pixel = top + FRAME_TOP;
		chart->y.low_pixel = top + FRAME_TOP + MAP_HEIGHT;
		draw_map(svg, pane->map, chart, left);
	}
	else
	{
		chart_place_x(chart, start, end - start);
		chart_place_y(chart, top + FRAME_TOP, FRAME_HEIGHT);
		chart_draw_data(svg, chart, left, right);
	}
	if (pane->aside.marks)
		draw_aside(svg, &pane->aside, chart, right);
	svg_text(svg, &small_x_title_font, (start + end) / 2, top + FRAME_TOP + FRAME_HEIGHT + 34,
			 end - start, chart->x.title);
	if (chart->y.title)
		svg_text(svg, &small_y_title_font, left + 10,
				 (chart->y.low_pixel + chart->y.high_pixel) / 2, FRAME_HEIGHT, chart->y.title);
}

/* Return the panel as a palloc'd SVG document.  Like a chart, it can be drawn only once. */
char *
panel_draw(Panel *panel)
{
	int nlines = (panel->npanes + PANES_ACROSS - 1) / PANES_ACROSS;
	int across = Min(panel->npanes, PANES_ACROSS);
	int width = Max(EDGE + across * PANE_WIDTH, LEAST_WIDTH);
	StringInfoData svg;

	initStringInfo(&svg);
	svg_begin(&svg, width, HEADER_HEIGHT + nlines * PANE_HEIGHT, panel->title);
	svg_text(&svg, &title_font, EDGE, 30, width - 2 * EDGE, panel->title);
	svg_text(&svg, &subtitle_font, EDGE, 50, width - 2 * EDGE, panel->subtitle);
	for (int i = 0; i < panel->npanes; i++)
	{
		int line = i / across;
		int pane_width = (width - EDGE) / across;

		draw_pane(&svg, &panel->panes[i], EDGE + i % across * pane_width,
				  HEADER_HEIGHT + line * PANE_HEIGHT, pane_width);
	}
	svg_end(&svg);
	return svg.data;
}
