/*
 * dictionary.c
 *	  The levels of a formula's categorical variables, and the ways in which they are spelled.
 *
 * A value is looked up just as the row holds it, so it is trimmed and put in lower case once for
 * each spelling, and not for each row.  One hash table holds the spellings, levels and cells of all
 * the variables.  Separate tables would waste memory when a query has many small groups.
 *
 * The table's keys are stored just before what they stand for, so a lookup touches one slot and one
 * object.  Most levels take a single slot, that of their first spelling.  Its hash ignores letter
 * case, so the level's key leads there too, unless the spelling has white space around it.  Later
 * spellings are hashed exactly, so that they do not pile up in one place.  Whole numbers are not
 * entered by their text at all, until something asks for one of that variable's by text.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "base/mix.h"
#include "base/pages.h"
#include "transform/dictionary.h"

/*
 * A key's tag combines the number of a variable, or of an effect for a cell, with three bits that
 * say what the key is: a spelling in one of the CategoryForms, or one of these.  MISSING_LEVEL has
 * its own, so that a row's empty text does not find it.
 */
#define TAG_LEVEL NUM_CATEGORY_FORMS
#define TAG_CELL (NUM_CATEGORY_FORMS + 1)
#define TAG_MISSING (NUM_CATEGORY_FORMS + 2)
#define TAG_LATER_SPELLING (NUM_CATEGORY_FORMS + 3)
#define TAG(number, what) ((uint64) (number) *8 + (what))
#define TAG_NUMBER(tag) ((tag) / 8)
#define TAG_WHAT(tag) ((tag) % 8)

/*
 * A key of the hash table.  The four words, which may overlap, hold all of a key of up to
 * KEY_INLINE_BYTES, and the two ends of a longer one.  Most keys are then hashed and compared
 * without a loop over their length, whose end the processor could not predict.
 */
typedef struct Key
{
	uint64 words[4];
	uint64 tag; /* 32 bits would do, but gcc then reloads it as 64, which stalls each lookup */
	uint32 length;
	uint64 ignored;	   /* the bits of each word that do not affect the hash */
	const char *bytes; /* the whole key */
} Key;

#define KEY_INLINE_BYTES 32

/* The bit of each byte in which the two cases of an ASCII letter differ. */
#define CASE_BITS UINT64CONST(0x2020202020202020)

/*
 * The limit on the total length of all spellings, and on that of all terms' names, before
 * BYTES_PER_NAME is added for each.  The levels must fit in a jsonb, which holds 256 MB.
 */
#define LEAST_NAME_BYTES ((Size) 32 << 20)

/*
 * A table with fewer slots than this is kept at most a third full, so that most lookups take one
 * probe.  A larger one would lose more by missing the cache, and may be three quarters full.
 */
#define LARGEST_SPARSE_TABLE 131072
#define LEAST_SLOTS 8

/* Memory is taken in chunks of about a quarter of what is in use, between these sizes. */
#define LEAST_CHUNK_BYTES 512
#define MOST_CHUNK_BYTES ((Size) 8 << 20)

/* VariableIndex.by_number reaches up to FEW_NUMBERS, and this much further for each level. */
#define NUMBERS_PER_LEVEL 2
#define FEW_NUMBERS 16

/* If a variable has so many levels that they miss the cache, this many are looked up together. */
#define MANY_LEVELS 1000
#define LOOKUPS_AT_ONCE 32

/*
 * A slot of the table, which uses linear probing.  The key's bytes, a zero, and last its length as
 * a uint32 lie just before the object.
 */
typedef struct Slot
{
	void *object; /* NULL if the slot is empty */
	uint32 hash;
	uint32 tag : 31;
	uint32 is_alias : 1; /* the object is a pointer to what the key stands for */
} Slot;

typedef struct VariableIndex
{
	/*
	 * Ids are often small whole numbers.  This array has their spellings, which spares a row the
	 * table's cache misses.  A number that is too large for it when it is added goes in the table.
	 */
	Spelling **by_number;
	uint32 nnumbers;
	bool has_hashed_numbers;

	uint64 case_bits;	/* CASE_BITS, or 0 if the variable's text is compared exactly */
	bool has_all_texts; /* all the variable's spellings can be found by their text */
} VariableIndex;

static pg_attribute_always_inline uint64
load_bytes(const char *bytes, size_t count)
{
	uint64 word = 0;

	memcpy(&word, bytes, count);
	return word;
}

