/*
 * margins.h
 *	  Average marginal effects on the scale of the response.
 */
#ifndef PGFIT_INFER_MARGINS_H
#define PGFIT_INFER_MARGINS_H

#include "model/scorer.h"

/* What is worked out once for a model.  Any number of sets of sums can share it. */
typedef struct MarginPlan MarginPlan;

/* One average effect.  NaN stands for SQL's NULL. */
typedef struct Margin
{
	const char *variable;
	const char *level; /* this and "reference" are NULL for a slope */
	const char *reference;
	double estimate;
	double std_err;
} Margin;

extern MarginPlan *margin_plan_create(const Model *model);
extern Size margin_plan_count_sums(const MarginPlan *plan);
extern void margins_add_row(MarginPlan *plan, Scorer *scorer, double weight, double *sums);
extern Margin *margins_average(const MarginPlan *plan, const double *sums, int *count);

#endif
