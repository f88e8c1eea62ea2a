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
	double pseudo_r2; /* the share of the null deviance that the terms account for */

	/* These are NaN unless the family is fitted by least squares. */
	double r2;
	double adjusted_r2;
	double within_r2;	/* the share, of what absorbed effects leave, that the terms account for */
	double sigma;		/* the residual standard error */
	double f_statistic; /* the robust one, if the model has it */
	double f_p_value;

	/* The degrees of freedom of F's numerator and denominator. */
	double df_model;
	double df_f;
} Goodness;

extern Goodness model_goodness(const Model *model);
extern double model_dispersion(const Model *model);
extern double pearson_dispersion(const Model *model);
extern double residual_variance(const FitStatistics *statistics);

#endif
