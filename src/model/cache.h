/*
 * cache.h
 *	  Decoding a model once for a call site, rather than once for each row.
 */
#ifndef PGFIT_CACHE_H
#define PGFIT_CACHE_H

#include "fmgr.h"

#include "model/scorer.h"

typedef struct ScorerCache ScorerCache;

extern ScorerCache *scorer_cache_create(FmgrInfo *flinfo, int model_argument, const Input *input,
										bool whole);
extern Scorer *scorer_cache_get(ScorerCache *cache, Datum model);

#endif
