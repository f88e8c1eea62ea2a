/*
 * scorer.c
 *	  Applying a model to a row.
 *
 * scorer.h gives the rule for a score and the order of its sum.  The multipliers of values that
 * involve no category are laid out once, when the scorer is created.  The others are filled in for
 * each row, so that a score is always one dot product.
 */
#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "encode/smooth.h"
#include "model/scorer.h"
#include "solve/linalg/pair.h"
#include "transform/sets.h"

/*
 * The dictionary remembers new spellings of known levels, so that each is normalised only once.  It
 * keeps up to two spellings for each level, besides its name, and this many more, which bounds its
 * memory however the rows spell them.
 */
#define EXTRA_SPELLINGS 1000

/* The state of cell_coefficient() while it visits cells. */
typedef struct CoefficientSum
{
	const Model *model;
	int score;
	int value;
	double sum;
} CoefficientSum;

static void
add_coefficient(int first, double share, void *argument)
{
	CoefficientSum *total = argument;

	total->sum += share * term_coefficient(total->model, total->score, first + total->value);
}

/*
 * Return the multiplier, in one score, of an effect's value number "value".  "levels" is indexed by
 * predictor.  Where a level is LEVEL_AVERAGE, the result is the mean over that category's levels,
 * each in its share of the training weight.  "levels" is changed during the call, and then
 * restored.
 */
double
cell_coefficient(const Model *model, int score, int effect, int *levels, int value)
{
	CoefficientSum total = {model, score, value, 0};

	cells_visit(&model->design, effect, levels, add_coefficient, &total);
	return total.sum;
}

/* Lay out the intercepts, and the multipliers of the effects that have no categories. */
static void
tabulate_numbers(Scorer *scorer)
{
	const Model *model = scorer->model;
	const int *first_term = model->design.first_term;

	scorer->multipliers = palloc0((Size) model->nscores * scorer->nvalues * sizeof(double));
	scorer->intercepts = palloc(model->nscores * sizeof(double));
	for (int k = 0; k < model->nscores; k++)
	{
		double *next = scorer->multipliers + (Size) k * scorer->nvalues;

		scorer->intercepts[k] = term_coefficient(model, k, 0);
		for (int i = 0; i < scorer->formula->nnumeric_effects; i++)
		{
			int e = scorer->formula->effect_order[i];

			for (int term = first_term[e]; term < first_term[e + 1]; term++)
				*next++ = term_coefficient(model, k, term);
		}
	}
}

/*
 * Tabulate the multiplier of each level, for every effect that is just one category.  Such effects
 * are common, and a table spares each row a call of cell_coefficient().  Each table starts one
 * place early, for LEVEL_AVERAGE, which would otherwise cost each row a sum over all the levels.
 */
static void
tabulate_lone_categories(Scorer *scorer)
{
	const Model *model = scorer->model;
	const Formula *formula = scorer->formula;
	int *levels = scorer->coder->levels;

	StaticAssertStmt(LEVEL_AVERAGE == -1, "the average must come just before the levels");
	scorer->level_multipliers = palloc0(formula->neffects * sizeof(double *));
	for (int e = 0; e < formula->neffects; e++)
	{
		int v = formula->effects[e].variables[0];
		const Learned *learned = &model->design.learned[v];
		double *table;

		if (formula->effects[e].order > 1 || formula->effects[e].ncategorical == 0 ||
			formula->effects[e].smooth || formula->variables[v].set)
			continue;
		table = palloc((Size) (learned->nlevels + 1) * model->nscores * sizeof(double));
		table = scorer->level_multipliers[e] = table + model->nscores;
		for (int level = learned->shares ? LEVEL_AVERAGE : 0; level < learned->nlevels; level++)
		{
			levels[v] = level;
			for (int k = 0; k < model->nscores; k++)
				table[(ptrdiff_t) level * model->nscores + k] =
					cell_coefficient(model, k, e, levels, 0);
		}
	}
}

