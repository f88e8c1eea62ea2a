/*
 * engine.h
 *	  Running a round on all of a table's shards, through whatever distributes the table.
 */
#ifndef PGFIT_ENGINE_H
#define PGFIT_ENGINE_H

#include "formula/spec.h"

typedef struct Engine Engine;

/* Takes one shard's answer.  It runs in a memory context that is reset before the next answer. */
typedef void (*AnswerHandler)(const bytea *answer, void *argument);

extern Engine *engine_open(Oid table, const Spec *spec, Oid schema);
extern void engine_run(Engine *engine, const bytea *request, AnswerHandler handle, void *argument);

#endif
