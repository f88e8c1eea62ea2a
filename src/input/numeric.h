/*
 * numeric.h
 *	  Converting a numeric to the nearest double.
 *
 * The server's conversion goes through text, which would take most of a scan's time, so the common
 * case is decoded here.  That is the short format of numeric.c, which pg_upgrade keeps from
 * changing: a 16-bit header, then digits in base 10000.  In the header, the top two bits are 10,
 * 0x2000 is the sign, and the low seven bits are the first digit's power of 10000, in two's
 * complement.
 */
#ifndef PGFIT_NUMERIC_H
#define PGFIT_NUMERIC_H

#include "utils/builtins.h"

#include "base/compat.h"

/*
 * The digit at a position from 1, or 0 if there are fewer.  The processor cannot predict how many
 * digits a value has, so this reads the last one again in place of a branch.
 */
static inline int64
numeric_digit(const char *data, int ndigits, int position)
{
	uint16 digit;

	memcpy(&digit, data + Min(position, ndigits) * sizeof(digit), sizeof(digit));
	return digit & -(int64) (position <= ndigits);
}

/*
 * A value that is too large gives an infinity, not an error.
 *
 * An integer below 2^53 and a power of ten up to 1e22 are both exact as doubles, so one
 * multiplication or division of them is correctly rounded.  Other values go to the server.
 */
static pg_attribute_always_inline double
numeric_to_double(Datum numeric)
{
	static const double powers[] = {1, 1e4, 1e8, 1e12, 1e16, 1e20};
	const char *packed = DatumGetPointer(numeric);
	const char *data;
	uint16 header;
	int ndigits;

	if (unlikely(VARATT_IS_EXTERNAL(packed) || VARATT_IS_COMPRESSED(packed)))
		packed = (const char *) PG_DETOAST_DATUM_PACKED(numeric);
	data = VARDATA_ANY(packed);
	ndigits = (int) (VARSIZE_ANY_EXHDR(packed) / sizeof(uint16)) - 1;
	memcpy(&header, data, sizeof(header));
	if (likely((header & 0xC000) == 0x8000 && ndigits <= 4))
	{
		int exponent = (header & 0x3F) - (header & 0x40) - 1;
		int64 digits = numeric_digit(data, ndigits, 1) * 10000 + numeric_digit(data, ndigits, 2);

		for (int position = 3; position <= ndigits; position++, exponent--)
			digits = digits * 10000 + numeric_digit(data, ndigits, position);
		if (likely(digits < INT64CONST(1) << 53 && abs(exponent) < (int) lengthof(powers)))
		{
			int64 sign = 1 - ((header & 0x2000) >> 12);

			return (double) (sign * digits) * powers[Max(exponent, 0)] / powers[Max(-exponent, 0)];
		}
	}
	return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, numeric));
}

#endif