/*
 * Add a variable's levels or classes to the dictionary.  They are added in order, so that each
 * one's code is its position in the model.
 */
static void
add_levels(Dictionary *dictionary, int variable, const char *const *labels, int count)
{
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		dictionary->spelling_limit += 3;
		if (dictionary_add(dictionary, variable, NULL, labels[i], 0)->code != i)
			report_malformed_model(psprintf("It has the level or class \"%s\" twice.", labels[i]));
	}
}

/* Set up the parts of a scorer that depend only on the design and the classes. */
static void
prepare_reading(Scorer *scorer)
{
	const Model *model = scorer->model;
	const Design *design = &model->design;
	const Formula *formula = scorer->formula = &design->spec->formula;
	Coder *coder = scorer->coder = input_create_coder(scorer->input, design->spec);

	scorer->reader = coder->reader;
	scorer->reads_counts = formula->has_counts && scorer->input->with_label;
	scorer->nvalues = (int) terms_count_values(design, formula->neffects);
	scorer->nnumbers = (int) terms_count_values(design, formula->nnumeric_effects);
	scorer->buffer = palloc((scorer->nvalues + 1) * sizeof(double));
	scorer->probabilities = palloc0(Max(model->nclasses, 2) * sizeof(double));

	coder->learned = design->learned;
	coder->dictionary = palloc(sizeof(Dictionary));
	dictionary_init(coder->dictionary, formula->variables, formula->ninputs + 1,
					&coder->options->text, CurrentMemoryContext);
	coder->dictionary->spelling_limit = EXTRA_SPELLINGS;
	for (int v = 0; v < formula->npredictors; v++)
		add_levels(coder->dictionary, v, design->learned[v].levels, design->learned[v].nlevels);
	add_levels(coder->dictionary, formula->ninputs, model->classes, model->nclasses);
}

/*
 * Create a scorer in the current memory context.  The model and the input must outlive it.  It is
 * an error if the model cannot take that input.
 *
 * "sibling" is NULL, or a scorer for the same input whose model has the same design and classes.
 * The two then share one coder, which saves building a dictionary for each.  So the sibling must
 * outlive the new scorer too, and reading a row with either one ends the other's row.
 */
Scorer *
scorer_create(const Model *model, const Input *input, const Scorer *sibling)
{
	Scorer *scorer = palloc(sizeof(Scorer));

	Assert(!sibling ||
		   (sibling->input == input && sibling->formula == &model->design.spec->formula));
	*scorer = sibling ? *sibling : (Scorer){.input = input};
	scorer->model = model;
	if (!sibling)
		prepare_reading(scorer);
	scorer->can_score =
		model_has_estimates(model) || (model->status == FIT_ONE_CLASS && !isnan(model->certainty));
	scorer->takes_float8s =
		scorer->can_score && input->form == INPUT_ARRAY && input->column.read_as == FLOAT8OID;
	tabulate_numbers(scorer);
	tabulate_lone_categories(scorer);
	return scorer;
}

/*
 * Return false if the row's weight is 0 or missing.  Training skipped such rows, so their levels
 * may be unknown to the model, and looking those up could raise an error.
 */
static pg_noinline bool
row_has_weight(const Scorer *scorer)
{
	const Reader *reader = scorer->reader;
	int weight = reader->weight;

	if (reader->missing[weight] && model_options(scorer->model)->nulls == NULLS_ERROR)
		report_missing(reader, weight);
	return !reader->missing[weight] && reader->numbers[weight] != 0;
}

/*
 * Keep the counts just read, and replace the reader's label by their proportion, or mark it missing
 * if either is.  Returns false if the row has no trials, since that is like a weight of 0.
 */
static pg_noinline bool
take_counts(Scorer *scorer)
{
	Reader *reader = scorer->reader;
	int label = scorer->formula->ninputs;

	if (reader->missing[label] || reader->missing[label + 1])
	{
		scorer->counts = (Counts){NAN, NAN};
		reader_set_missing(reader, label);
		return true;
	}
	scorer->counts = counts_read(scorer->formula, reader);
	if (counts_trials(scorer->counts) == 0)
		return false;
	reader->numbers[label] = counts_proportion(scorer->counts);
	return true;
}

