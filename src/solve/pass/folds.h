/*
 * folds.h
 *	  Dealing rows to the folds of a cross-validation.
 */
#ifndef PGFIT_SOLVE_FOLDS_H
#define PGFIT_SOLVE_FOLDS_H

#include "solve/data/block.h"
#include "solve/pass/pass.h"

extern double folds_position_after(const Pass *pass, const Span *span);
extern void folds_held_out(const Pass *pass, const Span *span, const double *weights,
						   double *held_out);

#endif
