/*
 * border.c
 *	  The part of a pass that concerns levels which have no terms.
 *
 * Let X be the centred terms, Z the levels' 0/1 columns, and C the rows' multipliers, as in
 * products.c.  The whole matrix of products would be X' C X, bordered by Z' C X and Z' C Z.  The
 * first of those is summed here, with a column for each term, and then one for the response if the
 * pass has it, or else for the levels' gradient.  The second is never formed.
 */
#include "solve/pass/border.h"

static inline Entries
entries_of(const Share *share, int row)
{
	return record_entries(share->view.span.block,
						  share->view.records + row * share->view.dense.stride);
}

static bool
takes_sums(const LocalPass *local)
{
	const Border *border = local->rows->border;

	return border && border->task != BORDER_PROJECT && pass_takes_products(&local->pass);
}

/* Prepare a share for a pass.  The first one sums straight into the border's matrix. */
void
border_begin(Share *share, bool is_first)
{
	const LocalRows *rows = share->local->rows;
	size_t count;

	if (!takes_sums(share->local))
		return;
	count = (size_t) rows->nfeatures * rows->border->width;
	share->border_sums =
		is_first ? memset(rows->border->sums, 0, count * sizeof(double)) : ALLOCATE(double, count);
}

/* Add a share's sums to the border's, once all its rows are done. */
void
border_end(Share *share)
{
	const LocalRows *rows = share->local->rows;

	if (!takes_sums(share->local) || share->border_sums == rows->border->sums)
		return;
	for (size_t i = 0; i < (size_t) rows->nfeatures * rows->border->width; i++)
		rows->border->sums[i] += share->border_sums[i];
	host_free(share->border_sums);
}

/* Take the weight from each of the span's rows that has a dropped level. */
void
border_drop_rows(Share *share)
{
	const Border *border = share->local->rows->border;

	for (int i = 0; border && border->is_dropped && i < share->rows.count; i++)
	{
		Entries entries = entries_of(share, i);
		bool is_dropped = false;

		for (int j = 0; j < entries.nones; j++)
			is_dropped |= border->is_dropped[entries.ones[j]];
		share->weights[i] *= !is_dropped;
	}
}

/* Add a multiple of a row's centred terms, and of its response if the pass has that as a column. */
static inline void
add_columns(const Share *share, int row, double multiplier, double *by_term)
{
	const LocalPass *local = share->local;
	int nterms = local->rows->nterms;

	span_add_row(&share->view, row, multiplier, by_term);
	if (local->plan.order > nterms)
		by_term[nterms] += multiplier * (share->rows.responses[row] - local->pass.center[nterms]);
}

/* As span_add_row(), less the input of each of the row's levels if the rows have a border. */
void
border_add_row(const Share *share, int row, double multiplier, double *by_term)
{
	const Border *border = share->local->rows->border;
	int order = share->local->plan.order;
	Entries entries = entries_of(share, row);

	add_columns(share, row, multiplier, by_term);
	for (int j = 0; border && j < entries.nones; j++)
	{
		const double *input = border->input + (size_t) entries.ones[j] * border->width;

		for (int k = 0; border->category_of[entries.ones[j]] && k < order; k++)
			by_term[k] -= multiplier * input[k];
	}
}

/* Add share->by_term to the sums of each of a row's levels, and clear it.  The width is even. */
static inline void
add_to_levels(Share *share, const Entries *entries)
{
	const Border *border = share->local->rows->border;
	double *restrict values = share->by_term;
	size_t width = border->width;

	for (int j = 0; j < entries->nones; j++)
	{
		double *restrict sums = share->border_sums + entries->ones[j] * width;

		for (size_t k = 0; border->category_of[entries->ones[j]] && k < width; k += 2)
		{
			sums[k] += values[k];
			sums[k + 1] += values[k + 1];
		}
	}
	for (size_t k = 0; k < width; k += 2)
		values[k] = values[k + 1] = 0;
}

static void
sum_within_levels(Share *share, const double *multipliers)
{
	const Border *border = share->local->rows->border;
	bool has_gradient = pass_takes_coefficients(&share->local->pass);

	gram_add_span(share->grams[0], &share->view.span, multipliers);
	for (int i = 0; i < share->rows.count; i++)
	{
		Entries entries = entries_of(share, i);

		add_columns(share, i, multipliers[i], share->by_term);
		if (has_gradient)
			share->by_term[share->local->rows->nterms] =
				-share->weights[i] * share->rows.residuals[0][i];
		add_to_levels(share, &entries);
	}
	for (int i = 0; border->multipliers && i < share->rows.count; i++)
		border->multipliers[border->places[share->view.span.number + i]] = multipliers[i];
}

static void
add_projected_rows(Share *share, const double *multipliers)
{
	for (int i = 0; i < share->rows.count; i++)
	{
		if (multipliers[i] == 0)
			continue;
		border_add_row(share, i, sqrt(multipliers[i]), share->by_term);
		gram_add_vector(share->grams[0], share->by_term);
		memset(share->by_term, 0, share->local->plan.order * sizeof(double));
	}
}

/* The input must be zero for the features that are not levels. */
static void
multiply_input(Share *share, const double *multipliers)
{
	const Border *border = share->local->rows->border;

	for (int i = 0; i < share->rows.count; i++)
	{
		Entries entries = entries_of(share, i);

		for (int j = 0; j < entries.nones; j++)
		{
			for (int k = 0; k < border->width; k++)
				share->by_term[k] +=
					multipliers[i] * border->input[(size_t) entries.ones[j] * border->width + k];
		}
		add_to_levels(share, &entries);
	}
}

/* Add the span's rows to the pass's one set of products, and do the task of any border. */
void
border_add_span(Share *share, const double *multipliers)
{
	const Border *border = share->local->rows->border;

	if (!border)
		gram_add_span(share->grams[0], &share->view.span, multipliers);
	else if (border->task == BORDER_SUM)
		sum_within_levels(share, multipliers);
	else if (border->task == BORDER_PROJECT)
		add_projected_rows(share, multipliers);
	else
		multiply_input(share, multipliers);
}
