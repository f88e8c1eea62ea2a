/*
 * contents.c
 *	  What an accumulator knows about its rows, as portable bytes that merge into another.
 *
 * That is its totals, its levels and perhaps its cross-products, but never the rows themselves. The
 * bytes hold no OID: levels are merged by their text, and features through the levels.  They may
 * come from a user's table, so everything is checked as it is read.
 */
#include "postgres.h"

#include "common/int.h"
#include "miscadmin.h"

#include "base/settings.h"
#include "train/contents.h"
#include "transform/arrays.h"
#include "transform/categories.h"

/* No sum of products of admissible values comes near this, and sums of these cannot overflow. */
#define LARGEST_PRODUCT 1e200

static bool
has_levels(const Formula *formula, int v)
{
	return formula->variables[v].categorical;
}

/* Append just the lengths of the arrays, and the levels and classes with their counts. */
void
contents_write_levels(StringInfo message, const Encoder *encoder)
{
	const Formula *formula = &encoder->seen.spec->formula;
	ListCell *cell;

	for (int i = 0; i < formula->narrays; i++)
		pq_sendint32(message, encoder->seen.learned[formula->arrays[i]].width);
	for (int v = 0; v <= formula->ninputs; v++)
	{
		if (!has_levels(formula, v))
			continue;
		pq_sendint32(message, list_length(encoder->dictionary.levels[v]));
		foreach (cell, encoder->dictionary.levels[v])
		{
			const Level *level = lfirst(cell);

			pq_sendfloat8(message, level->order);
			for (const Spelling *spelling = level->spellings; spelling; spelling = spelling->next)
			{
				wire_put_text(message, spelling->text);
				pq_sendint64(message, spelling->count);
				pq_sendfloat8(message, spelling->weight);
				pq_sendint32(message, spelling->next != NULL);
			}
		}
	}
}

static void
add_count(int64 *sum, int64 count)
{
	wire_require(!pg_add_s64_overflow(*sum, count, sum), "A count in it is too large.");
}

static double
read_weight(StringInfo message, bool may_be_zero)
{
	double weight = wire_get_double(message);

	wire_require((weight > 0 || (may_be_zero && weight == 0)) && weight < LARGEST_PRODUCT,
				 "A weight in it is out of range.");
	return weight;
}

/* Returns the level's code in the encoder. */
static int
merge_level(StringInfo message, Encoder *encoder, Coder *coder, int v)
{
	double order = wire_get_double(message);
	Spelling *spelling;

	do
	{
		CHECK_FOR_INTERRUPTS();
		spelling = category_learn_spelling(coder, v, NULL, wire_get_text(message), order);
		encoder_check_growth(encoder, coder);
		add_count(&spelling->count, wire_get_count(message));
		spelling->weight += read_weight(message, coder->variables[v].set);
	} while (wire_get_int(message, 0, 1));
	return spelling->code;
}

/*
 * Teach an encoder what contents_write_levels() wrote.  Returns, by variable, the number of levels
 * read and then each one's code in the encoder.
 */
int **
contents_merge_levels(StringInfo message, Encoder *encoder)
{
	const Formula *formula = &encoder->seen.spec->formula;
	int **codes = palloc((formula->ninputs + 1) * sizeof(int *));
	Coder coder = {0};

	encoder_attach(encoder, &coder);
	for (int i = 0; i < formula->narrays; i++)
	{
		array_learn_width(&coder, formula->arrays[i], wire_get_int(message, 0, MAX_TERMS_LIMIT));
		if (coder.grown)
			encoder_check_growth(encoder, &coder);
	}
	for (int v = 0; v <= formula->ninputs; v++)
	{
		int count =
			has_levels(formula, v)
				? wire_get_int(message, formula->variables[v].set ? 0 : 1, MAX_TERMS_LIMIT + 1)
				: 0;

		codes[v] = palloc((count + 1) * sizeof(int));
		codes[v][0] = count;
		for (int i = 1; i <= count; i++)
			codes[v][i] = merge_level(message, encoder, &coder, v);
	}
	return codes;
}

