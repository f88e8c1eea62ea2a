/*
 * normal.h
 *	  The normal distribution, with the same bits on every machine, and in SQL.
 *
 * Mills's ratio is the probability beyond z over the density at z.  For z >= 0, its product with
 * z + 6 is a smooth function of t = (z - 6) / (z + 6).  The polynomial below meets that function at
 * 23 Chebyshev points from -1 to 1, and gives the ratio to within 5e-16 of itself.  As in
 * portable.h, the arithmetic must never change.
 */
#ifndef PGFIT_SOLVE_NORMAL_H
#define PGFIT_SOLVE_NORMAL_H

#include "solve/family/portable.h"

/* From the constant term up. */
#define MILLS_COEFFICIENTS \
	1.9485319307624096, -1.7571690543441085, 1.426193511608404, -1.0375024310757903, \
		0.6717118214995568, -0.38271258668238506, 0.18842804927554738, -0.07766866779731676, \
		0.025141031988671146, -0.0053431429481973665, 8.23930239251364e-05, 0.0004546076762267592, \
		-0.00016230948281226117, 2.6836271678387303e-06, 1.7036168900289013e-05, \
		-4.488654869402702e-06, -1.075867022129659e-06, 7.520344373784959e-07, \
		1.6585740242808863e-08, -9.056632453250246e-08, 7.331006454004279e-09, \
		6.784659259622793e-09, -9.478258087071216e-10
#define MILLS_TERMS 23

/* The density at 0, which is 1 / sqrt(2 pi). */
#define NORMAL_PEAK 0.3989422804014327

#define AS_TEXT(...) #__VA_ARGS__
#define EXPANDED_AS_TEXT(...) AS_TEXT(__VA_ARGS__)

/*
 * SQL for normal_probability(z), for a z of at most 37 in magnitude.  The server has no error
 * function before version 16.  The subquery lets the expression for z appear only once.  Underflow
 * would raise an error, so z is kept from 0, and the high powers of a t near 0 are left out.
 */
/* clang-format off */
#define NORMAL_PROBABILITY_SQL(z) \
	"(SELECT CASE WHEN z < 0 THEN tail ELSE 1 - tail END\n" \
	"FROM (SELECT " z " OFFSET 0) score (z),\n" \
	"  LATERAL (SELECT " EXPANDED_AS_TEXT(NORMAL_PEAK) "\n" \
	"    * pg_catalog.exp(-((pg_catalog.abs(z) + 1e-100) ^ 2) / 2)\n" \
	"    * pg_catalog.sum(c * (1 - 12 / (pg_catalog.abs(z) + 6)) ^ (k - 1))\n" \
	"    / (pg_catalog.abs(z) + 6)\n" \
	"  FROM pg_catalog.unnest('{" EXPANDED_AS_TEXT(MILLS_COEFFICIENTS) "}'::float8[])\n" \
	"    WITH ORDINALITY series (c, k)\n" \
	"  WHERE k <= 8 OR pg_catalog.abs(pg_catalog.abs(z) - 6) > 1e-6) beyond (tail))"
/* clang-format on */

/* Mills's ratio, for a finite z >= 0. */
static inline double
mills_ratio(double z)
{
	static const double coefficients[MILLS_TERMS] = {MILLS_COEFFICIENTS};
	double scale = 1 / (z + 6);
	double t = (z - 6) * scale;
	double sum = 0;

#pragma GCC unroll 23
	for (int k = MILLS_TERMS - 1; k >= 0; k--)
		sum = sum * t + coefficients[k];
	return sum * scale;
}

static inline double
normal_density(double z)
{
	return isnan(z) ? z : NORMAL_PEAK * portable_exp(-z * z / 2);
}

/* The probability of a standard normal value below z. */
static inline double
normal_probability(double z)
{
	double tail = isinf(z) ? 0 : normal_density(z) * mills_ratio(fabs(z));

	return z < 0 ? tail : 1 - tail;
}

#endif
