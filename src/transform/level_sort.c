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

#include "transform/categories.h"
#include "transform/survey.h"

/* Fewer items than this are sorted by comparison, and so are those that tie in this many words. */
#define FEW_ITEMS 48
#define MOST_WORDS 8

#define RADIX_BITS 8
#define NUM_BUCKETS (1 << RADIX_BITS)

typedef struct SortItem
{
	uint64 word;
	const SortedLevel *level;
} SortItem;

static pg_noinline int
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

static inline int
compare_items(const SortItem *a, const SortItem *b)
{
	if (a->word != b->word)
		return a->word < b->word ? -1 : 1;
	return compare_levels(a->level, b->level);
}

#define ST_SORT sort_by_comparison
#define ST_ELEMENT_TYPE SortItem
#define ST_COMPARE(a, b) compare_items(a, b)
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

/* Sort items that hold their word "number", and tie in those before.  "spare" has room for them. */
static void
sort_items(SortItem *items, SortItem *spare, int count, int number)
{
	int ends[NUM_BUCKETS] = {0};
	uint64 differing = 0;
	int shift;

	CHECK_FOR_INTERRUPTS();
	for (int i = 1; i < count; i++)
		differing |= items[i].word ^ items[0].word;
	if (count < FEW_ITEMS ||
		(differing == 0 && (number + 1 == MOST_WORDS || items->level->level->order < 0)))
	{
		sort_by_comparison(items, count);
		return;
	}
	if (differing == 0)
	{
		for (int i = 0; i < count; i++)
		{
			CHECK_FOR_INTERRUPTS();
			items[i].word = level_word(items[i].level, number + 1);
		}
		sort_items(items, spare, count, number + 1);
		return;
	}

	/* Distribute the items by the first bits in which any of them differ. */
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

/* Return a sorted copy of a palloc'd array of levels, and free the array. */
SortedLevel *
levels_sort(SortedLevel *levels, int count)
{
	SortItem *items = palloc(count * sizeof(SortItem));
	SortedLevel *sorted = palloc(count * sizeof(SortedLevel));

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
