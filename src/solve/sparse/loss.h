/*
 * loss.h
 *	  The sparse solver's view of the rows: a loss, and products with its Hessian.
 *
 * All vectors are over the columns; see columns.h.  The loss is that of a Likelihood, with the fold
 * that it holds out and the shape that its problem has at the time.
 */
#ifndef PGFIT_SOLVE_SPARSE_LOSS_H
#define PGFIT_SOLVE_SPARSE_LOSS_H

#include "solve/optimize/likelihood.h"
#include "solve/sparse/columns.h"

typedef struct SparseLoss SparseLoss;
struct SparseLoss
{
	/*
	 * Return the loss, set its gradient, and set the held-out loss of the likelihood's objective.
	 */
	double (*evaluate)(SparseLoss *loss, const double *parameters, double *gradient);

	/*
	 * Take the Hessian where the loss was last evaluated, for some columns only, and set its
	 * diagonal.  That has one element for each chosen column, which is the mean over the scores.
	 * "chosen" must start with column 0, be in order, and last until the next call.
	 */
	void (*focus)(SparseLoss *loss, const int *chosen, int nchosen, double *diagonal);

	/* Multiply that Hessian by a vector over the chosen columns. */
	void (*multiply)(SparseLoss *loss, const double *vector, double *product);
};

#endif
