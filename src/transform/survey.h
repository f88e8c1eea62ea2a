/*
 * survey.h
 *	  All of a predictor's training values, in ascending order.
 */
#ifndef PGFIT_SURVEY_H
#define PGFIT_SURVEY_H

#include <math.h>

#include "rows/keys.h"
#include "rows/spool.h"

/* A survey takes at most this many rows, so that ranks can be multiplied without overflow. */
#define MAX_SURVEYED_ROWS 1e14

/* One of a predictor's distinct values. */
typedef struct Tie
{
	double value;
	int64 count; /* of the rows that have it */
} Tie;

typedef struct Survey
{
	int64 nmissing; /* the rows that have no value */

	/* survey_sort() sets these. */
	int64 nrows; /* that have a value */
	double least;
	double greatest;
	int64 ndistinct; /* the number of Ties */
	Spool *ties;	 /* in ascending order; use spool_open() and survey_next() */

	KeyList values; /* until they are sorted */
} Survey;

extern Survey *survey_create(void);
extern void survey_sort(Survey *survey);

/* Map numbers to integers that are in the same order.  Both zeros become 0. */
static inline int64
key_of_number(double number)
{
	int64 bits;

	memcpy(&bits, &number, sizeof(bits));
	return bits < 0 ? PG_INT64_MIN - bits : bits;
}

static inline double
number_of_key(int64 key)
{
	int64 bits = key < 0 ? PG_INT64_MIN - key : key;
	double number;

	memcpy(&number, &bits, sizeof(number));
	return number;
}

/* Add the value of a whole number of rows.  It is NaN if it is missing. */
static inline void
survey_add(Survey *survey, double value, double count)
{
	if (isnan(value))
		survey->nmissing += (int64) count;
	else
		keys_add(&survey->values, key_of_number(value), count);
}

/* Read the next distinct value.  Returns false after the last. */
static inline bool
survey_next(SpoolReader *ties, Tie *tie)
{
	return spool_read(ties, tie, sizeof(Tie));
}

#endif
