/*
 * encoder.c
 *	  One group's training rows, as vectors over features.
 */
#include "postgres.h"

#include "base/settings.h"
#include "encode/encoder.h"
#include "encode/labels.h"
#include "encode/limits.h"
#include "encode/redesign.h"
#include "encode/smooth.h"
#include "encode/terms.h"
#include "solve/linalg/kernels.h"
#include "transform/categories.h"

/*
 * Features need a limit of their own, since the cells of reference levels are features but not
 * terms, and cross-products grow with the square of the number of features.  The limit is twice
 * pgfit.max_terms, but at least this many, besides the terms that need no square matrix.
 */
#define LEAST_FEATURE_LIMIT 4096

/* The first room for cells.  A StringInfo's usual kilobyte is a lot for each of many groups. */
#define LEAST_CELL_BYTES 128

/* The row being encoded.  Only the pages of these that are touched take memory. */
static double numbers[MAX_TERMS_LIMIT + 1];
static double entry_values[MAX_ROW_VALUES];
static Feature valued_features[MAX_ROW_VALUES];
static Feature one_features[MAX_ROW_VALUES];

/*
 * Create an encoder that has seen no rows.  It and all that it learns are allocated in "context".
 * The spec is not copied, and must last as long.
 */
Encoder *
encoder_create(const Spec *spec, MemoryContext context)
{
	const Formula *formula = &spec->formula;
	Encoder *encoder = MemoryContextAllocZero(context, sizeof(Encoder));

	encoder->seen.spec = spec;
	encoder->seen.learned =
		MemoryContextAllocZero(context, (formula->ninputs + 1) * sizeof(Learned));
	for (int v = 0; v < formula->npredictors; v++)
		encoder->seen.learned[v].width = formula->variables[v].kind == KIND_ARRAY ? 0 : 1;
	dictionary_init(&encoder->dictionary, formula->variables, formula->ninputs + 1,
					&spec->options.text, context);
	return encoder;
}

/*
 * Find the spellings of the row's categories and label.  This also marks text that means a missing
 * value, so only afterwards is reader->missing complete.
 */
void
encoder_look_up(Encoder *encoder, Coder *coder)
{
	const Formula *formula = &encoder->seen.spec->formula;
	int label = formula->ninputs;
	const Category *class = &coder->reader->categories[label];

	dictionary_look_up_all(&encoder->dictionary, coder->reader, formula->categorical,
						   formula->ncategorical, coder->spellings);
	if (!formula->variables[label].categorical)
		return;
	coder->spellings[label] =
		category_is_binary(class) ? encoder->binary_labels[class->integer] : NULL;
	if (!coder->spellings[label])
		coder->spellings[label] = dictionary_look_up(&encoder->dictionary, coder->reader, label);
}

/*
 * Count the row for its class, adding the class if it is new.  This does nothing if the label is
 * not a category.  A label that is a number with a fraction is an error.
 */
void
encoder_learn_label(Encoder *encoder, Coder *coder, double weight)
{
	int label = encoder->seen.spec->formula.ninputs;
	const Category *class = &coder->reader->categories[label];

	if (!coder->variables[label].categorical)
		return;
	if (unlikely(class->form == CATEGORY_REAL))
		report_fractional_class(&coder->variables[label], class->real);
	category_learn(coder, label, weight);
	if (category_is_binary(class))
		encoder->binary_labels[class->integer] = coder->spellings[label];
}

/*
 * Check the limits on the model's size after learning has set coder->grown, and clear that.  It is
 * an error if a limit has been passed.
 */
void
encoder_check_growth(Encoder *encoder, Coder *coder)
{
	const Variable *grown = coder->grown;

	Assert(grown != NULL);
	coder->grown = NULL;
	if (grown->categorical)
		encoder->last_grown = grown;
	check_limits(&encoder->seen, &encoder->dictionary);
}