/* Runs of non-zeros, and then an empty run: two levels of one column never occur together. */
static void
write_product_row(StringInfo message, const Symmetric *products, int row)
{
	const double *hi = products->hi + triangle(row);
	const double *lo = products->lo + triangle(row);
	int end = 0;

	CHECK_FOR_INTERRUPTS();
	for (;;)
	{
		int first = end;

		while (first <= row && hi[first] == 0)
			first++;
		for (end = first; end <= row && hi[end] != 0;)
			end++;
		pq_sendint32(message, end - first);
		if (end == first)
			return;
		pq_sendint32(message, first);
		wire_put_doubles(message, hi + first, end - first);
		wire_put_doubles(message, lo + first, end - first);
	}
}

static void
write_products(StringInfo message, Accumulator *accumulator)
{
	const Formula *formula = &accumulator->spec->formula;
	int order = accumulator->encoder->nfeatures;
	Condensed all = accumulator->condensed;

	pq_sendint32(message, accumulator->encoder->ncells);
	for (const Cell *cell = NULL; (cell = encoder_next_cell(accumulator->encoder, cell)) != NULL;)
	{
		pq_sendint32(message, cell->effect);
		for (int i = 0; i < formula->effects[cell->effect].ncategorical; i++)
			pq_sendint32(message, cell->codes[i]);
	}
	if (accumulator->rows.store.nrows > 0 || all.products.order < order)
	{
		all = (Condensed){.products = symmetric_create(order, true),
						  .peaks = palloc0(order * sizeof(double))};
		accumulator_add_products(accumulator, NULL, &all.products, all.peaks);
	}
	wire_put_doubles(message, all.peaks, order);
	for (int i = 0; i < order; i++)
		write_product_row(message, &all.products, i);
}

/* Read a cell, and add the encoder's features for it to the list. */
static List *
merge_cell(StringInfo message, Encoder *encoder, int *const *code_of, List *features)
{
	const Formula *formula = &encoder->seen.spec->formula;
	int e = wire_get_int(message, 0, formula->neffects - 1);
	const Effect *effect = &formula->effects[e];
	int codes[MAX_ORDER];
	int ncodes = 0;
	int first;

	wire_require(effect->ncategorical > 0, "A cell in it has no levels.");
	for (int i = 0; i < effect->order; i++)
	{
		const int *known = code_of[effect->variables[i]];

		if (has_levels(formula, effect->variables[i]))
			codes[ncodes++] = known[1 + wire_get_int(message, 0, known[0] - 1)];
	}
	first = encoder_cell_feature(encoder, e, codes);
	for (int i = 0; i < effect_width(&encoder->seen, effect); i++)
		features = lappend_int(features, first + i);
	wire_require(list_length(features) <= 2 * MAX_TERMS_LIMIT, "It has too many features.");
	return features;
}

/* Returns the row's product with the constant. */
static double
merge_product_row(StringInfo message, Symmetric *products, const int *feature_of, int row)
{
	double with_constant = 0;
	int next = 0;
	int count;

	CHECK_FOR_INTERRUPTS();
	while ((count = wire_get_int(message, 0, row + 1 - next)) > 0)
	{
		int first = wire_get_int(message, next, row + 1 - count);
		StringInfoData low_parts = *message;

		wire_get_bytes(&low_parts, count * sizeof(double));
		for (next = first; next < first + count; next++)
		{
			DD value = {wire_get_double(message), wire_get_double(&low_parts)};

			wire_require(fabs(value.hi) < LARGEST_PRODUCT &&
							 fabs(value.lo) <= 1e-15 * fabs(value.hi),
						 "Its cross-products are out of range.");
			symmetric_increase(products, feature_of[row], feature_of[next], value);
			if (next == FEATURE_CONSTANT)
				with_constant = value.hi;
		}
		*message = low_parts;
	}
	return with_constant;
}

