/*
 * finish.h
 *	  From a group's accumulator to its model.
 */
#ifndef PGFIT_FINISH_H
#define PGFIT_FINISH_H

#include "model/model.h"
#include "train/solving.h"

extern Datum finish_model(Accumulator *accumulator, Remote *remote, ModelWriter *writer);

#endif
