/*
 * coefficients.h
 *	  A model's coefficients, with their Wald tests and intervals.
 */
#ifndef PGFIT_COEFFICIENTS_H
#define PGFIT_COEFFICIENTS_H

#include "model/model.h"

#define DEFAULT_CONFIDENCE_LEVEL 0.95

/* One coefficient, with its test and interval.  NaN stands for SQL's NULL. */
typedef struct Coefficient
{
	const char *class; /* NULL for a linear model */
	const char *term;
	Size position; /* its index in Model.coef */
	bool is_intercept;
	double estimate;
	double std_err;
	double statistic; /* t or z */
	double p_value;
	double conf_low;
	double conf_high;
	const char *note; /* why the estimate or its error is missing, or NULL */
} Coefficient;

/* The rows are ordered by class, then by term.  A multinomial model's base class has none. */
typedef struct CoefficientTable
{
	int nrows;
	Coefficient *rows;
} CoefficientTable;

extern CoefficientTable coefficient_table(const Model *model, double level);
extern void coefficient_test(Coefficient *row, const Model *model, double critical_value);
extern bool model_has_base_class(const Model *model);
extern int model_plain_terms(const Model *model);
extern bool model_has_smooth_terms(const Model *model);
extern bool *model_separated_terms(const Model *model);
extern void check_confidence_level(double level);

#endif
