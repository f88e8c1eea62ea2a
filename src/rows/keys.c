/*
 * keys.c
 *	  A list of integer keys with weights, which keeps to the budget and can be read in order.
 *
 * A key takes eight bytes until the list meets a weight other than 1, and sixteen from then on.
 */
#include "postgres.h"

#include "rows/keys.h"
#include "solve/data/visit.h"

/* The items that are copied at a time through a buffer on the stack, of 8 kB. */
#define BUFFERED_KEYS 512

typedef struct KeysVisit
{
	KeysVisitor visit;
	void *argument;
	int width; /* of the items that the visitor expects */
} KeysVisit;

/* Initialise an empty list.  The struct must stay in place for as long as the pool lasts. */
void
keys_init(KeyList *list, Pool *pool)
{
	store_init(&list->store, pool, (RecordFields){0});
}

/* Add a key that the store's inlet cannot take.  This is the slow path of keys_add(). */
void
keys_add_slowly(KeyList *list, int64 key, double weight)
{
	static const Feature none[1];
	RowStore *store = &list->store;
	Row row = {.weight = weight};

	/* A block that was opened before the first weight has no room for one. */
	bool fits_open_block = weight == 1 || (store->open && store->open->weight_at);

	Assert(weight > 0);
	memcpy(&row.response, &key, sizeof(key));
	store->fields.weight |= weight != 1;
	store_close_inlet(store);
	if (!fits_open_block || !store_append(store, &row))
		store_append_to_new_block(store, &(Layout){.dense = none}, &row);
	store_open_inlet(store);
}

/* Visit keys that were stored without weights as items of width 2. */
static void
visit_widened(Keys keys, KeysVisitor visit, void *argument)
{
	const double one = 1;
	int64 words[2 * BUFFERED_KEYS];

	for (int64 first = 0; first < keys.count; first += BUFFERED_KEYS)
	{
		int64 count = Min(keys.count - first, BUFFERED_KEYS);

		for (int64 i = 0; i < count; i++)
		{
			words[2 * i] = keys.words[first + i];
			memcpy(&words[2 * i + 1], &one, sizeof(one));
		}
		visit((Keys){words, count, 2}, argument);
	}
}

static void
visit_block(const RowBlock *block, void *argument)
{
	const KeysVisit *call = argument;
	Keys keys = {(const int64 *) block_record(block, 0), block->nrows, (int) block->stride};

	Assert(keys.width == 1 + block->weight_at);
	if (keys.width == call->width)
		call->visit(keys, call->argument);
	else
		visit_widened(keys, call->visit, call->argument);
}

/*
 * Pass all the items to "visit", some at a time, in order of arrival.  They are valid only during
 * the call, which must not add to this list.
 */
void
keys_visit(KeyList *list, KeysVisitor visit, void *argument)
{
	BlockReader *reader = store_reader(&list->store);

	visit_blocks(reader, visit_block, &(KeysVisit){visit, argument, keys_width(list)});
	store_reader_free(reader);
}

static void
put_keys(Keys keys, void *parcel)
{
	parcel_put(parcel, keys.words, keys.count * keys.width * sizeof(int64));
}

/* Write all the items to a parcel, for keys_merge(). */
void
keys_send(KeyList *list, ParcelWriter *parcel)
{
	int width = keys_width(list);

	store_close_inlet(&list->store);
	parcel_put(parcel, &list->store.nrows, sizeof(int64));
	parcel_put(parcel, &width, sizeof(width));
	keys_visit(list, put_keys, parcel);
}

/* Add the items that keys_send() wrote. */
void
keys_merge(KeyList *list, ParcelReader *parcel)
{
	int64 words[2 * BUFFERED_KEYS];
	Keys keys = {.words = words};
	int64 left;

	parcel_get(parcel, &left, sizeof(left));
	parcel_get(parcel, &keys.width, sizeof(keys.width));
	for (; left > 0; left -= keys.count)
	{
		keys.count = Min(left, BUFFERED_KEYS);
		parcel_get(parcel, words, keys.count * keys.width * sizeof(int64));
		for (int64 i = 0; i < keys.count; i++)
			keys_add(list, words[i * keys.width], keys_weight(keys, i));
	}
}
