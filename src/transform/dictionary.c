/*
 * dictionary.c
 *	  The levels of a formula's categorical variables, and the ways in which they are spelled.
 *
 * A value is looked up just as the row holds it, so it is trimmed and put in lower case once for
 * each spelling, and not for each row.  One hash table holds the spellings, levels and cells of all
 * the variables.  Separate tables would waste memory when a query has many small groups.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/mix.h"
#include "transform/dictionary.h"

/*
 * A key's tag combines the number of a variable, or of an effect for a cell, with three bits that
 * say what the key is: a spelling in one of the CategoryForms, or one of these.
 */
#define TAG_LEVEL NUM_CATEGORY_FORMS
#define TAG_CELL (NUM_CATEGORY_FORMS + 1)
#define TAG_STORED_SPELLING (NUM_CATEGORY_FORMS + 2)
#define TAG(number, what) ((uint32) (number) *8 + (what))

/*
 * A key of the hash table.  The four words, which may overlap, hold all of a key of up to
 * KEY_INLINE_BYTES, and the two ends of a longer one.  Most keys are then hashed and compared
 * without a loop over their length, whose end the processor could not predict.
 */
typedef struct Key
{
	uint64 words[4];
	uint32 tag;
	uint32 length;
	const char *bytes; /* the whole key; the table reads it only for a long one */
} Key;

#define KEY_INLINE_BYTES 32

/*
 * The limit on the total length of all spellings, and on that of all terms' names, before
 * BYTES_PER_NAME is added for each.  The levels must fit in a jsonb, which holds 256 MB.
 */
#define LEAST_NAME_BYTES ((Size) 32 << 20)

/*
 * A table with fewer buckets than this is kept at most a third full, so that most lookups take one
 * probe.  A larger one would lose more by missing the cache, and grows by simplehash's own rule.
 */
#define LARGEST_SPARSE_TABLE 32768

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

/*
 * Hash a key.  The server's hash_bytes() would take a third of the time of scanning a table of
 * text.
 */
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

/*
 * Initialise an empty dictionary.  All that it holds is allocated in "context", and stays at the
 * same address until that is reset.  The rules are not copied.
 */
void
dictionary_init(Dictionary *dictionary, const Variable *variables, int nvariables,
				const TextRules *rules, MemoryContext context)
{
	*dictionary = (Dictionary){.variables = variables, .rules = rules, .context = context};
	dictionary->levels = MemoryContextAllocZero(context, nvariables * sizeof(List *));
}

/* Allocate zeroed memory that lasts as long as the dictionary, and counts in Dictionary.bytes. */
void *
dictionary_allocate(Dictionary *dictionary, Size size)
{
	void *memory = MemoryContextAllocZero(dictionary->context, size);

	dictionary->bytes += GetMemoryChunkSpace(memory);
	return memory;
}

static char *
keep_bytes(Dictionary *dictionary, const char *bytes, Size length)
{
	return memcpy(dictionary_allocate(dictionary, length + 1), bytes, length);
}

static pg_attribute_always_inline void *
find(Dictionary *dictionary, Key key)
{
	Entry *entry = dictionary->table
					   ? entries_lookup_hash_internal(dictionary->table, key, hash_key(&key))
					   : NULL;

	return entry ? entry->target : NULL;
}

/*
 * Add a key that is not in the table yet.  A long key's bytes must last as long as the dictionary.
 * The target must be fully initialised, since a scorer's dictionary can be used again after an
 * error.
 */
