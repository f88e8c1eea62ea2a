/*
 * squares.h
 *	  Products of square, row-major matrices, in threads and in pieces short enough to cancel.
 */
#ifndef PGFIT_SOLVE_SQUARES_H
#define PGFIT_SOLVE_SQUARES_H

#include "solve/linalg/triangle.h"
#include "solve/runtime/blas.h"

extern double *squares_multiply(int order, CBLAS_TRANSPOSE transpose_left, const double *left,
								CBLAS_TRANSPOSE transpose_right, const double *right);
extern double *squares_from_root(int order, const double *upper);
extern double *squares_quadratic_forms(const Symmetric *middle, const double *rows);

#endif
