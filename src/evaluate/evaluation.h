/*
 * evaluation.h
 *	  How well a model did on some rows, and the SQL values that say so.
 *
 * In these structs, a field that is NULL in SQL is NaN if it is a measure, NO_COUNT if it is a
 * count, and otherwise a null pointer.
 */
#ifndef PGFIT_EVALUATION_H
#define PGFIT_EVALUATION_H

#include <math.h>

#include "access/tupdesc.h"
#include "utils/array.h"

#include "base/compat.h"
#include "solve/linalg/dd.h"

#define NO_COUNT (-1)

/* Below this a double holds every whole number, so a sum of counts is exact. */
#define MAX_EXACT_COUNT 0x1p53

/* A sum of 2^63 weighted squares of up to this size is still below DBL_MAX. */
#define LARGEST_SQUARE 1e280

typedef struct LogisticEvaluation
{
	int64 n;
	int64 n_skipped;
	double accuracy;
	double precision;
	double recall;
	double f1;
	double log_loss;
	double brier; /* the mean squared error of the probabilities */
	double auc;
	int64 true_positives;
	int64 false_positives;
	int64 true_negatives;
	int64 false_negatives;
	ArrayType *classes;
	ArrayType *confusion; /* by actual class, then predicted; NULL unless weights are counts */
	ArrayType *curve;	  /* see curve_write(); NULL if multinomial */
} LogisticEvaluation;

typedef struct LinearEvaluation
{
	int64 n;
	int64 n_skipped;
	double rmse;
	double mae;
	double r2;
	const char *label;	   /* the label's name */
	const char *predictor; /* its name; NULL unless the fit is a line over one number */
	ArrayType *sample;	   /* of SamplePoint */
} LinearEvaluation;

typedef struct GlmEvaluation
{
	int64 n;
	int64 n_skipped;
	double mean_deviance;
	double deviance_explained;
	double rmse;
	double mae;
	const char *label;	/* the label's name */
	ArrayType *deciles; /* of Decile */
} GlmEvaluation;

/* Raise an error if a fitted value is so large that a sum of squared errors could overflow. */
static inline void
check_fitted_value(double fitted, double weight)
{
	if (Max(weight, 1) * fitted * fitted > LARGEST_SQUARE)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("the fitted value %g is too large to evaluate", fitted),
				errhint("Check that the row is in the units that the model was trained on."));
}

/* Divide, but return NaN, which becomes NULL in SQL, unless the denominator is positive. */
static inline double
ratio(double part, double whole)
{
	return whole > 0 ? part / whole : NAN;
}

/*
 * Add a value to a compensated sum.  This is quicker than dd_add(), because it only collects the
 * rounding errors in "lo" and never carries them into "hi".  So the sum must be read with
 * accumulated().
 */
static inline void
accumulate(DD *sum, double value)
{
	DD step = dd_sum(sum->hi, value);

	*sum = (DD){step.hi, sum->lo + step.lo};
}

/* Add another sum that accumulate() has made. */
static inline void
accumulate_sum(DD *sum, DD other)
{
	accumulate(sum, other.hi);
	sum->lo += other.lo;
}

static inline double
accumulated(DD sum)
{
	return sum.hi + sum.lo;
}

/*
 * Divide a sum made by accumulate() by the rows' weight.  A sum that has overflowed has NaN in
 * "lo", so it is treated apart and gives infinity.
 */
static inline double
mean_of_sum(DD sum, DD weight)
{
	return ratio(isfinite(sum.hi) ? accumulated(sum) : INFINITY, weight.hi);
}

extern Datum logistic_evaluation_write(const LogisticEvaluation *evaluation, TupleDesc descriptor);
extern Datum linear_evaluation_write(const LinearEvaluation *evaluation, TupleDesc descriptor);
extern Datum glm_evaluation_write(const GlmEvaluation *evaluation, TupleDesc descriptor);
extern LogisticEvaluation logistic_evaluation_read(Datum value);
extern LinearEvaluation linear_evaluation_read(Datum value);
extern GlmEvaluation glm_evaluation_read(Datum value);

extern ArrayType *records_to_array(const void *records, Size size, int count);
extern void *array_to_records(ArrayType *array, const char *field, Size size, int most, int *count);

extern NORETURN void report_malformed_evaluation(const char *field);

#endif