static void
insert(Dictionary *dictionary, Key key, void *target)
{
	uint64 old_size = dictionary->table ? dictionary->table->size : 0;
	entries_hash *table;
	bool found;

	if (!dictionary->table)
		dictionary->table = entries_create(dictionary->context, 4, NULL);
	table = dictionary->table;

	if (table->members >= 8 && 3 * (uint64) table->members >= table->size &&
		table->size < LARGEST_SPARSE_TABLE)
		entries_grow(table, 2 * table->size);
	entries_insert(table, key, &found)->target = target;
	dictionary->bytes += (table->size - old_size) * sizeof(Entry);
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

/* Put the Spelling of each of a set's elements in "spellings", or NULL if it is not known. */
void
dictionary_look_up_set(Dictionary *dictionary, int variable, SetElements set, Spelling **spellings)
{
	for (int i = 0; i < set.count; i++)
		spellings[i] = find(dictionary, category_key(variable, &set.items[i]));
}

static Key
key_of_level(const Dictionary *dictionary, int variable, const char *spelling)
{
	const char *key =
		level_key(spelling, variable_rules(&dictionary->variables[variable], dictionary->rules));

	return make_key(TAG(variable, TAG_LEVEL), key, strlen(key));
}

/* Return the variable's level that has this spelling's key, or NULL.  The spelling may be new. */
Level *
dictionary_find_level(Dictionary *dictionary, int variable, const char *spelling)
{
	return find(dictionary, key_of_level(dictionary, variable, spelling));
}

/*
 * Find or add the level of a spelling.  A level sorts by the least "order" of its spellings.  The
 * spelling must last as long as the dictionary, since it serves as the level's key too where the
 * two are the same.
 */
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
	key.bytes =
		strcmp(key.bytes, spelling) == 0 ? spelling : keep_bytes(dictionary, key.bytes, key.length);
	level = dictionary_allocate(dictionary, sizeof(Level));
	level->key = key.bytes;
	level->order = order;
	level->code = list_length(dictionary->levels[variable]);
	level->hash = mix_bytes(0, key.bytes, key.length);
	caller = MemoryContextSwitchTo(dictionary->context);
	dictionary->levels[variable] = lappend(dictionary->levels[variable], level);
	MemoryContextSwitchTo(caller);
	insert(dictionary, key, level);
	return level;
}

/* The key of a spelling that comes as text alone, without the Category that a row would have. */
static Key
text_key(int variable, const char *spelling)
{
	return make_key(TAG(variable, TAG_STORED_SPELLING), spelling, strlen(spelling));
}

/* Let text_key() find the spellings that rows have given a level. */
static void
index_spellings(Dictionary *dictionary, int variable, Level *level)
{
	for (Spelling *entry = level->spellings; entry; entry = entry->next)
	{
		Key key = text_key(variable, entry->text);

		if (!find(dictionary, key))
			insert(dictionary, key, entry);
	}
	level->is_indexed = true;
}

/*
 * Find or add a spelling, and its level.  The text is copied, and a new Spelling has a count and a
 * weight of 0.  "category" is the form in which rows will present the value, or NULL if no row
 * will, as for a spelling from a partial.  "order" is the number by which the level sorts: the
 * value of a number or a time, the sort order of an enum's label, or 0 for text.
 */
Spelling *
dictionary_add(Dictionary *dictionary, int variable, const Category *category, const char *spelling,
			   double order)
{
	Size length = strlen(spelling);
	Key key = category ? category_key(variable, category) : text_key(variable, spelling);
	Spelling *entry = find(dictionary, key);
	Level *level;

	if (entry)
		return entry;

	/* Only text makes a long key, and then the key is the spelling. */
	Assert(key.length <= KEY_INLINE_BYTES || key.length == length);
	spelling = key.bytes = keep_bytes(dictionary, spelling, length);
	level = dictionary_add_level(dictionary, variable, spelling, order);

	/* Rows and partials can both reach one dictionary, and must share their spellings. */
	if (!category && !level->is_indexed)
		index_spellings(dictionary, variable, level);
	if (level->is_indexed)
		entry = find(dictionary, text_key(variable, spelling));
	if (!entry)
	{
		entry = dictionary_allocate(dictionary, sizeof(Spelling));
		*entry = (Spelling){
			.level = level, .code = level->code, .text = spelling, .next = level->spellings};
		if (level->is_indexed)
			insert(dictionary, text_key(variable, spelling), entry);
		level->spellings = entry;
		dictionary->nspellings++;
		dictionary->text_bytes += length;
	}
	if (category)
		insert(dictionary, key, entry);
	return entry;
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

	StaticAssertStmt(MAX_CELL_LEVELS * sizeof(int) <= KEY_INLINE_BYTES,
					 "a cell's key must be inline");
	if (!cell)
		insert(dictionary, key, cell = dictionary_allocate(dictionary, sizeof(int)));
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
