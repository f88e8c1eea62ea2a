/*
 * axis.c
 *	  The range of a chart's axis, and where a value falls on it.
 *
 * The values may be anything, so a range is kept well inside what a double can hold and resolve.
 */
#include "postgres.h"

#include "draw/axis.h"

/* The extreme magnitudes of a range, which leave room to add margins and to round the steps. */
#define LARGEST_SHOWN 1e250
#define SMALLEST_SHOWN 1e-250

/*
 * A range narrower than this, relative to its ends, has too few doubles in it for distinct ticks.
 */
#define LEAST_RELATIVE_SPAN 1e-13

/* The part of the values' span that is left free at each end. */
#define PADDING 0.04

/* Convert a value to the units of the axis's range, in which equal steps are drawn equally long. */
double
axis_scaled(const Axis *axis, double value)
{
	if (axis->spread > 0)
		return asinh((value - axis->center) / axis->spread);
	return axis->scale == AXIS_LOG ? log10(value) : value;
}

/* The inverse of axis_scaled(). */
double
axis_unscaled(const Axis *axis, double scaled)
{
	if (axis->spread > 0)
		return axis->center + axis->spread * sinh(scaled);
	return axis->scale == AXIS_LOG ? pow(10, scaled) : scaled;
}

/*
 * Can the axis hold this value?  Not if it is NaN or huge, nor on a log scale unless it is
 * positive.
 */
bool
axis_can_show(const Axis *axis, double value)
{
	return fabs(value) <= LARGEST_SHOWN && (axis->scale != AXIS_LOG || value >= SMALLEST_SHOWN);
}

/* Widen the range to hold a value, unless the axis cannot show it. */
void
axis_include(Axis *axis, double value)
{
	if (!axis_can_show(axis, value))
		return;
	value = axis_scaled(axis, value);
	axis->low = axis->has_range ? Min(axis->low, value) : value;
	axis->high = axis->has_range ? Max(axis->high, value) : value;
	axis->has_range = true;
}

/*
 * Add a margin to both ends of the range, after the last axis_include().  The range then has a
 * positive width, even if it held one value or none.
 */
void
axis_settle_range(Axis *axis)
{
	double span = axis->high - axis->low;
	double margin = PADDING * span;

	if (axis_has_whole_ticks(axis) && span < 1)
		margin = 1;
	else if (span <= SMALLEST_SHOWN + LEAST_RELATIVE_SPAN * axis_magnitude(axis))
		margin = axis_magnitude(axis) > SMALLEST_SHOWN ? 0.1 * axis_magnitude(axis) : 1;
	axis->low -= margin;
	axis->high += margin;
}

/* Return the pixel coordinate of a value.  A value outside the range is put at its nearer end. */
double
axis_pixel(const Axis *axis, double value)
{
	double part = (axis_scaled(axis, value) - axis->low) / (axis->high - axis->low);

	return axis->low_pixel + fmin(fmax(part, 0), 1) * (axis->high_pixel - axis->low_pixel);
}
