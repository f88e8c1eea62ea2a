/*
 * key_sort.c
 *	  Reading a list of keys in order.
 *
 * This is a radix sort, most significant digit first.  The server's tuplesort takes ten times as
 * long, and longer than scanning and scoring the rows.
 *
 * The keys come from floating-point numbers, so most of them share most of their leading bits.
 * Each step therefore finds the least and the greatest of the keys that it is given, and divides
 * just that range into equal buckets.  The two land in different buckets, so every step makes
 * progress, and a step of b bits leaves buckets whose ranges are b bits narrower.  Once the keys
 * are all equal, the weights are sorted in the same way: the bits of positive doubles are in the
 * same order as their values.
 *
 * A list that is too large to sort in memory is divided, by the same buckets, into smaller lists.
 * Those spill as any rows do, and are then sorted one after another.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "rows/keys.h"

/* What the sort may use even if rows have taken all of the budget. */
#define LEAST_SORT_BYTES ((Size) 8 * 1024 * 1024)

/*
 * The most that it uses.  A larger array gains nothing over dividing the list, and one loop over it
 * would keep a cancel waiting.
 */
#define MOST_SORT_BYTES ((Size) 128 * 1024 * 1024)

/* A step has at most this many buckets, so that their counts stay in the processor's cache. */
#define MOST_BUCKET_BITS 15

/* Up to this many items, insertion sort is quicker than another step. */
#define FEW_ITEMS 24

/*
 * A list is divided into parts of at least this fraction of it.  That bounds the number of parts,
 * each of which has a block in memory while they are filled.
 */
#define LEAST_PART_DIVISOR 32

/* The least and the greatest of each word of some items. */
typedef struct Bounds
{
	int64 least[2];
	int64 greatest[2];
} Bounds;

#define NO_BOUNDS ((Bounds){{PG_INT64_MAX, PG_INT64_MAX}, {PG_INT64_MIN, PG_INT64_MIN}})

/* How one step assigns items to buckets. */
typedef struct Buckets
{
	int count; /* 0 if the items are all the same */
	int word;  /* the first in which the items differ */
	uint64 least;
	int shift;
} Buckets;

/* The state of dividing a list into parts, each of which takes some consecutive buckets. */
typedef struct Division
{
	Bounds bounds;
	Buckets buckets;
	int64 *counts;	 /* by bucket */
	KeyList **parts; /* by bucket */
} Division;

static pg_attribute_always_inline void
widen_bounds(Bounds *bounds, Keys keys)
{
	Bounds wider = *bounds;

	for (int64 i = 0; i < keys.count; i++)
	{
		for (int w = 0; w < keys.width; w++)
		{
			wider.least[w] = Min(wider.least[w], keys.words[i * keys.width + w]);
			wider.greatest[w] = Max(wider.greatest[w], keys.words[i * keys.width + w]);
		}
	}
	*bounds = wider;
}

/* Divide the range of some items into about as many buckets as there are items. */
static inline Buckets
choose_buckets(const Bounds *bounds, int64 count, int width)
{
	int word = bounds->least[0] == bounds->greatest[0] ? width - 1 : 0;
	uint64 range = (uint64) bounds->greatest[word] - (uint64) bounds->least[word];
	int bits = Min(pg_leftmost_one_pos64(count) + 2, MOST_BUCKET_BITS);
	int shift;

	if (range == 0)
		return (Buckets){0};
	shift = Max(pg_leftmost_one_pos64(range) + 1 - bits, 0);
	return (Buckets){(int) (range >> shift) + 1, word, bounds->least[word], shift};
}

static inline Size
bucket_of(Buckets buckets, const int64 *item)
{
	return ((uint64) item[buckets.word] - buckets.least) >> buckets.shift;
}

static pg_attribute_always_inline bool
precedes(const int64 *a, const int64 *b, int width)
{
	return a[0] < b[0] || (width == 2 && a[0] == b[0] && a[1] < b[1]);
}

/* Put the items of "from" in order in "to", which may be the same array. */
static pg_attribute_always_inline void
insertion_sort(int64 *to, const int64 *from, int64 count, int width)
{
	for (int64 i = 0; i < count; i++)
	{
		int64 *place = to + i * width;
		int64 item[2];

		memcpy(item, from + i * width, width * sizeof(int64));
		for (; place > to && precedes(item, place - width, width); place -= width)
			memcpy(place, place - width, width * sizeof(int64));
		memcpy(place, item, width * sizeof(int64));
	}
}

static void sort_items(int64 *items, int64 *spare, int64 count, int width);

