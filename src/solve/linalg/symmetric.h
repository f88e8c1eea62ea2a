/*
 * symmetric.h
 *	  Whole-matrix operations on packed symmetric matrices.
 */
#ifndef PGFIT_SOLVE_SYMMETRIC_H
#define PGFIT_SOLVE_SYMMETRIC_H

#include "solve/linalg/triangle.h"

extern Symmetric symmetric_create(int order, bool precise);
extern void symmetric_free(Symmetric *matrix);
extern void symmetric_scale(Symmetric *matrix, double scale);
extern void symmetric_add(Symmetric *sum, const Symmetric *addend, const int *map);
extern DD symmetric_multiply(const Symmetric *matrix, const double *v_hi, const double *v_lo,
							 double *product_hi, double *product_lo);
extern void symmetric_center(Symmetric *products, const double *center);
extern double symmetric_squares_about_mean(const Symmetric *products, int column);

#endif
