/*
 * summary.h
 *	  A model as text for a person to read.
 */
#ifndef PGFIT_SUMMARY_H
#define PGFIT_SUMMARY_H

#include "model/model.h"

extern char *model_summary(const Model *model);

#endif
