/*
 * dropped.h
 *	  Taking out of a model the absorbed levels that its fit dropped.
 */
#ifndef PGFIT_DROPPED_H
#define PGFIT_DROPPED_H

#include "model/model.h"

extern void leave_out_dropped(Model *model, const Fit *fit);

#endif
