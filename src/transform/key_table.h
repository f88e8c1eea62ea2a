/*
 * key_table.h
 *	  A hash table from tagged strings of bytes to objects, which it allocates and never moves.
 *
 * A key is stored just before the object that it stands for, so a lookup touches one slot and one
 * object.
 */
#ifndef PGFIT_KEY_TABLE_H
#define PGFIT_KEY_TABLE_H

#include "base/mix.h"

/*
 * A key of the hash table.  The four words, which may overlap, hold all of a key of up to
 * KEY_INLINE_BYTES, and the two ends of a longer one.  Most keys are then hashed and compared
 * without a loop over their length, whose end the processor could not predict.
 */
typedef struct TableKey
{
	uint64 words[4];
	uint64 tag; /* 32 bits would do, but gcc then reloads it as 64, which stalls each lookup */
	uint32 length;
	uint64 ignored;	   /* the bits of each word that do not affect the hash */
	const char *bytes; /* the whole key */
} TableKey;

#define KEY_INLINE_BYTES 32

/*
 * A slot of the table, which uses linear probing.  The key's bytes, a zero, and last its length as
 * a uint32 lie just before the object.
 */
typedef struct TableSlot
{
	void *object; /* NULL if the slot is empty */
	uint32 hash;
	uint32 tag : 31;
	uint32 is_alias : 1; /* the object is a pointer to what the key stands for */
} TableSlot;

typedef struct KeyTable
{
	MemoryContext context;
	Size bytes; /* of memory in use, for the budget; the owner may add its own */
	TableSlot *slots;
	uint32 nslots; /* a power of 2 */
	uint32 nused;
	char *spare; /* the unused end of the latest chunk of memory */
	Size spare_bytes;
} KeyTable;

extern KeyTable key_table_create(MemoryContext context);
extern void *key_table_allocate(KeyTable *table, Size size);
extern void *key_table_create_object(KeyTable *table, const TableKey *key, Size size);
extern void key_table_enter(KeyTable *table, const TableKey *key, void *object, bool is_alias);
extern void key_table_add_alias(KeyTable *table, const TableKey *key, void *target);

static pg_attribute_always_inline uint64
load_bytes(const char *bytes, size_t count)
{
	uint64 word = 0;

	memcpy(&word, bytes, count);
	return word;
}

static pg_attribute_always_inline TableKey
make_key(uint64 tag, const char *bytes, uint32 length)
{
	TableKey key = {.tag = tag, .length = length, .bytes = bytes};

	if (length >= 8)
	{
		uint32 last = length - 8;
		uint32 second = Min(last, 8);

		key.words[0] = load_bytes(bytes, 8);
		key.words[1] = load_bytes(bytes + second, 8);
		key.words[2] = load_bytes(bytes + last - second, 8);
		key.words[3] = load_bytes(bytes + last, 8);
	}
	else if (length >= 4)
		key.words[0] = load_bytes(bytes, 4) << 32 | load_bytes(bytes + length - 4, 4);
	else if (length > 0)
		key.words[0] =
			(uint8) bytes[0] << 16 | (uint8) bytes[length / 2] << 8 | (uint8) bytes[length - 1];
	return key;
}

/*
 * Hash a key.  The server's hash_bytes() would take a third of the time of scanning a table of
 * text.
 */
static pg_attribute_always_inline uint32
hash_key(const TableKey *key)
{
	uint64 ignored = key->ignored;
	uint64 hash = mix_word(key->tag << 32 | key->length, key->words[0] | ignored);

	if (key->length < 8)
		return (uint32) mix_word(hash, 0);
	hash += mix_word(mix_word(1, key->words[1] | ignored), key->words[2] | ignored);
	for (uint32 i = KEY_INLINE_BYTES; i < key->length; i += 8)
		hash = mix_word(hash, load_bytes(key->bytes + i - KEY_INLINE_BYTES / 2, 8) | ignored);
	return (uint32) mix_word(hash, key->words[3] | ignored);
}

static pg_attribute_always_inline bool
keys_equal(const TableKey *a, const TableKey *b)
{
	uint64 difference = (a->tag ^ b->tag) | (a->length ^ b->length) | (a->words[0] ^ b->words[0]) |
						(a->words[1] ^ b->words[1]) | (a->words[2] ^ b->words[2]) |
						(a->words[3] ^ b->words[3]);

	return difference == 0 &&
		   (a->length <= KEY_INLINE_BYTES || memcmp(a->bytes, b->bytes, a->length) == 0);
}

static inline Size
stored_key_bytes(uint32 length)
{
	return MAXALIGN(length + 1 + sizeof(uint32));
}

/* Return the bytes of the key that lies before an object.  They end with a zero. */
static inline const char *
stored_key(const void *object)
{
	return (const char *) object - stored_key_bytes(((const uint32 *) object)[-1]);
}

/* The top bits of the hash choose the slot, so a table's order survives its doubling. */
static inline uint32
first_slot(uint32 hash, uint32 nslots)
{
	return (uint32) (((uint64) hash * nslots) >> 32);
}

static inline void *
slot_target(const TableSlot *slot)
{
	return unlikely(slot->is_alias) ? *(void **) slot->object : slot->object;
}

/* Do as key_table_find() does, but start the search at a given slot. */
static pg_attribute_always_inline void *
key_table_find_from(const KeyTable *table, uint32 first, const TableKey *key, uint32 hash)
{
	for (uint32 i = first;; i = (i + 1) & (table->nslots - 1))
	{
		const TableSlot *slot = &table->slots[i];
		TableKey stored;

		if (!slot->object)
			return NULL;
		if (slot->hash != hash || ((const uint32 *) slot->object)[-1] != key->length)
			continue;
		stored = make_key(slot->tag, (const char *) slot->object - stored_key_bytes(key->length),
						  key->length);
		if (likely(keys_equal(key, &stored)))
			return slot_target(slot);
	}
}

/* Return what a key stands for, or NULL. */
static pg_attribute_always_inline void *
key_table_find(const KeyTable *table, TableKey key)
{
	uint32 hash = hash_key(&key);

	return key_table_find_from(table, first_slot(hash, table->nslots), &key, hash);
}

/* Return the first slot from this one on that is empty or has this hash. */
static inline uint32
key_table_find_slot(const KeyTable *table, uint32 i, uint32 hash)
{
	while (table->slots[i].object && table->slots[i].hash != hash)
		i = (i + 1) & (table->nslots - 1);
	return i;
}

#endif
