/*
 * tally.h
 *	  The running totals from which an evaluation is made.
 *
 * A tally takes each row from a scorer that has read both the row and its label.  The rows of one
 * tally may be scored by different models.  Evaluating a tally does not change it, so a window may
 * add more rows afterwards.
 */
#ifndef PGFIT_TALLY_H
#define PGFIT_TALLY_H

#include "evaluate/evaluation.h"
#include "evaluate/row_counts.h"
#include "model/scorer.h"
#include "rows/parcel.h"

typedef struct LogisticTally LogisticTally;
typedef struct LinearTally LinearTally;
typedef struct MeanTally MeanTally;

extern LogisticTally *logistic_tally_create(MemoryContext context);
extern void logistic_tally_add(LogisticTally *tally, Scorer *scorer, int actual, double weight,
							   double threshold);
extern void logistic_tally_add_probability(LogisticTally *tally, bool positive, double probability);
extern void logistic_tally_send(LogisticTally *tally, ParcelWriter *parcel);
extern void logistic_tally_merge(LogisticTally *tally, ParcelReader *parcel);
extern LogisticEvaluation logistic_tally_evaluate(LogisticTally *tally, RowTotals totals);

extern LinearTally *linear_tally_create(MemoryContext context);
extern void linear_tally_add(LinearTally *tally, const Scorer *scorer, Datum model, double weight);
extern void linear_tally_add_fitted(LinearTally *tally, double label, double fitted);
extern void linear_tally_send(LinearTally *tally, ParcelWriter *parcel);
extern void linear_tally_merge(LinearTally *tally, ParcelReader *parcel);
extern LinearEvaluation linear_tally_evaluate(LinearTally *tally, RowTotals totals);

extern MeanTally *mean_tally_create(MemoryContext context);
extern void mean_tally_add(MeanTally *tally, const Scorer *scorer, double weight);
extern void mean_tally_send(MeanTally *tally, ParcelWriter *parcel);
extern void mean_tally_merge(MeanTally *tally, ParcelReader *parcel);
extern GlmEvaluation mean_tally_evaluate(MeanTally *tally, RowTotals totals);

#endif
