/*
 * axis.c
 *	  The range and the ticks of a chart's axis.
 *
 * The values may be anything, so a range is kept well inside what a double can hold and resolve.
 */
#include "postgres.h"

#include <math.h>

#include "lib/stringinfo.h"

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

static double
scaled(const Axis *axis, double value)
{
	return axis->scale == AXIS_LOG ? log10(value) : value;
}

static double
magnitude(const Axis *axis)
{
	return Max(fabs(axis->low), fabs(axis->high));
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
	value = scaled(axis, value);
	axis->low = axis->has_range ? Min(axis->low, value) : value;
	axis->high = axis->has_range ? Max(axis->high, value) : value;
	axis->has_range = true;
}

static bool
has_whole_ticks(const Axis *axis)
{
	return axis->scale == AXIS_COUNT || axis->scale == AXIS_LOG;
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

	if (has_whole_ticks(axis) && span < 1)
		margin = 1;
	else if (span <= SMALLEST_SHOWN + LEAST_RELATIVE_SPAN * magnitude(axis))
		margin = magnitude(axis) > SMALLEST_SHOWN ? 0.1 * magnitude(axis) : 1;
	axis->low -= margin;
	axis->high += margin;
}

/* Round a positive step up to 1, 2 or 5 times a power of ten. */
static double
round_step(double step)
{
	double power = pow(10, floor(log10(step)));

	if (step <= 2 * power)
		return step <= power ? power : 2 * power;
	return step <= 5 * power ? 5 * power : 10 * power;
}

/* Choose round ticks that cut the range into no more than "most" steps. */
void
axis_choose_ticks(Axis *axis, int most)
{
	Assert(most > 0 && axis->high > axis->low);
	axis->step = round_step((axis->high - axis->low) / most);
	if (has_whole_ticks(axis))
		axis->step = Max(axis->step, 1);
	axis->first_tick = ceil(axis->low / axis->step);
	axis->nticks = (int) (floor(axis->high / axis->step) - axis->first_tick) + 1;
}

/* Return the value at a tick.  Ticks are numbered from 0 at the low end. */
double
axis_tick(const Axis *axis, int tick)
{
	double value = (axis->first_tick + tick) * axis->step;

	Assert(tick >= 0 && tick < axis->nticks);
	return axis->scale == AXIS_LOG ? pow(10, value) : value;
}

/*
 * Format a finite number with this many decimals and with commas between thousands, palloc'd.  A
 * number of four digits gets no comma, since it could be a year.
 */
char *
format_grouped(double value, int decimals)
{
	const char *digits = psprintf("%.*f", decimals, fabs(value));
	int whole = (int) strcspn(digits, ".");
	StringInfoData text;

	initStringInfo(&text);
	if (value < 0)
		appendStringInfoChar(&text, '-');
	for (int i = 0; digits[i]; i++)
	{
		if (whole > 4 && i > 0 && i < whole && (whole - i) % 3 == 0)
			appendStringInfoChar(&text, ',');
		appendStringInfoChar(&text, digits[i]);
	}
	return text.data;
}

/*
 * Return the text for a tick, palloc'd.  All the ticks of a linear axis show just enough digits to
 * tell neighbours apart, with an exponent if they would otherwise have a long run of zeros.
 */
char *
axis_tick_label(const Axis *axis, int tick)
{
	double value = axis_tick(axis, tick);

	/* These are powers of ten.  The 1.5 keeps a step of 0.001 from rounding below its own power. */
	int last_digit = (int) floor(log10(1.5 * axis->step));
	int first_digit = (int) floor(log10(magnitude(axis)));

	if (axis->scale == AXIS_PERCENT)
		return psprintf("%g%%", 100 * value);
	if (axis->scale == AXIS_LOG || value == 0)
		return psprintf("%g", value);
	if (last_digit > 6 || first_digit < -4)
		return psprintf("%.*e", Max(first_digit - last_digit, 0), value);
	return format_grouped(value, Max(-last_digit, 0));
}

/* Return the pixel coordinate of a value.  A value outside the range is put at its nearer end. */
double
axis_pixel(const Axis *axis, double value)
{
	double part = (scaled(axis, value) - axis->low) / (axis->high - axis->low);

	return axis->low_pixel + fmin(fmax(part, 0), 1) * (axis->high_pixel - axis->low_pixel);
}
