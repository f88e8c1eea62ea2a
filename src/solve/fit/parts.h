/*
 * parts.h
 *	  What a fit reports about each of its parts.
 */
#ifndef PGFIT_SOLVE_PARTS_H
#define PGFIT_SOLVE_PARTS_H

#include "solve/linalg/inverse.h"
#include "solve/optimize/problem.h"

extern void parts_keep_products(Problem *problem, const Symmetric *products);
extern void parts_count_df(Problem *problem, const Inverse *inverse);
extern void parts_count_ridge_df(Problem *problem, const Factor *factor);
extern void parts_center_errors(Problem *problem, const double *root, double *intercept_row);
extern void parts_report(Problem *problem);

#endif
