/*
 * portable.h
 *	  Exponentials and logarithms that give the same bits on every machine, as libm's do not.
 *
 * Stored models promise the same scores for ever, so the arithmetic here must never change, nor
 * that of the functions of dd.h that it uses.
 */
#ifndef PGFIT_SOLVE_PORTABLE_H
#define PGFIT_SOLVE_PORTABLE_H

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
 * The natural logarithm of a finite x above 0, to about 57 bits, so that a result such as
 * log10(1000) rounds to exactly 3.  With x = 2^k m for an m within a factor of sqrt(2) of 1, and
 * s = (m - 1) / (m + 1), it is k ln 2 + 2 (s + s^3 / 3 + s^5 / 5 + ...).  Since s^2 < 0.03, the
 * terms after s^23 are below that precision.
 */
static inline DD
portable_log_dd(double x)
{
	int k;
	double m = frexp(x, &k);
	double s2, tail = 0;
	DD s;

	if (m < 0x1.6a09e667f3bcdp-1)
	{
		m *= 2;
		k--;
	}
	s = dd_div(dd_from(m - 1), dd_sum(m, 1));
	s2 = s.hi * s.hi;
#pragma GCC unroll 11
	for (int n = 23; n >= 3; n -= 2)
		tail = (tail + 1.0 / n) * s2;
	return dd_add((DD){k * LN2_HIGH, k * LN2_LOW}, dd_sum(2 * s.hi, 2 * (s.lo + s.hi * tail)));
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

	return dd_add(portable_log_dd(sum.hi), dd_from(sum.lo / sum.hi)).hi;
}

/*
 * x^y for finite numbers.  If x is negative y must be whole, and if x is 0 it must not be negative.
 * Small whole powers are found by multiplication, which is faster, and exact for small whole x.
 */
static inline double
portable_power(double x, double y)
{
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
