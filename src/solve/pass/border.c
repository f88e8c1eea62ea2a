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

/* Rows are unpacked into a tile of about this many values, which stays in the first-level cache. */
#define TILE_VALUES 1024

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

	if (rows->border && !share->border_tile)
		share->border_tile = ALLOCATE(double, TILE_VALUES + rows->nterms + 2);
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

/* Give a weight of 0 to each of the span's rows that has a dropped level. */
void
border_drop_rows(Share *share)
{
	const Border *border = share->local->rows->border;

	for (int i = 0; border && border->is_dropped && i < share->rows.count; i++)
	{
		Entries entries = span_entries(&share->view, i);
		bool is_dropped = false;

		for (int j = 0; j < entries.nones; j++)
			is_dropped |= border->is_dropped[entries.ones[j]];
		share->weights[i] *= !is_dropped;
	}
}

/* Add a row of values to the sums of each of a row's levels.  The width is even. */
static inline __attribute__((always_inline)) void
add_to_levels(Share *share, int row, const double *restrict values, size_t width)
{
	const uint8_t *category_of = share->local->rows->border->category_of;
	Entries entries = span_entries(&share->view, row);

	for (int j = 0; j < entries.nones; j++)
	{
		double *restrict sums = share->border_sums + entries.ones[j] * width;

		if (!category_of[entries.ones[j]])
			continue;
		for (size_t k = 0; k < width; k += 2)
		{
			sums[k] += values[k];
			sums[k + 1] += values[k + 1];
		}
	}
}

/*
 * Put the span's rows from "first" on in the tile, each times its multiplier, and with the last
 * column.  Returns how many fit.
 */
static int
fill_tile(Share *share, int first, const double *multipliers)
{
	const LocalPass *local = share->local;
	size_t width = local->rows->border->width;
	int count = LESSER((int) GREATER(TILE_VALUES / width, 1), share->rows.count - first);
	double *last = share->border_tile + local->rows->nterms;

	memset(share->border_tile, 0, count * width * sizeof(double));
	span_add_rows(&share->view, first, count, multipliers, share->border_tile, width);
	for (int i = 0, row = first; i < count; i++, row++)
	{
		if (pass_takes_coefficients(&local->pass))
			last[i * width] = -share->weights[row] * share->rows.residuals[0][row];
		else if (local->plan.order > local->rows->nterms)
			last[i * width] = multipliers[row] * (share->rows.responses[row] -
												  local->pass.center[local->rows->nterms]);
	}
	return count;
}

static void
sum_within_levels(Share *share, const double *multipliers)
{
	const Border *border = share->local->rows->border;
	size_t width = border->width;

	gram_add_span(share->grams[0], &share->view.span, multipliers);
	for (int first = 0, count; first < share->rows.count; first += count)
	{
		count = fill_tile(share, first, multipliers);

		/* A loop of its own for the commonest width takes half the time. */
		for (int i = 0; width == 4 && i < count; i++)
			add_to_levels(share, first + i, share->border_tile + i * 4, 4);
		for (int i = 0; width != 4 && i < count; i++)
			add_to_levels(share, first + i, share->border_tile + i * width, width);
	}
	for (int i = 0; border->multipliers && i < share->rows.count; i++)
	{
		uint32_t place = border->places[share->view.span.number + i];

		if (place != NO_PLACE)
			border->multipliers[place] = multipliers[i];
	}
}

static inline __attribute__((always_inline)) void
subtract_input(const Share *share, int row, double multiplier, double *restrict values,
			   size_t width)
{
	const Border *border = share->local->rows->border;
	Entries entries = span_entries(&share->view, row);

	for (int j = 0; j < entries.nones; j++)
	{
		const double *restrict input = border->input + entries.ones[j] * width;

		for (size_t k = 0; border->category_of[entries.ones[j]] && k < width; k += 2)
		{
			values[k] -= multiplier * input[k];
			values[k + 1] -= multiplier * input[k + 1];
		}
	}
}

/*
 * Fill share->border_tile with the span's rows from "first" on.  Each has the border's input for
 * its levels subtracted, and is then scaled by its multiplier.  Returns the number of rows.  The
 * response is a column if the pass has it.
 */
int
border_project_rows(Share *share, int first, const double *multipliers)
{
	size_t width = share->local->rows->border->width;
	int count = fill_tile(share, first, multipliers);

	for (int i = 0; width == 4 && i < count; i++)
		subtract_input(share, first + i, multipliers[first + i], share->border_tile + i * 4, 4);
	for (int i = 0; width != 4 && i < count; i++)
		subtract_input(share, first + i, multipliers[first + i], share->border_tile + i * width,
					   width);
	return count;
}

static void
add_projected_rows(Share *share, const double *multipliers)
{
	double roots[MAX_SPAN_ROWS];

	kernels->square_roots(share->rows.count, multipliers, roots);
	for (int first = 0, count; first < share->rows.count; first += count)
	{
		count = border_project_rows(share, first, roots);
		for (size_t i = 0; i < (size_t) count; i++)
		{
			if (roots[first + i] != 0)
				gram_add_vector(share->grams[0],
								share->border_tile + i * share->local->rows->border->width);
		}
	}
}

/* The input has two columns, and must be zero for the features that are not levels. */
static void
multiply_input(Share *share, const double *multipliers)
{
	const double *input = share->local->rows->border->input;

	INVARIANT(share->local->rows->border->width == 2);
	for (int i = 0; i < share->rows.count; i++)
	{
		Entries entries = span_entries(&share->view, i);
		double values[2] = {0};

		for (int j = 0; j < entries.nones; j++)
		{
			values[0] += multipliers[i] * input[2 * (size_t) entries.ones[j]];
			values[1] += multipliers[i] * input[2 * (size_t) entries.ones[j] + 1];
		}
		add_to_levels(share, i, values, 2);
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
