/*
 * odds_ratios.h
 *	  The odds ratios of a model's terms, or the ratios that its link has in their place.
 */
#ifndef PGFIT_ODDS_RATIOS_H
#define PGFIT_ODDS_RATIOS_H

#include "model/model.h"

extern double *model_odds_ratios(const Model *model);

#endif
