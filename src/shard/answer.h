/*
 * answer.h
 *	  A shard's side of a round: an aggregate over its rows.
 */
#ifndef PGFIT_ANSWER_H
#define PGFIT_ANSWER_H

#include "fmgr.h"

/* The state of the aggregate pgfit_answer. */
typedef struct Answer Answer;

extern Answer *answer_add_row(FunctionCallInfo fcinfo);
extern bytea *answer_finish(Answer *answer);

#endif
