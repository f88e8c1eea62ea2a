/*
 * score.h
 *	  What the functions that take a model and a row have in common.
 */
#ifndef PGFIT_ENTRY_SCORE_H
#define PGFIT_ENTRY_SCORE_H

#include "fmgr.h"

#include "model/scorer.h"

/* What scorer_for_call() keeps in fn_extra. */
typedef struct ScoreSite
{
	struct ScorerCache *cache;
	Column class_column; /* if an argument names a class */
	void *result;		 /* for result_descriptor() */
} ScoreSite;

extern Scorer *scorer_for_call(FunctionCallInfo fcinfo, bool whole);
extern bool read_class(Scorer *scorer, FunctionCallInfo fcinfo, Column *kept, int *class);
extern void require_two_classes(const Model *model, const char *hint);

#endif
