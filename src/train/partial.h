/*
 * partial.h
 *	  A state as portable bytes, to be merged with others.  docs/format.md describes them.
 */
#ifndef PGFIT_PARTIAL_H
#define PGFIT_PARTIAL_H

#include "train/accumulator.h"
#include "base/wire.h"

/* Merges partials for one call site, and parses each distinct formula only once. */
typedef struct Merger Merger;

extern void partial_require_options(const Options *options, const char *function);
extern bytea *partial_write(State *state, bool is_result);
extern Merger *merger_create(bool logistic, MemoryContext context);
extern void partial_merge(Merger *merger, State *state, const bytea *partial);

/* Just the lengths of the arrays, and the levels and classes. */
extern void partial_write_domains(StringInfo message, const Encoder *encoder);
extern int **partial_merge_domains(StringInfo message, Encoder *encoder);

#endif
