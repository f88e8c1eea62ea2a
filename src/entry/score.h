/*
 * score.h
 *	  What the functions that take a model and a row have in common.
 */
#ifndef PGFIT_ENTRY_SCORE_H
#define PGFIT_ENTRY_SCORE_H

#include "fmgr.h"

#include "model/scorer.h"

extern Scorer *scorer_for_call(FunctionCallInfo fcinfo, bool whole);
extern void require_two_classes(const Model *model, const char *hint);

#endif
