/*
 * axis.h
 *	  The range and the ticks of a chart's axis.
 *
 * Include the values, settle the range, choose the ticks and set the pixels, in that order.
 */
#ifndef PGFIT_AXIS_H
#define PGFIT_AXIS_H

typedef enum AxisScale
{
	AXIS_LINEAR,
	AXIS_COUNT, /* ticks only at whole numbers */
	AXIS_PERCENT,
	AXIS_LOG
} AxisScale;

typedef struct Axis
{
	const char *title;
	AxisScale scale;

	/* On a log scale, the range and the step between ticks are in base-10 logarithms. */
	bool has_range;
	double low;
	double high;
	double step;

	double first_tick; /* in steps from zero */
	int nticks;

	/* Where "low" and "high" are drawn.  SVG's y grows downwards, so there low_pixel is greater. */
	double low_pixel;
	double high_pixel;
} Axis;

extern bool axis_can_show(const Axis *axis, double value);
extern void axis_include(Axis *axis, double value);
extern void axis_settle_range(Axis *axis);
extern void axis_choose_ticks(Axis *axis, int most);
extern double axis_tick(const Axis *axis, int tick);
extern char *axis_tick_label(const Axis *axis, int tick);
extern double axis_pixel(const Axis *axis, double value);

extern char *format_grouped(double value, int decimals);

#endif