/* The body of sort_items(), which is compiled once for each width. */
static pg_attribute_always_inline void
sort_step(int64 *items, int64 *spare, int64 count, int width)
{
	Bounds bounds = NO_BOUNDS;
	Buckets buckets;
	uint32 *ends;
	uint32 start = 0, fullest = 0;

	widen_bounds(&bounds, (Keys){items, count, width});
	buckets = choose_buckets(&bounds, count, width);
	if (buckets.count == 0)
		return;

	/* Each element is first its bucket's size, then its start, and at last its end. */
	ends = palloc0(buckets.count * sizeof(uint32));
	for (int64 i = 0; i < count; i++)
		ends[bucket_of(buckets, items + i * width)]++;
	for (int b = 0; b < buckets.count; b++)
	{
		uint32 size = ends[b];

		ends[b] = start;
		start += size;
		fullest = Max(fullest, size);
	}
	for (int64 i = 0; i < count; i++)
		memcpy(spare + (Size) ends[bucket_of(buckets, items + i * width)]++ * width,
			   items + i * width, width * sizeof(int64));

	start = 0;
	for (int b = 0; fullest > FEW_ITEMS && b < buckets.count; start = ends[b++])
	{
		if (ends[b] - start > FEW_ITEMS)
			sort_items(spare + (Size) start * width, items + (Size) start * width, ends[b] - start,
					   width);
	}
	pfree(ends);

	/* This sorts all the small buckets at once, since no item has to leave its bucket. */
	insertion_sort(items, spare, count, width);
}

/* Sort an array of items.  "spare" has room for as many, and is overwritten. */
static void
sort_items(int64 *items, int64 *spare, int64 count, int width)
{
	CHECK_FOR_INTERRUPTS();
	if (count <= FEW_ITEMS)
		insertion_sort(items, items, count, width);
	else if (width == 1)
		sort_step(items, spare, count, 1);
	else
		sort_step(items, spare, count, 2);
}

static void
copy_out(Keys keys, void *argument)
{
	int64 **next = argument;

	memcpy(*next, keys.words, keys.count * keys.width * sizeof(int64));
	*next += keys.count * keys.width;
}

static void
visit_in_memory(KeyList *list, KeysVisitor visit, void *argument)
{
	int64 count = list->store.nrows;
	int width = keys_width(list);
	Size size = 2 * count * width * sizeof(int64);
	int64 *items = pages_allocate_large(CurrentMemoryContext, size);
	int64 *spare = items;

	keys_visit(list, copy_out, &spare);
	Assert(spare == items + count * width);
	sort_items(items, spare, count, width);
	visit((Keys){items, count, width}, argument);
	pfree(items);
}

static void
find_bounds(Keys keys, void *argument)
{
	widen_bounds(&((Division *) argument)->bounds, keys);
}

static void
count_by_bucket(Keys keys, void *argument)
{
	Division *division = argument;

	for (int64 i = 0; i < keys.count; i++)
		division->counts[bucket_of(division->buckets, keys.words + i * keys.width)]++;
}

static void
add_to_parts(Keys keys, void *argument)
{
	Division *division = argument;

	for (int64 i = 0; i < keys.count; i++)
	{
		const int64 *item = keys.words + i * keys.width;

		keys_add(division->parts[bucket_of(division->buckets, item)], item[0],
				 keys_weight(keys, i));
	}
}

/*
 * Give each bucket a part, and return the parts in order.  A part takes more than "most" items only
 * if they are all in one bucket.
 */
static List *
create_parts(Division *division, int64 most)
{
	Pool *pool = pool_for(CurrentMemoryContext);
	List *parts = NIL;
	int64 filled = 0;

	for (int b = 0; b < division->buckets.count; b++)
	{
		if (parts == NIL || (division->counts[b] > 0 && filled + division->counts[b] > most))
		{
			parts = lappend(parts, palloc(sizeof(KeyList)));
			keys_init(llast(parts), pool);
			filled = 0;
		}
		division->parts[b] = llast(parts);
		filled += division->counts[b];
	}
	return parts;
}

/* Visit a list in order by dividing it.  The parts and their file go with the memory context. */
static void
visit_in_parts(KeyList *list, KeysVisitor visit, void *argument)
{
	int64 count = list->store.nrows;
	int width = keys_width(list);
	Division division = {.bounds = NO_BOUNDS};
	List *parts;
	ListCell *cell;

	keys_visit(list, find_bounds, &division);
	division.buckets = choose_buckets(&division.bounds, count, width);
	if (division.buckets.count == 0)
	{
		keys_visit(list, visit, argument);
		return;
	}

	division.counts = palloc0(division.buckets.count * sizeof(int64));
	division.parts = palloc(division.buckets.count * sizeof(KeyList *));
	keys_visit(list, count_by_bucket, &division);

	/* The parts may take up the rest of the budget, so aim for a size that can always be sorted. */
	parts = create_parts(&division, Max((int64) (LEAST_SORT_BYTES / (2 * sizeof(int64) * width)),
										count / LEAST_PART_DIVISOR));
	keys_visit(list, add_to_parts, &division);
	foreach (cell, parts)
	{
		KeyList *part = lfirst(cell);

		keys_visit_sorted(part, visit, argument);
		store_clear(&part->store);
	}
}

/*
 * Pass all the items to "visit", some at a time, in order of key and then of weight.  The width may
 * differ between calls.  The list is left as it was.  This takes what is left of the budget, or
 * LEAST_SORT_BYTES if that is more, and a temporary file if the list needs more still.
 */
void
keys_visit_sorted(KeyList *list, KeysVisitor visit, void *argument)
{
	Size memory = Min(Max(budget_unused(), LEAST_SORT_BYTES), MOST_SORT_BYTES);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit sort", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	store_close_inlet(&list->store);
	if (list->store.nrows <= (int64) (memory / (2 * sizeof(int64) * keys_width(list))))
		visit_in_memory(list, visit, argument);
	else
		visit_in_parts(list, visit, argument);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}
