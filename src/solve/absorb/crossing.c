/*
 * crossing.c
 *	  How the levels of several categories meet in the rows.
 *
 * The levels' products are A = Z' C Z, for their 0/1 columns Z and the rows' multipliers C.  No row
 * is in two groups, so the groups' block of A is diagonal, and their equations can be solved for
 * any values of the members.  A "sweep" does that, and multiplies the result by the members' rows
 * of A.  With the rows in the order of their groups, it reads each of them twice while in cache.
 */
#include "solve/absorb/crossing.h"

#include <string.h>

#include "solve/data/visit.h"
#include "solve/runtime/threads.h"

/* About the nanoseconds that a sweep takes for one member of one row. */
#define MEMBER_COST 2.5

/* The most members of rows that one thread reads between two checks for interrupts. */
#define ROUND_MEMBERS (1 << 22)

typedef struct Sorter
{
	Crossing *crossing;
	const Levels *levels;
	int largest;   /* the groups' category, counted from 0 */
	int *index_of; /* by feature: its number among the groups or the members */

	/* By thread and then by group: the place of its next row. */
	uint32_t *next[MAX_THREADS];
} Sorter;

typedef struct Sweep
{
	const Crossing *crossing;
	const Twin *by_member;
	Twin *by_group; /* NULL stands for zeros */
	int first;		/* the groups of this round */
	int end;
	Twin *sums[MAX_THREADS];
} Sweep;

static int
find_largest(const Levels *levels)
{
	int largest = 0;

	for (int category = 1; category < levels->ncategories; category++)
	{
		if (levels->parts[category]->count > levels->parts[largest]->count)
			largest = category;
	}
	return largest;
}

static void
number_levels(Sorter *sorter)
{
	Crossing *crossing = sorter->crossing;
	const uint8_t *category_of = sorter->levels->category_of;

	for (int feature = 0; feature < crossing->nfeatures; feature++)
	{
		if (category_of[feature] == sorter->largest + 1)
			crossing->group_features[sorter->index_of[feature] = crossing->ngroups++] = feature;
		else if (category_of[feature])
			crossing->member_features[sorter->index_of[feature] = crossing->nmembers++] = feature;
	}
}

/* Give each row that is not dropped the next place in its group, and write its members there. */
static void
place_rows(const Span *span, int share, void *argument)
{
	const Sorter *sorter = argument;
	const Crossing crossing = *sorter->crossing;
	const Levels levels = *sorter->levels;
	const double *record = block_record(span->block, span->first);
	const int *index_of = sorter->index_of;
	uint32_t *next = sorter->next[share];
	size_t stride = span->block->stride;
	int largest = sorter->largest;

	for (int i = 0, count = span->count; i < count; i++, record += stride)
	{
		const Feature *features = levels_of_record(span->block, record, levels.ncategories);
		size_t place = NO_PLACE;

		INVARIANT(levels.category_of[features[largest]] == largest + 1);
		if (!levels_row_is_dropped(&levels, features))
		{
			place = next[index_of[features[largest]]]++;
			for (int j = 0; j < crossing.width; j++)
				crossing.members[place * crossing.width + j] =
					index_of[features[j + (j >= largest)]];
		}
		if (crossing.places)
			crossing.places[span->number + i] = (uint32_t) place;
	}
}

static void
sort_rows(Sorter *sorter, bool is_weighted)
{
	Crossing *crossing = sorter->crossing;
	const Levels *levels = sorter->levels;
	size_t nkept = levels->data.nrows;
	uint32_t place = 0;

	crossing->starts = ALLOCATE(uint32_t, crossing->ngroups + 1);
	crossing->members = ALLOCATE(int, nkept * crossing->width);
	crossing->multipliers = is_weighted ? ALLOCATE(double, nkept) : NULL;
	crossing->places = is_weighted ? ALLOCATE(uint32_t, levels->rows.reader->nrows) : NULL;
	for (int share = 0; share < levels->nshares; share++)
		sorter->next[share] = ALLOCATE(uint32_t, crossing->ngroups);
	for (int g = 0; g < crossing->ngroups; g++)
	{
		for (int share = 0; share < levels->nshares; share++)
		{
			sorter->next[share][g] = place;
			place += levels->tallies[share][crossing->group_features[g]] / TALLY_ROW;
		}
		crossing->starts[g + 1] = place;
	}
	visit_in_shares(levels->rows.reader, levels->nshares, place_rows, sorter);
	for (int share = 0; share < levels->nshares; share++)
		host_free(sorter->next[share]);
}

