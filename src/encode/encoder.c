/*
 * encoder.c
 *	  One group's training rows, as vectors over features.
 */
#include "postgres.h"

#include "base/settings.h"
#include "encode/encoder.h"
#include "encode/limits.h"
#include "encode/terms.h"
#include "solve/kernels.h"
#include "transform/categories.h"

/*
 * The cells of reference levels are features though they are not terms, and cross-products grow
 * with the square of all the features.  Those may be twice pgfit.max_terms, or this many.
 */
#define LEAST_FEATURE_LIMIT 4096

/* The row being encoded.  Only the pages of these that are touched take memory. */
static double numbers[MAX_TERMS_LIMIT + 1];
static double entry_values[MAX_FEATURES];
static Feature valued_features[MAX_FEATURES];
static Feature one_features[MAX_FEATURES];

/* An encoder that has seen no rows.  The spec must last as long as the memory context. */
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
	dictionary_init(&encoder->dictionary, formula->ninputs + 1, &spec->options.text, context);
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

/* Count the row for its class, if the label has classes. */
void
encoder_learn_label(Encoder *encoder, Coder *coder, double weight)
{
	int label = encoder->seen.spec->formula.ninputs;
	const Category *class = &coder->reader->categories[label];

	if (!coder->variables[label].categorical)
		return;
	if (unlikely(class->form == CATEGORY_REAL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("label \"%s\" contains %s, which is not a whole number",
					   coder->variables[label].name, double_to_shortest_decimal(class->real)),
				errhint("Compare it with a threshold in a subquery, or use linreg_fit."));
	category_learn(coder, label, weight);
	if (category_is_binary(class))
		encoder->binary_labels[class->integer] = coder->spellings[label];
}

/*
 * Number the features afresh.  This is for a window that was fitted while an imputed array had
 * only been NULL, so that its width was taken as 0.  Such rows are encoded again for each fit.
 */
static void
forget_features(Encoder *encoder)
{
	const Formula *formula = &encoder->seen.spec->formula;
	ListCell *item;

	Assert(formula->needs_all_rows);
	foreach (item, encoder->cells)
	{
		const Cell *cell = lfirst(item);
		const Effect *effect = &formula->effects[cell->effect];

		*dictionary_cell(&encoder->dictionary, cell->effect, cell->codes, effect->ncategorical) = 0;
		if (effect->order == 1)
			((Level *) list_nth(encoder->dictionary.levels[effect->variables[0]], cell->codes[0]))
				->feature = 0;
	}
	encoder->cells = NIL;
	encoder->nfeatures = 0;
}

/* To be called when learning has set coder->grown.  Raises an error if a limit has been passed. */
void
encoder_check_growth(Encoder *encoder, Coder *coder)
{
	const Variable *grown = coder->grown;

	coder->grown = NULL;
	if (grown->categorical)
		encoder->last_grown = grown;
	else if (encoder->nfeatures > 0)
		forget_features(encoder);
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
	Size bytes = formula->npredictors * sizeof(Learned);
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

/* Give the effects without categories their features, once the arrays' lengths are known. */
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

static void
add_cell(Encoder *encoder, int effect_number, const int *codes)
{
	const Effect *effect = &encoder->seen.spec->formula.effects[effect_number];
	double width = effect_width(&encoder->seen, effect);
	MemoryContext caller;
	Cell *cell;

	if (encoder->nfeatures + width > Max(2 * pgfit_max_terms, LEAST_FEATURE_LIMIT))
		report_too_many_terms(&encoder->seen, &encoder->dictionary);
	cell = dictionary_allocate(&encoder->dictionary,
							   sizeof(Cell) + effect->ncategorical * sizeof(int));
	cell->effect = effect_number;
	cell->first_feature = encoder->nfeatures;
	memcpy(cell->codes, codes, effect->ncategorical * sizeof(int));
	caller = MemoryContextSwitchTo(encoder->dictionary.context);
	encoder->cells = lappend(encoder->cells, cell);
	MemoryContextSwitchTo(caller);
	encoder->nfeatures += (int) width;
}

/* The first feature of an effect's cell, given its categories' codes.  A new cell is added. */
int
encoder_cell_feature(Encoder *encoder, int effect_number, const int *codes)
{
	const Effect *effect = &encoder->seen.spec->formula.effects[effect_number];
	int *feature =
		dictionary_cell(&encoder->dictionary, effect_number, codes, effect->ncategorical);

	StaticAssertStmt(MAX_ORDER <= MAX_CELL_LEVELS, "the dictionary must be able to hold any cell");
	Assert(encoder->nfeatures > 0);
	if (unlikely(*feature == 0))
	{
		add_cell(encoder, effect_number, codes);
		*feature = ((Cell *) llast(encoder->cells))->first_feature;
	}
	return *feature;
}

/* Refuse values that are too large to square.  If a column is not to blame, a product is. */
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
 * Set row->dense and row->entries from a row that has passed through all its transforms.  They
 * last until the next call.
 */
void
encoder_encode(Encoder *encoder, const Coder *coder, Row *row)
{
	const Formula *formula = &encoder->seen.spec->formula;

	row->dense = row_numbers(formula, coder->reader, numbers);
	check_values(coder->reader, row->dense, encoder->nnumbers);
	row->entries = (Entries){0, 0, entry_values, valued_features, one_features};
	for (int i = formula->nnumeric_effects; i < formula->neffects; i++)
	{
		int e = formula->effect_order[i];
		Level *level;

		if (formula->effects[e].order > 1)
		{
			encode_interaction(encoder, coder, e, &row->entries);
			continue;
		}

		/* A lone category has the one value 1, and its level remembers its cell's feature. */
		level = coder->spellings[formula->effects[e].variables[0]]->level;
		if (unlikely(level->feature == 0))
			level->feature = encoder_cell_feature(encoder, e, &level->code);
		one_features[row->entries.nones++] = (Feature) level->feature;
	}
}
