/*
 * counts.h
 *	  A label that is written as cbind(successes, failures).
 *
 * Such a row stays one row.  Its response is its share of successes, and its trials multiply its
 * weight.
 */
#ifndef PGFIT_COUNTS_H
#define PGFIT_COUNTS_H

#include "formula/formula.h"
#include "input/reader.h"

typedef struct Counts
{
	double successes;
	double failures;
} Counts;

static inline double
counts_trials(Counts counts)
{
	return counts.successes + counts.failures;
}

/* There must be some trials. */
static inline double
counts_proportion(Counts counts)
{
	return counts.successes / counts_trials(counts);
}

extern void counts_adapt_options(const Formula *formula, Options *options);
extern Counts counts_read(const Formula *formula, const Reader *reader);

#endif
