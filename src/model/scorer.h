/*
 * scorer.h
 *	  Applying a model to a row.
 *
 * A score is the sum of each of the row's values, as encode/terms.h defines them, times a
 * multiplier.  The multiplier is the coefficient of the value's term.  In an effect that has
 * categories, the row's levels decide which term that is.  A smooth effect has one value, 1, whose
 * multiplier is the height of its curve, or the coefficient of its level or cell.  A set also has
 * the one value 1, and its multiplier is the sum of the coefficients of its levels, added in the
 * order of their terms.
 *
 * Indexes and generated columns rely on a score having the same bits everywhere, so the order of
 * the sum is fixed.  Value i goes to subtotal i % SUBTOTALS.  The subtotals are added as
 * ((0 + 4) + (2 + 6)) + ((1 + 5) + (3 + 7)); then comes the intercept, and then the offsets' sum.
 */
#ifndef PGFIT_SCORER_H
#define PGFIT_SCORER_H

#include "formula/counts.h"
#include "model/input.h"
#include "model/model.h"

/*
 * Independent subtotals let the processor overlap additions.  Changing their number would change
 * the bits of stored scores.
 */
#define SUBTOTALS 8

/*
 * A model that is ready to score one form of input.  scorer_read() takes a row, and the other
 * functions then report on that row until the next is read.
 */
typedef struct Scorer
{
	const Model *model;
	const Formula *formula;
	const Input *input;
	bool can_score;		/* false if every score is NULL */
	bool takes_float8s; /* the input is a float8[] whose elements are the row's values */

	/* The row last read.  Sibling scorers share the coder and its reader; see scorer_create(). */
	Coder *coder;
	Reader *reader;		  /* a copy of coder->reader */
	const double *values; /* points to "buffer", into the reader, or into the input */

	int nvalues;
	int nnumbers;				/* how many values, at the start, involve no category */
	double *multipliers;		/* by score, then value; those past nnumbers are set per row */
	double *intercepts;			/* by score */
	double **level_multipliers; /* for effects that are one category: by effect, level, score */
	double *buffer;				/* room for values that have to be computed */
	double *probabilities;		/* by class */

	/* The input has the columns in cbind().  The reader's label is then the proportion of these. */
	bool reads_counts;
	Counts counts;
} Scorer;

typedef struct TermValue
{
	int term;
	double value;
} TermValue;

/* A row of the design matrix.  The terms that are not listed are 0. */
typedef struct RowTerms
{
	int count;
	TermValue *items;
} RowTerms;

/* In scorer.c. */
extern Scorer *scorer_create(const Model *model, const Input *input, const Scorer *sibling);
extern bool scorer_read(Scorer *scorer, Datum x);
extern double scorer_score(const Scorer *scorer, int score);
extern double scorer_score_before_offsets(const Scorer *scorer, int score);
extern double cell_coefficient(const Model *model, int score, int effect, int *levels, int value);

/* In row_terms.c. */
extern RowTerms scorer_terms(const Scorer *scorer);
extern RowTerms scorer_spread_terms(const Scorer *scorer, double *by_term);
extern void scorer_term_values(const Scorer *scorer, double *by_term);

/* In classes.c. */
extern const double *scorer_probabilities(Scorer *scorer);
extern double scorer_positive_probability(const Scorer *scorer);
extern int scorer_classify(Scorer *scorer, double threshold);
extern int scorer_find_class(Scorer *scorer);
extern void refuse_mistaken_class(const Model *model, const char *argument);
extern void scorer_read_label(Scorer *scorer, Datum value, const Column *column);

/* Return a term's coefficient in one score, or 0 if the term is aliased. */
static inline double
term_coefficient(const Model *model, int score, int term)
{
	double value = model->coef[(Size) score * model->design.nterms + term];

	return isnan(value) ? 0 : value;
}

/* The predicted mean of the response for the row last read.  The model must have one score. */
static inline double
scorer_mean(const Scorer *scorer)
{
	return family_mean(model_family(scorer->model), scorer_score(scorer, 0));
}

#endif
