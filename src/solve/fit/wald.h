/*
 * wald.h
 *	  The Wald F statistic of a linear fit that has robust errors.
 */
#ifndef PGFIT_SOLVE_WALD_H
#define PGFIT_SOLVE_WALD_H

#include "solve/optimize/problem.h"

extern double wald_f(const Problem *problem, const double *parameters, const double *bread,
					 const double *whitened_root);
extern double wald_f_from_meat(const Problem *problem, const double *parameters,
							   const Factor *hessian, Symmetric *meat);

#endif
