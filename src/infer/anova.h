/*
 * anova.h
 *	  A type II Wald test of each part of a model.
 */
#ifndef PGFIT_ANOVA_H
#define PGFIT_ANOVA_H

#include "model/model.h"

/* A test of several coefficients at once.  NaN stands for SQL's NULL. */
typedef struct JointTest
{
	const char *kind; /* "F" or "chi-square"; NULL if there is no test */
	double statistic;
	double df;
	double df_residual; /* of an F's denominator */
	double p_value;
	const char *note; /* why the test is missing or is not the usual one, or NULL */
} JointTest;

extern JointTest joint_test(double chi_square, double df, double df_residual);
extern JointTest missing_test(double df, const char *note);

extern bool anova_is_stored(const Design *design);
extern void anova_store(Model *model);
extern JointTest *anova_tests(const Model *model);

#endif
