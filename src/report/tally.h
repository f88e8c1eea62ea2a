/*
 * tally.h
 *	  The running totals from which an evaluation is made.
 *
 * A tally takes rows from a scorer that has read both the row and its label.  The rows of one
 * tally may be scored by different models.  Evaluating it leaves it as it was.
 */
#ifndef PGFIT_TALLY_H
#define PGFIT_TALLY_H

#include "model/scorer.h"
#include "report/evaluation.h"

typedef struct LogisticTally LogisticTally;
typedef struct LinearTally LinearTally;

/* The add functions return false, and add nothing, if the label is missing. */
extern LogisticTally *logistic_tally_create(MemoryContext context);
extern bool logistic_tally_add(LogisticTally *tally, Scorer *scorer);
extern LogisticEvaluation logistic_tally_evaluate(LogisticTally *tally, int64 n_skipped);

extern LinearTally *linear_tally_create(MemoryContext context);
extern bool linear_tally_add(LinearTally *tally, const Scorer *scorer, Datum model);
extern LinearEvaluation linear_tally_evaluate(LinearTally *tally, int64 n_skipped);

#endif
