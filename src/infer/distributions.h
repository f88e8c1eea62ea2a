/*
 * distributions.h
 *	  Tail probabilities and quantiles.  Each is NaN if an argument is NaN or out of its domain.
 */
#ifndef PGFIT_DISTRIBUTIONS_H
#define PGFIT_DISTRIBUTIONS_H

extern double t_two_sided_p(double t, double df);
extern double t_critical_value(double level, double df);
extern double f_upper_tail(double f, double df_numerator, double df_denominator);

#endif
