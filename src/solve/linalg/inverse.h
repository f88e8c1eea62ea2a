/*
 * inverse.h
 *	  The inverse of a matrix that has been factored.
 */
#ifndef PGFIT_SOLVE_INVERSE_H
#define PGFIT_SOLVE_INVERSE_H

#include "solve/linalg/factor.h"

/*
 * The inverse is diag(diagonal) + root root'.  It has the factor's full order, with zeros for what
 * is fixed or dependent.  Unless the factor has reordered its columns, "diagonal" is all zeros and
 * the root is square and upper triangular.
 */
typedef struct Inverse
{
	int width;	  /* of the root */
	double *root; /* row-major */
	double *diagonal;
} Inverse;

extern Inverse inverse_create(const Factor *factor);
extern void inverse_free(Inverse *inverse);
extern double inverse_element(const Inverse *inverse, int i, int j);

#endif
