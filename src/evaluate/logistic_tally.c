/*
 * logistic_tally.c
 *	  Measuring how well a logistic or multinomial model classifies rows.
 *
 * The log loss is the weighted mean of -log(p), where p is the probability given to the row's
 * actual class.  The Brier score is the weighted mean of (1 - p)^2, to which a multinomial model
 * adds the squares of the other classes' probabilities.  Accuracy, precision, recall and F1 come
 * from the confusion matrix.
 *
 * A multinomial model's rows are added to those sums as they arrive.  The AUC of a model with one
 * score needs all the rows, so they are kept, and ranking.c computes the sums as well.
 */
#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "base/datums.h"
#include "evaluate/curve.h"
#include "evaluate/tally.h"

/* The confusion matrix has a cell for each pair of classes, and at this many it takes 32 MB. */
#define MAX_EVALUATED_CLASSES 2000

/* A probability within this of 1 has kept fewer than 13 digits of its distance from 1. */
#define NEARLY_CERTAIN 1e-3

/* What the models that are evaluated together must agree on. */
typedef struct ClassList
{
	int count;
	const char *const *names;
	bool scores_each; /* there is a score for each class, and no positive class */
	bool exact_text;  /* names that differ in case or in surrounding spaces are different */
} ClassList;

/* The weighted sums over all the rows. */
typedef struct ClassSums
{
	DD log_loss;
	DD squared_error;
	int nclasses;
	double *confusion;	  /* the rows' weight, by actual class, then predicted */
	double *confusion_lo; /* the rounding errors of those sums; NULL until a row has a weight */
} ClassSums;

struct LogisticTally
{
	ClassList classes; /* those of the first row's model; there are none before that */
	ClassSums sums;	   /* used if there is a score for each class */
	Ranking ranking;   /* used if not */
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
adopt_classes(LogisticTally *tally, ClassList classes)
{
	MemoryContext context = GetMemoryChunkContext(tally);
	Size count = classes.count;
	const char **names;

	if (count > MAX_EVALUATED_CLASSES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot evaluate a model with more than %d classes", MAX_EVALUATED_CLASSES),
				errhint("Compare logreg_classify() with the label instead."));
	names = MemoryContextAlloc(context, count * sizeof(char *));
	for (Size k = 0; k < count; k++)
		names[k] = MemoryContextStrdup(context, classes.names[k]);
	tally->classes = classes;
	tally->classes.names = names;
	if (classes.scores_each)
		tally->sums = (ClassSums){
			.nclasses = classes.count,
			.confusion = MemoryContextAllocZero(context, count * count * sizeof(double))};
}

static inline bool
same_class(const char *a, const char *b, bool exact_text)
{
	TextRules rules = {.exact = exact_text};

	return strcmp(a, b) == 0 || strcmp(level_key(a, &rules), level_key(b, &rules)) == 0;
}

/* Adopt these classes and rules if they are the first.  Otherwise they must be the tally's. */
static inline void
check_classes(LogisticTally *tally, ClassList classes, RankingRules rules)
{
	bool same;

	if (unlikely(tally->classes.count == 0))
	{
		adopt_classes(tally, classes);
		tally->ranking.rules = rules;
	}
	if (unlikely(rules.threshold != tally->ranking.rules.threshold))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"threshold\" must be the same for all rows of a group"),
				errhint("Add it to GROUP BY."));
	same =
		classes.count == tally->classes.count && classes.scores_each == tally->classes.scores_each;
	for (int k = 0; k < classes.count && same; k++)
		same = same_class(tally->classes.names[k], classes.names[k], classes.exact_text);
	if (!same)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("models that are evaluated together must have the same classes"),
				errhint("Use GROUP BY to evaluate each model apart."));
}

