/*
 * keys.h
 *	  A list of integer keys with weights, which keeps to the budget and can be read in order.
 */
#ifndef PGFIT_KEYS_H
#define PGFIT_KEYS_H

#include "rows/parcel.h"
#include "rows/store.h"

typedef struct KeyList
{
	RowStore store; /* a record's response holds the bits of its key */
} KeyList;

/*
 * Some items of a list.  Each is "width" words: a key, and then, if the width is 2, the bits of its
 * weight.  If the width is 1, every weight is 1.
 */
typedef struct Keys
{
	const int64 *words;
	int64 count;
	int width;
} Keys;

typedef void (*KeysVisitor)(Keys keys, void *argument);

/* In keys.c. */
extern void keys_init(KeyList *list, Pool *pool);
extern void keys_add_slowly(KeyList *list, int64 key, double weight);
extern void keys_visit(KeyList *list, KeysVisitor visit, void *argument);
extern void keys_send(KeyList *list, ParcelWriter *parcel);
extern void keys_merge(KeyList *list, ParcelReader *parcel);

/* In key_sort.c. */
extern void keys_visit_sorted(KeyList *list, KeysVisitor visit, void *argument);

/* The width of the items that a visitor of this list is given. */
static inline int
keys_width(const KeyList *list)
{
	return list->store.fields.weight ? 2 : 1;
}

static inline double
keys_weight(Keys keys, int64 item)
{
	double weight = 1;

	if (keys.width == 2)
		memcpy(&weight, &keys.words[2 * item + 1], sizeof(weight));
	return weight;
}

/* Add a key with a weight above 0.  This may spill blocks of any store. */
static inline void
keys_add(KeyList *list, int64 key, double weight)
{
	Inlet *inlet = &list->store.inlet;

	if (weight == 1 && inlet->room > 0)
	{
		memcpy(inlet->next++, &key, sizeof(key));
		inlet->room--;
	}
	else
		keys_add_slowly(list, key, weight);
}

#endif