/*
 * Divide the levels into groups and members.  If there are members, the levels must have been
 * surveyed, and the rows are copied unless that would take more than "memory" bytes.  Unless
 * "is_weighted" is set, the multiplier of every row that is not dropped must always be 1.
 */
Crossing *
crossing_create(const Levels *levels, bool is_weighted, size_t memory, LevelsMultiplier multiply,
				void *argument)
{
	Crossing *crossing = ALLOCATE(Crossing, 1);
	int nfeatures = levels->rows.nfeatures;
	int64_t nrows = levels->rows.reader->nrows;
	Sorter sorter = {crossing, levels, find_largest(levels), .index_of = ALLOCATE(int, nfeatures)};
	int ngroups = levels->parts[sorter.largest]->count;
	int width = levels->ncategories - 1;
	size_t row_bytes = width * sizeof(int) + (is_weighted ? sizeof(double) + sizeof(uint32_t) : 0);

	*crossing = (Crossing){.nfeatures = nfeatures,
						   .group_features = ALLOCATE(int, ngroups),
						   .member_features = ALLOCATE(int, nfeatures - ngroups),
						   .reciprocals = ALLOCATE(double, ngroups),
						   .width = width,
						   .multiply = multiply,
						   .argument = argument};
	number_levels(&sorter);
	if (width > 0 && nrows <= UINT32_MAX && nrows * row_bytes <= memory)
		sort_rows(&sorter, is_weighted);
	host_free(sorter.index_of);
	return crossing;
}

/* About the nanoseconds that a sweep of rows in memory takes one thread. */
double
crossing_cost(const Crossing *crossing)
{
	return MEMBER_COST * crossing->starts[crossing->ngroups] * crossing->width;
}

static inline __attribute__((always_inline)) void
sweep_groups(const Sweep *sweep, int first, int end, int width, bool is_weighted,
			 Twin *restrict sums)
{
	const Crossing *crossing = sweep->crossing;
	const Twin *restrict by_member = sweep->by_member;
	const double *restrict multipliers = crossing->multipliers;
	const int *restrict members = crossing->members;

	for (int g = first; g < end; g++)
	{
		size_t start = crossing->starts[g], stop = crossing->starts[g + 1];
		Twin value = sweep->by_group ? sweep->by_group[g] : (Twin){0};

		for (size_t i = start; i < stop; i++)
		{
			Twin row = by_member[members[i * width]];

			for (int j = 1; j < width; j++)
				row += by_member[members[i * width + j]];
			value -= is_weighted ? multipliers[i] * row : row;
		}
		value *= crossing->reciprocals[g];
		if (sweep->by_group)
			sweep->by_group[g] = value;
		for (size_t i = start; i < stop; i++)
		{
			Twin row = value;

			for (int j = 0; j < width; j++)
				row += by_member[members[i * width + j]];
			if (is_weighted)
				row *= multipliers[i];
			for (int j = 0; j < width; j++)
				sums[members[i * width + j]] += row;
		}
	}
}

/* The usual widths get loops of their own, which take half the time. */
static inline __attribute__((always_inline)) void
sweep_by_width(const Sweep *sweep, int first, int end, bool is_weighted, Twin *sums)
{
	if (sweep->crossing->width == 1)
		sweep_groups(sweep, first, end, 1, is_weighted, sums);
	else if (sweep->crossing->width == 2)
		sweep_groups(sweep, first, end, 2, is_weighted, sums);
	else if (sweep->crossing->width == 3)
		sweep_groups(sweep, first, end, 3, is_weighted, sums);
	else
		sweep_groups(sweep, first, end, sweep->crossing->width, is_weighted, sums);
}

