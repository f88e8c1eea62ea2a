/*
 * scorer.h
 *	  Applying a model to a row.
 *
 * A row fills a fixed sequence of "slots": the values of the effects that have no categories, in
 * order, and then those of the others.  A score is the sum of each slot's value times its weight,
 * which for the latter depends on the row's levels.
 *
 * Indexes and generated columns rely on a score having the same bits everywhere, so the order of
 * that sum is fixed.  Slot i goes to lane i % SCORE_LANES; the lanes are added as
 * ((0 + 4) + (2 + 6)) + ((1 + 5) + (3 + 7)); then comes the intercept, then the offsets' sum.
 */
#ifndef PGFIT_SCORER_H
#define PGFIT_SCORER_H

#include "transform/dictionary.h"
#include "model/model.h"

#define SCORE_LANES 8

/* In place of a level: all of them, each by its share of the training rows. */
#define LEVEL_AVERAGE (-1)

/* The argument that a call site scores. */
typedef enum InputForm
{
	INPUT_ARRAY,
	INPUT_ROW,
	INPUT_JSON,
	INPUT_TEXT /* an array or JSON literal, whichever the model takes */
} InputForm;

typedef struct Input
{
	InputForm form;
	Column column;
	bool with_label;			 /* read the label too, as evaluation does */
	bool with_weight;			 /* likewise the model's weight, if the input has that column */
	MemoryContext query_context; /* holds the decoded models */
} Input;

typedef struct Scorer
{
	const Model *model;
	const Input *input;
	bool can_score;		/* false if every score is NULL */
	bool takes_float8s; /* the input is a float8[], and its elements are the slots */

	/* The row last read. */
	Reader *reader;
	int *levels; /* by predictor */
	const double *values;

	int nnumbers; /* the slots whose weights never change */
	int nslots;
	double *weights;		/* by score, then slot */
	double *intercepts;		/* by score */
	double **level_weights; /* for main effects: by categorical effect, level, then score */
	double *buffer;
	double *probabilities;

	Dictionary *dictionary;
	Spelling **spellings;
	int spelling_limit;
} Scorer;

extern Input *input_describe(Oid type, MemoryContext query_context);
extern Scorer *scorer_create(const Model *model, const Input *input, const Scorer *sibling);
extern bool scorer_read(Scorer *scorer, Datum x);
extern double scorer_score(const Scorer *scorer, int score);
extern const double *scorer_probabilities(Scorer *scorer);
extern double scorer_positive_probability(const Scorer *scorer);
extern int scorer_find_spelling(Scorer *scorer, int v, const char **spelling);
extern int scorer_classify(Scorer *scorer, double threshold);
extern int scorer_find_class(Scorer *scorer);
extern void scorer_read_label(Scorer *scorer, Datum value, const Column *column);
extern void scorer_term_values(const Scorer *scorer, double *by_term);

extern double cell_weight(const Model *model, int score, int effect, int *levels, int element);

#endif
