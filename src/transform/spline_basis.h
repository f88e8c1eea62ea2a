/*
 * spline_basis.h
 *	  R's basis of natural cubic splines, as polynomial pieces.
 */
#ifndef PGFIT_SPLINE_BASIS_H
#define PGFIT_SPLINE_BASIS_H

#include "transform/transform.h"

/* The coefficients of a cubic, the constant first. */
#define CUBIC 4

/*
 * Piece p of a spline holds where a number has reached p of the knots, so the first and the last
 * lie outside them.  It is a cubic in (x - piece_origin()) / piece_span().
 */
static inline double
piece_origin(const Learned *learned, int piece)
{
	return learned->knots[Max(piece - 1, 0)];
}

static inline double
piece_span(const Learned *learned, int piece)
{
	int end = Min(Max(piece, 1), learned->nknots - 1);

	return learned->knots[end] - learned->knots[end - 1];
}

/* Return the coefficients of one piece of one of the splines. */
static inline double *
piece_cubic(const Learned *learned, int piece, int spline)
{
	return learned->pieces + ((Size) piece * learned->nbasis + spline) * CUBIC;
}

extern void spline_basis_build(Learned *learned, const double *inner, double least,
							   double greatest);

#endif
