/*
 * level_sort.c
 *	  Sorting a variable's levels by their order, and then by their keys.
 *
 * Comparing two levels misses the cache, which makes a plain sort of millions slow.  So a level is
 * taken as a series of words: its order, and then each eight bytes of its key.  A radix sort works
 * on one word of each level, and fetches the next only for levels that tie.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "base/pages.h"
#include "transform/categories.h"
#include "transform/survey.h"

/* Fewer items than this are sorted by insertion. */
#define FEW_ITEMS 32

/* Levels that tie in this many words are sorted by comparison, which bounds the recursion. */
#define MOST_WORDS 12

/* Levels lie anywhere in memory, so their keys are fetched this far ahead. */
#define PREFETCH_ITEMS 8

#define RADIX_BITS 8
#define NUM_BUCKETS (1 << RADIX_BITS)

typedef struct SortItem
{
	uint64 word;
	const SortedLevel *level;
} SortItem;

static int
compare_levels(const SortedLevel *left, const SortedLevel *right)
{
	double order = left->level->order;

	if (order != right->level->order)
		return order < right->level->order ? -1 : 1;

	/*
	 * Break ties by key.  Bigints that round to the same double have keys of the same length and
	 * sign, so byte order is their numeric order, or its reverse if they are negative.
	 */
	if (order < 0 && left->utf8_key[0] == '-')
		return strcmp(right->utf8_key, left->utf8_key);
	return strcmp(left->utf8_key, right->utf8_key);
}

#define ST_SORT sort_by_comparison
#define ST_ELEMENT_TYPE SortItem
#define ST_COMPARE(a, b) compare_levels((a)->level, (b)->level)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Return a level's word of this number, from 0, as an integer that sorts as the level should. */
static inline uint64
level_word(const SortedLevel *level, int number)
{
	size_t start = (number - 1) * sizeof(uint64);
	uint64 word = 0;

	if (number == 0)
		return (uint64) key_of_number(level->level->order) ^ (UINT64CONST(1) << 63);
	for (size_t i = 0; i < start + sizeof(uint64) && level->utf8_key[i] != '\0'; i++)
	{
		if (i >= start)
			word |= (uint64) (uint8) level->utf8_key[i] << 8 * (start + sizeof(uint64) - 1 - i);
	}
	return word;
}

static void sort_items(SortItem *items, SortItem *spare, int count, int number);

/* Sort items that tie in all their words up to and including this one. */
static void
break_ties(SortItem *items, SortItem *spare, int count, int number)
{
	if (number + 1 == MOST_WORDS || (number == 0 && items->level->level->order < 0))
	{
		sort_by_comparison(items, count);
		return;
	}
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (i + 2 * PREFETCH_ITEMS < count)
			__builtin_prefetch(items[i + 2 * PREFETCH_ITEMS].level);
		if (i + PREFETCH_ITEMS < count)
			__builtin_prefetch(items[i + PREFETCH_ITEMS].level->utf8_key);
		items[i].word = level_word(items[i].level, number + 1);
	}
	sort_items(items, spare, count, number + 1);
}

/* Do as sort_items() does, for a few items. */
static void
sort_by_insertion(SortItem *items, SortItem *spare, int count, int number)
{
	for (int i = 1; i < count; i++)
	{
		SortItem item = items[i];
		int place = i;

		for (; place > 0 && items[place - 1].word > item.word; place--)
			items[place] = items[place - 1];
		items[place] = item;
	}

	/* The runs of ties are too short for break_ties() to fetch ahead, so fetch for them all. */
	for (int i = 0; i < count; i++)
		__builtin_prefetch(items[i].level);
	for (int i = 1; i < count; i++)
	{
		if (items[i].word != items[i - 1].word)
			continue;
		__builtin_prefetch(items[i - 1].level->utf8_key);
		__builtin_prefetch(items[i].level->utf8_key);
	}
	for (int start = 0, end = 1; start < count; start = end++)
	{
		while (end < count && items[end].word == items[start].word)
			end++;
		if (end - start > 1)
			break_ties(items + start, spare, end - start, number);
	}
}

/* Sort items that hold their word "number", and tie in those before.  "spare" has room for them. */
static void
sort_items(SortItem *items, SortItem *spare, int count, int number)
{
	int ends[NUM_BUCKETS];
	uint64 differing = 0;
	int shift;

	CHECK_FOR_INTERRUPTS();
	if (count < FEW_ITEMS)
	{
		sort_by_insertion(items, spare, count, number);
		return;
	}
	for (int i = 1; i < count; i++)
		differing |= items[i].word ^ items[0].word;
	if (differing == 0)
	{
		break_ties(items, spare, count, number);
		return;
	}

	/* Distribute the items by the first bits in which any of them differ. */
	memset(ends, 0, sizeof(ends));
	shift = Max(pg_leftmost_one_pos64(differing) + 1 - RADIX_BITS, 0);
	for (int i = 0; i < count; i++)
		ends[(items[i].word >> shift) % NUM_BUCKETS]++;
	for (int bucket = 0, start = 0; bucket < NUM_BUCKETS; bucket++)
	{
		int size = ends[bucket];

		ends[bucket] = start;
		start += size;
	}
	for (int i = 0; i < count; i++)
		spare[ends[(items[i].word >> shift) % NUM_BUCKETS]++] = items[i];
	memcpy(items, spare, count * sizeof(SortItem));
	for (int bucket = 0, start = 0; bucket < NUM_BUCKETS; start = ends[bucket++])
	{
		if (ends[bucket] - start > 1)
			sort_items(items + start, spare, ends[bucket] - start, number);
	}
}

/* Ids often arrive in their order. */
static bool
are_in_order(const SortedLevel *levels, int count)
{
	int i = 1;

	while (i < count && levels[i - 1].level->order < levels[i].level->order)
		i++;
	return i >= count;
}

/* Return a palloc'd array of levels in sorted order.  If that is a copy, the original is freed. */
SortedLevel *
levels_sort(SortedLevel *levels, int count)
{
	SortItem *items;
	SortedLevel *sorted;

	if (are_in_order(levels, count))
		return levels;
	items = pages_allocate_large(CurrentMemoryContext, count * sizeof(SortItem));
	sorted = pages_allocate_large(CurrentMemoryContext, count * sizeof(SortedLevel));
	StaticAssertStmt(sizeof(SortedLevel) >= sizeof(SortItem),
					 "the result must serve as spare room");
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		items[i] = (SortItem){level_word(&levels[i], 0), &levels[i]};
	}
	sort_items(items, (SortItem *) sorted, count, 0);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		sorted[i] = *items[i].level;
	}
	pfree(items);
	pfree(levels);
	return sorted;
}
