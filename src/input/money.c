/*
 * money.c
 *	  The type money as a number.
 *
 * A value is a count of a currency's smallest unit, and lc_monetary says where the decimal point
 * goes.  A score must not depend on a setting, so here the unit is always a hundredth.
 */
#include "postgres.h"

#include <ctype.h>

#include "common/int.h"
#include "utils/builtins.h"
#include "utils/cash.h"

#include "input/money.h"

#define UNITS_PER_WHOLE 100

/* Convert a datum of type money to its number. */
double
money_number(Datum datum)
{
	return (double) DatumGetCash(datum) / UNITS_PER_WHOLE;
}

/*
 * If this is an amount as the server writes it, such as "-$1,234.50" or "1.234,50 EUR", set *number
 * and return true.  In every locale its digits are the count of units.
 *
 * A person may write "$12" or "$12.5", whose digits are not that count.  So an amount without two
 * decimals is taken only if this session would write it in just that way.
 */
bool
money_parse(const char *text, double *number)
{
	int sign = strpbrk(text, "-(") ? -1 : 1;
	const char *first = strpbrk(text, "0123456789");
	const char *last = first;
	Cash units = 0;

	if (!first)
		return false;
	for (const char *c = first; *c != '\0'; c++)
	{
		if (!isdigit((unsigned char) *c))
			continue;
		if (pg_mul_s64_overflow(units, 10, &units) ||
			pg_add_s64_overflow(units, (int64) sign * (*c - '0'), &units))
			return false;
		last = c;
	}
	*number = money_number(CashGetDatum(units));

	/* Only separators may stand between the digits.  Some are not ASCII. */
	for (const char *c = first; c < last; c++)
	{
		if (!IS_HIGHBIT_SET(*c) && !strchr("0123456789.,' ", *c))
			return false;
	}
	if (last - first >= 3 && isdigit((unsigned char) last[-1]) && strchr(".,", last[-2]))
		return true;
	return strcmp(text, DatumGetCString(DirectFunctionCall1(cash_out, CashGetDatum(units)))) == 0;
}

/*
 * Return SQL for money_number() of a column.  Every cast from money depends on lc_monetary, so the
 * count of units is taken from the value's binary form.
 */
char *
money_sql(const char *column)
{
	return psprintf(
		"(('x' || pg_catalog.encode(pg_catalog.cash_send(%s), 'hex'))::bit(64)::bigint::float / %d)",
		column, UNITS_PER_WHOLE);
}
