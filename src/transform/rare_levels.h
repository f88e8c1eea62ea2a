/*
 * rare_levels.h
 *	  The transform that merges a category's rare levels, and drops a set's.
 */
#ifndef PGFIT_RARE_LEVELS_H
#define PGFIT_RARE_LEVELS_H

#include "transform/transform.h"

extern void rare_levels_merge(Coder *coder, int variable, SortedLevel *sorted);
extern int rare_levels_position(const Variable *variable, const Learned *learned);

#endif
