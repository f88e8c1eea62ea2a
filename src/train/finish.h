/*
 * finish.h
 *	  From a group's state to its model.
 */
#ifndef PGFIT_FINISH_H
#define PGFIT_FINISH_H

#include "encode/ordering.h"
#include "model/model.h"
#include "train/accumulator.h"

extern Source *finish_local_source(State *state, const Ordering *ordering);
extern Datum finish_model(State *state, Source *remote, ModelWriter *writer);

#endif