/* Return the multiplier of a smooth effect.  SQL export repeats these operations in this order. */
static inline double
smooth_multiplier(const Model *model, int score, SmoothPlace place)
{
	double height = place.term < 0 ? 0 : term_coefficient(model, score, place.term);

	if (place.fraction == 0)
		return height;
	return height + place.fraction * (term_coefficient(model, score, place.term + 1) - height);
}

/* Set the multipliers of a set, which is the row's value number "value". */
static void
sum_set(Scorer *scorer, int e, int value)
{
	const Model *model = scorer->model;
	int *levels;
	int count = set_find_levels(scorer->coder, scorer->formula->effects[e].variables[0], &levels);

	for (int k = 0; k < model->nscores; k++)
	{
		double sum = 0;

		for (int i = 0; i < count; i++)
			sum += term_coefficient(model, k, model->design.first_term[e] + levels[i]);
		scorer->multipliers[(Size) k * scorer->nvalues + value] = sum;
	}
	pfree(levels);
}

/* Append the values and the multipliers of the effects that have categories or are smooth. */
static void
fill_cells(Scorer *scorer)
{
	const Model *model = scorer->model;
	const Formula *formula = scorer->formula;
	int *levels = scorer->coder->levels;
	int next = scorer->nnumbers;

	if (scorer->values != scorer->buffer)
		memcpy(scorer->buffer, scorer->values, scorer->nnumbers * sizeof(double));
	scorer->values = scorer->buffer;
	for (int i = formula->nnumeric_effects; i < formula->neffects; i++)
	{
		int e = formula->effect_order[i];
		const Effect *effect = &formula->effects[e];
		int count;

		if (effect->smooth)
		{
			SmoothPlace place = smooth_place(&model->design, scorer->coder, e);

			for (int k = 0; k < model->nscores; k++)
				scorer->multipliers[(Size) k * scorer->nvalues + next] =
					smooth_multiplier(model, k, place);
			scorer->buffer[next++] = 1;
			continue;
		}
		if (unlikely(effect_is_set(formula, effect)))
		{
			sum_set(scorer, e, next);
			scorer->buffer[next++] = 1;
			continue;
		}
		if (effect->order == 1)
		{
			ptrdiff_t level = levels[effect->variables[0]];
			const double *by_score = scorer->level_multipliers[e] + level * model->nscores;

			Assert(level >= 0 || model->design.learned[effect->variables[0]].shares);
			scorer->multipliers[next] = by_score[0];
			for (int k = 1; k < model->nscores; k++)
				scorer->multipliers[(Size) k * scorer->nvalues + next] = by_score[k];
			scorer->buffer[next++] = 1;
			continue;
		}
		count = effect_values(scorer->reader, effect, scorer->buffer + next);
		for (int value = 0; value < count; value++, next++)
		{
			for (int k = 0; k < model->nscores; k++)
				scorer->multipliers[(Size) k * scorer->nvalues + next] =
					cell_coefficient(model, k, e, levels, value);
		}
	}
	Assert(next == scorer->nvalues);
}

/*
 * Do the work of scorer_read() for any form of input.  The row takes the same steps as in training,
 * except that the transforms learn nothing from it.
 */
