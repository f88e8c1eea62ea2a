/*
 * class_tally.c
 *	  Measuring how well a logistic or multinomial model classifies rows.
 *
 * The log loss is the weighted mean of -log(p), where p is the probability given to the row's
 * actual class.  The Brier score is the weighted mean of (1 - p)^2, to which a multinomial model
 * adds the squares of the other classes' probabilities.  Accuracy, precision, recall and F1 come
 * from the confusion matrix, and the AUC and the curve from ranking.c.
 */
#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "base/datums.h"
#include "evaluate/curve.h"
#include "evaluate/tally.h"
#include "solve/family/portable.h"

/* The confusion matrix has a cell for each pair of classes, and at this many it takes 32 MB. */
#define MAX_EVALUATED_CLASSES 2000

/* A probability within this of 1 has kept fewer than 13 digits of its distance from 1. */
#define NEARLY_CERTAIN 1e-3

struct LogisticTally
{
	DD log_loss;
	DD squared_error;
	Ranking ranking; /* empty if multinomial */

	/* These are set from the model of the first row.  Until then nclasses is 0. */
	bool scores_each_class;
	int nclasses;
	const char **classes;
	double *confusion;	  /* the rows' weight, by actual class, then predicted */
	double *confusion_lo; /* the rounding errors of those sums; NULL until a row has a weight */
};

/* What one row adds to the totals, before it is weighted. */
typedef struct Outcome
{
	int predicted; /* the class that the model gives the row */
	double log_loss;
	double squared_error;
} Outcome;

/* The weights of the rows that have a class, that are predicted to have it, and both ("hits"). */
typedef struct ClassCounts
{
	double hits;
	double actual;
	double predicted;
} ClassCounts;

/* Create an empty tally, which lasts until the memory context is reset. */
LogisticTally *
logistic_tally_create(MemoryContext context)
{
	LogisticTally *tally = MemoryContextAllocZero(context, sizeof(LogisticTally));

	ranking_init(&tally->ranking, pool_for(context));
	return tally;
}

static pg_noinline void
adopt_classes(LogisticTally *tally, const Model *model)
{
	MemoryContext context = GetMemoryChunkContext(tally);
	Size count = model->nclasses;

	if (count > MAX_EVALUATED_CLASSES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot evaluate a model with more than %d classes", MAX_EVALUATED_CLASSES),
				errhint("Compare logreg_classify() with the label instead."));
	tally->scores_each_class = family_scores_each_class(model_family(model));
	tally->nclasses = model->nclasses;
	tally->confusion = MemoryContextAllocZero(context, count * count * sizeof(double));
	tally->classes = MemoryContextAlloc(context, count * sizeof(char *));
	for (Size k = 0; k < count; k++)
		tally->classes[k] = MemoryContextStrdup(context, model->classes[k]);
}

static inline bool
same_class(const char *a, const char *b, const TextRules *rules)
{
	return strcmp(a, b) == 0 || strcmp(level_key(a, rules), level_key(b, rules)) == 0;
}

/* Raise an error unless the model has the tally's classes, in the same order. */
static inline void
check_classes(const LogisticTally *tally, const Model *model)
{
	bool same = model->nclasses == tally->nclasses &&
				family_scores_each_class(model_family(model)) == tally->scores_each_class;

	for (int k = 0; k < tally->nclasses && same; k++)
		same = same_class(tally->classes[k], model->classes[k], &model_options(model)->text);
	if (!same)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("models that are evaluated together must have the same classes"),
				errhint("Use GROUP BY to evaluate each model apart."));
}

/*
 * Measure a row under a model with one score, and add it to the ranking.  The loss and the rank are
 * computed from the score, because the probability rounds to 1 when the score is only 37.  The
 * predicted class comes from the probability, so that it agrees with logreg_classify().
 */
