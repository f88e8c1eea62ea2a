/*
 * tally.h
 *	  The running totals from which an evaluation is made.
 *
 * A tally takes rows from a scorer that has read both the row and its label.  The rows of one
 * tally may be scored by different models.  Evaluating it leaves it as it was.
 */
#ifndef PGFIT_TALLY_H
#define PGFIT_TALLY_H

#include "evaluate/evaluation.h"
#include "evaluate/row_counts.h"
#include "model/scorer.h"

typedef struct LogisticTally LogisticTally;
typedef struct LinearTally LinearTally;

/* A row that is added has a label, which is the class "actual" if logistic, and a weight above 0.
 */
extern LogisticTally *logistic_tally_create(MemoryContext context);
extern void logistic_tally_add(LogisticTally *tally, Scorer *scorer, int actual, double weight);
extern LogisticEvaluation logistic_tally_evaluate(LogisticTally *tally, RowTotals totals);

extern LinearTally *linear_tally_create(MemoryContext context);
extern void linear_tally_add(LinearTally *tally, const Scorer *scorer, Datum model, double weight);
extern LinearEvaluation linear_tally_evaluate(LinearTally *tally, RowTotals totals);

#endif
