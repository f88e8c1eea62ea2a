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

/* A model of this design keeps its covariance if it has up to this many terms. */
static inline int
design_covariance_terms(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	int limit = design->spec->options.covariance_terms;
	bool is_smooth = formula->neffects > 0 && formula->effects[formula->neffects - 1].smooth;

	return is_smooth && limit == COVARIANCE_TERMS ? SMOOTH_COVARIANCE_TERMS : limit;
}

static inline bool
design_keeps_covariance(const Design *design)
{
	return design_unabsorbed_terms(design) - design_first_shown(design) <=
		   design_covariance_terms(design);
}

extern Parts design_parts(const Design *design);

#endif
