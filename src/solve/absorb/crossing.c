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
	const uint8_t *category_of;
	int largest;	/* the groups' category */
	int *index_of;	/* by feature: its number among the groups or the members */
	uint32_t *next; /* by group: the place of its next row */
	uint32_t nrows;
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
	return largest + 1;
}

static void
number_levels(Sorter *sorter)
{
	Crossing *crossing = sorter->crossing;

	for (int feature = 0; feature < crossing->nfeatures; feature++)
	{
		if (sorter->category_of[feature] == sorter->largest)
			crossing->group_features[sorter->index_of[feature] = crossing->ngroups++] = feature;
		else if (sorter->category_of[feature])
			crossing->member_features[sorter->index_of[feature] = crossing->nmembers++] = feature;
	}
}

/* Absorbed levels are the last of a row's entries, in the order of their categories. */
static void
place_rows(const RowBlock *block, void *argument)
{
	Sorter *sorter = argument;
	Crossing *crossing = sorter->crossing;
	const double *record = block_record(block, 0);
	int width = crossing->width;

	for (uint32_t i = 0; i < block->nrows; i++, record += block->stride)
	{
		Entries entries = record_entries(block, record);
		const Feature *features = entries.ones + entries.nones - (width + 1);
		uint32_t place = sorter->next[sorter->index_of[features[sorter->largest - 1]]]++;

		INVARIANT(sorter->category_of[features[sorter->largest - 1]] == sorter->largest);
		crossing->places[sorter->nrows++] = place;
		for (int j = 0; j < width; j++)
			crossing->members[(size_t) place * width + j] =
				sorter->index_of[features[j + (j >= sorter->largest - 1)]];
	}
}

static void
sort_rows(Sorter *sorter, const Levels *levels)
{
	Crossing *crossing = sorter->crossing;
	size_t nrows = levels->rows.reader->nrows;

	crossing->starts = ALLOCATE(uint32_t, crossing->ngroups + 1);
	crossing->members = ALLOCATE(int, nrows * crossing->width);
	crossing->multipliers = ALLOCATE(double, nrows);
	crossing->places = ALLOCATE(uint32_t, nrows);
	sorter->next = ALLOCATE(uint32_t, crossing->ngroups);
	for (int g = 0; g < crossing->ngroups; g++)
	{
		sorter->next[g] = crossing->starts[g];
		crossing->starts[g + 1] =
			crossing->starts[g] + (uint32_t) levels->nrows[crossing->group_features[g]];
	}
	visit_blocks(levels->rows.reader, place_rows, sorter);
	host_free(sorter->next);
}

/*
 * Divide the levels into groups and members.  If there are members, the levels must have been
 * surveyed, and the rows are copied unless that would take more than "memory" bytes.
 */
Crossing *
crossing_create(const Levels *levels, size_t memory, LevelsMultiplier multiply, void *argument)
{
	Crossing *crossing = ALLOCATE(Crossing, 1);
	int nfeatures = levels->rows.nfeatures;
	int64_t nrows = levels->rows.reader->nrows;
	Sorter sorter = {
		crossing, levels->category_of, find_largest(levels), ALLOCATE(int, nfeatures), NULL, 0};
	int ngroups = levels->parts[sorter.largest - 1]->count;
	size_t row_bytes = sizeof(double) + levels->ncategories * sizeof(int);

	*crossing = (Crossing){.nfeatures = nfeatures,
						   .group_features = ALLOCATE(int, ngroups),
						   .member_features = ALLOCATE(int, nfeatures),
						   .reciprocals = ALLOCATE(double, ngroups),
						   .width = levels->ncategories - 1,
						   .multiply = multiply,
						   .argument = argument};
	number_levels(&sorter);
	if (crossing->width > 0 && nrows <= UINT32_MAX && nrows * row_bytes <= memory)
		sort_rows(&sorter, levels);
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
sweep_group(const Sweep *sweep, int g, int width, Twin *restrict sums)
{
	const Crossing *crossing = sweep->crossing;
	const Twin *restrict by_member = sweep->by_member;
	const int *members = crossing->members;
	Twin value = sweep->by_group ? sweep->by_group[g] : (Twin){0};

	for (size_t i = crossing->starts[g]; i < crossing->starts[g + 1]; i++)
	{
		Twin row = by_member[members[i * width]];

		for (int j = 1; j < width; j++)
			row += by_member[members[i * width + j]];
		value -= crossing->multipliers[i] * row;
	}
	value *= crossing->reciprocals[g];
	if (sweep->by_group)
		sweep->by_group[g] = value;
	for (size_t i = crossing->starts[g]; i < crossing->starts[g + 1]; i++)
	{
		Twin row = value;

		for (int j = 0; j < width; j++)
			row += by_member[members[i * width + j]];
		row *= crossing->multipliers[i];
		for (int j = 0; j < width; j++)
			sums[members[i * width + j]] += row;
	}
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
	int end =
		find_group(crossing, sweep->first, sweep->end, first_row + nrows * (share + 1) / nshares);

	/* The usual widths get loops of their own, which take half the time. */
	for (int g =
			 find_group(crossing, sweep->first, sweep->end, first_row + nrows * share / nshares);
		 g < end; g++)
	{
		if (crossing->width == 1)
			sweep_group(sweep, g, 1, sweep->sums[share]);
		else if (crossing->width == 2)
			sweep_group(sweep, g, 2, sweep->sums[share]);
		else
			sweep_group(sweep, g, crossing->width, sweep->sums[share]);
	}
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
