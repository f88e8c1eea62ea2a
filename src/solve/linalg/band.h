/*
 * band.h
 *	  Symmetric matrices whose elements are all near the diagonal.
 */
#ifndef PGFIT_SOLVE_BAND_H
#define PGFIT_SOLVE_BAND_H

#include "solve/linalg/triangle.h"

/*
 * Element (i + d, i) is values[i * (width + 1) + d], for d from 0 to the width.  The matrix is
 * followed by "width" columns of zeros, so that no loop has to stop short at its end.
 */
typedef struct Band
{
	int order;
	int width;
	double *values;
} Band;

/* Column i, from its diagonal element down. */
static inline double *
band_column(const Band *band, int i)
{
	return band->values + (size_t) i * (band->width + 1);
}

extern Band band_create(int order, int width);
extern void band_copy(Band *to, const Band *from);
extern void band_add(Band *sum, double multiplier, const Band *addend);
extern void band_clear_line(Band *band, int line);
extern void band_take(Band *band, const Symmetric *matrix, int first);
extern void band_add_to(const Band *band, double multiplier, Symmetric *matrix, int first);

extern void band_multiply(const Band *band, double multiplier, const double *x, double *sum);
extern double band_multiply_row(const Band *band, int row, const double *x);
extern double band_form(const Band *band, const double *x);
extern double band_trace(const Band *a, const Band *b);

extern void band_factor(Band *band);
extern void band_solve(const Band *factor, double *x);
extern void band_invert(const Band *factor, Band *inverse);
extern double band_log_determinant(const Band *factor);

#endif
