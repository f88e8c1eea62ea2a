/*
 * nesting.c
 *	  Which absorbed categories are nested in the clusters.
 *
 * A category is nested if there is some cluster column in which each of its levels has only one
 * cluster.  As in fixest, its levels then cost clustered errors no degrees of freedom.
 */
#include "solve/absorb/levels.h"

#include "solve/data/visit.h"

typedef struct Nesting
{
	const Levels *levels;
	int ncolumns;
	int *uncrossed; /* by category: a bit for each column in which no level has had two clusters */

	/* By column and then by feature: whether the level has had a row, and that row's key. */
	bool *is_met;
	uint64_t *keys;
} Nesting;

/* Does some level of a category have another key in this span than it has had before? */
static bool
find_crossing(Nesting *nesting, const Span *span, int category, int column)
{
	const Levels *levels = nesting->levels;
	const RowBlock *block = span->block;
	const double *record = block_record(block, span->first);
	bool *is_met = nesting->is_met + (size_t) column * levels->rows.nfeatures;
	uint64_t *keys = nesting->keys + (size_t) column * levels->rows.nfeatures;

	for (int i = 0; i < span->count; i++, record += block->stride)
	{
		const Feature *features = levels_of_record(block, record, levels->ncategories);
		Feature level = features[category];
		uint64_t key = record_key(block, record, column);

		if ((is_met[level] && keys[level] == key) || levels_row_is_dropped(levels, features))
			continue;
		if (is_met[level])
			return true;
		is_met[level] = true;
		keys[level] = key;
	}
	return false;
}

static void
examine_span(const Span *span, void *argument)
{
	Nesting *nesting = argument;

	for (int category = 0; category < nesting->levels->ncategories; category++)
	{
		for (int column = 0; column < nesting->ncolumns; column++)
		{
			if ((nesting->uncrossed[category] >> column & 1) &&
				find_crossing(nesting, span, category, column))
				nesting->uncrossed[category] &= ~(1 << column);
		}
	}
}

/* Return a new array that says, by category, whether it is nested in one of ncolumns columns. */
bool *
levels_find_nested(const Levels *levels, int ncolumns)
{
	size_t count = (size_t) ncolumns * levels->rows.nfeatures;
	bool *is_nested = ALLOCATE(bool, levels->ncategories);
	Nesting nesting = {levels, ncolumns, ALLOCATE(int, levels->ncategories), ALLOCATE(bool, count),
					   ALLOCATE(uint64_t, count)};

	for (int category = 0; category < levels->ncategories; category++)
		nesting.uncrossed[category] = (1 << ncolumns) - 1;
	visit_spans(levels->rows.reader, examine_span, &nesting);
	for (int category = 0; category < levels->ncategories; category++)
		is_nested[category] = nesting.uncrossed[category] != 0;
	host_free(nesting.is_met);
	host_free(nesting.keys);
	return is_nested;
}
