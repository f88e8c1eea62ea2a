/*
 * keyed_sums.c
 *	  A hash table that keeps a vector of sums for each combination of some keys.
 *
 * It probes linearly, and is at most half full.  Growing calls the host, so a helper thread may not
 * add records.
 */
#include "solve/data/keyed_sums.h"

#include "solve/data/block.h"

#define FIRST_CAPACITY 16

static void
allocate(KeyedSums *table, uint32_t capacity)
{
	table->count = 0;
	table->capacity = capacity;
	table->records = ALLOCATE(double, ((size_t) capacity * (table->nkeys + table->width)));
	table->slots = ALLOCATE(uint32_t, 2 * (size_t) capacity);
}

/* An empty table, in the host's memory.  It may have up to MAX_KEYS keys. */
KeyedSums
keyed_sums_create(int nkeys, int width)
{
	KeyedSums table = {.nkeys = nkeys, .width = width};

	INVARIANT(nkeys >= 1 && nkeys <= MAX_KEYS);
	allocate(&table, FIRST_CAPACITY);
	return table;
}

/* Free the arrays of a table. */
void
keyed_sums_free(KeyedSums *table)
{
	host_free(table->records);
	host_free(table->slots);
}

/* Count one more record, and give it a slot. */
static void
occupy_slot(KeyedSums *table, uint64_t hash)
{
	size_t at = keyed_sums_home(table, hash);

	while (table->slots[at] != 0)
		at = keyed_sums_home(table, at + 1);
	table->slots[at] = ++table->count;
}

static void
grow(KeyedSums *table)
{
	KeyedSums old = *table;

	allocate(table, 2 * old.capacity);
	for (uint32_t number = 0; number < old.count; number++)
	{
		const double *record = keyed_sums_record(&old, number);
		uint64_t keys[MAX_KEYS] = {0};

		if (number % 256 == 0)
			host_check_interrupts();
		for (int k = 0; k < old.nkeys; k++)
			keys[k] = keyed_sums_key(&old, number, k);
		memcpy(keyed_sums_record(table, number), record, (old.nkeys + old.width) * sizeof(double));
		occupy_slot(table, keyed_sums_hash(table, keys));
	}
	keyed_sums_free(&old);
}

/* Add a record for keys that the table does not have, and return its number. */
uint32_t
keyed_sums_insert(KeyedSums *table, const uint64_t *keys, uint64_t hash)
{
	if (table->count == table->capacity)
		grow(table);
	memcpy(keyed_sums_record(table, table->count), keys, table->nkeys * sizeof(uint64_t));
	occupy_slot(table, hash);
	return table->count - 1;
}
