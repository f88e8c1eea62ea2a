/*
 * answer.h
 *	  A shard's side of a round: an aggregate over its rows.
 */
#ifndef PGFIT_ANSWER_H
#define PGFIT_ANSWER_H

#include "fmgr.h"

#include "train/accumulator.h"

extern State *answer_add_row(FunctionCallInfo fcinfo);
extern bytea *answer_finish(State *state);

#endif
