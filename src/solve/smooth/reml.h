/*
 * reml.h
 *	  The lambdas that maximise the restricted likelihood of a working problem.
 */
#ifndef PGFIT_SOLVE_REML_H
#define PGFIT_SOLVE_REML_H

#include "solve/linalg/inverse.h"
#include "solve/smooth/working.h"

typedef struct Reml Reml;

extern Reml *reml_create(Working *working);
extern void reml_run(Reml *reml, double tolerance);
extern void reml_free(Reml *reml);
extern double reml_count_df(Smooth *smooth, const Inverse *inverse);

#endif
