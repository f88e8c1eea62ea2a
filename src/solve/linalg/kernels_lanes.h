/*
 * kernels_lanes.h
 *	  The processor's vector as a type, and the arithmetic on it that all the kernels share.
 *
 * This is a part of kernels_template.h, and is included only there.
 */
#include <string.h>

typedef double Vector __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t Mask __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t Bits __attribute__((vector_size(LANES * sizeof(double))));

#define INLINE static inline __attribute__((always_inline)) TARGET
#define UNROLLED _Pragma("GCC unroll 17")

INLINE Vector
load(const double *from)
{
	Vector value;

	memcpy(&value, from, sizeof(value));
	return value;
}

INLINE void
store(double *to, Vector value)
{
	memcpy(to, &value, sizeof(value));
}

INLINE Vector
choose(Mask condition, Vector if_true, Vector if_false)
{
	return (Vector) (((Mask) if_true & condition) | ((Mask) if_false & ~condition));
}

INLINE Vector
magnitude(Vector value)
{
	return (Vector) ((Mask) value & INT64_MAX);
}

/* A mask that is set in the first "count" lanes. */
INLINE Mask
first_lanes(int count)
{
	static const double lane[] = {0, 1, 2, 3, 4, 5, 6, 7};

	return (Mask) (load(lane) < SPLAT((double) count));
}

/*
 * Columns j to j + LANES - 1 of a row, centred.  Lanes outside the mask, past the row, read as 0.
 */
INLINE Vector
load_centered(const DenseRows *rows, int row, int j, Mask inside)
{
	Vector value = load(rows->x + row * rows->stride + j) - load(rows->center + j);

	return (Vector) ((Mask) value & inside);
}

/*
 * The exact difference between a b and its rounded value, "product".  This avoids fma() on a
 * processor that lacks the instruction, where the C library emulates it slowly.
 */
INLINE Vector
product_error(Vector a, Vector b, Vector product)
{
#ifdef FUSED
	return FUSED(a, b, -product);
#else
	/* Dekker's method: halves of 26 bits multiply exactly. */
	Vector a_spread = a * SPLAT(0x1p27 + 1);
	Vector b_spread = b * SPLAT(0x1p27 + 1);
	Vector a_hi = a_spread - (a_spread - a);
	Vector b_hi = b_spread - (b_spread - b);

	return (((a_hi * b_hi - product) + a_hi * (b - b_hi)) + (a - a_hi) * b_hi) +
		   (a - a_hi) * (b - b_hi);
#endif
}

INLINE double
scalar_product_error(double a, double b, double product)
{
#ifdef FUSED
	return fma(a, b, -product);
#else
	return product_error(SPLAT(a), SPLAT(b), SPLAT(product))[0];
#endif
}

/* Add value + error to the sum hi + lo.  What hi loses to rounding is added to lo. */
INLINE void
accumulate(Vector *hi, Vector *lo, Vector value, Vector error)
{
	Vector sum = *hi + value;
	Vector part = sum - *hi;

	*lo += ((*hi - (sum - part)) + (value - part)) + error;
	*hi = sum;
}

/*
 * As accumulate(), for a sum in memory.  Such a sum takes very many additions, so each one also
 * carries lo into hi, which keeps lo small enough to add to accurately.
 */
INLINE void
accumulate_at(double *hi_at, double *lo_at, Vector value, Vector error)
{
	Vector hi = load(hi_at);
	Vector lo = load(lo_at);
	Vector sum;

	accumulate(&hi, &lo, value, error);
	sum = hi + lo;
	store(hi_at, sum);
	store(lo_at, lo - (sum - hi));
}

/* Add the exact product a b to the sum hi + lo. */
INLINE void
accumulate_product(double *hi, double *lo, double a, double b)
{
	double product = a * b;
	DD sum = dd_sum(*hi, product);
	double error = sum.lo + (*lo + scalar_product_error(a, b, product));

	*hi = sum.hi + error;
	*lo = error - (*hi - sum.hi);
}