/*
 * Attach the coder to a copy of what has been learned, in the current memory context, and have each
 * transform conclude it.  The encoder can go on learning.
 */
void
encoder_conclude(Encoder *encoder, Coder *coder)
{
	const Formula *formula = &encoder->seen.spec->formula;
	Size bytes = (formula->ninputs + 1) * sizeof(Learned);
	ListCell *cell;

	encoder_attach(encoder, coder);
	coder->learned = memcpy(palloc(bytes), coder->learned, bytes);
	foreach (cell, formula->steps)
	{
		const Step *step = lfirst(cell);

		if (step->transform->conclude)
			step->transform->conclude(coder, step);
	}
}

/* Give features to the terms of a fork's smooth effects, from this effect on. */
static void
add_smooth_features(Encoder *fork, int first_effect)
{
	const Design *design = &fork->seen;

	for (int e = first_effect; e < design->spec->formula.neffects; e++)
	{
		if (!design->spec->formula.effects[e].smooth)
			continue;
		fork->feature_shifts[e] = fork->nfeatures - design->first_term[e];
		fork->nfeatures += design->first_term[e + 1] - design->first_term[e];
	}
}

/*
 * Return an encoder for the rows that another has learned from, and attach the coder to it.  The
 * coder must hold what was learned, concluded and surveyed.  Too many terms are an error.
 *
 * The fork is in the current memory context, and numbers its features by itself.  It shares the
 * original's levels, so it must be done with before the original learns more or is forked again.
 */
Encoder *
encoder_fork(const Encoder *encoder, Coder *coder)
{
	const Formula *formula = &encoder->seen.spec->formula;
	Encoder *fork = memcpy(palloc(sizeof(Encoder)), encoder, sizeof(Encoder));
	ListCell *cell;

	Assert(formula->needs_all_rows && encoder->nfeatures == 0);
	fork->seen.learned = coder->learned;
	grids_choose(&fork->seen);
	encoder_count_numbers(fork);
	terms_lay_out(&fork->seen);
	fork->feature_shifts = palloc0(formula->neffects * sizeof(int));
	add_smooth_features(fork, 0);

	fork->cell_index = palloc(sizeof(Dictionary));
	dictionary_init(fork->cell_index, NULL, 0, NULL, CurrentMemoryContext);
	for (int v = 0; v < formula->npredictors; v++)
	{
		foreach (cell, fork->dictionary.levels[v])
			((Level *) lfirst(cell))->feature = 0;
	}
	encoder_attach(fork, coder);
	return fork;
}

/*
 * Return a copy of a fork, in the current memory context, that has these pairs too.  Their features
 * follow all the others.  Too many terms are an error.
 */
Encoder *
encoder_with_pairs(const Encoder *fork, const int (*variables)[2], const Grid *grids, int count)
{
	int neffects = fork->seen.spec->formula.neffects;
	Encoder *copy = memcpy(palloc(sizeof(Encoder)), fork, sizeof(Encoder));

	copy->seen = design_with_pairs(&fork->seen, variables, grids, count);
	check_limits(&copy->seen, &copy->dictionary);
	terms_lay_out(&copy->seen);
	copy->feature_shifts = memcpy(palloc((neffects + count) * sizeof(int)), fork->feature_shifts,
								  neffects * sizeof(int));
	add_smooth_features(copy, neffects);
	return copy;
}

/*
 * Give the effects without categories their features, unless that has been done.  Call it once the
 * arrays' lengths are known, and before any row is encoded.  Too many terms are an error.
 */
void
encoder_count_numbers(Encoder *encoder)
{
	if (encoder->nfeatures > 0)
		return;
	check_limits(&encoder->seen, &encoder->dictionary);
	encoder->nnumbers =
		(int) terms_count_values(&encoder->seen, encoder->seen.spec->formula.nnumeric_effects);
	encoder->nfeatures = FIRST_STORED_FEATURE + encoder->nnumbers;
}

