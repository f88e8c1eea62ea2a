/*
 * dd.h
 *	  Double-double arithmetic: a number is the unevaluated sum hi + lo, good to about 31 digits.
 *
 * The methods are those of Dekker (1971).  They rely on each operation being rounded as written, so
 * the compiler must not fuse or reorder them.
 */
#ifndef PGFIT_SOLVE_DD_H
#define PGFIT_SOLVE_DD_H

#include <math.h>

typedef struct DD
{
	double hi;
	double lo;
} DD;

static inline DD
dd_from(double value)
{
	return (DD){value, 0};
}

/* The exact sum of two doubles, by Knuth's two-sum: hi is the rounded sum, and lo its error. */
static inline DD
dd_sum(double a, double b)
{
	double sum = a + b;
	double b_part = sum - a;

	return (DD){sum, (a - (sum - b_part)) + (b - b_part)};
}

/* The error is about 1e-32 of the larger operand, not of a result that has cancelled. */
static inline DD
dd_add(DD a, DD b)
{
	DD sum = dd_sum(a.hi, b.hi);

	return dd_sum(sum.hi, sum.lo + (a.lo + b.lo));
}

static inline DD
dd_sub(DD a, DD b)
{
	return dd_add(a, (DD){-b.hi, -b.lo});
}

/* The fused multiply-add gives the rounding error of the leading product exactly. */
static inline DD
dd_mul(DD a, DD b)
{
	double product = a.hi * b.hi;

	return dd_sum(product, fma(a.hi, b.hi, -product) + (a.hi * b.lo + a.lo * b.hi));
}

/* Divide in float8, and then correct the quotient by its remainder. */
static inline DD
dd_div(DD a, DD b)
{
	double quotient = a.hi / b.hi;

	return dd_sum(quotient, dd_sub(a, dd_mul(b, dd_from(quotient))).hi / b.hi);
}

/* Take the root in float8, and then one Newton step.  The argument must be above zero. */
static inline DD
dd_sqrt(DD a)
{
	DD root = dd_from(sqrt(a.hi));

	return dd_sum(root.hi, dd_sub(a, dd_mul(root, root)).hi / (2 * root.hi));
}

#endif
