/*
 * times.c
 *	  Dates, times, timestamps and intervals as numbers.
 *
 * A date is days since 1970; the others are the seconds that extract(epoch FROM ...) gives.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/json.h"

#include "input/times.h"

/* The days from 1970-01-01 to 2000-01-01, from which the server counts. */
#define EPOCH_DAYS (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE)

/*
 * Convert a date, time, timestamp, timestamptz or interval to its number.  An infinite value gives
 * an infinite number.  As in extract(), an interval's year has 365.25 days and its month 30.
 */
double
time_number(Datum datum, Oid type)
{
	Assert(type == DATEOID || type == INTERVALOID || type == TIMESTAMPOID ||
		   type == TIMESTAMPTZOID || type == TIMEOID);
	if (type == TIMEOID)
		return (double) DatumGetTimeADT(datum) / USECS_PER_SEC;
	if (type == DATEOID)
	{
		DateADT date = DatumGetDateADT(datum);

		return DATE_NOT_FINITE(date) ? copysign(INFINITY, date) : (double) date + EPOCH_DAYS;
	}
	if (type == INTERVALOID)
	{
		const Interval *interval = DatumGetIntervalP(datum);
		int years = interval->month / MONTHS_PER_YEAR;
		double days = DAYS_PER_YEAR * years +
					  (double) DAYS_PER_MONTH * (interval->month % MONTHS_PER_YEAR) + interval->day;

#ifdef INTERVAL_NOT_FINITE
		if (INTERVAL_NOT_FINITE(interval))
			return copysign(INFINITY, days);
#endif
		return (days * USECS_PER_DAY + (double) interval->time) / USECS_PER_SEC;
	}
	if (TIMESTAMP_NOT_FINITE(DatumGetTimestamp(datum)))
		return copysign(INFINITY, (double) DatumGetTimestamp(datum));
	return ((double) DatumGetTimestamp(datum) + (double) EPOCH_DAYS * USECS_PER_DAY) /
		   USECS_PER_SEC;
}

/*
 * If *text starts with the pattern, in which 9 stands for any digit, step over it and return true.
 */
static bool
skip_pattern(const char **text, const char *pattern)
{
	const char *at = *text;

	for (; *pattern != '\0'; pattern++, at++)
	{
		if (*pattern == '9' ? *at < '0' || *at > '9' : *at != *pattern)
			return false;
	}
	*text = at;
	return true;
}

/* Is this a form of ISO 8601 that the server reads the same way under any settings? */
static bool
is_strict_iso(const char *text, ValueKind kind)
{
	if (!skip_pattern(&text, "9999-99-99"))
		return false;
	if (kind == KIND_DATE || *text == '\0')
		return *text == '\0' && kind != KIND_TIMESTAMPTZ;
	if (!skip_pattern(&text, "T99:99") && !skip_pattern(&text, " 99:99"))
		return false;
	if (skip_pattern(&text, ":99") && skip_pattern(&text, ".9"))
		text += strspn(text, "0123456789");
	if (kind == KIND_TIMESTAMPTZ && !skip_pattern(&text, "Z"))
	{
		if (!skip_pattern(&text, "+99") && !skip_pattern(&text, "-99"))
			return false;
		if (skip_pattern(&text, ":99"))
			skip_pattern(&text, ":99");
		else
			skip_pattern(&text, "99");
	}
	return *text == '\0';
}

/* Is this a time of day with no zone, and no word such as "now"? */
static bool
is_strict_time(const char *text)
{
	if (!skip_pattern(&text, "99:99") && !skip_pattern(&text, "9:99"))
		return false;
	if (skip_pattern(&text, ":99") && skip_pattern(&text, ".9"))
		text += strspn(text, "0123456789");
	return *text == '\0';
}

/*
 * If the text is a date at midnight UTC, as a JavaScript client writes a date, return just the
 * date.  Any other instant is an error, since its date depends on a time zone that is not known.
 */
