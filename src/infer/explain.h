/*
 * explain.h
 *	  A row's linear predictor, term by term.
 */
#ifndef PGFIT_EXPLAIN_H
#define PGFIT_EXPLAIN_H

#include "model/scorer.h"

typedef struct Contribution
{
	const char *term;
	double value;  /* the term's value in this row, or NaN if it has none */
	double amount; /* what the term adds to the score */
} Contribution;

typedef struct Explanation
{
	int count;
	Contribution *contributions;
} Explanation;

/* A class number that means the positive class or, in a multinomial model, the likeliest. */
#define DEFAULT_CLASS (-1)

extern Explanation explain_row(Scorer *scorer, int class);

#endif
