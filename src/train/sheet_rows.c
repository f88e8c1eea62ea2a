/*
 * sheet_rows.c
 *	  The short way for rows of numbers and levels: taking in a whole sheet, a variable at a time.
 *
 * This does only the usual work for usual rows.  A row that is skipped, and a sheet that may hold a
 * bad value, go to accumulator_add_general_row() instead, which has all the rules and the messages.
 * Without the short way, reading a table of ids takes about twice as long.
 */
#include "postgres.h"

#include "train/accumulator.h"
#include "transform/categories.h"

/*
 * Numbers that lie in order in the reader are copied faster by row.  What a sheet saves for a row,
 * and for each of its categories, makes up for about this many of them.
 */
#define NUMBERS_PER_ROW 20
#define NUMBERS_PER_CATEGORY 4

/* This bounds the memory for the products of a sheet's numbers. */
#define MOST_NUMBERS 1000

/* A sheet on its way into an accumulator.  The arrays are by row, unless they say otherwise. */
typedef struct Intake
{
	Accumulator *accumulator;
	const Formula *formula;
	Coder *coder;
	Sheet *sheet;

	Spelling ***spellings; /* by variable and row; NULL for a number or a cluster column */
	double *weights;	   /* NULL if all are 1 */
	double *offsets;	   /* NULL if there are none */
	double *numbers;	   /* of the effects without categories; by row, and then by effect */
} Intake;

/* Should the spec's rows take the short way?  Plain rows have a way that is shorter still. */
bool
accumulator_takes_sheets(const Spec *spec)
{
	const Formula *formula = &spec->formula;
	int most = formula->numbers_are_scalars
				   ? NUMBERS_PER_ROW + NUMBERS_PER_CATEGORY * formula->ncategorical
				   : MOST_NUMBERS;

	return formula->fits_sheets && formula->nnumeric_effects <= most &&
		   spec->options.fit.search == SEARCH_NONE &&
		   !(formula->has_plain_rows && formula->nvariables == formula->ninputs + 1);
}

static void
add_general_row(const Intake *intake, int row)
{
	sheet_read_row(intake->sheet, row, intake->coder->reader);
	accumulator_add_general_row(intake->accumulator, intake->coder);
}

/* Set intake->numbers.  The factors are multiplied in the same order as in effect_values(). */
static void
multiply_numbers(Intake *intake)
{
	const Formula *formula = intake->formula;
	Size width = formula->nnumeric_effects;
	int count = intake->sheet->count;

	intake->numbers = palloc(count * width * sizeof(double));
	for (Size i = 0; i < width; i++)
	{
		const Effect *effect = &formula->effects[formula->effect_order[i]];
		double *products = intake->numbers + i;

		for (int k = 0; k < effect->order; k++)
		{
			const double *factors = intake->sheet->columns[effect->variables[k]].numbers;

			for (int row = 0; row < count; row++)
				products[row * width] =
					k == 0 ? factors[row] : products[row * width] * factors[row];
		}
	}
}

static void
sum_offsets(Intake *intake)
{
	const Formula *formula = intake->formula;

	if (formula->ninputs == formula->npredictors)
		return;
	intake->offsets = palloc0(intake->sheet->count * sizeof(double));
	for (int v = formula->npredictors; v < formula->ninputs; v++)
		kernels->axpy(intake->sheet->count, 1, intake->sheet->columns[v].numbers, intake->offsets);
}

/* Compute the rows' numbers and offsets, and return whether every row's values are surely good. */
static bool
compute_and_check(Intake *intake)
{
	const Family *family = intake->accumulator->spec->options.fit.family;
	const SheetColumn *label = &intake->sheet->columns[intake->formula->ninputs];
	int count = intake->sheet->count;
	bool good;

	multiply_numbers(intake);
	sum_offsets(intake);
	good = kernels->in_range(intake->numbers, count * intake->formula->nnumeric_effects);

	/* The response less the offset, and the offset itself, must together be within the limit. */
	for (int row = 0; label->numbers && row < count; row++)
		good &= fabs(label->numbers[row]) <= LARGEST_MAGNITUDE / 4 &&
				family_accepts_response(family, label->numbers[row]);
	for (int row = 0; intake->offsets && row < count; row++)
		good &= fabs(intake->offsets[row]) <= LARGEST_MAGNITUDE / 4;
	for (int row = 0; label->categories && row < count; row++)
		good &= label->categories[row].form != CATEGORY_REAL;
	for (int row = 0; intake->weights && row < count; row++)
		good &= weight_is_valid(intake->weights[row]);
	return good;
}

/*
 * Look up the categories, and mark each row that has text which means a missing value.  Such text
 * is never in the dictionary, so only a failed lookup needs that test.  Cluster ids are not looked
 * up.
 */
static void
look_up_categories(Intake *intake, bool *is_unused)
{
	const Formula *formula = intake->formula;
	const TextRules *rules = intake->coder->reader->rules;
	int count = intake->sheet->count;

	intake->spellings = palloc0(formula->nvariables * sizeof(Spelling **));
	for (int v = 0; v < formula->nvariables; v++)
	{
		const Category *categories = intake->sheet->columns[v].categories;
		bool may_be_missing =
			formula->variables[v].kind >= KIND_TEXT || formula->variables[v].expression;
		Spelling **spellings = NULL;

		if (categories && v <= formula->ninputs)
		{
			spellings = intake->spellings[v] = palloc(count * sizeof(Spelling *));
			dictionary_look_up_many(intake->coder->dictionary, v, categories, count, spellings);
		}
		for (int row = 0; categories && may_be_missing && row < count; row++)
		{
			if ((!spellings || !spellings[row]) &&
				category_is_missing(&categories[row], &formula->variables[v], rules))
				is_unused[row] = true;
		}
	}
}

