/*
 * encoder.h
 *	  One group's training rows, as vectors over features.
 *
 * A row must be stored long before all the levels are known, and so before its terms have numbers.
 * It is stored over "features" instead, which are numbered as they are met: first the values of the
 * effects that have no categories, then a run for each cell.  Only ordering_settle() decides which
 * term, if any, each feature is.
 *
 * If a transform must see all the rows, they are encoded afresh for each fit, by a fork of the
 * encoder that learned from them.  Smooth effects occur only there.  Their terms are known by then,
 * and each has a feature.
 */
#ifndef PGFIT_ENCODER_H
#define PGFIT_ENCODER_H

#include "encode/design.h"
#include "solve/data/block.h"

/* A cell that has occurred in some row.  terms.h explains cells. */
typedef struct Cell
{
	int effect;
	int first_feature;
	int codes[FLEXIBLE_ARRAY_MEMBER]; /* the dictionary's, for the effect's categories */
} Cell;

typedef struct Encoder
{
	Design seen; /* what is learned so far; "learned" has an element for the label too */
	Dictionary dictionary;
	const Variable *last_grown; /* the category to name if the dictionary is too large */
	Spelling *binary_labels[2]; /* the spellings 0 and 1 of the label, to save looking them up */

	int nnumbers;		  /* how many features the effects without categories have */
	int nfeatures;		  /* 0 until encoder_count_numbers() */
	double most_features; /* a limit that is known to hold; it may rise as levels are learned */
	int ncells;
	StringInfoData
		cells; /* each Cell in turn, in order of first_feature; see encoder_next_cell() */

	/* These are NULL except in a fork. */
	Dictionary *cell_index; /* takes the place of "dictionary" for finding cells */
	int *feature_shifts;	/* by smooth effect, what to add to a term to get its feature */
} Encoder;

/*
 * Point a coder at this group's dictionary and at what it has learned.  One coder serves many
 * groups, so do this before passing it to the functions below.
 */
static inline void
encoder_attach(Encoder *encoder, Coder *coder)
{
	coder->variables = encoder->seen.spec->formula.variables;
	coder->options = &encoder->seen.spec->options;
	coder->learned = encoder->seen.learned;
	coder->dictionary = &encoder->dictionary;
}

/* Return the encoder's cell after this one, or its first after NULL; or NULL after the last. */
static inline const Cell *
encoder_next_cell(const Encoder *encoder, const Cell *cell)
{
	const char *next = encoder->cells.data;

	if (cell)
		next = (const char *) (cell->codes +
							   encoder->seen.spec->formula.effects[cell->effect].ncategorical);
	return next && next < encoder->cells.data + encoder->cells.len ? (const Cell *) next : NULL;
}

extern Encoder *encoder_create(const Spec *spec, MemoryContext context);
extern void encoder_look_up(Encoder *encoder, Coder *coder);
extern void encoder_learn_label(Encoder *encoder, Coder *coder, double weight);
extern void encoder_check_growth(Encoder *encoder, Coder *coder);
extern void encoder_conclude(Encoder *encoder, Coder *coder);
extern Encoder *encoder_fork(const Encoder *encoder, Coder *coder);
extern Encoder *encoder_with_pairs(const Encoder *fork, const int (*variables)[2],
								   const Grid *grids, int count);

extern void encoder_count_numbers(Encoder *encoder);
extern int encoder_cell_feature(Encoder *encoder, int effect, const int *codes);
extern void encoder_encode(Encoder *encoder, const Coder *coder, Row *row);
extern void encoder_encode_levels(Encoder *encoder, Spelling **const *spellings, int count,
								  Feature *features);

#endif
