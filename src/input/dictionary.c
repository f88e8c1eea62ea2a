/*
 * dictionary.c
 *	  The levels of a formula's categorical variables, and the ways in which they are spelled.
 *
 * A value is looked up just as the row holds it, so trimming and folding are done once for each
 * spelling and not for each row.  One hash table holds the spellings, levels and cells of all the
 * variables, since a query may have a great many groups that each have few of them.
 */
#include "postgres.h"

#include "input/dictionary.h"
#include "server/mix.h"

/* What an entry stands for, besides a spelling in one of the CategoryForms. */
#define TAG_LEVEL NUM_CATEGORY_FORMS
#define TAG_CELL (NUM_CATEGORY_FORMS + 1)
#define TAG_STORED_SPELLING (NUM_CATEGORY_FORMS + 2)
#define TAG(number, what) ((uint32) (number) *8 + (what))

/*
 * Four words, which may overlap, hold all of a short key and the ends of a long one.  Most keys
 * are then hashed and compared with no branch on their length, which could not be predicted.
 */
typedef struct Key
{
	uint64 words[4];
	uint32 tag;
	uint32 length;
	const char *bytes;
} Key;

#define KEY_INLINE_BYTES 32

typedef struct Entry
{
	Key key;
	void *target;
	uint32 hash;
	char status;
} Entry;

static pg_attribute_always_inline uint64
load_bytes(const char *bytes, size_t count)
{
	uint64 word = 0;

	memcpy(&word, bytes, count);
	return word;
}

static pg_attribute_always_inline Key
make_key(uint32 tag, const char *bytes, uint32 length)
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