static inline Outcome
binary_outcome(LogisticTally *tally, const Scorer *scorer, int actual, double weight)
{
	const Model *model = scorer->model;
	bool positive = actual == model->nclasses - 1;
	double score = scorer_score(scorer, 0);
	double probability, against, error;

	if (model->status == FIT_ONE_CLASS)
		score = model->certainty > 0 ? INFINITY : -INFINITY;
	probability = sigmoid(score);
	against = positive ? -score : score; /* the log odds of the wrong class */
	error = sigmoid(against);

	ranking_add(&tally->ranking, score, positive, weight);
	return (Outcome){.predicted = probability >= 0.5 ? model->nclasses - 1 : 0,
					 .log_loss = Max(against, 0) + log1p(portable_exp(-fabs(score))),
					 .squared_error = error * error};
}

static Outcome
multinomial_outcome(Scorer *scorer, int actual)
{
	const double *probabilities = scorer_probabilities(scorer);
	Outcome outcome = {0};

	/* This is 1 - probabilities[actual], but keeps its digits when that rounds to 1. */
	double others = 0;

	for (int k = 0; k < scorer->model->nclasses; k++)
	{
		double wrong = k == actual ? 0 : probabilities[k];

		others += wrong;
		outcome.squared_error += wrong * wrong;
		if (probabilities[k] > probabilities[outcome.predicted])
			outcome.predicted = k;
	}
	outcome.squared_error += others * others;

	/*
	 * A probability near 1 has lost the digits that its logarithm depends on, but "others" has kept
	 * them.  A probability that has underflowed is recovered from the difference between its score
	 * and that of the likeliest class.
	 */
	if (others < NEARLY_CERTAIN)
		outcome.log_loss = -log1p(-others);
	else if (probabilities[actual] >= DBL_MIN)
		outcome.log_loss = -log(probabilities[actual]);
	else
		outcome.log_loss = scorer_score(scorer, outcome.predicted) - scorer_score(scorer, actual) -
						   log(probabilities[outcome.predicted]);
	return outcome;
}

/* Allocate what only weighted rows need.  This is called when the first of them arrives. */
static pg_noinline void
expect_weights(LogisticTally *tally)
{
	tally->confusion_lo = MemoryContextAllocZero(
		GetMemoryChunkContext(tally), (Size) tally->nclasses * tally->nclasses * sizeof(double));
	ranking_keep_weights(&tally->ranking);
}

static inline void
add_to_confusion(LogisticTally *tally, int actual, int predicted, double weight)
{
	int cell = actual * tally->nclasses + predicted;

	if (tally->confusion_lo)
		tally->confusion_lo[cell] += dd_sum(tally->confusion[cell], weight).lo;
	tally->confusion[cell] += weight;
}

static double
confusion_weight(const LogisticTally *tally, int actual, int predicted)
{
	int cell = actual * tally->nclasses + predicted;

	return tally->confusion[cell] + (tally->confusion_lo ? tally->confusion_lo[cell] : 0);
}

/*
 * Add the row that the scorer has read, whose label is class number "actual" and whose weight is
 * above 0.  It is an error if the model's classes differ from those of earlier rows.
 */
void
logistic_tally_add(LogisticTally *tally, Scorer *scorer, int actual, double weight)
{
	Outcome outcome;

	Assert(actual >= 0 && actual < scorer->model->nclasses && weight > 0);
	if (unlikely(tally->nclasses == 0))
		adopt_classes(tally, scorer->model);
	check_classes(tally, scorer->model);
	if (unlikely(scorer->reader->has_weight && !tally->confusion_lo))
		expect_weights(tally);

	outcome = tally->scores_each_class ? multinomial_outcome(scorer, actual)
									   : binary_outcome(tally, scorer, actual, weight);
	add_to_confusion(tally, actual, outcome.predicted, weight);
	accumulate(&tally->log_loss, weight * outcome.log_loss);
	accumulate(&tally->squared_error, weight * outcome.squared_error);
}

static ClassCounts
count_class(const LogisticTally *tally, int class)
{
	ClassCounts counts = {.hits = confusion_weight(tally, class, class)};

	for (int other = 0; other < tally->nclasses; other++)
	{
		counts.actual += confusion_weight(tally, class, other);
		counts.predicted += confusion_weight(tally, other, class);
	}
	return counts;
}

static double
f1_of(ClassCounts counts)
{
	return ratio(2 * counts.hits, counts.actual + counts.predicted);
}

