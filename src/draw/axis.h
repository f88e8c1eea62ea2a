/*
 * axis.h
 *	  The range and the ticks of a chart's axis.
 *
 * Include the values, settle the range, choose the ticks and set the pixels, in that order.
 */
#ifndef PGFIT_AXIS_H
#define PGFIT_AXIS_H

#include <math.h>

typedef enum AxisScale
{
	AXIS_LINEAR,
	AXIS_COUNT, /* ticks only at whole numbers */
	AXIS_PERCENT,
	AXIS_LOG,
	AXIS_RATIO, /* the values are natural logarithms, and the ticks show the ratios */
	AXIS_TIME	/* the values are seconds since 1970, and the ticks show dates */
} AxisScale;

/* The most steps between ticks on one axis.  There are fewer if their texts would collide. */
#define MOST_STEPS 9

typedef struct Tick
{
	double value;
	const char *label;
} Tick;

typedef struct Axis
{
	const char *title;
	AxisScale scale;

	/*
	 * If "spread" is positive, a linear or time axis has its tails compressed.  It is nearly linear
	 * within that distance of "center", and logarithmic beyond.
	 */
	double center;
	double spread;

	/* The range is in the units of axis_scaled(), such as base-10 logarithms. */
	bool has_range;
	double low;
	double high;

	int nticks;
	Tick ticks[MOST_STEPS + 1]; /* ascending */

	/* Where "low" and "high" are drawn.  SVG's y grows downwards, so there low_pixel is greater. */
	double low_pixel;
	double high_pixel;
} Axis;

/* In axis.c. */
extern double axis_scaled(const Axis *axis, double value);
extern double axis_unscaled(const Axis *axis, double scaled);
extern bool axis_can_show(const Axis *axis, double value);
extern void axis_include(Axis *axis, double value);
extern void axis_settle_range(Axis *axis);
extern double axis_pixel(const Axis *axis, double value);

/* In ticks.c. */
extern void axis_choose_ticks(Axis *axis, int most);
extern char *format_grouped(double value, int decimals);
extern char *format_beside(double value, double magnitude);

/* The greater magnitude of the range's two ends. */
static inline double
axis_magnitude(const Axis *axis)
{
	return Max(fabs(axis->low), fabs(axis->high));
}

/* Must the ticks be at whole numbers, in the units of the range? */
static inline bool
axis_has_whole_ticks(const Axis *axis)
{
	return axis->scale == AXIS_COUNT || axis->scale == AXIS_LOG;
}

#endif
