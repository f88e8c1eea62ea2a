/*
 * ticks.c
 *	  Round values to mark on an axis, and their texts.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/datetime.h"

#include "draw/axis.h"

/* Ratios that differ by less than this factor have too few of 1, 2, 5, 10 between them. */
#define NARROW_RATIO 6

/* Dates are marked from the year 1 to the year 9999.  These are seconds since 1970. */
#define FIRST_TIME (-62135596800.0)
#define LAST_TIME 253402300799.0

/* An axis with compressed tails is searched for round values in this many stretches. */
#define STRETCHES 64

/* It tries steps down to 1e-13 of its greatest value, below which rounding errors would show. */
#define MOST_NUMBER_STEPS (3 * 13)

/* A step of the calendar.  Months differ in length, so they are not counted in seconds. */
typedef struct TimeStep
{
	int months;
	int seconds; /* if "months" is 0 */
} TimeStep;

static const TimeStep time_steps[] = {{12 * 5000, 0},
									  {12 * 2000, 0},
									  {12 * 1000, 0},
									  {12 * 500, 0},
									  {12 * 200, 0},
									  {12 * 100, 0},
									  {12 * 50, 0},
									  {12 * 20, 0},
									  {12 * 10, 0},
									  {12 * 5, 0},
									  {12 * 2, 0},
									  {12, 0},
									  {6, 0},
									  {3, 0},
									  {2, 0},
									  {1, 0},
									  {0, 14 * SECS_PER_DAY},
									  {0, 7 * SECS_PER_DAY},
									  {0, 2 * SECS_PER_DAY},
									  {0, SECS_PER_DAY},
									  {0, 12 * SECS_PER_HOUR},
									  {0, 6 * SECS_PER_HOUR},
									  {0, 3 * SECS_PER_HOUR},
									  {0, SECS_PER_HOUR},
									  {0, 30 * SECS_PER_MINUTE},
									  {0, 15 * SECS_PER_MINUTE},
									  {0, 5 * SECS_PER_MINUTE},
									  {0, 2 * SECS_PER_MINUTE},
									  {0, SECS_PER_MINUTE},
									  {0, 30},
									  {0, 15},
									  {0, 5},
									  {0, 2},
									  {0, 1}};