/* A model that saw one class in training is certain of its prediction. */
static inline double
log_odds(const Scorer *scorer)
{
	double score = scorer_score(scorer, 0);

	if (scorer->model->status == FIT_ONE_CLASS)
		return scorer->model->certainty > 0 ? INFINITY : -INFINITY;
	return score;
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

static pg_noinline void
expect_weights(ClassSums *sums)
{
	sums->confusion_lo =
		MemoryContextAllocZero(GetMemoryChunkContext(sums->confusion),
							   (Size) sums->nclasses * sums->nclasses * sizeof(double));
}

static inline void
add_to_confusion(ClassSums *sums, int cell, double weight)
{
	if (sums->confusion_lo)
		sums->confusion_lo[cell] += dd_sum(sums->confusion[cell], weight).lo;
	sums->confusion[cell] += weight;
}

static double
confusion_weight(const ClassSums *sums, int actual, int predicted)
{
	int cell = actual * sums->nclasses + predicted;

	return sums->confusion[cell] + (sums->confusion_lo ? sums->confusion_lo[cell] : 0);
}

static void
add_to_sums(ClassSums *sums, Scorer *scorer, int actual, double weight)
{
	Outcome outcome = multinomial_outcome(scorer, actual);

	if (unlikely(scorer->reader->has_weight && !sums->confusion_lo))
		expect_weights(sums);
	add_to_confusion(sums, actual * sums->nclasses + outcome.predicted, weight);
	accumulate(&sums->log_loss, weight * outcome.log_loss);
	accumulate(&sums->squared_error, weight * outcome.squared_error);
}

/*
 * Add the row that the scorer has read, whose label is class number "actual" and whose weight is
 * above 0.  It is an error if the model's classes or the threshold differ from those of earlier
 * rows.
 */
void
logistic_tally_add(LogisticTally *tally, Scorer *scorer, int actual, double weight,
				   double threshold)
{
	const Model *model = scorer->model;

	Assert(actual >= 0 && actual < model->nclasses && weight > 0);
	check_classes(tally,
				  (ClassList){model->nclasses, model->classes,
							  family_scores_each_class(model_family(model)),
							  model_options(model)->text.exact},
				  (RankingRules){.threshold = threshold});
	if (tally->classes.scores_each)
		add_to_sums(&tally->sums, scorer, actual, weight);
	else
		ranking_add(&tally->ranking, log_odds(scorer), actual == model->nclasses - 1, weight);
}

/* Add a row that no model scored.  Its probability must be from 0 to 1. */
void
logistic_tally_add_probability(LogisticTally *tally, bool positive, double probability)
{
	static const char *const names[] = {"false", "true"};

	if (unlikely(tally->classes.count == 0))
		check_classes(tally, (ClassList){.count = 2, .names = names},
					  (RankingRules){DEFAULT_THRESHOLD, true});
	ranking_add(&tally->ranking, probability, positive, 1);
}

static void
send_sums(const ClassSums *sums, ParcelWriter *parcel)
{
	Size size = (Size) sums->nclasses * sums->nclasses * sizeof(double);

	parcel_put(parcel, sums, sizeof(ClassSums));
	parcel_put(parcel, sums->confusion, size);
	if (sums->confusion_lo)
		parcel_put(parcel, sums->confusion_lo, size);
}

static void
merge_sums(ClassSums *sums, ParcelReader *parcel)
{
	int ncells = sums->nclasses * sums->nclasses;
	ClassSums other; /* its pointers are the sender's, and show only which arrays follow */
	double value;

	parcel_get(parcel, &other, sizeof(other));
	Assert(other.nclasses == sums->nclasses);
	accumulate_sum(&sums->log_loss, other.log_loss);
	accumulate_sum(&sums->squared_error, other.squared_error);
	if (other.confusion_lo && !sums->confusion_lo)
		expect_weights(sums);
	for (int cell = 0; cell < ncells; cell++)
	{
		parcel_get(parcel, &value, sizeof(value));
		add_to_confusion(sums, cell, value);
	}
	for (int cell = 0; other.confusion_lo && cell < ncells; cell++)
	{
		parcel_get(parcel, &value, sizeof(value));
		sums->confusion_lo[cell] += value;
	}
}

/* Write the tally to a parcel, for logistic_tally_merge(). */
void
logistic_tally_send(LogisticTally *tally, ParcelWriter *parcel)
{
	parcel_put(parcel, &tally->classes, sizeof(ClassList));
	if (tally->classes.count == 0)
		return;
	for (int k = 0; k < tally->classes.count; k++)
		parcel_put_text(parcel, tally->classes.names[k]);
	parcel_put(parcel, &tally->ranking.rules, sizeof(RankingRules));
	if (tally->classes.scores_each)
		send_sums(&tally->sums, parcel);
	else
		ranking_send(&tally->ranking, parcel);
}

/*
 * Add the rows of the tally that logistic_tally_send() wrote.  It is an error if its classes differ
 * from this tally's.
 */
void
logistic_tally_merge(LogisticTally *tally, ParcelReader *parcel)
{
	ClassList classes;
	RankingRules rules;
	const char **names;

	parcel_get(parcel, &classes, sizeof(classes));
	if (classes.count == 0)
		return;
	classes.names = names = palloc(classes.count * sizeof(char *));
	for (int k = 0; k < classes.count; k++)
		names[k] = parcel_get_text(parcel);
	parcel_get(parcel, &rules, sizeof(rules));
	check_classes(tally, classes, rules);
	if (classes.scores_each)
		merge_sums(&tally->sums, parcel);
	else
		ranking_merge(&tally->ranking, parcel);
}

static ClassCounts
count_class(const ClassSums *sums, int class)
{
	ClassCounts counts = {.hits = confusion_weight(sums, class, class)};

	for (int other = 0; other < sums->nclasses; other++)
	{
		counts.actual += confusion_weight(sums, class, other);
		counts.predicted += confusion_weight(sums, other, class);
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
measure_positive_class(const ClassSums *sums, bool weights_are_counts,
					   LogisticEvaluation *evaluation)
{
	ClassCounts positive =
		sums->nclasses > 0 ? count_class(sums, sums->nclasses - 1) : (ClassCounts){0};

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
}

/*
 * Fill in the measures of a multinomial model.  As in scikit-learn, each is a plain mean over the
 * classes that occur or are predicted, with 0/0 taken as 0.
 */
static void
measure_macro_averages(const ClassSums *sums, LogisticEvaluation *evaluation)
{
	double precision = 0, recall = 0, f1 = 0;
	int present = 0;

	for (int k = 0; k < sums->nclasses; k++)
	{
		ClassCounts counts = count_class(sums, k);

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
}

static ArrayType *
confusion_array(const ClassSums *sums)
{
	int shape[2] = {sums->nclasses, sums->nclasses};
	int lower_bounds[2] = {1, 1};
	Datum *counts = palloc((Size) shape[0] * shape[1] * sizeof(Datum));

	for (int i = 0; i < shape[0] * shape[1]; i++)
		counts[i] = Int64GetDatum((int64) sums->confusion[i]);
	return construct_md_array(counts, NULL, 2, shape, lower_bounds, INT8OID, sizeof(int64),
							  FLOAT8PASSBYVAL, TYPALIGN_DOUBLE);
}

/* The measures that need only the sums. */
static LogisticEvaluation
measure_sums(const ClassSums *sums, const ClassList *classes, RowTotals totals)
{
	LogisticEvaluation evaluation = {
		.n = totals.n,
		.n_skipped = totals.n_skipped,
		.log_loss = mean_of_sum(sums->log_loss, totals.weight),
		.brier = mean_of_sum(sums->squared_error, totals.weight),
		.auc = NAN,
		.true_positives = NO_COUNT,
		.false_positives = NO_COUNT,
		.true_negatives = NO_COUNT,
		.false_negatives = NO_COUNT,
		.classes = DatumGetArrayTypeP(texts_to_array(classes->names, classes->count)),
		.confusion = totals.weights_are_counts ? confusion_array(sums) : NULL};
	double hits = 0, all = 0;

	/*
	 * Divide by the sum of the confusion matrix and not by totals.weight, which is rounded
	 * differently.  Then the accuracy is exactly 1 if every row is right.
	 */
	for (int k = 0; k < sums->nclasses; k++)
	{
		ClassCounts counts = count_class(sums, k);

		hits += counts.hits;
		all += counts.actual;
	}
	evaluation.accuracy = ratio(hits, all);
	if (classes->scores_each)
		measure_macro_averages(sums, &evaluation);
	else
		measure_positive_class(sums, totals.weights_are_counts, &evaluation);
	return evaluation;
}

static LogisticEvaluation
measure_ranking(Ranking *ranking, const ClassList *classes, RowTotals totals)
{
	int positive = Max(classes->count - 1, 0);
	double confusion[4] = {0};
	ClassSums sums = {.nclasses = classes->count, .confusion = confusion};
	RankingSummary summary;
	LogisticEvaluation evaluation;

	Assert(classes->count <= 2);
	ranking_summarize(ranking, &summary);
	sums.log_loss = summary.log_loss;
	sums.squared_error = summary.squared_error;

	/* If the model knows only one class, all four cells are the same one. */
	for (int actual = 0; actual < 2; actual++)
	{
		for (int predicted = 0; predicted < 2; predicted++)
			confusion[(actual * sums.nclasses + predicted) * positive] +=
				accumulated(summary.confusion[actual][predicted]);
	}
	evaluation = measure_sums(&sums, classes, totals);
	evaluation.auc = summary.auc;
	evaluation.curve =
		curve_write(summary.bands, summary.nbands, summary.metrics, totals.weights_are_counts);
	return evaluation;
}

/*
 * Return the measures of the rows so far, whose counts are "totals".  The arrays are allocated in
 * the current memory context.
 */
LogisticEvaluation
logistic_tally_evaluate(LogisticTally *tally, RowTotals totals)
{
	return tally->classes.scores_each ? measure_sums(&tally->sums, &tally->classes, totals)
									  : measure_ranking(&tally->ranking, &tally->classes, totals);
}