/* Send any rows that will not be used the general way.  Returns true if it has removed some. */
static bool
remove_unused_rows(Intake *intake, bool *is_unused)
{
	int total = intake->sheet->count;
	int *kept;
	int count = 0;

	for (int row = 0; intake->weights && row < total; row++)
		is_unused[row] |= intake->weights[row] == 0;
	if (!memchr(is_unused, true, total))
		return false;
	kept = palloc(total * sizeof(int));
	for (int row = 0; row < total; row++)
	{
		if (is_unused[row])
			add_general_row(intake, row);
		else
			kept[count++] = row;
	}
	sheet_keep_rows(intake->sheet, kept, count);
	for (int v = 0; v < intake->formula->nvariables; v++)
	{
		for (int i = 0; intake->spellings[v] && i < count; i++)
			intake->spellings[v][i] = intake->spellings[v][kept[i]];
	}
	return true;
}

/* Count the rows for their totals and their spellings, which are added if they are new. */
static void
learn_rows(const Intake *intake)
{
	Accumulator *accumulator = intake->accumulator;
	Coder *coder = intake->coder;
	int count = intake->sheet->count;

	for (int v = 0; v <= intake->formula->ninputs; v++)
	{
		if (intake->spellings[v])
			category_learn_many(coder, v, intake->sheet->columns[v].categories, intake->weights,
								count, intake->spellings[v]);
		if (coder->grown)
			encoder_check_growth(accumulator->encoder, coder);
	}
	if (!intake->weights)
		totals_add_unweighted(&accumulator->totals, count);
	for (int row = 0; intake->weights && row < count; row++)
		totals_add_row(&accumulator->totals, intake->weights[row], &accumulator->spec->options.fit);
}

/* The rows' keys for one cluster column, counted from 0. */
static uint64 *
find_keys(const Intake *intake, int column)
{
	Accumulator *accumulator = intake->accumulator;
	const Sheet *sheet = intake->sheet;
	uint64 *keys = palloc(sheet->count * sizeof(uint64));

	cluster_keys(&accumulator->cluster_ids, accumulator->pool, accumulator->is_early,
				 accumulator->spec, column,
				 sheet->columns[formula_first_cluster(intake->formula) + column].categories,
				 sheet->count, keys);
	return keys;
}

/* The responses that are stored.  They may take the place of the sheet's labels. */
static double *
find_responses(const Intake *intake)
{
	int count = intake->sheet->count;
	Spelling *const *classes = intake->spellings[intake->formula->ninputs];
	double *responses = classes ? palloc(count * sizeof(double))
								: intake->sheet->columns[intake->formula->ninputs].numbers;

	for (int row = 0; classes && row < count; row++)
		responses[row] = classes[row]->code;
	if (intake->offsets && !spec_stores_offsets(intake->accumulator->spec))
		kernels->axpy(count, -1, intake->offsets, responses);
	return responses;
}

static void
store_rows(const Intake *intake)
{
	Accumulator *accumulator = intake->accumulator;
	const Formula *formula = intake->formula;
	EvenRows rows = {.count = intake->sheet->count,
					 .ndense = formula->nnumeric_effects,
					 .nones = formula->neffects - formula->nnumeric_effects,
					 .responses = find_responses(intake),
					 .weights = intake->weights,
					 .offsets = intake->offsets,
					 .dense = intake->numbers};
	Feature *features = palloc((Size) rows.count * rows.nones * sizeof(Feature));

	for (int k = 0; k < formula->nclusters; k++)
		rows.keys[k] = find_keys(intake, k);
	accumulator_prepare_store(accumulator);
	encoder_encode_levels(accumulator->encoder, intake->spellings, rows.count, features);
	rows.ones = features;
	packer_append_even(&accumulator->rows, &rows);
}

/*
 * Do as accumulator_add() does, for a sheet of rows, which this may change.  The spec must be one
 * that accumulator_takes_sheets().
 */
void
accumulator_add_sheet(Accumulator *accumulator, Coder *coder, Sheet *sheet)
{
	const Formula *formula = &accumulator->spec->formula;
	Intake intake = {accumulator, formula, coder, sheet,
					 .weights =
						 formula->weight < 0 ? NULL : sheet->columns[formula->weight].numbers};
	bool *is_unused = palloc0(sheet->count * sizeof(bool));

	Assert(accumulator_takes_sheets(accumulator->spec));
	if (accumulator->waits || accumulator->keeps_checksum || !compute_and_check(&intake))
	{
		for (int row = 0; row < sheet->count; row++)
			add_general_row(&intake, row);
		return;
	}
	store_close_inlet(&accumulator->rows.store);
	encoder_attach(accumulator->encoder, coder);
	look_up_categories(&intake, is_unused);
	if (remove_unused_rows(&intake, is_unused))
	{
		multiply_numbers(&intake);
		sum_offsets(&intake);
	}
	if (sheet->count == 0)
		return;
	learn_rows(&intake);
	store_rows(&intake);
	accumulator_charge_memory(accumulator);
}