static pg_attribute_always_inline Key
make_key(uint64 tag, const char *bytes, uint32 length)
{
	Key key = {.tag = tag, .length = length, .bytes = bytes};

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
hash_key(const Key *key)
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
keys_equal(const Key *a, const Key *b)
{
	uint64 difference = (a->tag ^ b->tag) | (a->length ^ b->length) | (a->words[0] ^ b->words[0]) |
						(a->words[1] ^ b->words[1]) | (a->words[2] ^ b->words[2]) |
						(a->words[3] ^ b->words[3]);

	return difference == 0 &&
		   (a->length <= KEY_INLINE_BYTES || memcmp(a->bytes, b->bytes, a->length) == 0);
}

/*
 * Initialise an empty dictionary.  All that it holds is allocated in "context", and stays at the
 * same address until that is reset.  The variables and the rules are not copied.
 */
void
dictionary_init(Dictionary *dictionary, const Variable *variables, int nvariables,
				const TextRules *rules, MemoryContext context)
{
	/* One empty slot stands for a table until the first key is added. */
	static Slot no_slots[1];

	*dictionary = (Dictionary){
		.variables = variables, .rules = rules, .context = context, .slots = no_slots, .nslots = 1};
	dictionary->levels =
		MemoryContextAllocZero(context, nvariables * (sizeof(List *) + sizeof(VariableIndex)));
	dictionary->indexes = (VariableIndex *) (dictionary->levels + nvariables);
	for (int v = 0; v < nvariables; v++)
		dictionary->indexes[v].case_bits =
			variable_rules(&variables[v], rules)->exact ? 0 : CASE_BITS;
}

static void *
allocate_chunk(Dictionary *dictionary, Size size)
{
	void *memory = memset(pages_allocate_large(dictionary->context, size), 0, size);

	dictionary->bytes += GetMemoryChunkSpace(memory);
	return memory;
}

/* Allocate zeroed memory that lasts as long as the dictionary, and counts in Dictionary.bytes. */
void *
dictionary_allocate(Dictionary *dictionary, Size size)
{
	size = MAXALIGN(size);
	if (size > dictionary->spare_bytes || size == 0)
	{
		Size chunk =
			pg_prevpower2_64(Min(Max(dictionary->bytes / 4, LEAST_CHUNK_BYTES), MOST_CHUNK_BYTES));

		if (size > chunk / 2)
			return allocate_chunk(dictionary, size);
		dictionary->spare = allocate_chunk(dictionary, chunk);
		dictionary->spare_bytes = chunk;
	}
	dictionary->spare += size;
	dictionary->spare_bytes -= size;
	return dictionary->spare - size;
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
slot_target(const Slot *slot)
{
	return unlikely(slot->is_alias) ? *(void **) slot->object : slot->object;
}

/* Do as find() does, but start the search at a given slot. */
static pg_attribute_always_inline void *
find_from(const Dictionary *dictionary, uint32 first, const Key *key, uint32 hash)
{
	for (uint32 i = first;; i = (i + 1) & (dictionary->nslots - 1))
	{
		const Slot *slot = &dictionary->slots[i];
		Key stored;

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
find(const Dictionary *dictionary, Key key)
{
	uint32 hash = hash_key(&key);

	return find_from(dictionary, first_slot(hash, dictionary->nslots), &key, hash);
}

static inline void
place_slot(Slot *slots, uint32 nslots, Slot slot)
{
	uint32 i = first_slot(slot.hash, nslots);

	while (slots[i].object)
		i = (i + 1) & (nslots - 1);
	slots[i] = slot;
}

static pg_noinline void
grow_table(Dictionary *dictionary)
{
	uint32 nslots = Max(2 * dictionary->nslots, LEAST_SLOTS);
	Slot *slots = pages_allocate_large(dictionary->context, nslots * sizeof(Slot));

	memset(slots, 0, nslots * sizeof(Slot));
	for (uint32 i = 0; i < dictionary->nslots; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (dictionary->slots[i].object)
			place_slot(slots, nslots, dictionary->slots[i]);
	}
	if (dictionary->nslots > 1)
		pfree(dictionary->slots);
	dictionary->bytes += (nslots - dictionary->nslots) * sizeof(Slot);
	dictionary->slots = slots;
	dictionary->nslots = nslots;
}

/*
 * Return a zeroed object that has a copy of the key before it, and make room in the table for
 * enter().  A scorer's dictionary can be used again after an error, so an object is entered only
 * when it is complete, by a step that cannot fail.
 */
static void *
create_object(Dictionary *dictionary, const Key *key, Size size)
{
	uint32 nused = dictionary->nused + 2;
	char *bytes = dictionary_allocate(dictionary, stored_key_bytes(key->length) + size);
	char *object = bytes + stored_key_bytes(key->length);

	if (dictionary->nslots < LARGEST_SPARSE_TABLE && nused > LEAST_SLOTS
			? 3 * nused > dictionary->nslots
			: 4 * nused > 3 * dictionary->nslots)
		grow_table(dictionary);
	memcpy(bytes, key->bytes, key->length);
	((uint32 *) object)[-1] = key->length;
	return object;
}

/* Add a key that is not in the table yet.  There is room for two after each create_object(). */
static void
enter(Dictionary *dictionary, const Key *key, void *object, bool is_alias)
{
	place_slot(dictionary->slots, dictionary->nslots,
			   (Slot){object, hash_key(key), key->tag, is_alias});
	dictionary->nused++;
	if (TAG_WHAT(key->tag) == CATEGORY_INTEGER)
		dictionary->indexes[TAG_NUMBER(key->tag)].has_hashed_numbers = true;
}

static void
add_alias(Dictionary *dictionary, const Key *key, void *target)
{
	void **alias = create_object(dictionary, key, sizeof(void *));

	*alias = target;
	enter(dictionary, key, alias, true);
}

/* The key under which a level's first spelling is entered, if that is this text. */
static pg_attribute_always_inline Key
first_spelling_key(const Dictionary *dictionary, int variable, const char *text, uint32 length)
{
	Key key = make_key(TAG(variable, CATEGORY_TEXT), text, length);

	key.ignored = dictionary->indexes[variable].case_bits;
	return key;
}

static pg_noinline Spelling *
find_later_spelling(const Dictionary *dictionary, int variable, const char *text, uint32 length)
{
	if (!dictionary->has_later_spellings)
		return NULL;
	return find(dictionary, make_key(TAG(variable, TAG_LATER_SPELLING), text, length));
}

static pg_attribute_always_inline Key
category_key(const Dictionary *dictionary, int variable, const Category *category)
{
	if (category->form == CATEGORY_TEXT)
		return first_spelling_key(dictionary, variable, category->text, category->length);
	return make_key(TAG(variable, category->form), (const char *) &category->integer,
					sizeof(int64));
}

static pg_noinline void
extend_numbers(Dictionary *dictionary, VariableIndex *index, uint32 count)
{
	Spelling **longer = MemoryContextAllocZero(dictionary->context, count * sizeof(Spelling *));

	if (index->by_number)
	{
		memcpy(longer, index->by_number, index->nnumbers * sizeof(Spelling *));
		pfree(index->by_number);
	}
	dictionary->bytes += (count - index->nnumbers) * sizeof(Spelling *);
	index->by_number = longer;
	index->nnumbers = count;
}

/* Return a whole number's place in the variable's array, or NULL if it is too large for one. */
static Spelling **
place_of_number(Dictionary *dictionary, int variable, uint64 number)
{
	VariableIndex *index = &dictionary->indexes[variable];

	if (number >= index->nnumbers &&
		number <
			FEW_NUMBERS + (uint64) NUMBERS_PER_LEVEL * list_length(dictionary->levels[variable]))
		extend_numbers(dictionary, index, pg_nextpower2_32((uint32) number + 1));
	return number < index->nnumbers ? &index->by_number[number] : NULL;
}

/* Return the spelling of a category that is a whole number, or NULL. */
static pg_attribute_always_inline Spelling *
find_number(Dictionary *dictionary, int variable, const Category *category)
{
	const VariableIndex *index = &dictionary->indexes[variable];
	uint64 number = (uint64) category->integer;
	Spelling *spelling, **place;

	if (number < index->nnumbers && index->by_number[number])
		return index->by_number[number];
	if (!index->has_hashed_numbers)
		return NULL;
	spelling = find(dictionary, category_key(dictionary, variable, category));
	if (spelling && (place = place_of_number(dictionary, variable, number)) != NULL)
		*place = spelling;
	return spelling;
}

/* Return the spelling of a category, or NULL. */
static pg_attribute_always_inline Spelling *
find_category(Dictionary *dictionary, int variable, const Category *category)
{
	Spelling *spelling;

	if (category->form == CATEGORY_INTEGER)
		return find_number(dictionary, variable, category);
	spelling = find(dictionary, category_key(dictionary, variable, category));
	if (unlikely(!spelling) && category->form == CATEGORY_TEXT)
		return find_later_spelling(dictionary, variable, category->text, category->length);
	return spelling;
}

static pg_attribute_always_inline Spelling *
look_up(Dictionary *dictionary, Reader *reader, int variable)
{
	const Category *category = &reader->categories[variable];
	Spelling *spelling;

	if (reader->missing[variable])
		return NULL;
	spelling = find_category(dictionary, variable, category);
	if (unlikely(!spelling) &&
		category_is_missing(category, &reader->variables[variable], dictionary->rules))
		reader_set_missing(reader, variable);
	return spelling;
}

/*
 * Return the Spelling of the reader's present category of this variable, or NULL if it is new or
 * missing.  If it is text that means a missing value, it is marked as missing in the reader.  Such
 * text is never in the dictionary, so only a failed lookup needs that test.
 */
Spelling *
dictionary_look_up(Dictionary *dictionary, Reader *reader, int variable)
{
	return look_up(dictionary, reader, variable);
}

/* Call dictionary_look_up() for each variable v in a list, and put the result in spellings[v]. */
void
dictionary_look_up_all(Dictionary *dictionary, Reader *reader, const int *variables, int count,
					   Spelling **spellings)
{
	for (int i = 0; i < count; i++)
		spellings[variables[i]] = look_up(dictionary, reader, variables[i]);
}

/* Return the first slot from this one on that is empty or has this hash. */
static inline const Slot *
find_slot(const Dictionary *dictionary, uint32 i, uint32 hash)
{
	while (dictionary->slots[i].object && dictionary->slots[i].hash != hash)
		i = (i + 1) & (dictionary->nslots - 1);
	return &dictionary->slots[i];
}

/* Do as dictionary_look_up_many() does for a few categories, whose cache misses then overlap. */
static void
look_up_together(Dictionary *dictionary, int variable, const Category *categories, int count,
				 Spelling **spellings)
{
	Key keys[LOOKUPS_AT_ONCE];
	uint32 hashes[LOOKUPS_AT_ONCE];
	const Slot *slots[LOOKUPS_AT_ONCE];

	for (int i = 0; i < count; i++)
	{
		keys[i] = category_key(dictionary, variable, &categories[i]);
		hashes[i] = hash_key(&keys[i]);
		__builtin_prefetch(&dictionary->slots[first_slot(hashes[i], dictionary->nslots)]);
		__builtin_prefetch(&dictionary->slots[first_slot(hashes[i], dictionary->nslots)] + 3);
	}
	for (int i = 0; i < count; i++)
	{
		const Slot *slot = slots[i] =
			find_slot(dictionary, first_slot(hashes[i], dictionary->nslots), hashes[i]);

		if (!slot->object)
			continue;
		__builtin_prefetch((const char *) slot->object - stored_key_bytes(keys[i].length));
		__builtin_prefetch((const char *) slot->object + sizeof(Spelling));
	}
	for (int i = 0; i < count; i++)
	{
		spellings[i] =
			find_from(dictionary, (uint32) (slots[i] - dictionary->slots), &keys[i], hashes[i]);
		if (!spellings[i] && categories[i].form == CATEGORY_TEXT)
			spellings[i] = find_later_spelling(dictionary, variable, keys[i].bytes, keys[i].length);
	}
}

/* Put the Spelling of each of a variable's categories in "spellings", or NULL if it is not known.
 */
void
dictionary_look_up_many(Dictionary *dictionary, int variable, const Category *categories, int count,
						Spelling **spellings)
{
	if (dictionary->indexes[variable].nnumbers > 0 ||
		list_length(dictionary->levels[variable]) < MANY_LEVELS)
	{
		for (int i = 0; i < count; i++)
			spellings[i] = find_category(dictionary, variable, &categories[i]);
		return;
	}
	for (int first = 0; first < count; first += LOOKUPS_AT_ONCE)
		look_up_together(dictionary, variable, categories + first,
						 Min(count - first, LOOKUPS_AT_ONCE), spellings + first);
}

static Key
text_key(const Dictionary *dictionary, int variable, const char *text)
{
	if (strcmp(text, MISSING_LEVEL) == 0)
		return make_key(TAG(variable, TAG_MISSING), text, 0);
	return first_spelling_key(dictionary, variable, text, strlen(text));
}

/*
 * Enter the text of each of the variable's whole numbers, which add_number() did not do.  From then
 * on, all its spellings can be found by their text.
 */
static void
index_spellings(Dictionary *dictionary, int variable)
{
	ListCell *cell;

	if (dictionary->indexes[variable].has_all_texts)
		return;
	foreach (cell, dictionary->levels[variable])
	{
		Spelling *spelling = ((Level *) lfirst(cell))->spellings;
		Key key = text_key(dictionary, variable, spelling->text);

		if (!find(dictionary, key))
			add_alias(dictionary, &key, spelling);
	}
	dictionary->indexes[variable].has_all_texts = true;
}

/* Return level_key() of a spelling, which is the spelling itself if the two are equal. */
static const char *
key_of_spelling(const Dictionary *dictionary, int variable, const char *spelling)
{
	const TextRules *rules = variable_rules(&dictionary->variables[variable], dictionary->rules);

	return is_level_key(spelling, rules) ? spelling : level_key(spelling, rules);
}

/* Return the variable's level that has this level_key(), or NULL. */
static Level *
find_by_key(const Dictionary *dictionary, int variable, const char *level_text)
{
	Key key = text_key(dictionary, variable, level_text);
	uint32 hash = hash_key(&key);

	for (uint32 i = first_slot(hash, dictionary->nslots); dictionary->slots[i].object;
		 i = (i + 1) & (dictionary->nslots - 1))
	{
		const Slot *slot = &dictionary->slots[i];
		Level *level = slot->hash == hash && slot->tag == key.tag
						   ? ((Spelling *) slot_target(slot))->level
						   : NULL;

		if (level && strcmp(level->key, level_text) == 0)
			return level;
	}
	if (!dictionary->has_level_keys)
		return NULL;
	return find(dictionary, make_key(TAG(variable, TAG_LEVEL), level_text, key.length));
}

/* Return the variable's level that has this spelling's key, or NULL.  The spelling may be new. */
Level *
dictionary_find_level(Dictionary *dictionary, int variable, const char *spelling)
{
	if (strcmp(spelling, MISSING_LEVEL) != 0)
		index_spellings(dictionary, variable);
	return find_by_key(dictionary, variable, key_of_spelling(dictionary, variable, spelling));
}

/* Complete a new level, whose key and first spelling's text are set, and give it the next code. */
static void
append_level(Dictionary *dictionary, int variable, Level *level, double order)
{
	MemoryContext caller = MemoryContextSwitchTo(dictionary->context);

	level->spellings->level = level;
	level->spellings->code = level->code = list_length(dictionary->levels[variable]);
	level->order = order;
	level->hash = mix_bytes(0, level->key, strlen(level->key));
	dictionary->levels[variable] = lappend(dictionary->levels[variable], level);
	dictionary->bytes += sizeof(ListCell);
	MemoryContextSwitchTo(caller);
}

static Spelling *
count_spelling(Dictionary *dictionary, Spelling *spelling)
{
	dictionary->nspellings++;
	dictionary->text_bytes += strlen(spelling->text);
	return spelling;
}

static Spelling *
enter_spelling(Dictionary *dictionary, const Key *key, Spelling *spelling)
{
	enter(dictionary, key, spelling, false);
	return count_spelling(dictionary, spelling);
}

/* Add a whole number that is new.  A number has only one spelling, so its level is new too. */
static Spelling *
add_number(Dictionary *dictionary, int variable, const Category *number, const char *text,
		   double order)
{
	Spelling **place = place_of_number(dictionary, variable, (uint64) number->integer);
	Key key = category_key(dictionary, variable, number);
	Size size = strlen(text) + 1;
	Level *level = place ? dictionary_allocate(dictionary, sizeof(Level) + size)
						 : create_object(dictionary, &key, sizeof(Level) + size);

	level->key = level->spellings->text = memcpy(level + 1, text, size);
	append_level(dictionary, variable, level, order);
	if (!place)
		return enter_spelling(dictionary, &key, level->spellings);
	return *place = count_spelling(dictionary, level->spellings);
}

/* Add a spelling whose text, which "key" holds, is new; and its level, if that is new too. */
static Spelling *
add_text(Dictionary *dictionary, int variable, const Key *key, const char *text, double order)
{
	const char *level_text = key_of_spelling(dictionary, variable, text);
	Level *level = find_by_key(dictionary, variable, level_text);
	Key own_key;
	void **alias;

	if (level)
	{
		Key later = make_key(TAG(variable, TAG_LATER_SPELLING), text, key->length);
		Spelling *spelling = create_object(dictionary, &later, sizeof(Spelling));

		*spelling = (Spelling){.level = level,
							   .text = stored_key(spelling),
							   .next = level->spellings->next,
							   .code = level->code};
		level->spellings->next = spelling;
		dictionary->has_later_spellings = true;
		return enter_spelling(dictionary, &later, spelling);
	}

	level = create_object(dictionary, key, sizeof(Level));
	level->key = level->spellings->text = stored_key(level);

	/* If the key differs from the text at most in case, the spelling's slot serves for both. */
	if (level_text == text || strlen(level_text) == key->length)
	{
		if (level_text != text)
			level->key =
				memcpy(dictionary_allocate(dictionary, key->length + 1), level_text, key->length);
		append_level(dictionary, variable, level, order);
		return enter_spelling(dictionary, key, level->spellings);
	}

	/* The text has white space around it, so the key needs a slot of its own. */
	own_key = make_key(TAG(variable, TAG_LEVEL), level_text, strlen(level_text));
	alias = create_object(dictionary, &own_key, sizeof(void *));
	*alias = level;
	level->key = stored_key(alias);
	append_level(dictionary, variable, level, order);
	enter(dictionary, &own_key, alias, true);
	dictionary->has_level_keys = true;
	return enter_spelling(dictionary, key, level->spellings);
}

/*
 * Find or add a spelling, and its level.  The text is copied, and a new Spelling has a count and a
 * weight of 0.  "category" is the form in which rows will present the value, or NULL if no row
 * will, as for a spelling from a partial.  "order" is the number by which the level sorts: the
 * value of a number or a time, the sort order of an enum's label, or 0 for text.  A level sorts by
 * the least of its spellings' orders.
 */
Spelling *
dictionary_add(Dictionary *dictionary, int variable, const Category *category, const char *text,
			   double order)
{
	bool has_own_key = category && category->form != CATEGORY_TEXT;
	Spelling *spelling;
	Key key;

	if (has_own_key && (spelling = find_category(dictionary, variable, category)) != NULL)
		return spelling;
	if (has_own_key && category->form == CATEGORY_INTEGER &&
		!dictionary->indexes[variable].has_all_texts &&
		dictionary->variables[variable].kind == KIND_NUMBER)
		return add_number(dictionary, variable, category, text, order);

	/* A partial gives only a value's text, so a row's value must be found by its text too. */
	if (strcmp(text, MISSING_LEVEL) != 0)
		index_spellings(dictionary, variable);
	key = text_key(dictionary, variable, text);
	spelling = find(dictionary, key);
	if (!spelling)
		spelling = find_later_spelling(dictionary, variable, text, key.length);
	if (!spelling)
		spelling = add_text(dictionary, variable, &key, text, order);
	spelling->level->order = Min(spelling->level->order, order);
	if (has_own_key)
	{
		key = category_key(dictionary, variable, category);
		add_alias(dictionary, &key, spelling);
	}
	return spelling;
}

/*
 * Return a pointer to an integer that the dictionary keeps for one cell of an effect, given the
 * codes of its levels.  The integer is 0 at first, and is the caller's to set.
 */
int *
dictionary_cell(Dictionary *dictionary, int effect, const int *codes, int ncodes)
{
	Key key = make_key(TAG(effect, TAG_CELL), (const char *) codes, ncodes * sizeof(int));
	int *cell = find(dictionary, key);

	if (!cell)
		enter(dictionary, &key, cell = create_object(dictionary, &key, sizeof(int)), false);
	return cell;
}

/*
 * Raise an error if "bytes", the total length of "count" spellings or terms' names, is over the
 * limit.  The message names the variable that added to it last.
 */
void
check_name_bytes(Size bytes, int count, const Variable *variable)
{
	Size limit = LEAST_NAME_BYTES + (Size) Min(count, MAX_SPARSE_TERMS_LIMIT) * BYTES_PER_NAME;

	if (bytes > limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the names of the terms take more than %zu MB", limit >> 20),
				errdetail("The last is for column \"%s\".", variable->name),
				errhint("Shorten the levels, or leave the column out."));
}
