/*
 * logistic_tally.c
 *	  Measuring how well a logistic or multinomial model classifies rows.
 */
#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "model/datums.h"
#include "model/sigmoid.h"
#include "report/ranking.h"
#include "report/tally.h"

/* The confusion matrix grows with the square of this. */
#define MAX_EVALUATED_CLASSES 2000

struct LogisticTally
{
	int64 n;
	DD log_loss;
	DD squared_error;
	Ranking ranking; /* empty if multinomial */

	/* Taken from the first model that scores a row. */
	bool multinomial;
	int nclasses;
	const char **classes;
	int64 *confusion; /* by actual class, then predicted */
};

/* One row's part in the totals. */
typedef struct Outcome
{
	int predicted;
	double log_loss;
	double squared_error;
} Outcome;

/* One class against all the others. */
typedef struct ClassCounts
{
	int64 hits;
	int64 actual;
	int64 predicted;
} ClassCounts;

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
	tally->multinomial = model_family(model) == FAMILY_MULTINOMIAL;
	tally->nclasses = model->nclasses;
	tally->confusion = MemoryContextAllocZero(context, count * count * sizeof(int64));
	tally->classes = MemoryContextAlloc(context, count * sizeof(char *));
	for (Size k = 0; k < count; k++)
		tally->classes[k] = MemoryContextStrdup(context, model->classes[k]);
}

static inline bool
same_class(const char *a, const char *b, const TextRules *rules)
{
	return strcmp(a, b) == 0 || strcmp(level_key(a, rules), level_key(b, rules)) == 0;
}

static inline void
check_classes(const LogisticTally *tally, const Model *model)
{
	bool same = model->nclasses == tally->nclasses &&
				(model_family(model) == FAMILY_MULTINOMIAL) == tally->multinomial;

	for (int k = 0; k < tally->nclasses && same; k++)
		same = same_class(tally->classes[k], model->classes[k], &model_options(model)->text);
	if (!same)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("models that are evaluated together must have the same classes"),
				errhint("Use GROUP BY to evaluate each model apart."));
}

/* The loss comes from the score, since the probability soon rounds to 0 or 1. */
static inline Outcome
binary_outcome(LogisticTally *tally, const Scorer *scorer, int actual)
{
	const Model *model = scorer->model;
	bool positive = actual == model->nclasses - 1;
	double score = scorer_score(scorer, 0);
	double probability, against, error;

	if (model->status == FIT_ONE_CLASS)
		score = model->certainty > 0 ? INFINITY : -INFINITY;
	probability = sigmoid(score);
	against = positive ? -score : score;
	error = sigmoid(against);

	ranking_add(&tally->ranking, probability, positive);
	return (Outcome){.predicted = probability >= 0.5 ? model->nclasses - 1 : 0,
					 .log_loss = Max(against, 0) + log1p(portable_exp(-fabs(score))),
					 .squared_error = error * error};
}

static Outcome
multinomial_outcome(Scorer *scorer, int actual)
{
	const double *probabilities = scorer_probabilities(scorer);
	Outcome outcome = {0};

	for (int k = 0; k < scorer->model->nclasses; k++)
	{
		double error = probabilities[k] - (k == actual);

		outcome.squared_error += error * error;
		if (probabilities[k] > probabilities[outcome.predicted])
			outcome.predicted = k;
	}
	if (probabilities[actual] >= DBL_MIN)
		outcome.log_loss = -log(probabilities[actual]);
	else
		outcome.log_loss = scorer_score(scorer, outcome.predicted) - scorer_score(scorer, actual) -
						   log(probabilities[outcome.predicted]);
	return outcome;
}

bool
logistic_tally_add(LogisticTally *tally, Scorer *scorer)
{
	int actual = scorer_find_class(scorer);
	Outcome outcome;

	if (actual < 0)
		return false;
	if (unlikely(tally->n == 0))
		adopt_classes(tally, scorer->model);
	check_classes(tally, scorer->model);

	outcome = tally->multinomial ? multinomial_outcome(scorer, actual)
								 : binary_outcome(tally, scorer, actual);
	tally->n++;
	tally->confusion[actual * tally->nclasses + outcome.predicted]++;
	tally->log_loss = dd_add(tally->log_loss, dd_from(outcome.log_loss));
	tally->squared_error = dd_add(tally->squared_error, dd_from(outcome.squared_error));
	return true;
}

static ClassCounts
count_class(const LogisticTally *tally, int class)
{
	ClassCounts counts = {.hits = tally->confusion[class * tally->nclasses + class]};

	for (int other = 0; other < tally->nclasses; other++)
	{
		counts.actual += tally->confusion[class * tally->nclasses + other];
		counts.predicted += tally->confusion[other * tally->nclasses + class];
	}
	return counts;
}

static double
f1_of(ClassCounts counts)
{
	return ratio(2 * counts.hits, counts.actual + counts.predicted);
}

static void
measure_positive_class(LogisticTally *tally, LogisticEvaluation *evaluation)
{
	ClassCounts positive =
		tally->n > 0 ? count_class(tally, tally->nclasses - 1) : (ClassCounts){0};
	RankingSummary summary;

	evaluation->precision = ratio(positive.hits, positive.predicted);
	evaluation->recall = ratio(positive.hits, positive.actual);
	evaluation->f1 = f1_of(positive);
	evaluation->true_positives = positive.hits;
	evaluation->false_positives = positive.predicted - positive.hits;
	evaluation->false_negatives = positive.actual - positive.hits;
	evaluation->true_negatives = tally->n - positive.actual - evaluation->false_positives;

	ranking_summarize(&tally->ranking, &summary);
	evaluation->auc = summary.auc;
	evaluation->curve = records_to_array(summary.bands, sizeof(Band), summary.nbands);
}

/* As in scikit-learn: over the classes that occur or are predicted, with 0/0 taken as 0. */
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
	evaluation->true_positives = evaluation->false_positives = NO_COUNT;
	evaluation->true_negatives = evaluation->false_negatives = NO_COUNT;
}

static ArrayType *
confusion_array(const LogisticTally *tally)
{
	int shape[2] = {tally->nclasses, tally->nclasses};
	int lower_bounds[2] = {1, 1};
	Datum *counts = palloc((Size) shape[0] * shape[1] * sizeof(Datum));

	for (int i = 0; i < shape[0] * shape[1]; i++)
		counts[i] = Int64GetDatum(tally->confusion[i]);
	return construct_md_array(counts, NULL, 2, shape, lower_bounds, INT8OID, sizeof(int64),
							  FLOAT8PASSBYVAL, TYPALIGN_DOUBLE);
}

LogisticEvaluation
logistic_tally_evaluate(LogisticTally *tally, int64 n_skipped)
{
	LogisticEvaluation evaluation = {
		.n = tally->n,
		.n_skipped = n_skipped,
		.log_loss = mean_of_sum(tally->log_loss, tally->n),
		.brier = mean_of_sum(tally->squared_error, tally->n),
		.classes = DatumGetArrayTypeP(texts_to_array(tally->classes, tally->nclasses)),
		.confusion = confusion_array(tally)};
	int64 hits = 0;

	for (int k = 0; k < tally->nclasses; k++)
		hits += count_class(tally, k).hits;
	evaluation.accuracy = ratio(hits, tally->n);
	if (tally->multinomial)
		measure_macro_averages(tally, &evaluation);
	else
		measure_positive_class(tally, &evaluation);
	return evaluation;
}
