/*
 * conjugate.h
 *	  A penalised Newton step, from nothing but products with the Hessian.
 */
#ifndef PGFIT_SOLVE_CONJUGATE_H
#define PGFIT_SOLVE_CONJUGATE_H

#include "solve/sparse/loss.h"

/* The vectors are over the columns that the loss has in focus, unless they say otherwise. */
typedef struct Conjugate
{
	SparseLoss *loss;
	int nscores;
	int first_free; /* the elements before this are intercepts that stay at zero */
	bool is_wide;	/* there are more columns than rows */

	/* The caller sets these for each step. */
	int count; /* of elements */
	bool has_l1;
	double *l1;
	double *l2;
	double *diagonal; /* as SparseLoss.focus() gives it */
	double *point;	  /* the parameters; the step moves them */
	double *slope;	  /* the gradient at the point, with the L2 penalty but not the L1 */

	bool is_cautious; /* the last move had to be shortened, so no zero is freed for now */
	double *sign;	  /* that an element keeps on the present face; 0 if it has no L1 penalty */
	double *inverse;  /* of the preconditioner; 0 for an element that is held */
	double *residual; /* minus the slope of the whole model, on the present face */
	double *direction;
	double *product;
	double *move;
} Conjugate;

extern Conjugate *conjugate_create(SparseLoss *loss, const Problem *problem, int ncolumns);
extern double conjugate_begin(Conjugate *conjugate);
extern void conjugate_solve(Conjugate *conjugate, double norm, double target);

#endif
