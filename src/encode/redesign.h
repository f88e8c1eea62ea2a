/*
 * redesign.h
 *	  Copies of a design that have fewer or more smooth effects than its formula named.
 */
#ifndef PGFIT_REDESIGN_H
#define PGFIT_REDESIGN_H

#include "encode/design.h"

extern Design design_without_idle(const Design *design);
extern Design design_with_pairs(const Design *design, const int (*variables)[2], const Grid *grids,
								int count);

#endif
