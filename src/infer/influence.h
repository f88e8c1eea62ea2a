/*
 * influence.h
 *	  How far a training row is from its fit, and how much it moves the fit.
 */
#ifndef PGFIT_INFER_INFLUENCE_H
#define PGFIT_INFER_INFLUENCE_H

#include "model/scorer.h"

/* NaN stands for SQL's NULL. */
typedef struct Influence
{
	double fitted;
	double residual;
	double standardized;
	double leverage;
	double cooks_distance;
} Influence;

extern void check_supports_influence(const Model *model);
extern Influence row_influence(const Scorer *scorer, double response, double weight);

#endif
