/*
 * partial.h
 *	  An accumulator as portable bytes, to be merged with others.  docs/format.md describes them.
 */
#ifndef PGFIT_PARTIAL_H
#define PGFIT_PARTIAL_H

#include "base/wire.h"
#include "train/accumulator.h"

/* Merges partials for one call site, and parses each distinct formula only once. */
typedef struct Merger Merger;

extern void partial_require_options(const Spec *spec, const char *function);
extern bytea *partial_write(Accumulator *accumulator, bool is_result);
extern Merger *merger_create(const Family *family, MemoryContext context);
extern void partial_merge(Merger *merger, Accumulator *accumulator, const bytea *partial);

#endif