/* Give a new cell the next free features, and return the first. */
static int
add_cell(Encoder *encoder, Dictionary *index, int effect_number, const int *codes)
{
	const Effect *effect = &encoder->seen.spec->formula.effects[effect_number];
	double width = effect_width(&encoder->seen, effect);
	Cell cell = {effect_number, encoder->nfeatures};
	int old_length = encoder->cells.len;

	if (encoder->nfeatures + width > encoder->most_features)
		encoder->most_features = Max(2 * pgfit_max_terms, LEAST_FEATURE_LIMIT) +
								 terms_count(&encoder->seen) - terms_count_square(&encoder->seen);
	if (encoder->nfeatures + width > encoder->most_features)
		report_too_many_terms(&encoder->seen, &encoder->dictionary, true);
	if (!encoder->cells.data)
		encoder->cells =
			(StringInfoData){.data = MemoryContextAlloc(index->table.context, LEAST_CELL_BYTES),
							 .maxlen = LEAST_CELL_BYTES};
	appendBinaryStringInfo(&encoder->cells, (const char *) &cell, sizeof(Cell));
	appendBinaryStringInfo(&encoder->cells, (const char *) codes,
						   effect->ncategorical * (int) sizeof(int));
	index->table.bytes += encoder->cells.len - old_length;
	encoder->ncells++;
	encoder->nfeatures += (int) width;
	return cell.first_feature;
}

/*
 * Return the first feature of an effect's cell, given the codes of the effect's categories in
 * order.  A new cell gets the next free features, and it is an error if they run out.
 */
int
encoder_cell_feature(Encoder *encoder, int effect_number, const int *codes)
{
	const Effect *effect = &encoder->seen.spec->formula.effects[effect_number];
	Dictionary *index = encoder->cell_index ? encoder->cell_index : &encoder->dictionary;
	int *feature;

	Assert(encoder->nfeatures > 0);
	if (effect->order == 1)
		feature = &((Level *) list_nth(encoder->dictionary.levels[effect->variables[0]], codes[0]))
					   ->feature;
	else
		feature = dictionary_cell(index, effect_number, codes, effect->ncategorical);
	if (unlikely(*feature == 0))
		*feature = add_cell(encoder, index, effect_number, codes);
	return *feature;
}

/*
 * Raise an error if any value is NaN or too large to be squared safely.  The error names the column
 * that is out of range; if none is, the value must be an interaction's product.
 */
static void
check_values(const Reader *reader, const double *values, int count)
{
	if (likely(kernels->in_range(values, count)))
		return;
	reader_check_range(reader, LARGEST_MAGNITUDE);
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("an interaction's product has a magnitude above %g", LARGEST_MAGNITUDE),
			errhint("Rescale its columns."));
}

/* Add the entries of an interaction that has categories.  Zeros are left out. */
static void
encode_interaction(Encoder *encoder, const Coder *coder, int e, Entries *entries)
{
	const Effect *effect = &encoder->seen.spec->formula.effects[e];
	double *values = entry_values + entries->nvalued;
	int codes[MAX_ORDER];
	int ncodes = 0;
	int feature, count;

	for (int i = 0; i < effect->order; i++)
	{
		if (coder->variables[effect->variables[i]].categorical)
			codes[ncodes++] = coder->levels[effect->variables[i]];
	}
	feature = encoder_cell_feature(encoder, e, codes);
	count = effect_values(coder->reader, effect, values);
	check_values(coder->reader, values, count);
	for (int i = 0; i < count; i++)
	{
		if (values[i] == 1)
			one_features[entries->nones++] = (Feature) (feature + i);
		else if (values[i] != 0)
		{
			entry_values[entries->nvalued] = values[i];
			valued_features[entries->nvalued++] = (Feature) (feature + i);
		}
	}
}

/*
 * Return a level's feature in its category's main effect.  The Level holds that, which saves a
 * second hash lookup for each row.
 */
