/*
 * export_smooth.h
 *	  The smooth effects of a model as SQL.
 */
#ifndef PGFIT_EXPORT_SMOOTH_H
#define PGFIT_EXPORT_SMOOTH_H

#include "model/scorer.h"

extern char *smooth_effect_sql(const Model *model, int score, int effect,
							   const PredictorSql *predictors);

#endif
