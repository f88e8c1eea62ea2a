/*
 * comparison.h
 *	  The test of a model against a larger one on the same rows.
 */
#ifndef PGFIT_COMPARISON_H
#define PGFIT_COMPARISON_H

#include "infer/anova.h"

extern JointTest compare_models(const Model *smaller, const Model *larger);

#endif
