/*
 * averages.h
 *	  The shares and means that let a model take other rules for unseen levels and missing values.
 *
 * A design holds only those that its own rules use.  The rest would make it differ between groups,
 * whose models could then not share it.  So they are kept at the end of the field "statistics": for
 * each predictor in turn, its levels' shares or its elements' means, with NaN for an unknown mean.
 */
#ifndef PGFIT_AVERAGES_H
#define PGFIT_AVERAGES_H

#include "model/model.h"

extern int averages_count(const Design *design);
extern void averages_pack(const Model *model, double *packed);
extern Jsonb *design_with_rules(Model *model, Jsonb *rules);

#endif
