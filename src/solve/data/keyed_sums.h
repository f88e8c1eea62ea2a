/*
 * keyed_sums.h
 *	  A hash table that keeps a vector of sums for each combination of some keys.
 */
#ifndef PGFIT_SOLVE_KEYED_SUMS_H
#define PGFIT_SOLVE_KEYED_SUMS_H

#include <string.h>

#include "solve/runtime/host.h"
#include "solve/runtime/mix_word.h"

/* Records are numbered in the order in which their keys first came, so the hash sets no order. */
typedef struct KeyedSums
{
	int nkeys;
	int width; /* the sums in a record */
	uint32_t count;
	uint32_t capacity; /* a power of two */
	double *records;   /* each has the bits of its keys, and then its sums */
	uint32_t *slots;   /* twice the capacity; each is 1 more than a record's number, or 0 if free */
} KeyedSums;

extern KeyedSums keyed_sums_create(int nkeys, int width);
extern void keyed_sums_free(KeyedSums *table);
extern uint32_t keyed_sums_insert(KeyedSums *table, const uint64_t *keys, uint64_t hash);

/* The memory of the records in use, and of their slots.  As much again may be allocated. */
static inline size_t
keyed_sums_bytes(const KeyedSums *table)
{
	return (size_t) table->count * (table->nkeys + table->width + 1) * sizeof(double);
}

static inline double *
keyed_sums_record(const KeyedSums *table, uint32_t number)
{
	return table->records + (size_t) number * (table->nkeys + table->width);
}

static inline uint64_t
keyed_sums_key(const KeyedSums *table, uint32_t number, int which)
{
	uint64_t key;

	memcpy(&key, keyed_sums_record(table, number) + which, sizeof(key));
	return key;
}

/* A record's sums.  They move when another record is added. */
static inline double *
keyed_sums_of(const KeyedSums *table, uint32_t number)
{
	return keyed_sums_record(table, number) + table->nkeys;
}

static inline uint64_t
keyed_sums_hash(const KeyedSums *table, const uint64_t *keys)
{
	uint64_t hash = 0;

	for (int k = 0; k < table->nkeys; k++)
		hash = mix_word(hash, keys[k]);
	return mix_word(hash, 0);
}

/* The slot at which the search for a hash starts. */
static inline size_t
keyed_sums_home(const KeyedSums *table, uint64_t hash)
{
	return hash & (2 * (size_t) table->capacity - 1);
}

/* Start to fetch a hash's slot and, in a later call, the record that it names. */
static inline void
keyed_sums_prefetch_slot(const KeyedSums *table, uint64_t hash)
{
	__builtin_prefetch(table->slots + keyed_sums_home(table, hash));
}

static inline void
keyed_sums_prefetch_record(const KeyedSums *table, uint64_t hash)
{
	uint32_t slot = table->slots[keyed_sums_home(table, hash)];

	__builtin_prefetch(keyed_sums_record(table, slot - (slot != 0)));
}

/* The number of the record that has these keys and their hash.  A new one has sums of zero. */
static inline uint32_t
keyed_sums_find(KeyedSums *table, const uint64_t *keys, uint64_t hash)
{
	for (size_t at = keyed_sums_home(table, hash); table->slots[at] != 0;
		 at = keyed_sums_home(table, at + 1))
	{
		uint32_t number = table->slots[at] - 1;
		int k = 0;

		while (k < table->nkeys && keyed_sums_key(table, number, k) == keys[k])
			k++;
		if (k == table->nkeys)
			return number;
	}
	return keyed_sums_insert(table, keys, hash);
}

#endif
