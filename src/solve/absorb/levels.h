/*
 * levels.h
 *	  The levels that a fit eliminates, and the rows that they leave it.
 */
#ifndef PGFIT_SOLVE_LEVELS_H
#define PGFIT_SOLVE_LEVELS_H

#include "solve/optimize/fit_types.h"
#include "solve/pass/local_pass.h"

/*
 * What some rows that have not been dropped show about a level.  This is their number times
 * TALLY_ROW, plus some flags that are private to levels.c.
 */
typedef uint64_t Tally;

#define TALLY_ROW 16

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

	/* The rows, and the fit to the other terms.  Neither has a border, a source or products yet. */
	LocalRows rows;
	FitData data;

	/* These are set by levels_survey(). */
	int64_t nsingletons;
	int64_t nperfect_rows;
	bool is_weighted; /* some row's weight is not 1 */
	int nshares;	  /* for visit_in_shares() */
	Tally **tallies;  /* by share, and then by feature */
} Levels;

/* A row's absorbed levels, in the order of their categories.  They are its last entries. */
static inline const Feature *
levels_of_record(const RowBlock *block, const double *record, int ncategories)
{
	Entries entries = record_entries(block, record);

	return entries.ones + entries.nones - ncategories;
}

/* Has the row that has these absorbed levels been dropped? */
static inline bool
levels_row_is_dropped(const Levels *levels, const Feature *features)
{
	bool is_dropped = false;

	for (int j = 0; levels->is_dropped && j < levels->ncategories; j++)
		is_dropped |= levels->is_dropped[features[j]];
	return is_dropped;
}

extern Levels *levels_create(const FitData *data, const LocalRows *rows);
extern void levels_survey(Levels *levels, const FitOptions *options);

/* In nesting.c. */
extern bool *levels_find_nested(const Levels *levels, int ncolumns);

#endif
