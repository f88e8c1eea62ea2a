/*
 * cache.h
 *	  Decoding a model once for a session, rather than once for each row or each statement.
 */
#ifndef PGFIT_CACHE_H
#define PGFIT_CACHE_H

#include "model/scorer.h"

typedef struct ScorerCache ScorerCache;

extern ScorerCache *scorer_cache_create(const Input *input, bool constant, bool whole);
extern Scorer *scorer_cache_get(ScorerCache *cache, Datum model);

#endif