static inline Feature
level_feature(Encoder *encoder, int e, Level *level)
{
	if (unlikely(level->feature == 0))
		encoder_cell_feature(encoder, e, &level->code);
	return level->feature;
}

/*
 * Add an entry for each member of a set.  The row's other effects, which have at most two entries
 * for each of their values, must still fit.
 */
static void
encode_set(Encoder *encoder, const Coder *coder, int e, Entries *entries)
{
	const Formula *formula = &encoder->seen.spec->formula;
	int v = formula->effects[e].variables[0];
	Members members = coder->members[v];
	int room = MAX_ROW_VALUES - FIRST_STORED_FEATURE - entries->nones - entries->nvalued -
			   2 * (int) terms_count_values(&encoder->seen, formula->neffects);

	if (members.count > room)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("set \"%s\" has too many different elements in one row",
					   formula->variables[v].name),
				errdetail("It has %d, and there is room for %d.", members.count, Max(room, 0)),
				errhint("Shorten it in a subquery, or filter the row out."));
	for (int i = 0; i < members.count; i++)
		one_features[entries->nones++] = level_feature(encoder, e, members.spellings[i]->level);
}

/* Add the entries of a smooth effect.  A row between two knots has one for each, in order. */
static inline void
encode_smooth(const Encoder *encoder, const Coder *coder, int e, Entries *entries)
{
	SmoothPlace place = smooth_place(&encoder->seen, coder, e);
	int feature = place.term + encoder->feature_shifts[e];

	if (place.term < 0)
		return;
	if (place.fraction == 0)
	{
		one_features[entries->nones++] = (Feature) feature;
		return;
	}
	entry_values[entries->nvalued] = 1 - place.fraction;
	valued_features[entries->nvalued++] = (Feature) feature;
	entry_values[entries->nvalued] = place.fraction;
	valued_features[entries->nvalued++] = (Feature) (feature + 1);
}

/*
 * Set row->dense and row->entries from the coder's row, which must have passed through all its
 * transforms.  They point into static arrays or the reader, and last until the next row is read or
 * encoded.  A value that is out of range is an error.
 */
void
encoder_encode(Encoder *encoder, const Coder *coder, Row *row)
{
	const Formula *formula = &encoder->seen.spec->formula;

	Assert(encoder->nfeatures >= FIRST_STORED_FEATURE);
	row->dense = row_numbers(formula, coder->reader, numbers);
	check_values(coder->reader, row->dense, encoder->nnumbers);
	row->entries = (Entries){0, 0, entry_values, valued_features, one_features};
	for (int i = formula->nnumeric_effects; i < formula->neffects; i++)
	{
		int e = formula->effect_order[i];
		int v = formula->effects[e].variables[0];

		if (formula->effects[e].smooth)
			encode_smooth(encoder, coder, e, &row->entries);
		else if (formula->effects[e].order > 1)
			encode_interaction(encoder, coder, e, &row->entries);
		else if (unlikely(formula->variables[v].set))
			encode_set(encoder, coder, e, &row->entries);
		else
			one_features[row->entries.nones++] =
				level_feature(encoder, e, coder->spellings[v]->level);
	}
}

/*
 * Find the entries of some rows for a formula that fits sheets, which are all 1.  "spellings" is by
 * variable and then by row.  "features" is by row, and then by the effects that have categories.
 */
void
encoder_encode_levels(Encoder *encoder, Spelling **const *spellings, int count, Feature *features)
{
	const Formula *formula = &encoder->seen.spec->formula;
	Size width = formula->neffects - formula->nnumeric_effects;

	for (Size i = 0; i < width; i++)
	{
		int e = formula->effect_order[formula->nnumeric_effects + i];
		Spelling *const *own = spellings[formula->effects[e].variables[0]];

		for (int row = 0; row < count; row++)
			features[row * width + i] = level_feature(encoder, e, own[row]->level);
	}
}
