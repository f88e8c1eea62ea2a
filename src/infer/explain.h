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
	double value;
	double amount;
} Contribution;

typedef struct Explanation
{
	int count;
	Contribution *contributions;
} Explanation;

/* In place of a class: the positive one or, in a multinomial model, the likeliest. */
#define DEFAULT_CLASS (-1)

extern Explanation explain_row(Scorer *scorer, int class);

#endif
