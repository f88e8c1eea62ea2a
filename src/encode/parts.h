/*
 * parts.h
 *	  A design's terms, in the runs that the user thinks of as one.
 *
 * Each effect that has terms is a part, except that an array by itself has one for each element.
 */
#ifndef PGFIT_PARTS_H
#define PGFIT_PARTS_H

#include "encode/design.h"
#include "solve/optimize/part.h"

/* The parts, in the order of their terms. */
typedef struct Parts
{
	int count;
	Part *items;
	int *effects; /* by part: the effect that it belongs to */
} Parts;

extern Parts design_parts(const Design *design);

#endif
