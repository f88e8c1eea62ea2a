/*
 * key_table.c
 *	  Adding to a table of keys, and the memory in which its objects lie.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "base/pages.h"
#include "transform/key_table.h"

/*
 * A table with fewer slots than this is kept at most a third full, so that most lookups take one
 * probe.  A larger one would lose more by missing the cache, and may be three quarters full.
 */
#define LARGEST_SPARSE_TABLE 131072
#define LEAST_SLOTS 8

/* Memory is taken in chunks of about a quarter of what is in use, between these sizes. */
#define LEAST_CHUNK_BYTES 512
#define MOST_CHUNK_BYTES ((Size) 8 << 20)

/* Return an empty table, whose memory is allocated in "context" and lasts until that is reset. */
KeyTable
key_table_create(MemoryContext context)
{
	/* One empty slot stands for the table until the first key is added. */
	static TableSlot no_slots[1];

	return (KeyTable){.context = context, .slots = no_slots, .nslots = 1};
}

static void *
allocate_chunk(KeyTable *table, Size size)
{
	void *memory = memset(pages_allocate_large(table->context, size), 0, size);

	table->bytes += GetMemoryChunkSpace(memory);
	return memory;
}

/* Allocate zeroed memory that lasts as long as the table, and counts in KeyTable.bytes. */
void *
key_table_allocate(KeyTable *table, Size size)
{
	size = MAXALIGN(size);
	if (size > table->spare_bytes || size == 0)
	{
		Size chunk =
			pg_prevpower2_64(Min(Max(table->bytes / 4, LEAST_CHUNK_BYTES), MOST_CHUNK_BYTES));

		if (size > chunk / 2)
			return allocate_chunk(table, size);
		table->spare = allocate_chunk(table, chunk);
		table->spare_bytes = chunk;
	}
	table->spare += size;
	table->spare_bytes -= size;
	return table->spare - size;
}

static inline void
place_slot(TableSlot *slots, uint32 nslots, TableSlot slot)
{
	uint32 i = first_slot(slot.hash, nslots);

	while (slots[i].object)
		i = (i + 1) & (nslots - 1);
	slots[i] = slot;
}

static pg_noinline void
grow_table(KeyTable *table)
{
	uint32 nslots = Max(2 * table->nslots, LEAST_SLOTS);
	TableSlot *slots = pages_allocate_large(table->context, nslots * sizeof(TableSlot));

	memset(slots, 0, nslots * sizeof(TableSlot));
	for (uint32 i = 0; i < table->nslots; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (table->slots[i].object)
			place_slot(slots, nslots, table->slots[i]);
	}
	if (table->nslots > 1)
		pfree(table->slots);
	table->bytes += (nslots - table->nslots) * sizeof(TableSlot);
	table->slots = slots;
	table->nslots = nslots;
}

/*
 * Return a zeroed object that has a copy of the key before it, and make room in the table for
 * key_table_enter().  A scorer's dictionary can be used again after an error, so an object is
 * entered only when it is complete, by a step that cannot fail.
 */
void *
key_table_create_object(KeyTable *table, const TableKey *key, Size size)
{
	uint32 nused = table->nused + 2;
	char *bytes = key_table_allocate(table, stored_key_bytes(key->length) + size);
	char *object = bytes + stored_key_bytes(key->length);

	if (table->nslots < LARGEST_SPARSE_TABLE && nused > LEAST_SLOTS ? 3 * nused > table->nslots
																	: 4 * nused > 3 * table->nslots)
		grow_table(table);
	memcpy(bytes, key->bytes, key->length);
	((uint32 *) object)[-1] = key->length;
	return object;
}

/* Add a key that is not in the table yet.  Creating an object makes room for two. */
void
key_table_enter(KeyTable *table, const TableKey *key, void *object, bool is_alias)
{
	place_slot(table->slots, table->nslots, (TableSlot){object, hash_key(key), key->tag, is_alias});
	table->nused++;
}

/* Add a key that stands for an object which has another key before it. */
void
key_table_add_alias(KeyTable *table, const TableKey *key, void *target)
{
	void **alias = key_table_create_object(table, key, sizeof(void *));

	*alias = target;
	key_table_enter(table, key, alias, true);
}
