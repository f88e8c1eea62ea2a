/*
 * coordinator.h
 *	  Fitting a model to a table whose rows stay on its shards.
 */
#ifndef PGFIT_COORDINATOR_H
#define PGFIT_COORDINATOR_H

#include "model/model.h"
#include "shard/engine.h"

extern bool coordinator_fit(Engine *engine, const Spec *spec, ModelWriter *writer, Datum *model);

#endif