static const char *
without_midnight(const char *text, const Variable *variable)
{
	const char *rest = text;

	if (!is_strict_iso(text, KIND_TIMESTAMPTZ))
		return text;
	skip_pattern(&rest, "9999-99-99");
	if (rest[strspn(rest, "T 0:.+-Z")] != '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
				errmsg("invalid date for column \"%s\": \"%s\"", variable->name, text),
				errdetail("It is not midnight UTC, so its date depends on the time zone."),
				errhint("Send the date alone, as in \"2024-12-31\"."));
	return pnstrdup(text, rest - text);
}

static Datum
call_input(PGFunction input, const char *text)
{
	return DirectFunctionCall3(input, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

static void
name_column(void *name)
{
	errcontext("value of column \"%s\"", (const char *) name);
}

static double
parse_strictly(const char *text, const Variable *variable)
{
	ErrorContextCallback context = {error_context_stack, name_column, (void *) variable->name};
	ValueKind kind = variable->kind;
	int saved_style = IntervalStyle;
	volatile double number;

	if (variable->variant == VARIANT_TIME && !is_strict_time(text))
		ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
				errmsg("invalid time for column \"%s\": \"%s\"", variable->name, text),
				errhint("Write it in ISO 8601, as in \"23:59:00\"."));
	if (kind != KIND_INTERVAL && !is_strict_iso(text, kind))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
			errmsg("invalid %s for column \"%s\": \"%s\"", kind_name(kind), variable->name, text),
			errhint("Write it in ISO 8601, as in \"2024-12-31%s%s\".",
					kind == KIND_DATE ? "" : "T23:59:00", kind == KIND_TIMESTAMPTZ ? "Z" : ""));

	/* IntervalStyle decides whether a leading minus applies to every field, so fix it here. */
	IntervalStyle = INTSTYLE_POSTGRES;
	PG_TRY();
	{
		context.previous = error_context_stack;
		error_context_stack = &context;
		if (variable->variant == VARIANT_TIME)
			number = time_number(call_input(time_in, text), TIMEOID);
		else if (kind == KIND_INTERVAL)
			number = time_number(call_input(interval_in, text), INTERVALOID);
		else if (kind == KIND_DATE)
			number = time_number(call_input(date_in, text), DATEOID);
		else
			number = time_number(
				call_input(kind == KIND_TIMESTAMP ? timestamp_in : timestamptz_in, text),
				TIMESTAMPOID);
	}
	PG_FINALLY();
	{
		IntervalStyle = saved_style;
	}
	PG_END_TRY();
	return number;
}

/*
 * Parse trimmed text as a value of a variable of dates, timestamps or intervals, and return its
 * number.  The result must not depend on the session's settings, so a date or a timestamp that is
 * not in ISO 8601 form is an error, as is a timestamptz without a zone.
 */
double
time_parse(const char *text, const Variable *variable)
{
	return parse_strictly(variable->kind == KIND_DATE ? without_midnight(text, variable) : text,
						  variable);
}

/*
 * Return the palloc'd spelling of a time that is used as a level: ISO 8601, or seconds for an
 * interval.  The number must be a finite result of time_number() or time_parse().
 */
char *
time_spelling(double number, ValueKind kind)
{
	double microseconds = number * USECS_PER_SEC - (double) EPOCH_DAYS * USECS_PER_DAY;

	Assert(kind_is_time(kind));
	if (kind == KIND_INTERVAL)
		return psprintf("%s seconds", double_to_shortest_decimal(number));
	if (kind == KIND_DATE)
		return JsonEncodeDateTime(NULL, DateADTGetDatum((DateADT) (number - EPOCH_DAYS)), DATEOID,
								  NULL);
	return psprintf("%s%s",
					JsonEncodeDateTime(NULL, TimestampGetDatum((Timestamp) rint(microseconds)),
									   TIMESTAMPOID, NULL),
					kind == KIND_TIMESTAMPTZ ? "Z" : "");
}
