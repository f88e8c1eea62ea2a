/*
 * scorer.c
 *	  Applying a model to a row.
 */
#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "model/scorer.h"

/*
 * New spellings of known levels are remembered, up to two for each level and this many more.  That
 * bounds the memory however the rows spell them.
 */
#define EXTRA_SPELLINGS 1000

/* Two subtotals.  Every processor has vectors of this size, and they round as scalars do. */
typedef double Pair __attribute__((vector_size(2 * sizeof(double))));

typedef struct CoefficientSum
{
	const Model *model;
	int score;
	int value;
	double sum;
} CoefficientSum;

/* An aliased term has no effect. */
static inline double
coefficient(const Model *model, int score, int term)
{
	double value = model->coef[(Size) score * model->design.nterms + term];

	return isnan(value) ? 0 : value;
}

static void
add_coefficient(int first, double share, void *argument)
{
	CoefficientSum *total = argument;

	total->sum += share * coefficient(total->model, total->score, first + total->value);
}

/* The multiplier of one of an effect's values, given levels by predictor; any may be LEVEL_AVERAGE.
 */
double
cell_coefficient(const Model *model, int score, int effect, int *levels, int value)
{
	CoefficientSum total = {model, score, value, 0};

	cells_visit(&model->design, effect, levels, add_coefficient, &total);
	return total.sum;
}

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

		scorer->intercepts[k] = coefficient(model, k, 0);
		for (int i = 0; i < scorer->formula->nnumeric_effects; i++)
		{
			int e = scorer->formula->effect_order[i];

			for (int term = first_term[e]; term < first_term[e + 1]; term++)
				*next++ = coefficient(model, k, term);
		}
	}
}

/* An effect that is one category is so common that its multipliers are looked up in a table. */
static void
tabulate_lone_categories(Scorer *scorer)
{
	const Model *model = scorer->model;
	const Formula *formula = scorer->formula;
	int *levels = scorer->coder->levels;

	scorer->level_multipliers = palloc0(formula->neffects * sizeof(double *));
	for (int e = 0; e < formula->neffects; e++)
	{
		int v = formula->effects[e].variables[0];
		int nlevels = model->design.learned[v].nlevels;
		double *next;

		if (formula->effects[e].order > 1 || formula->effects[e].ncategorical == 0)
			continue;
		next = scorer->level_multipliers[e] =
			palloc((Size) nlevels * model->nscores * sizeof(double));
		for (levels[v] = 0; levels[v] < nlevels; levels[v]++)
		{
			for (int k = 0; k < model->nscores; k++)
				*next++ = cell_coefficient(model, k, e, levels, 0);
		}
	}
}

/* Adding the levels in order makes each one's code its position. */
static void
add_levels(Dictionary *dictionary, int variable, const char *const *labels, int count)
{
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		dictionary->spelling_limit += 2;
		if (dictionary_add_level(dictionary, variable, labels[i], 0)->code != i)
			report_malformed_model(psprintf("It has the level or class \"%s\" twice.", labels[i]));
	}
}

/* Set up the parts that depend only on the design and the classes. */
static void
prepare_reading(Scorer *scorer)
{
	const Model *model = scorer->model;
	const Design *design = &model->design;
	const Formula *formula = scorer->formula = &design->spec->formula;
	Coder *coder = scorer->coder = input_create_coder(scorer->input, design->spec);

	scorer->reader = coder->reader;
	scorer->nvalues = (int) terms_count_values(design, formula->neffects);
	scorer->nnumbers = (int) terms_count_values(design, formula->nnumeric_effects);
	scorer->buffer = palloc((scorer->nvalues + 1) * sizeof(double));
	scorer->probabilities = palloc0(Max(model->nclasses, 2) * sizeof(double));

	coder->learned = design->learned;
	coder->dictionary = palloc(sizeof(Dictionary));
	dictionary_init(coder->dictionary, formula->ninputs + 1, &coder->options->text,
					CurrentMemoryContext);
	coder->dictionary->spelling_limit = EXTRA_SPELLINGS;
	for (int i = 0; i < formula->ncategorical; i++)
	{
		const Learned *learned = &design->learned[formula->categorical[i]];

		add_levels(coder->dictionary, formula->categorical[i], learned->levels, learned->nlevels);
	}
	add_levels(coder->dictionary, formula->ninputs, model->classes, model->nclasses);
}

