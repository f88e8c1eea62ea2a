/*
 * kernels_exp.h
 *	  The kernels that take exponentials and logarithms.
 *
 * This is a part of kernels_template.h, and is included only there.
 */

/*
 * exp(x) for x <= EXPONENT_LIMIT, as 2^k exp(r) with r = x - k ln 2 and |r| <= ln 2 / 2, where 14
 * terms of Taylor's series suffice.
 *
 * Adding 1.5 * 2^52 rounds x / ln 2 to the integer k and leaves k in the low bits, from which 2^k
 * is built.  ln 2 is split in two, so that k times the first part is exact.
 */
INLINE Vector
vector_exp(Vector x)
{
	static const double series[] = {1.0 / 6227020800,
									1.0 / 479001600,
									1.0 / 39916800,
									1.0 / 3628800,
									1.0 / 362880,
									1.0 / 40320,
									1.0 / 5040,
									1.0 / 720,
									1.0 / 120,
									1.0 / 24,
									1.0 / 6,
									1.0 / 2,
									1.0,
									1.0};
	const Vector rounder = SPLAT(0x1.8p52);
	Vector shifted, k, r;
	Vector sum = SPLAT(series[0]);

	x = choose((Mask) (x < SPLAT(-EXPONENT_LIMIT)), SPLAT(-EXPONENT_LIMIT), x);
	shifted = MULTIPLY_ADD(x, SPLAT(0x1.71547652b82fep0), rounder);
	k = shifted - rounder;
	r = MULTIPLY_ADD(k, SPLAT(-0x1.62e42fee00000p-1), x);
	r = MULTIPLY_ADD(k, SPLAT(-0x1.a39ef35793c76p-33), r);
	UNROLLED
	for (int i = 1; i < 14; i++)
		sum = MULTIPLY_ADD(sum, r, SPLAT(series[i]));
	return sum * (Vector) ((((Mask) shifted + 1023) & 0x7ff) << 52);
}

/*
 * log(1 + x) for -1/2 <= x <= 1.  It equals 2 atanh(s) with s = x / (2 + x), which is within 1/3,
 * so 16 terms of the series 2 (s + s^3 / 3 + s^5 / 5 + ...) suffice.
 */
INLINE Vector
vector_log1p(Vector x)
{
	Vector s = x / (x + SPLAT(2.0));
	Vector square = s * s;
	Vector sum = SPLAT(2.0 / 31);

	UNROLLED
	for (int i = 14; i >= 0; i--)
		sum = MULTIPLY_ADD(sum, square, SPLAT(2.0 / (2 * i + 1)));
	return sum * s;
}

/*
 * With the margin m, which is the score if the response is 1 and minus the score if it is 0, the
 * loss is log(1 + exp(-|m|)) + max(-m, 0).  Working from exp(-|m|) cannot overflow, and gives both
 * classes' probabilities without subtracting from 1.
 */
static TARGET void
logistic(int n, const double *scores, const double *responses, double *losses, double *residuals,
		 double *variances)
{
	for (int i = 0; i < n; i += LANES)
	{
		Vector sign = MULTIPLY_ADD(load(responses + i), SPLAT(2.0), SPLAT(-1.0));
		Vector margin = sign * load(scores + i);
		Mask wrong_side = (Mask) (margin < SPLAT(0.0));
		Vector odds = vector_exp(-magnitude(margin));
		Vector likelier = SPLAT(1.0) / (SPLAT(1.0) + odds);
		Vector unlikelier = odds * likelier;

		store(losses + i, vector_log1p(odds) - choose(wrong_side, margin, SPLAT(0.0)));
		store(residuals + i, sign * choose(wrong_side, likelier, unlikelier));
		store(variances + i, likelier * unlikelier);
	}
}

static TARGET void
exponentials(int n, const double *x, double *results)
{
	for (int i = 0; i < n; i += LANES)
	{
		Vector value = load(x + i);

		store(results + i, vector_exp(choose((Mask) (value > SPLAT(EXPONENT_LIMIT)),
											 SPLAT(EXPONENT_LIMIT), value)));
	}
}

/*
 * With x = 2^k m for an m from 3/4 up to 3/2, log(x) is k ln 2 + log(m).  Adding half of the
 * mantissa's range to the bits of x carries into the exponent exactly when m would reach 3/2.  The
 * exponent becomes a double by standing in the mantissa of 2^52.
 */
static TARGET void
logarithms(int n, const double *x, double *results)
{
	const Vector holder = SPLAT(0x1p52);

	for (int i = 0; i < n; i += LANES)
	{
		Mask bits = (Mask) magnitude(load(x + i));
		Mask exponent = (Mask) (((Bits) bits + (UINT64_C(1) << 51)) >> 52);
		Vector k = (Vector) (exponent | (Mask) holder) - SPLAT(0x1p52 + 1023);
		Vector m = (Vector) ((Bits) bits - ((Bits) (exponent - 1023) << 52));

		store(results + i,
			  MULTIPLY_ADD(k, SPLAT(0x1.62e42fefa39efp-1), vector_log1p(m - SPLAT(1.0))));
	}
}
