/*
 * factor.h
 *	  Cholesky factors of cross-products, with or without finding their rank.
 */
#ifndef PGFIT_SOLVE_FACTOR_H
#define PGFIT_SOLVE_FACTOR_H

#include "solve/linalg/symmetric.h"

/*
 * A column is dependent if the norm of what earlier columns leave unexplained is below this
 * fraction of the norms that were combined; see is_dependent().  That is some thousands of times
 * the rounding of float8 data.
 */
#define DEPENDENCE_TOLERANCE 1e-12

/*
 * The lower triangular L for which L L' is matrix + diag(ridge), without the rows and columns that
 * are fixed.  A column's "position" is its row in L.  Vectors going in and out have the full order,
 * with zeros for what is fixed or dependent.
 */
typedef struct Factor
{
	int order;
	int size;  /* columns that are not fixed */
	int rank;  /* of those, the ones that are not dependent */
	int *kept; /* the column at each position */

	/* The first ndiagonal rows of L have only a diagonal element; their others are not set. */
	int ndiagonal;

	/* By position. */
	double *lower; /* row-major, with rows as long as the order */
	bool *dependent;
	double *work;

	/* The smallest fraction of a column's sum of squares that earlier columns left unexplained. */
	double least_pivot;
} Factor;

/* What to factor.  ridge and fixed may be NULL. */
typedef struct FactorInput
{
	const Symmetric *matrix;
	int order; /* the leading part to use */
	const double *ridge;
	const bool *fixed;
	bool only_to_solve; /* then a fast factor may reorder the columns */
} FactorInput;

/* The row of L at a position. */
static inline double *
factor_row(const Factor *factor, int position)
{
	return factor->lower + (size_t) position * factor->order;
}

extern Factor *factor_create(int order);
extern void factor_free(Factor *factor);
extern bool factor_fast(Factor *factor, const FactorInput *input, double damping);
extern void factor_damped(Factor *factor, const FactorInput *input);
extern bool factor_if_comfortable(Factor *factor, const FactorInput *input, const double *norms);
extern void factor_precise(Factor *factor, const FactorInput *input, const double *norms,
						   double tolerance);

extern void factor_add_column(Factor *factor, const double *column, int number);
extern void factor_drop_column(Factor *factor, int position);

extern void factor_solve(const Factor *factor, const double *right, double *solution);
extern void factor_regress(const Factor *factor, int position, double *coef);
extern double factor_pivot(const Factor *factor, int position);
extern double factor_log_determinant(const Factor *factor);
extern double *factor_whitening_root(const Factor *factor);

#endif
