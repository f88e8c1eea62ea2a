/*
 * encoder.h
 *	  One group's training rows, as vectors over features.
 *
 * Levels arrive in any order, so features are numbered as they are met: first the values of the
 * effects that have no categories, then a run for each cell.  Only ordering_settle() decides which
 * term, if any, each feature is.
 */
#ifndef PGFIT_ENCODER_H
#define PGFIT_ENCODER_H

#include "encode/design.h"
#include "transform/dictionary.h"
#include "solve/block.h"

typedef struct Cell
{
	int effect;
	int first_feature;
	int codes[FLEXIBLE_ARRAY_MEMBER]; /* of the effect's categorical variables */
} Cell;

typedef struct Encoder
{
	Design seen; /* only its counts */
	Dictionary dictionary;
	const Variable *last_grown; /* the one that last gained a spelling, to blame for the size */
	Spelling *binary_labels[2]; /* the spellings 0 and 1, to save looking them up */

	int nnumbers;
	int nfeatures; /* 0 until the numbers have been counted */
	List *cells;
} Encoder;

extern void encoder_init(Encoder *encoder, const Spec *spec, MemoryContext context);
extern void encoder_look_up(Encoder *encoder, Reader *reader, Spelling **spellings);
extern void encoder_admit(Encoder *encoder, const Reader *reader, Spelling **spellings,
						  double weight);
extern void encoder_encode(Encoder *encoder, const Reader *reader, Spelling *const *spellings,
						   Row *row);

extern void encoder_set_width(Encoder *encoder, int variable, int width);
extern Spelling *encoder_add_spelling(Encoder *encoder, int variable, const Category *category,
									  const char *spelling, double order);
extern void encoder_count_numbers(Encoder *encoder);
extern int encoder_cell_feature(Encoder *encoder, int effect, const int *codes);
extern void encoder_check_text(const Encoder *encoder, int variable);

#endif