static void
add_tick(Axis *axis, Tick tick)
{
	if (axis->nticks < (int) lengthof(axis->ticks))
		axis->ticks[axis->nticks++] = tick;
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
 * Format a number for a list whose entries reach about "magnitude", which may be NaN.  The greater
 * of the two gets three significant digits, so that a negligible entry reads as zero.
 */
char *
format_beside(double value, double magnitude)
{
	int decimals;

	magnitude = fmax(magnitude, fabs(value));
	if (!isfinite(value) || magnitude < 1e-4 || magnitude >= 1e9)
		return psprintf("%.3g", value);
	decimals = Max(2 - (int) floor(log10(magnitude)), 0);
	return format_grouped(fabs(value) < 0.5 * pow(10, -decimals) ? 0 : value, decimals);
}

/*
 * Return the text for a multiple of "step", on an axis whose values reach "magnitude".  It has just
 * enough digits to tell neighbours apart, and an exponent in place of a long run of zeros.
 */
static char *
number_label(double value, double step, double magnitude)
{
	/* These are powers of ten.  The 1.5 keeps a step of 0.001 from rounding below its own power. */
	int last_digit = (int) floor(log10(1.5 * step));
	int first_digit = (int) floor(log10(Max(magnitude, step)));

	if (value == 0)
		return "0";
	if (last_digit > 6 || first_digit < -4)
		return psprintf("%.*e", Max(first_digit - last_digit, 0), value);
	return format_grouped(value, Max(-last_digit, 0));
}

static void
choose_even_ticks(Axis *axis, int most)
{
	double step = round_step((axis->high - axis->low) / most);
	double first;

	if (axis_has_whole_ticks(axis))
		step = Max(step, 1);
	first = ceil(axis->low / step);
	for (int i = 0; i <= floor(axis->high / step) - first; i++)
	{
		Tick tick = {axis_unscaled(axis, (first + i) * step), NULL};

		if (axis->scale == AXIS_PERCENT)
			tick.label = psprintf("%g%%", 100 * tick.value);
		else if (axis->scale == AXIS_LOG)
			tick.label = psprintf("%g", tick.value);
		else
			tick.label = number_label(tick.value, step, axis_magnitude(axis));
		add_tick(axis, tick);
	}
}

/* Mark the ratios that are one of these digits times a power of ten, if there are few enough. */
static bool
try_ratio_ticks(Axis *axis, int most, const char *digits)
{
	axis->nticks = 0;
	for (int power = (int) floor(axis->low / M_LN10); power * M_LN10 <= axis->high; power++)
	{
		for (const char *digit = digits; *digit; digit++)
		{
			double ratio = (*digit - '0') * pow(10, power);

			if (log(ratio) < axis->low || log(ratio) > axis->high)
				continue;
			if (axis->nticks > most)
				return false;
			add_tick(axis, (Tick){log(ratio), number_label(ratio, pow(10, power), ratio)});
		}
	}
	return true;
}

/* Mark round ratios: evenly spaced ones, or those like 1, 2, 5, 10, or else powers of ten. */
static void
choose_ratio_ticks(Axis *axis, int most)
{
	Axis ratios = {.low = exp(axis->low), .high = exp(axis->high)};
	Axis powers = {.scale = AXIS_COUNT, .low = axis->low / M_LN10, .high = axis->high / M_LN10};
	bool is_moderate = axis_magnitude(&powers) < MOST_STEPS;

	if (is_moderate && ratios.high < NARROW_RATIO * ratios.low)
	{
		if (ratios.high > ratios.low)
			choose_even_ticks(&ratios, most);
		for (int i = 0; i < ratios.nticks; i++)
			add_tick(axis, (Tick){log(ratios.ticks[i].value), ratios.ticks[i].label});
		return;
	}
	if (is_moderate && (try_ratio_ticks(axis, most, "125") || try_ratio_ticks(axis, most, "13")))
		return;

	axis->nticks = 0;
	choose_even_ticks(&powers, most);
	for (int i = 0; i < powers.nticks; i++)
	{
		double power = powers.ticks[i].value;

		add_tick(axis, (Tick){power * M_LN10,
							  power < -4 || power > 6
								  ? psprintf("1e%g", power)
								  : format_grouped(pow(10, power), (int) Max(-power, 0))});
	}
}

static struct pg_tm
break_up_time(double seconds)
{
	double days = floor(seconds / SECS_PER_DAY);
	int rest = (int) (seconds - days * SECS_PER_DAY);
	struct pg_tm tm = {.tm_hour = rest / SECS_PER_HOUR,
					   .tm_min = rest / SECS_PER_MINUTE % MINS_PER_HOUR,
					   .tm_sec = rest % SECS_PER_MINUTE};

	j2date((int) days + UNIX_EPOCH_JDATE, &tm.tm_year, &tm.tm_mon, &tm.tm_mday);
	return tm;
}

/* Return the first multiple of the step that is not before "from", or infinity if there is none. */
static double
next_time(TimeStep step, double from)
{
	struct pg_tm tm;
	int month;

	from = ceil(Max(from, FIRST_TIME));
	if (from > LAST_TIME)
		return INFINITY;
	if (step.months == 0)
		return ceil(from / step.seconds) * step.seconds;

	/* Find the month of the second before, counting from the year 0, and go to a later multiple. */
	tm = break_up_time(from - 1);
	month = ((tm.tm_year * MONTHS_PER_YEAR + tm.tm_mon - 1) / step.months + 1) * step.months;
	return (double) SECS_PER_DAY *
		   (date2j(month / MONTHS_PER_YEAR, month % MONTHS_PER_YEAR + 1, 1) - UNIX_EPOCH_JDATE);
}

/* Return as much of a time's ISO 8601 form as its step can change. */
static char *
time_label(TimeStep step, double seconds)
{
	struct pg_tm tm = break_up_time(seconds);
	char *day = psprintf("%04d-%02d-%02d", tm.tm_year, tm.tm_mon, tm.tm_mday);

	if (step.months >= MONTHS_PER_YEAR)
		return psprintf("%04d", tm.tm_year);
	if (step.months > 0)
		return psprintf("%04d-%02d", tm.tm_year, tm.tm_mon);
	if (step.seconds >= SECS_PER_DAY)
		return day;
	if (step.seconds >= SECS_PER_MINUTE)
		return psprintf("%s %02d:%02d", day, tm.tm_hour, tm.tm_min);
	return psprintf("%s %02d:%02d:%02d", day, tm.tm_hour, tm.tm_min, tm.tm_sec);
}

/* Mark the multiples of the shortest step of the calendar that has few enough in the range. */
static void
choose_time_ticks(Axis *axis, int most)
{
	int chosen = lengthof(time_steps) - 1;
	TimeStep step = time_steps[chosen];
	double least = (Min(axis->high, LAST_TIME) - Max(axis->low, FIRST_TIME)) / most;
	double time;

	while (chosen > 0 &&
		   step.months * ((double) SECS_PER_YEAR / MONTHS_PER_YEAR) + step.seconds < least)
		step = time_steps[--chosen];
	time = next_time(step, axis->low);
	while (time <= axis->high)
	{
		add_tick(axis, (Tick){time, time_label(step, time)});
		time = next_time(step, time + 1);
	}
}

/*
 * Return the first round value that is not below "from".  Rank 0 has the roundest values, and each
 * later rank has a shorter step.  The value is NaN after the last rank.
 */
static Tick
next_round_value(const Axis *axis, int rank, double from)
{
	static const double digits[] = {1, 0.5, 0.2};
	double reach = Max(fabs(axis_unscaled(axis, axis->low)), fabs(axis_unscaled(axis, axis->high)));
	int power = rank / 3;
	double step = digits[rank % 3] * pow(10, ceil(log10(reach)) - power);
	double value = ceil(from / step) * step;

	if (axis->scale == AXIS_TIME && rank < (int) lengthof(time_steps))
	{
		value = next_time(time_steps[rank], from);
		return (Tick){value, isinf(value) ? NULL : time_label(time_steps[rank], value)};
	}
	if (axis->scale == AXIS_TIME || rank >= MOST_NUMBER_STEPS || !isfinite(value))
		return (Tick){NAN, NULL};
	return (Tick){value, number_label(value, step, fabs(value))};
}

static int
compare_ticks(const void *left, const void *right)
{
	const Tick *a = left, *b = right;

	return (a->value > b->value) - (a->value < b->value);
}

/*
 * With compressed tails, no one step suits the whole axis.  So take values from the roundest on,
 * and keep each that is far enough from all those kept before it.
 */
static void
choose_uneven_ticks(Axis *axis, int most)
{
	double span = axis->high - axis->low;

	for (int rank = 0; rank < Max(MOST_NUMBER_STEPS, (int) lengthof(time_steps)); rank++)
	{
		for (int i = 0; i < STRETCHES; i++)
		{
			double from = axis_unscaled(axis, axis->low + span * i / STRETCHES);
			Tick tick = next_round_value(axis, rank, from);
			double place = axis_scaled(axis, tick.value);
			bool fits = place <= axis->high;

			for (int k = 0; k < axis->nticks && fits; k++)
				fits = fabs(place - axis_scaled(axis, axis->ticks[k].value)) >= span / most;
			if (fits)
				add_tick(axis, tick);
		}
	}
	qsort(axis->ticks, axis->nticks, sizeof(Tick), compare_ticks);
}

/* Choose round ticks that cut the settled range into no more than "most" steps. */
void
axis_choose_ticks(Axis *axis, int most)
{
	Assert(most > 0 && most <= MOST_STEPS && axis->high > axis->low);
	axis->nticks = 0;
	if (axis->spread > 0)
		choose_uneven_ticks(axis, most);
	else if (axis->scale == AXIS_RATIO)
		choose_ratio_ticks(axis, most);
	else if (axis->scale == AXIS_TIME)
		choose_time_ticks(axis, most);
	else
		choose_even_ticks(axis, most);
}