static void
merge_products(StringInfo message, Accumulator *accumulator, int *const *code_of, double weight)
{
	Encoder *encoder = accumulator->encoder;
	List *features = NIL;
	const double *peaks;
	int *feature_of;
	int order;

	encoder_count_numbers(encoder);
	for (int i = 0; i < FIRST_STORED_FEATURE + encoder->nnumbers; i++)
		features = lappend_int(features, i);
	for (int ncells = wire_get_int(message, 0, 2 * MAX_TERMS_LIMIT); ncells > 0; ncells--)
		features = merge_cell(message, encoder, code_of, features);

	order = list_length(features);
	peaks = wire_get_doubles(message, order);
	accumulator_make_room(accumulator);
	feature_of = palloc(order * sizeof(int));
	for (int i = 0; i < order; i++)
	{
		feature_of[i] = list_nth_int(features, i);
		accumulator->condensed.peaks[feature_of[i]] =
			Max(accumulator->condensed.peaks[feature_of[i]], peaks[i]);
	}
	wire_require(fabs(merge_product_row(message, &accumulator->condensed.products, feature_of,
										FEATURE_CONSTANT) -
					  weight) <= 1e-3 * weight,
				 "Its cross-products do not fit its weight.");
	for (int i = 1; i < order; i++)
		merge_product_row(message, &accumulator->condensed.products, feature_of, i);
}

static void
write_missing(StringInfo message, const Accumulator *accumulator)
{
	int count = accumulator->totals.nmissing ? accumulator->spec->formula.nvariables : 0;

	pq_sendint32(message, count);
	for (int v = 0; v < count; v++)
		pq_sendint64(message, accumulator->totals.nmissing[v]);
}

static void
merge_missing(StringInfo message, int format, Accumulator *accumulator, int nvariables)
{
	int count = wire_get_int(message, format == 1 ? -1 : 0, nvariables - (format == 1));

	/* Format 1 has no counts, but only the number of one variable that was missing, or -1. */
	if (format == 1 && count >= 0)
		add_count(&totals_missing(&accumulator->totals, accumulator->encoder)[count], 1);
	for (int v = 0; format > 1 && v < count; v++)
		add_count(&totals_missing(&accumulator->totals, accumulator->encoder)[v],
				  wire_get_count(message));
}

static void
merge_counts(StringInfo message, Totals *totals)
{
	for (int k = 0; k < 2; k++)
	{
		double weight = wire_get_double(message);

		wire_require(weight >= 0 && weight < LARGEST_PRODUCT, "A weight in it is out of range.");
		totals->class_weights[k] += weight;
	}
	totals->saturated_excess += wire_get_double(message);
}

/* Append the contents of a complete accumulator, with or without its cross-products. */
void
contents_write(StringInfo message, Accumulator *accumulator, bool with_products)
{
	const Totals *totals = &accumulator->totals;

	pq_sendint64(message, totals->nskipped);
	write_missing(message, accumulator);
	pq_sendint64(message, totals->nrows);
	if (totals->nrows == 0)
		return;
	pq_sendfloat8(message, totals->weight);
	pq_sendfloat8(message, totals->log_weights);
	pq_sendint64(message, totals->checksum);
	pq_sendint32(message, totals->has_fractional_weights);
	if (accumulator->spec->formula.has_counts)
	{
		wire_put_doubles(message, totals->class_weights, 2);
		pq_sendfloat8(message, totals->saturated_excess);
	}
	contents_write_levels(message, accumulator->encoder);
	if (with_products)
		write_products(message, accumulator);
}

/*
 * Add what contents_write() wrote, in a message of the given format, to a complete accumulator. The
 * writer had the same spec or, if "has_spec" is false, none.  Malformed contents are an error.
 */
void
contents_merge(StringInfo message, int format, Accumulator *accumulator, bool has_spec,
			   bool with_products)
{
	Totals *totals = &accumulator->totals;
	int64 nrows;
	double weight;
	int **code_of;

	add_count(&totals->nskipped, wire_get_count(message));
	merge_missing(message, format, accumulator,
				  has_spec ? accumulator->spec->formula.nvariables : 0);
	nrows = wire_get_count(message);
	if (nrows == 0)
		return;
	weight = read_weight(message, false);
	wire_require(has_spec, "It has rows but no formula.");
	add_count(&totals->nrows, nrows);
	totals->weight += weight;
	totals->log_weights += wire_get_double(message);
	totals->checksum += wire_get_bits(message);
	totals->has_fractional_weights |= format > 1 && wire_get_int(message, 0, 1);
	if (accumulator->spec->formula.has_counts)
		merge_counts(message, totals);
	code_of = contents_merge_levels(message, accumulator->encoder);
	if (with_products)
		merge_products(message, accumulator, code_of, weight);
}
