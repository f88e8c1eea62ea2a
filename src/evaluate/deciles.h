/*
 * deciles.h
 *	  Actual against predicted totals, in ten groups of rising predicted rate and equal exposure.
 */
#ifndef PGFIT_DECILES_H
#define PGFIT_DECILES_H

#include "evaluate/evaluation.h"
#include "rows/store.h"
#include "solve/family/link.h"

#define DECILES 10

/* The dense values of a scored row, whose response is its label. */
typedef enum ScoredValue
{
	SCORED_SCORE, /* before the offsets */
	SCORED_MEAN,
	SCORED_EXPOSURE, /* times the weight; above 0 */
	SCORED_VALUES
} ScoredValue;

/* Weighted sums over a decile's rows, or zeros if it has none.  This is a row of an array. */
typedef struct Decile
{
	double exposure;
	double actual;
	double predicted;
} Decile;

extern void deciles_total(RowStore *rows, const Link *link, Decile *deciles);
extern const Decile *deciles_of(const GlmEvaluation *evaluation, int *count);

#endif