/* The first group that starts at or after a row, or "end" if none from "first" on does. */
static int
find_group(const Crossing *crossing, int first, int end, double row)
{
	while (first < end)
	{
		int middle = first + (end - first) / 2;

		if (crossing->starts[middle] < row)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

static void
sweep_share(void *argument, int share, int nshares)
{
	const Sweep *sweep = argument;
	const Crossing *crossing = sweep->crossing;
	double first_row = crossing->starts[sweep->first];
	double nrows = crossing->starts[sweep->end] - first_row;
	int first = find_group(crossing, sweep->first, sweep->end, first_row + nrows * share / nshares);
	int end =
		find_group(crossing, sweep->first, sweep->end, first_row + nrows * (share + 1) / nshares);

	if (crossing->multipliers)
		sweep_by_width(sweep, first, end, true, sweep->sums[share]);
	else
		sweep_by_width(sweep, first, end, false, sweep->sums[share]);
}

static void
sweep_in_memory(Crossing *crossing, const Twin *by_member, Twin *by_group, Twin *sums)
{
	Sweep sweep = {crossing, by_member, by_group, .sums = {sums}};
	int nthreads = threads_for(crossing_cost(crossing));

	memset(sums, 0, crossing->nmembers * sizeof(Twin));
	for (int i = 1; i < nthreads; i++)
		sweep.sums[i] = ALLOCATE(Twin, crossing->nmembers);
	for (; sweep.first < crossing->ngroups; sweep.first = sweep.end)
	{
		host_check_interrupts();
		sweep.end = find_group(crossing, sweep.first + 1, crossing->ngroups,
							   crossing->starts[sweep.first] +
								   (double) nthreads * ROUND_MEMBERS / crossing->width);
		threads_run(nthreads, sweep_share, &sweep);
	}
	for (int i = 1; i < nthreads; i++)
	{
		for (int m = 0; m < crossing->nmembers; m++)
			sums[m] += sweep.sums[i][m];
		host_free(sweep.sums[i]);
	}
}

static void
sweep_by_passes(Crossing *crossing, const Twin *by_member, Twin *by_group, Twin *sums)
{
	size_t count = crossing->nfeatures;
	Twin *input = ALLOCATE(Twin, 2 * count);
	Twin *products = input + count;

	for (int m = 0; m < crossing->nmembers; m++)
		input[crossing->member_features[m]] = by_member[m];
	crossing->multiply(crossing->argument, input, products);
	for (int g = 0; g < crossing->ngroups; g++)
	{
		int feature = crossing->group_features[g];

		input[feature] =
			((by_group ? by_group[g] : (Twin){0}) - products[feature]) * crossing->reciprocals[g];
		if (by_group)
			by_group[g] = input[feature];
	}
	crossing->multiply(crossing->argument, input, products);
	for (int m = 0; m < crossing->nmembers; m++)
		sums[m] = products[crossing->member_features[m]];
	host_free(input);
}

/*
 * Solve the groups' equations, given the members' values, and set "sums" to the left sides of the
 * members' equations.  "by_group" has the right sides of the former, and gets their solution.  It
 * may be NULL if those are zeros.
 */
void
crossing_sweep(Crossing *crossing, const Twin *by_member, Twin *by_group, Twin *sums)
{
	if (crossing->width == 0)
	{
		for (int g = 0; by_group && g < crossing->ngroups; g++)
			by_group[g] *= crossing->reciprocals[g];
	}
	else if (crossing->starts)
		sweep_in_memory(crossing, by_member, by_group, sums);
	else
		sweep_by_passes(crossing, by_member, by_group, sums);
}