static pg_noinline bool
read_any_input(Scorer *scorer, Datum x)
{
	const Formula *formula = scorer->formula;
	Coder *coder = scorer->coder;
	Reader *reader = scorer->reader;
	ListCell *cell;

	input_read(scorer->input, scorer->model->design.spec, reader, x);
	if (unlikely(scorer->reads_counts) && !take_counts(scorer))
		return false;
	if (!scorer->can_score || (reader->has_weight && !row_has_weight(scorer)))
		return false;
	if (formula->ncategorical > 0)
		dictionary_look_up_all(coder->dictionary, reader, formula->categorical,
							   formula->ncategorical, coder->spellings);
	if (unlikely(reader->nmissing > 0) &&
		!coder_accepts_missing(coder, formula->npredictors, formula->ninputs))
		return false;
	foreach (cell, formula->steps)
	{
		const Step *step = lfirst(cell);

		if (!step->transform->apply(coder, step))
			return false;
	}

	scorer->values = row_numbers(formula, reader, scorer->buffer);
	if (formula->nnumeric_effects < formula->neffects)
		fill_cells(scorer);
	return true;
}

/*
 * Read the row "x", which must not be NULL.  Returns false if its score is NULL, or if the input
 * includes a weight that is 0 or missing.  A value that the model's options refuse is an error.
 * The scorer may point into "x" and into the current memory context until the next row is read.
 */
bool
scorer_read(Scorer *scorer, Datum x)
{
	Reader *reader = scorer->reader;

	/*
	 * A plain float8[] of the right length already holds the row's values.  The executor fetches
	 * one so quickly that the general steps would be a large part of the cost, so they are skipped.
	 */
	if (!scorer->takes_float8s || !reader_read_plain_array(reader, 0, DatumGetPointer(x)) ||
		reader->arrays[0].count != scorer->nvalues)
		return read_any_input(scorer, x);
	reader_begin(reader);
	scorer->values = reader->arrays[0].values;
	return true;
}

static inline Pair
pair_product(const double *a, const double *b)
{
	return load_pair(a) * load_pair(b);
}

/* Return the products of the next two values, taking 0 for those past the "count" that remain. */
static inline Pair
last_products(const double *a, const double *b, int count)
{
	return count >= 2 ? pair_product(a, b) : (Pair){count == 1 ? a[0] * b[0] : 0, 0};
}

/* Return the dot product, summed in the order that scorer.h specifies. */
static inline double
sum_products(const double *values, const double *multipliers, int count)
{
	Pair a = {0}, b = {0}, c = {0}, d = {0};

	for (; count >= SUBTOTALS; count -= SUBTOTALS, values += SUBTOTALS, multipliers += SUBTOTALS)
	{
		a += pair_product(values, multipliers);
		b += pair_product(values + 2, multipliers + 2);
		c += pair_product(values + 4, multipliers + 4);
		d += pair_product(values + 6, multipliers + 6);
	}
	a += last_products(values, multipliers, count);
	b += last_products(values + 2, multipliers + 2, count - 2);
	c += last_products(values + 4, multipliers + 4, count - 4);
	d += last_products(values + 6, multipliers + 6, count - 6);
	a = (a + c) + (b + d);
	return a[0] + a[1];
}

static pg_attribute_always_inline double
sum_terms(const Scorer *scorer, int score)
{
	Assert(scorer->can_score && score >= 0 && score < scorer->model->nscores);
	return sum_products(scorer->values, scorer->multipliers + (Size) score * scorer->nvalues,
						scorer->nvalues) +
		   scorer->intercepts[score];
}

/*
 * Return what scorer_score() adds the offsets to.  Subtracting them from its result would round,
 * and so give different values to rows that differ only in their offsets.  This does not check for
 * overflow.
 */
double
scorer_score_before_offsets(const Scorer *scorer, int score)
{
	return sum_terms(scorer, score);
}

/*
 * Return score number "score" of the row last read, for which scorer_read() must have returned
 * true.  The result is finite: an input that is not finite, or a sum that overflows, is an error.
 */
double
scorer_score(const Scorer *scorer, int score)
{
	double sum = sum_terms(scorer, score) + row_offset(scorer->formula, scorer->reader);

	if (unlikely(!isfinite(sum)))
	{
		/* If one of the inputs is itself infinite or NaN, this reports it by name. */
		reader_check_range(scorer->reader, DBL_MAX);
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("the row's score overflows"),
				errhint("Check that its values are in the units that the model was trained on."));
	}
	return sum;
}
