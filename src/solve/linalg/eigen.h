/*
 * eigen.h
 *	  The eigenvalues and eigenvectors of a symmetric matrix.
 */
#ifndef PGFIT_SOLVE_EIGEN_H
#define PGFIT_SOLVE_EIGEN_H

extern double *eigen_decompose(int order, const double *matrix, double *values);

#endif