/*
 * The scorer lives in the current memory context, and refers to the model and the input.  If it has
 * a sibling, whose model has the same design and classes, they share the means of reading a row.
 */
Scorer *
scorer_create(const Model *model, const Input *input, const Scorer *sibling)
{
	Scorer *scorer = palloc(sizeof(Scorer));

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
 * Returns false if the row's weight is 0 or missing.  Training passed over such rows, so their
 * levels may be unknown, and must not be looked up.
 */
static pg_noinline bool
settle_weight(const Scorer *scorer)
{
	const Reader *reader = scorer->reader;
	int weight = reader->weight;

	if (reader->missing[weight] && model_options(scorer->model)->nulls == NULLS_ERROR)
		report_missing(reader, weight);
	return !reader->missing[weight] && reader->numbers[weight] != 0;
}

/* Set the values and the multipliers of the effects that have categories. */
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
		int level = effect->order == 1 ? levels[effect->variables[0]] : LEVEL_AVERAGE;
		int count;

		if (level != LEVEL_AVERAGE)
		{
			const double *by_score = scorer->level_multipliers[e] + (Size) level * model->nscores;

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

/* The general case of scorer_read().  These are the steps of training, without the learning. */
static pg_noinline bool
read_any_input(Scorer *scorer, Datum x)
{
	const Formula *formula = scorer->formula;
	Coder *coder = scorer->coder;
	Reader *reader = scorer->reader;
	ListCell *cell;

	input_read(scorer->input, scorer->model->design.spec, reader, x);
	if (!scorer->can_score || (reader->has_weight && !settle_weight(scorer)))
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

/* Read a row, which must not be NULL.  Returns false if its score is NULL or it weighs nothing. */
bool
scorer_read(Scorer *scorer, Datum x)
{
	Reader *reader = scorer->reader;

	/* A plain array of the right length is so quick to fetch that reading it must cost nothing. */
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
	Pair left, right;

	memcpy(&left, a, sizeof(Pair));
	memcpy(&right, b, sizeof(Pair));
	return left * right;
}

/* The products of up to two values, of which "count" exist. */
static inline Pair
last_products(const double *a, const double *b, int count)
{
	return count >= 2 ? pair_product(a, b) : (Pair){count == 1 ? a[0] * b[0] : 0, 0};
}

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

/* The linear predictor for the row last read. */
double
scorer_score(const Scorer *scorer, int score)
{
	double sum = sum_products(scorer->values, scorer->multipliers + (Size) score * scorer->nvalues,
							  scorer->nvalues);

	sum = sum + scorer->intercepts[score] + row_offset(scorer->formula, scorer->reader);
	if (unlikely(!isfinite(sum)))
	{
		reader_check_range(scorer->reader, DBL_MAX);
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("the row's score overflows"),
				errhint("Check that its values are in the units that the model was trained on."));
	}
	return sum;
}

typedef struct TermValues
{
	const double *values;
	int width;
	double *by_term;
} TermValues;

static void
set_term_values(int first, double share, void *argument)
{
	const TermValues *effect = argument;

	for (int i = 0; i < effect->width; i++)
		effect->by_term[first + i] = share * effect->values[i];
}

/* Fill in the value of each of the design's terms, for the row last read. */
void
scorer_term_values(const Scorer *scorer, double *by_term)
{
	const Design *design = &scorer->model->design;
	const Formula *formula = scorer->formula;
	TermValues effect = {.values = scorer->values, .by_term = by_term};

	memset(by_term, 0, design->nterms * sizeof(double));
	by_term[0] = 1;
	for (int i = 0; i < formula->neffects; i++)
	{
		int e = formula->effect_order[i];

		effect.width = (int) effect_width(design, &formula->effects[e]);
		cells_visit(design, e, scorer->coder->levels, set_term_values, &effect);
		effect.values += effect.width;
	}
}
