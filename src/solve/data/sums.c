/*
 * sums.c
 *	  The cross-products of a linear fit's rows, by whichever arithmetic loses nothing that matters.
 *
 * Double-double takes three times as long as float8, and with many dense columns that is most of a
 * fit.  But rounding errs by a share of the diagonal.  If some rows' products exceed a fair share
 * of their own diagonal in every direction, the error is small beside them in every direction, and
 * it stays so whatever other rows are added.  Such rows need only float8.
 */
#include "solve/data/sums.h"

#include "solve/data/gram.h"
#include "solve/linalg/factor.h"

/* With fewer dense columns, reading the rows takes longer than either way of multiplying them. */
#define LEAST_FAST_COLUMNS 48

/* This leaves about eleven good digits in the worst direction. */
#define LEAST_EIGENVALUE 1e-5

static void
multiply_rows(BlockReader *reader, const GramPlan *plan, Symmetric *products, double *peaks)
{
	Gram *gram = gram_begin(plan, products, peaks, reader->nrows);
	double weights[MAX_SPAN_ROWS];
	const RowBlock *const *batch;
	int nblocks;

	reader->rewind(reader, 1);
	while ((nblocks = reader->next(reader, &batch)) > 0)
	{
		for (int b = 0; b < nblocks; b++)
		{
			const RowBlock *block = batch[b];
			Span span = {.block = block};

			for (; span.first < (int) block->nrows; span.first += span.count)
			{
				span.count = LESSER(MAX_SPAN_ROWS, (int) block->nrows - span.first);
				for (int i = 0; i < span.count; i++)
					weights[i] = block->weight_at
									 ? block_record(block, span.first + i)[block->weight_at]
									 : 1;
				gram_add_span(gram, &span, weights);
			}
		}
	}
	gram_end(gram);
}

/* A column of zeros is exact, and so is no obstacle. */
static bool
is_well_conditioned(const Symmetric *products)
{
	Factor *factor = factor_create(products->order);
	bool *empty = ALLOCATE(bool, products->order);
	FactorInput input = {.matrix = products, .order = products->order, .fixed = empty};
	bool factored;

	for (int i = 0; i < products->order; i++)
		empty[i] = symmetric_get(products, i, i).hi == 0;
	factored = factor_fast(factor, &input, -LEAST_EIGENVALUE);
	factor_free(factor);
	return factored;
}

/* Returns false, having raised nothing but the peaks, if float8 is not enough. */
static bool
add_in_float8(BlockReader *reader, const GramPlan *plan, Symmetric *products, double *peaks)
{
	Symmetric rounded = symmetric_create(products->order, false);
	bool enough;

	multiply_rows(reader, plan, &rounded, peaks);
	enough = is_well_conditioned(&rounded);
	if (enough)
		symmetric_add(products, &rounded, NULL);
	symmetric_free(&rounded);
	return enough;
}

/*
 * Add to precise products, by feature if column_of is NULL, and raise each column's peak magnitude.
 * *needs_precision remembers that float8 was tried in vain.
 */
void
sums_add_rows(BlockReader *reader, int nfeatures, const int *column_of, Symmetric *products,
			  double *peaks, bool *needs_precision)
{
	GramPlan plan;

	if (!column_of)
	{
		int *identity = ALLOCATE(int, nfeatures);

		for (int i = 0; i < nfeatures; i++)
			identity[i] = i;
		column_of = identity;
	}
	gram_plan(&plan, products->order, nfeatures, column_of, gram_survey(reader, nfeatures), NULL);

	if (!*needs_precision && plan.nhot >= GREATER(LEAST_FAST_COLUMNS, plan.order / 2) &&
		reader->nrows >= 3 * plan.order / 2)
	{
		if (add_in_float8(reader, &plan, products, peaks))
			return;
		*needs_precision = true;
	}
	multiply_rows(reader, &plan, products, peaks);
}