/* Fill in the measures of a model with one score, whose last class is the positive one. */
static void
measure_positive_class(LogisticTally *tally, bool weights_are_counts,
					   LogisticEvaluation *evaluation)
{
	ClassCounts positive =
		tally->nclasses > 0 ? count_class(tally, tally->nclasses - 1) : (ClassCounts){0};
	RankingSummary summary;

	evaluation->precision = ratio(positive.hits, positive.predicted);
	evaluation->recall = ratio(positive.hits, positive.actual);
	evaluation->f1 = f1_of(positive);
	if (weights_are_counts)
	{
		evaluation->true_positives = (int64) positive.hits;
		evaluation->false_positives = (int64) (positive.predicted - positive.hits);
		evaluation->false_negatives = (int64) (positive.actual - positive.hits);
		evaluation->true_negatives =
			evaluation->n - (int64) positive.actual - evaluation->false_positives;
	}

	ranking_summarize(&tally->ranking, &summary);
	evaluation->auc = summary.auc;
	evaluation->curve = curve_write(summary.bands, summary.nbands, weights_are_counts);
}

/*
 * Fill in the measures of a multinomial model.  As in scikit-learn, each is a plain mean over the
 * classes that occur or are predicted, with 0/0 taken as 0.
 */
static void
measure_macro_averages(const LogisticTally *tally, LogisticEvaluation *evaluation)
{
	double precision = 0, recall = 0, f1 = 0;
	int present = 0;

	for (int k = 0; k < tally->nclasses; k++)
	{
		ClassCounts counts = count_class(tally, k);

		present += counts.actual + counts.predicted > 0;
		if (counts.hits == 0)
			continue;
		precision += ratio(counts.hits, counts.predicted);
		recall += ratio(counts.hits, counts.actual);
		f1 += f1_of(counts);
	}
	evaluation->precision = ratio(precision, present);
	evaluation->recall = ratio(recall, present);
	evaluation->f1 = ratio(f1, present);
	evaluation->auc = NAN;
}

static ArrayType *
confusion_array(const LogisticTally *tally)
{
	int shape[2] = {tally->nclasses, tally->nclasses};
	int lower_bounds[2] = {1, 1};
	Datum *counts = palloc((Size) shape[0] * shape[1] * sizeof(Datum));

	for (int i = 0; i < shape[0] * shape[1]; i++)
		counts[i] = Int64GetDatum((int64) tally->confusion[i]);
	return construct_md_array(counts, NULL, 2, shape, lower_bounds, INT8OID, sizeof(int64),
							  FLOAT8PASSBYVAL, TYPALIGN_DOUBLE);
}

/*
 * Return the measures of the rows so far, whose counts are "totals".  The arrays are allocated in
 * the current memory context.
 */
LogisticEvaluation
logistic_tally_evaluate(LogisticTally *tally, RowTotals totals)
{
	LogisticEvaluation evaluation = {
		.n = totals.n,
		.n_skipped = totals.n_skipped,
		.log_loss = mean_of_sum(tally->log_loss, totals.weight),
		.brier = mean_of_sum(tally->squared_error, totals.weight),
		.true_positives = NO_COUNT,
		.false_positives = NO_COUNT,
		.true_negatives = NO_COUNT,
		.false_negatives = NO_COUNT,
		.classes = DatumGetArrayTypeP(texts_to_array(tally->classes, tally->nclasses)),
		.confusion = totals.weights_are_counts ? confusion_array(tally) : NULL};
	double hits = 0, all = 0;

	/*
	 * Divide by the sum of the confusion matrix and not by totals.weight, which is rounded
	 * differently.  Then the accuracy is exactly 1 if every row is right.
	 */
	for (int k = 0; k < tally->nclasses; k++)
	{
		ClassCounts counts = count_class(tally, k);

		hits += counts.hits;
		all += counts.actual;
	}
	evaluation.accuracy = ratio(hits, all);
	if (tally->scores_each_class)
		measure_macro_averages(tally, &evaluation);
	else
		measure_positive_class(tally, totals.weights_are_counts, &evaluation);
	return evaluation;
}
