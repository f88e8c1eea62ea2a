/*
 * portable.h
 *	  An exponential that gives the same bits on every machine, which libm's does not.
 *
 * Stored models promise the same scores for ever, so the arithmetic here must never change.
 */
#ifndef PGFIT_SOLVE_PORTABLE_H
#define PGFIT_SOLVE_PORTABLE_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/*
 * exp(x) for x <= 0, to within two units in the last place.  It is 2^k exp(r), where r = x - k ln 2
 * is at most ln 2 / 2 in magnitude, and exp(r) comes from Taylor's series.  Below -746 the result
 * underflows to 0.
 */
static inline double
portable_exp(double x)
{
	double k, r, r2, r4, series, power;
	uint64_t bits;

	if (x < -746)
		return 0;
	k = (x * 0x1.71547652b82fep0 + 0x1.8p52) - 0x1.8p52;
	r = (x - k * 0x1.62e42fee00000p-1) - k * 0x1.a39ef35793c76p-33;
	r2 = r * r;
	r4 = r2 * r2;
	series = ((1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120))) +
			 r4 * (((1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880))) +
				   r4 * ((1.0 / 3628800 + r * (1.0 / 39916800)) +
						 r2 * (1.0 / 479001600 + r * (1.0 / 6227020800))));

	/* 2^k itself may be subnormal, so build 2^(k + 64) from its bits and scale the product back. */
	bits = (uint64_t) ((int64_t) k + 1023 + 64) << 52;
	memcpy(&power, &bits, sizeof(power));
	return (1 + (r + r2 * series)) * power * 0x1p-64;
}

/* 1 / (1 + exp(-score)), with no overflow and no branch on the sign. */
/* sigmoid(score), given exp(-|score|), which is the odds of the less likely class. */
static inline double
sigmoid_from_odds(double score, double odds)
{
	double numerators[2] = {odds, 1};

	return numerators[score >= 0] / (1 + odds);
}

static inline double
sigmoid(double score)
{
	return sigmoid_from_odds(score, portable_exp(-fabs(score)));
}

#endif
