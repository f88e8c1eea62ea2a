/*
 * finish.h
 *	  From a group's accumulator to its model.
 */
#ifndef PGFIT_FINISH_H
#define PGFIT_FINISH_H

#include "encode/ordering.h"
#include "model/model.h"
#include "train/accumulator.h"

extern Datum finish_model(Accumulator *accumulator, Source *remote, ModelWriter *writer);

#endif
