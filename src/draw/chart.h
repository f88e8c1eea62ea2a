/*
 * chart.h
 *	  A chart: marks between two axes, drawn as SVG.
 *
 * Fill in the titles, add marks, then draw.  The axes grow to hold the marks, and a point that
 * they cannot show, such as NaN, is left out.
 */
#ifndef PGFIT_CHART_H
#define PGFIT_CHART_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#include "draw/axis.h"

typedef struct Position
{
	double x;
	double y;
} Position;

typedef enum MarkStyle
{
	MARK_LINE,
	MARK_ACCENT_LINE,
	MARK_THIN_LINE,
	MARK_GUIDE, /* dashed */
	MARK_AREA,
	MARK_BAND, /* a darker area */
	MARK_BAR,
	MARK_DOTS,
	MARK_ACCENT_DOTS,
	MARK_CLOUD /* of many dots */
} MarkStyle;

typedef struct ChartRow
{
	const char *name;
	const char *value;
} ChartRow;

typedef struct Chart
{
	const char *title;
	const char *subtitle;
	Axis x;
	Axis y;

	/* If nrows is not 0, the y axis shows these names in place of ticks.  Row i is at y = -i. */
	const ChartRow *rows;
	int nrows;

	List *marks;
} Chart;

extern void chart_add(Chart *chart, MarkStyle style, const Position *points, int count);
extern void chart_add_segment(Chart *chart, MarkStyle style, Position from, Position to);
extern void chart_add_horizontal_guide(Chart *chart, double y);
extern void chart_add_vertical_guide(Chart *chart, double x);
extern char *chart_draw(Chart *chart);

/* The steps of chart_draw(), for a picture that holds several charts. */
extern void chart_place_x(Chart *chart, double left, double width);
extern void chart_place_y(Chart *chart, double top, double height);
extern void chart_draw_data(StringInfo svg, const Chart *chart, double left, double right);

#endif
