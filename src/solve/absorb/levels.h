/*
 * levels.h
 *	  The levels that a fit eliminates, and the rows that they leave it.
 */
#ifndef PGFIT_SOLVE_LEVELS_H
#define PGFIT_SOLVE_LEVELS_H

#include "solve/optimize/fit_types.h"
#include "solve/pass/local_pass.h"

/* A fit's terms are divided into the levels, and the others, which are numbered anew. */
typedef struct Levels
{
	int ncategories;
	const Part **parts; /* by category */
	int *kept_term_of;	/* by the whole fit's term; -1 for a level */

	/* By feature. */
	const int *term_of;	  /* in the whole fit */
	uint8_t *category_of; /* as in Border */
	bool *is_dropped;	  /* likewise */
	int64_t *nrows;		  /* dropped ones included; set by levels_survey() */

	/* The rows, and the fit to the other terms.  Neither has a border, a source or products yet. */
	LocalRows rows;
	FitData data;

	/* These are set by levels_survey(). */
	int64_t nsingletons;
	int64_t nperfect_rows;
} Levels;

extern Levels *levels_create(const FitData *data, const LocalRows *rows);
extern void levels_survey(Levels *levels, const FitOptions *options);

#endif
