/*
 * distributions.c
 *	  Tail probabilities and quantiles of the normal, t and F distributions.
 *
 * Everything comes from the F distribution: the square of a t is an F with one degree of freedom in
 * its numerator, and a t with infinite degrees of freedom is normal.  With a and b half the
 * denominator's and the numerator's degrees of freedom,
 *
 *	  P(F > f) = I_x(a, b) = D / C,   x = a / (a + b f),   y = 1 - x
 *	  D = x^a y^b / B(a, b)
 *
 * where I is the regularised incomplete beta function, C is a continued fraction, and D is also the
 * density of log F at log f.
 *
 * The textbook evaluation forms 1 - x and differences of lgamma(), which loses a digit for each
 * power of ten in the degrees of freedom.  Here x and y are taken relative to their means x0 = a /
 * (a + b) and y0 = b / (a + b), as in DiDonato and Morris's Algorithm 708 (ACM Transactions on
 * Mathematical Software, 1992).  With s() the remainder of Stirling's formula,
 *
 *	  log D = a log(x / x0) + b log(y / y0) + log(a b / (2 pi (a + b))) / 2
 *	  + s(a + b) - s(a) - s(b)
 *
 * The functions work with log f, since the square of t may overflow.
 */
#include "infer/distributions.h"

#include <float.h>
#include <math.h>

/* More degrees of freedom than this would not change a float8 result. */
#define MOST_DF 1e25

/*
 * These only ensure that the loops end; both normally stop far sooner.  The continued fraction is
 * slowest near the mean, when a and b are both large, and gives NaN if it runs out of terms.
 */
#define MAX_FRACTION_TERMS 200000
#define MAX_NEWTON_STEPS 100

#define LOG_2_PI 1.8378770664093454836

/* The logarithms of P(F > f) and of D, the density of log F at log f. */
typedef struct Tail
{
	double log_p;
	double log_density;
} Tail;

/*
 * Return lgamma(z) less Stirling's formula.  For a large z that subtraction would cancel, so use
 * five terms of the asymptotic series.  From z = 16 on, the next term is about 1e-16 or less.
 */
static double
stirling_remainder(double z)
{
	double r = 1 / (z * z);

	if (z < 16)
		return lgamma(z) - ((z - 0.5) * log(z) - z + LOG_2_PI / 2);
	return (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r / 1188)))) / z;
}

/*
 * Return log(x / x0), which is -log(1 + excess) with excess = b (f - 1) / (a + b).  log1p() is
 * accurate near the mean.  The other two forms serve where f overflows, and where 1 + excess would
 * cancel.
 */
static double
log_ratio_to_mean(double a, double b, double log_f)
{
	double excess = b / (a + b) * expm1(log_f);

	if (isinf(excess))
		return -log_f - log((b + a * exp(-log_f)) / (a + b));
	return excess > -0.5 ? -log1p(excess) : -log((a + b * exp(log_f)) / (a + b));
}

/*
 * Return the continued fraction C = D / I_x(a, b), evaluated by Lentz's method.  "distance" is a -
 * (a + b) x, which the caller can compute without cancellation, and must be above -1.
 */
static double
beta_fraction(double a, double b, double x, double distance)
{
	double value = a * (distance + 1) / (a + 1);
	double upper = value;
	double lower = 0;

	for (int m = 1; m <= MAX_FRACTION_TERMS; m++)
	{
		double span = a + (2 * m - 1);
		double shared = m * (b - m) * x / span;
		double numerator = shared * (a + (m - 1)) * (a + b + (m - 1)) * x / span;
		double denominator = m + shared + (a + m) * (distance + 1 + m * (2 - x)) / (span + 2);

		upper = denominator + numerator / upper;
		lower = 1 / (denominator + numerator * lower);
		value *= upper * lower;
		if (!(fabs(upper * lower - 1) > 2 * DBL_EPSILON))
			return value;
	}
	return NAN;
}

/* Evaluate the upper tail at a finite log f.  Both degrees of freedom must be positive. */
static Tail
tail_at(double log_f, double df_numerator, double df_denominator)
{
	double a = fmin(df_denominator, MOST_DF) / 2;
	double b = fmin(df_numerator, MOST_DF) / 2;
	double log_x_ratio = log_ratio_to_mean(a, b, log_f);
	double log_y_ratio = log_ratio_to_mean(b, a, -log_f);
	double x = a / (a + b) * exp(log_x_ratio);
	double y = b / (a + b) * exp(log_y_ratio);
	double distance = -a * expm1(log_x_ratio);
	double log_density = a * log_x_ratio + b * log_y_ratio + (log(a * b / (a + b)) - LOG_2_PI) / 2 +
						 stirling_remainder(a + b) - stirling_remainder(a) - stirling_remainder(b);

	/*
	 * The fraction converges quickly only for x < (a + 1) / (a + b + 2), which is what this tests.
	 * Beyond that, use I_x(a, b) = 1 - I_y(b, a).
	 */
	if (distance > x - y)
		return (Tail){log_density - log(beta_fraction(a, b, x, distance)), log_density};
	return (Tail){log1p(-exp(log_density) / beta_fraction(b, a, y, -distance)), log_density};
}

static double
upper_tail(double log_f, double df_numerator, double df_denominator)
{
	if (isnan(log_f) || !(df_numerator > 0 && df_denominator > 0))
		return NAN;
	if (isinf(log_f))
		return log_f < 0;
	return exp(tail_at(log_f, df_numerator, df_denominator).log_p);
}

/* Return the probability that an F with these degrees of freedom exceeds f. */
double
f_upper_tail(double f, double df_numerator, double df_denominator)
{
	return upper_tail(log(f), df_numerator, df_denominator);
}

/* Return the probability that Student's t exceeds |t| in magnitude.  "df" may be infinite. */
double
t_two_sided_p(double t, double df)
{
	return df >= MOST_DF ? erfc(fabs(t) / sqrt(2)) : upper_tail(2 * log(fabs(t)), 1, df);
}

/*
 * Return the t that is exceeded in magnitude with probability 1 - level, for a level strictly
 * between 0 and 1.  "df" may be infinite, which gives the normal's value.
 *
 * This solves for log f by Newton's method, starting near the normal's value.  The tail's logarithm
 * is concave in log f, so that converges from any start.  Convergence is quadratic, so after a step
 * below 1e-9 the remaining error is below rounding.
 */
double
t_critical_value(double level, double df)
{
	double log_p = log1p(-level);
	double log_f = log(-2 * log_p) + log(level);

	if (!(level > 0 && level < 1 && df > 0))
		return NAN;
	for (int i = 0; i < MAX_NEWTON_STEPS; i++)
	{
		Tail tail = tail_at(log_f, 1, df);
		double step = (tail.log_p - log_p) * exp(tail.log_p - tail.log_density);

		log_f += step;
		if (!(fabs(step) > 1e-9))
			break;
	}
	return exp(log_f / 2);
}
