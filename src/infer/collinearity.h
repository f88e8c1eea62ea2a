/*
 * collinearity.h
 *	  How the estimates of a model's coefficients vary together.
 */
#ifndef PGFIT_COLLINEARITY_H
#define PGFIT_COLLINEARITY_H

#include "infer/combination.h"
#include "infer/importance.h"

/* A part's generalised variance inflation factor.  NaN stands for SQL's NULL. */
typedef struct Inflation
{
	double factor;
	double df;
	const char *note;
} Inflation;

extern Combination *coefficient_combinations(const Model *model);
extern PartTable parts_with_inflation(const Model *model);
extern Inflation part_inflation(const Model *model, const Part *part);

#endif
