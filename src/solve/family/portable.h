/*
 * portable.h
 *	  Exponentials and logarithms that give the same bits on every machine, as libm's do not.
 *
 * Stored models promise the same scores for ever, so the arithmetic here must never change, nor
 * that of the functions of dd.h that it uses.
 */
#ifndef PGFIT_SOLVE_PORTABLE_H
#define PGFIT_SOLVE_PORTABLE_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "solve/linalg/dd.h"

/* ln 2 in two parts.  The first has so few bits that its product with any exponent is exact. */
#define LN2_HIGH 0x1.62e42fee00000p-1
#define LN2_LOW 0x1.a39ef35793c76p-33

/* The whole number that is nearest to x / ln 2. */
static inline double
nearest_binary_exponent(double x)
{
	return (x * 0x1.71547652b82fep0 + 0x1.8p52) - 0x1.8p52;
}

/* exp(r) - 1 - r by Taylor's series, for an r of at most ln 2 / 2 in magnitude. */
static inline double
exp_series_tail(double r)
{
	double r2 = r * r;
	double r4 = r2 * r2;

	return r2 * (((1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120))) +
				 r4 * (((1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880))) +
					   r4 * ((1.0 / 3628800 + r * (1.0 / 39916800)) +
							 r2 * (1.0 / 479001600 + r * (1.0 / 6227020800)))));
}

/*
 * exp(x) for x <= 0, to within two units in the last place.  It is 2^k exp(r), where r = x - k ln 2
 * is at most ln 2 / 2 in magnitude, and exp(r) comes from Taylor's series.  Below -746 the result
 * underflows to 0.
 */
static inline double
portable_exp(double x)
{
	double k, r, power;
	uint64_t bits;

	if (x < -746)
		return 0;
	k = nearest_binary_exponent(x);
	r = (x - k * LN2_HIGH) - k * LN2_LOW;

	/* 2^k itself may be subnormal, so build 2^(k + 64) from its bits and scale the product back. */
	bits = (uint64_t) ((int64_t) k + 1023 + 64) << 52;
	memcpy(&power, &bits, sizeof(power));
	return (1 + (r + exp_series_tail(r))) * power * 0x1p-64;
}

/*
 * exp(x) for any x, to within one unit in the last place, and so slower than portable_exp().  It
 * overflows to infinity and underflows to 0.
 */
static inline double
portable_exp_dd(DD x)
{
	double k;
	DD r, head;

	if (!(fabs(x.hi) <= 746))
		return x.hi < 0 ? 0 : INFINITY;
	k = nearest_binary_exponent(x.hi);
	r = dd_sum(x.hi - k * LN2_HIGH, x.lo - k * LN2_LOW);
	head = dd_sum(1, r.hi);
	return ldexp(head.hi + (head.lo + (r.lo * head.hi + exp_series_tail(r.hi))), (int) k);
}

/*
 * Write a finite x above 0 as 2^k m, for an m within a factor of sqrt(2) of 1.  Sets *k and returns
 * m.  Subtracting the bits of sqrt(1/2) leaves k in the exponent's place, with no branch on m.
 */
static inline double
split_near_one(double x, double *k)
{
	int64_t bits, exponent;
	int shift = 0;

	if (x < DBL_MIN)
	{
		x *= 0x1p54;
		shift = 54;
	}
	memcpy(&bits, &x, sizeof(bits));
	exponent = (bits - 0x3fe6a09e667f3bcd) >> 52;
	bits -= exponent * ((int64_t) 1 << 52);
	memcpy(&x, &bits, sizeof(x));
	*k = (double) (exponent - shift);
	return x;
}

/*
 * With s = (m - 1) / (m + 1), log(m) is 2 s (1 + s^2 / 3 + s^4 / 5 + ...).  This returns the series
 * without its 1.  For such an m, s^2 < 0.03, so the terms after s^22 are below 2^-64.
 */
static inline double
log_series_tail(double s)
{
	double s2 = s * s;
	double s4 = s2 * s2;
	double s8 = s4 * s4;

	return s2 * (((1.0 / 3 + s2 * (1.0 / 5)) + s4 * (1.0 / 7 + s2 * (1.0 / 9))) +
				 s8 * (((1.0 / 11 + s2 * (1.0 / 13)) + s4 * (1.0 / 15 + s2 * (1.0 / 17))) +
					   s8 * ((1.0 / 19 + s2 * (1.0 / 21)) + s4 * (1.0 / 23))));
}

/*
 * The natural logarithm of a finite x above 0, to within two units in the last place.  With the
 * exact f = m - 1, 2 s equals f - s f, so the rounding of s affects only a small correction to f.
 */
static inline double
portable_log(double x)
{
	double k;
	double f = split_near_one(x, &k) - 1;
	double s = f / (2 + f);

	return k * LN2_HIGH + (f - (s * (f - 2 * log_series_tail(s)) - k * LN2_LOW));
}

/*
 * The same to about 57 bits, so that a result such as log10(1000) rounds to exactly 3.  It is
 * several times slower.
 */
static inline DD
portable_log_dd(double x)
{
	double k;
	double m = split_near_one(x, &k);
	DD s = dd_div(dd_from(m - 1), dd_sum(m, 1));

	return dd_add((DD){k * LN2_HIGH, k * LN2_LOW},
				  dd_sum(2 * s.hi, 2 * (s.lo + s.hi * log_series_tail(s.hi))));
}

/* The logarithm of a finite x above 0, to a base whose natural logarithm is given. */
static inline double
portable_log_base(double x, DD log_base)
{
	return dd_div(portable_log_dd(x), log_base).hi;
}

static inline double
portable_log2(double x)
{
	return portable_log_base(x, (DD){0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56});
}

static inline double
portable_log10(double x)
{
	return portable_log_base(x, (DD){0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53});
}

/* log(1 + x) for a finite x above -1.  What rounding drops from 1 + x is added by the slope. */
static inline double
portable_log1p(double x)
{
	DD sum = dd_sum(1, x);

	return portable_log(sum.hi) + sum.lo / sum.hi;
}

/*
 * x^y for finite numbers.  If x is negative y must be whole, and if x is 0 it must not be negative.
 * Small whole powers are found by multiplication, which is faster, and exact for small whole x.
 */
static inline double
portable_power(double x, double y)
{
	if (y == 2)
		return x * x;
	if (y >= 0 && y <= 8 && y == (int) y)
	{
		double product = 1;

		for (int i = 0; i < (int) y; i++)
			product *= x;
		return product;
	}
	if (x == 0 || fabs(x) == 1)
		return fmod(y, 2) == 0 ? fabs(x) : x;

	/* Beyond 2^64 the result overflows or underflows anyway, and the product must stay finite. */
	y = fmax(-0x1p64, fmin(y, 0x1p64));
	return (x < 0 && fmod(y, 2) != 0 ? -1 : 1) *
		   portable_exp_dd(dd_mul(portable_log_dd(fabs(x)), dd_from(y)));
}

/* sigmoid(score), given exp(-|score|), which is the odds of the less likely class. */
static inline double
sigmoid_from_odds(double score, double odds)
{
	double numerators[2] = {odds, 1};

	return numerators[score >= 0] / (1 + odds);
}

/* 1 / (1 + exp(-score)), with no overflow and no branch on the sign. */
static inline double
sigmoid(double score)
{
	return sigmoid_from_odds(score, portable_exp(-fabs(score)));
}

#endif
