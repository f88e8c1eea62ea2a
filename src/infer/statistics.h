/*
 * statistics.h
 *	  How well a model fits its training rows.
 */
#ifndef PGFIT_STATISTICS_H
#define PGFIT_STATISTICS_H

#include "model/model.h"

/* The measures of fit that follow from a model's FitStatistics.  NaN stands for SQL's NULL. */
typedef struct Goodness
{
	double aic;
	double bic;
	double r2; /* McFadden's, for a logistic model */

	/* These mean something only for a linear model. */
	double adjusted_r2;
	double sigma; /* the residual standard error */
	double df_model;
	double f_statistic; /* the robust one, if the model has it */
	double df_f;		/* the degrees of freedom of F's denominator */
	double f_p_value;
} Goodness;

extern Goodness model_goodness(const Model *model);
extern double residual_variance(const FitStatistics *statistics);

#endif