/* hash_bytes() would take a third of the time of scanning a table of text. */
static pg_attribute_always_inline uint32
hash_key(const Key *key)
{
	uint64 hash = mix_word((uint64) key->tag << 32 | key->length, key->words[0]) +
				  mix_word(mix_word(1, key->words[1]), key->words[2]);

	for (uint32 i = KEY_INLINE_BYTES; i < key->length; i += 8)
		hash = mix_word(hash, load_bytes(key->bytes + i - KEY_INLINE_BYTES / 2, 8));
	return (uint32) mix_word(hash, key->words[3]);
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

#define SH_PREFIX entries
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE Key
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_key(&(key))
#define SH_EQUAL(table, a, b) keys_equal(&(a), &(b))
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

void
dictionary_init(Dictionary *dictionary, const Formula *formula, const TextRules *rules,
				MemoryContext context)
{
	*dictionary = (Dictionary){.formula = formula, .rules = rules, .context = context};
	dictionary->levels = MemoryContextAllocZero(context, (formula->ninputs + 1) * sizeof(List *));
}

static void *
allocate(Dictionary *dictionary, Size size)
{
	dictionary->bytes += size;
	return MemoryContextAllocZero(dictionary->context, size);
}

static char *
keep_bytes(Dictionary *dictionary, const char *bytes, Size length)
{
	return memcpy(allocate(dictionary, length + 1), bytes, length);
}

static pg_attribute_always_inline void *
find(Dictionary *dictionary, Key key)
{
	Entry *entry = dictionary->table
					   ? entries_lookup_hash_internal(dictionary->table, key, hash_key(&key))
					   : NULL;

	return entry ? entry->target : NULL;
}

/* Add an entry that is not there yet, and return its zeroed target. */
static void *
insert(Dictionary *dictionary, Key key, Size target_size)
{
	void *target = allocate(dictionary, target_size);
	bool found;

	if (!dictionary->table)
		dictionary->table = entries_create(dictionary->context, 4, NULL);
	key.bytes =
		key.length > KEY_INLINE_BYTES ? keep_bytes(dictionary, key.bytes, key.length) : NULL;
	entries_insert(dictionary->table, key, &found)->target = target;
	dictionary->bytes += 2 * sizeof(Entry);

	/* A sparse table saves mispredicted probes, which matters once there are many levels. */
	if (dictionary->table->members > 8 &&
		3 * (uint64) dictionary->table->members > dictionary->table->size)
		entries_grow(dictionary->table, 2 * dictionary->table->size);
	return target;
}

static pg_attribute_always_inline Key
category_key(int variable, const Category *category)
{
	if (category->form == CATEGORY_TEXT)
		return make_key(TAG(variable, CATEGORY_TEXT), category->text, category->length);
	return (Key){.words[0] = category->integer, .tag = TAG(variable, category->form)};
}

static pg_attribute_always_inline Spelling *
look_up(Dictionary *dictionary, Reader *reader, int variable)
{
	const Category *category = &reader->categories[variable];
	Spelling *spelling;

	if (reader->missing[variable])
		return NULL;
	spelling = find(dictionary, category_key(variable, category));
	if (unlikely(!spelling) &&
		category_is_missing(category, &dictionary->formula->variables[variable], dictionary->rules))
		reader_set_missing(reader, variable);
	return spelling;
}

/*
 * The spelling of the category just read, or NULL if it is new or missing.  Only a new one can
 * be text that means a missing value, which is then marked as such in the reader.
 */
Spelling *
dictionary_look_up(Dictionary *dictionary, Reader *reader, int variable)
{
	return look_up(dictionary, reader, variable);
}

/* The same for all the categorical predictors, by variable. */
void
dictionary_look_up_all(Dictionary *dictionary, Reader *reader, Spelling **spellings)
{
	const Formula *formula = dictionary->formula;

	for (int i = 0; i < formula->ncategorical; i++)
		spellings[formula->categorical[i]] = look_up(dictionary, reader, formula->categorical[i]);
}

static Key
key_of_level(const Dictionary *dictionary, int variable, const char *spelling)
{
	const char *key = level_key(spelling, dictionary->rules);

	return make_key(TAG(variable, TAG_LEVEL), key, strlen(key));
}

Level *
dictionary_find_level(Dictionary *dictionary, int variable, const char *spelling)
{
	return find(dictionary, key_of_level(dictionary, variable, spelling));
}

/* Find or add the level of a spelling. */
Level *
dictionary_add_level(Dictionary *dictionary, int variable, const char *spelling, double order)
{
	Key key = key_of_level(dictionary, variable, spelling);
	Level *level = find(dictionary, key);
	MemoryContext caller;

	if (level)
	{
		level->order = Min(level->order, order);
		return level;
	}
	level = insert(dictionary, key, sizeof(Level));
	level->key = keep_bytes(dictionary, key.bytes, key.length);
	level->order = order;
	level->code = list_length(dictionary->levels[variable]);
	level->hash = mix_bytes(0, key.bytes, key.length);
	caller = MemoryContextSwitchTo(dictionary->context);
	dictionary->levels[variable] = lappend(dictionary->levels[variable], level);
	MemoryContextSwitchTo(caller);
	return level;
}

/*
 * Find or add a spelling, and its level.  "category" is the form in which rows will present it;
 * a spelling from a partial has none.
 */
Spelling *
dictionary_add(Dictionary *dictionary, int variable, const Category *category, const char *spelling,
			   double order)
{
	Key key = category ? category_key(variable, category)
					   : make_key(TAG(variable, TAG_STORED_SPELLING), spelling, strlen(spelling));
	Spelling *entry = find(dictionary, key);
	Level *level;

	if (entry)
		return entry;
	level = dictionary_add_level(dictionary, variable, spelling, order);
	entry = insert(dictionary, key, sizeof(Spelling));
	entry->level = level;
	entry->code = level->code;
	entry->text = keep_bytes(dictionary, spelling, strlen(spelling));
	entry->next = level->spellings;
	level->spellings = entry;
	dictionary->nspellings++;
	return entry;
}

/* A number, 0 at first, for one combination of the levels in an effect. */
int *
dictionary_cell(Dictionary *dictionary, int effect, const int *codes, int ncodes)
{
	Key key = make_key(TAG(effect, TAG_CELL), (const char *) codes, ncodes * sizeof(int));
	int *cell = find(dictionary, key);

	return cell ? cell : insert(dictionary, key, sizeof(int));
}
