/*
 * prerequisites.h
 *	  The errors for a model that lacks what a test, an interval or a leverage needs.
 */
#ifndef PGFIT_PREREQUISITES_H
#define PGFIT_PREREQUISITES_H

#include "model/model.h"

extern void check_has_errors(const Model *model, const char *purpose);
extern void check_has_covariance(const Model *model, const char *purpose);
extern void check_knows_determined(const Model *model, const char *purpose);
extern void check_absorbs_nothing(const Model *model, const char *purpose);

#endif
