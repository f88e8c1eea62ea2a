/*
 * sums.c
 *	  The cross-products of a linear fit's rows, by whichever arithmetic loses nothing that matters.
 *
 * Double-double takes three times as long as float8, and with many dense columns that is most of a
 * fit.  Float8 is enough for rows that are well conditioned.  Its rounding error in each product is
 * a tiny fraction of the diagonal.  If the products, scaled to a unit diagonal, have no small
 * eigenvalue, then that error is small beside them in every direction.  Adding other rows can only
 * raise the products in each direction, so the error stays small.
 *
 * Rows that pass that test with room to spare also vouch for later ones.  If their least eigenvalue
 * is k times what is needed, then rows whose diagonal is up to k times theirs may be added in
 * float8 without a test of their own, however few or ill conditioned they are.
 */
#include "solve/data/sums.h"

#include "solve/data/gram.h"
#include "solve/data/visit.h"
#include "solve/linalg/factor.h"

/*
 * Float8 saves a large part of the time with MANY_COLUMNS dense columns.  With SOME_COLUMNS it
 * saves about an eighth, which is worth some digits only if there are MANY_ROWS at once.
 */
#define MANY_COLUMNS 48
#define SOME_COLUMNS 12
#define MANY_ROWS 1000

/*
 * The smallest scaled eigenvalue for float8.  It leaves about eleven good digits in the worst
 * direction.
 */
#define LEAST_EIGENVALUE 1e-5

/* The room to spare that is tested for first.  Most well-conditioned tables have this much. */
#define AMPLE_ROOM 16

static void
multiply_span(const Span *span, void *gram)
{
	double weights[MAX_SPAN_ROWS];

	for (int i = 0; i < span->count; i++)
		weights[i] = record_weight(span->block, block_record(span->block, span->first + i));
	gram_add_span(gram, span, weights);
}

static void
multiply_rows(BlockReader *reader, const GramPlan *plan, Symmetric *products, double *peaks)
{
	Gram *gram = gram_begin(plan, products, peaks, reader->nrows);

	visit_spans(reader, multiply_span, gram);
	gram_end(gram);
}

/*
 * Are all the eigenvalues of the scaled products above "least"?  They are if the products
 * can still be factored with that fraction taken off the diagonal.  A column of zeros has no
 * rounding error, and is left out.
 */
static bool
is_well_conditioned(const Symmetric *products, double least)
{
	Factor *factor = factor_create(products->order);
	bool *empty = ALLOCATE(bool, products->order);
	FactorInput input = {.matrix = products, .order = products->order, .fixed = empty};
	bool factored;

	for (int i = 0; i < products->order; i++)
		empty[i] = symmetric_get(products, i, i).hi == 0;
	factored = factor_fast(factor, &input, -least);
	factor_free(factor);
	return factored;
}

/*
 * Take the rows' diagonal from the allowance.  Returns false, having taken nothing, if it is short.
 */
static bool
draw_on_allowance(const Symmetric *rounded, double *allowance)
{
	for (int i = 0; i < rounded->order; i++)
	{
		if (symmetric_get(rounded, i, i).hi > allowance[i])
			return false;
	}
	for (int i = 0; i < rounded->order; i++)
		allowance[i] -= symmetric_get(rounded, i, i).hi;
	return true;
}

/* Is float8 enough for these rows?  If they have room to spare, they renew the allowance. */
static bool
is_accurate_enough(const Symmetric *rounded, Precision *precision)
{
	if (precision->has_allowance && draw_on_allowance(rounded, precision->allowance))
		return true;
	precision->has_allowance =
		!precision->lacks_room && is_well_conditioned(rounded, AMPLE_ROOM * LEAST_EIGENVALUE);
	precision->lacks_room = !precision->has_allowance;
	for (int i = 0; precision->has_allowance && i < rounded->order; i++)
		precision->allowance[i] = (AMPLE_ROOM - 1) * symmetric_get(rounded, i, i).hi;
	return precision->has_allowance || is_well_conditioned(rounded, LEAST_EIGENVALUE);
}

/* Add the rows in float8 if that is enough.  If not, return false; only the peaks have changed. */
static bool
add_in_float8(BlockReader *reader, const GramPlan *plan, Symmetric *products, double *peaks,
			  Precision *precision)
{
	Symmetric rounded = symmetric_create(products->order, false);
	bool enough;

	multiply_rows(reader, plan, &rounded, peaks);
	enough = is_accurate_enough(&rounded, precision);
	if (enough)
		symmetric_add(products, &rounded, NULL);
	symmetric_free(&rounded);
	return enough;
}

/*
 * Add all the reader's rows to precise products, and raise the peaks as gram_begin() describes.
 * Features go to the columns in column_of or, if that is NULL, to their own numbers.  "precision"
 * must come from the earlier calls for these products, or else be all zeros but for its vector.
 */
void
sums_add_rows(BlockReader *reader, int nfeatures, const int *column_of, Symmetric *products,
			  double *peaks, Precision *precision)
{
	int least_columns = reader->nrows >= MANY_ROWS ? SOME_COLUMNS : MANY_COLUMNS;
	GramPlan plan;

	if (!column_of)
	{
		int *identity = ALLOCATE(int, nfeatures);

		for (int i = 0; i < nfeatures; i++)
			identity[i] = i;
		column_of = identity;
	}
	gram_plan(&plan, products->order, nfeatures, column_of, gram_survey(reader, nfeatures), NULL);

	/* With barely more rows than columns the products are nearly singular, so do not test them. */
	if (!precision->is_needed && plan.nhot >= GREATER(least_columns, plan.order / 2) &&
		(precision->has_allowance || reader->nrows >= 3 * plan.order / 2))
	{
		if (add_in_float8(reader, &plan, products, peaks, precision))
			return;
		precision->is_needed = true;
	}
	multiply_rows(reader, &plan, products, peaks);
}
