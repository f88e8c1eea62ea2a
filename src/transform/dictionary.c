/*
 * dictionary.c
 *	  The levels of a formula's categorical variables, and the ways in which they are spelled.
 *
 * A value is looked up just as the row holds it, so it is trimmed and put in lower case once for
 * each spelling, and not for each row.  One hash table holds the spellings, levels and cells of all
 * the variables.  Separate tables would waste memory when a query has many small groups.
 *
 * Most levels take a single slot of the table, that of their first spelling.  Its hash ignores
 * letter case, so the level's key leads there too, unless the spelling has white space around it.
 * Later spellings are hashed exactly, so that they do not pile up in one place.  Whole numbers are
 * not entered by their text at all, until something asks for one of that variable's by text.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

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

/* The bit of each byte in which the two cases of an ASCII letter differ. */
#define CASE_BITS UINT64CONST(0x2020202020202020)

/*
 * The limit on the total length of all spellings, and on that of all terms' names, before
 * BYTES_PER_NAME is added for each.  The levels must fit in a jsonb, which holds 256 MB.
 */
#define LEAST_NAME_BYTES ((Size) 32 << 20)

/* VariableIndex.by_number reaches up to FEW_NUMBERS, and this much further for each level. */
#define NUMBERS_PER_LEVEL 2
#define FEW_NUMBERS 16

/* If a variable has so many levels that they miss the cache, this many are looked up together. */
#define MANY_LEVELS 1000
#define LOOKUPS_AT_ONCE 32

/* Most searches end within this many slots of their first. */
#define USUAL_PROBES 3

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

/*
 * Initialise an empty dictionary.  All that it holds is allocated in "context", and stays at the
 * same address until that is reset.  The variables and the rules are not copied.
 */
void
dictionary_init(Dictionary *dictionary, const Variable *variables, int nvariables,
				const TextRules *rules, MemoryContext context)
{
	*dictionary =
		(Dictionary){.variables = variables, .rules = rules, .table = key_table_create(context)};
	dictionary->levels =
		MemoryContextAllocZero(context, nvariables * (sizeof(List *) + sizeof(VariableIndex)));
	dictionary->indexes = (VariableIndex *) (dictionary->levels + nvariables);
	for (int v = 0; v < nvariables; v++)
		dictionary->indexes[v].case_bits =
			variable_rules(&variables[v], rules)->exact ? 0 : CASE_BITS;
}

/* The key under which a level's first spelling is entered, if that is this text. */
static pg_attribute_always_inline TableKey
first_spelling_key(const Dictionary *dictionary, int variable, const char *text, uint32 length)
{
	TableKey key = make_key(TAG(variable, CATEGORY_TEXT), text, length);

	key.ignored = dictionary->indexes[variable].case_bits;
	return key;
}

static pg_noinline Spelling *
find_later_spelling(const Dictionary *dictionary, int variable, const char *text, uint32 length)
{
	if (!dictionary->has_later_spellings)
		return NULL;
	return key_table_find(&dictionary->table,
						  make_key(TAG(variable, TAG_LATER_SPELLING), text, length));
}

static pg_attribute_always_inline TableKey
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
	Spelling **longer =
		MemoryContextAllocZero(dictionary->table.context, count * sizeof(Spelling *));

	if (index->by_number)
	{
		memcpy(longer, index->by_number, index->nnumbers * sizeof(Spelling *));
		pfree(index->by_number);
	}
	dictionary->table.bytes += (count - index->nnumbers) * sizeof(Spelling *);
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
	spelling = key_table_find(&dictionary->table, category_key(dictionary, variable, category));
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
	spelling = key_table_find(&dictionary->table, category_key(dictionary, variable, category));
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

/* Do as dictionary_look_up_many() does for a few categories, whose cache misses then overlap. */
static void
look_up_together(Dictionary *dictionary, int variable, const Category *categories, int count,
				 Spelling **spellings)
{
	const KeyTable *table = &dictionary->table;
	TableKey keys[LOOKUPS_AT_ONCE];
	uint32 hashes[LOOKUPS_AT_ONCE];
	uint32 slots[LOOKUPS_AT_ONCE];

	for (int i = 0; i < count; i++)
	{
		keys[i] = category_key(dictionary, variable, &categories[i]);
		hashes[i] = hash_key(&keys[i]);
		slots[i] = first_slot(hashes[i], table->nslots);
		__builtin_prefetch(&table->slots[slots[i]]);
		__builtin_prefetch(&table->slots[(slots[i] + USUAL_PROBES) & (table->nslots - 1)]);
	}
	for (int i = 0; i < count; i++)
	{
		const char *object;

		slots[i] = key_table_find_slot(table, slots[i], hashes[i]);
		object = table->slots[slots[i]].object;
		if (!object)
			continue;
		__builtin_prefetch(object - stored_key_bytes(keys[i].length));
		__builtin_prefetch(object + sizeof(Spelling));
	}
	for (int i = 0; i < count; i++)
	{
		spellings[i] = key_table_find_from(table, slots[i], &keys[i], hashes[i]);
		if (!spellings[i] && categories[i].form == CATEGORY_TEXT)
			spellings[i] = find_later_spelling(dictionary, variable, keys[i].bytes, keys[i].length);
	}
}

/* Put the Spelling of each of some categories in "spellings", or NULL if it is not known. */
void
dictionary_look_up_many(Dictionary *dictionary, int variable, const Category *categories, int count,
						Spelling **spellings)
{
	/* look_up_together() searches only the table, so it would miss the numbers in "by_number". */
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

static TableKey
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
		TableKey key = text_key(dictionary, variable, spelling->text);

		if (!key_table_find(&dictionary->table, key))
			key_table_add_alias(&dictionary->table, &key, spelling);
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
	TableKey key = text_key(dictionary, variable, level_text);
	uint32 hash = hash_key(&key);

	for (uint32 i = first_slot(hash, dictionary->table.nslots); dictionary->table.slots[i].object;
		 i = (i + 1) & (dictionary->table.nslots - 1))
	{
		const TableSlot *slot = &dictionary->table.slots[i];
		Level *level = slot->hash == hash && slot->tag == key.tag
						   ? ((Spelling *) slot_target(slot))->level
						   : NULL;

		if (level && strcmp(level->key, level_text) == 0)
			return level;
	}
	if (!dictionary->has_level_keys)
		return NULL;
	return key_table_find(&dictionary->table,
						  make_key(TAG(variable, TAG_LEVEL), level_text, key.length));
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
	MemoryContext caller = MemoryContextSwitchTo(dictionary->table.context);

	level->spellings->level = level;
	level->spellings->code = level->code = list_length(dictionary->levels[variable]);
	level->order = order;
	level->hash = mix_bytes(0, level->key, strlen(level->key));
	dictionary->levels[variable] = lappend(dictionary->levels[variable], level);
	dictionary->table.bytes += sizeof(ListCell);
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
enter_spelling(Dictionary *dictionary, const TableKey *key, Spelling *spelling)
{
	key_table_enter(&dictionary->table, key, spelling, false);
	return count_spelling(dictionary, spelling);
}

/* Add a whole number that is new.  A number has only one spelling, so its level is new too. */
static Spelling *
add_number(Dictionary *dictionary, int variable, const Category *number, const char *text,
		   double order)
{
	Spelling **place = place_of_number(dictionary, variable, (uint64) number->integer);
	TableKey key = category_key(dictionary, variable, number);
	Size size = strlen(text) + 1;
	Level *level = place ? key_table_allocate(&dictionary->table, sizeof(Level) + size)
						 : key_table_create_object(&dictionary->table, &key, sizeof(Level) + size);

	level->key = level->spellings->text = memcpy(level + 1, text, size);
	append_level(dictionary, variable, level, order);
	if (place)
		return *place = count_spelling(dictionary, level->spellings);
	dictionary->indexes[variable].has_hashed_numbers = true;
	return enter_spelling(dictionary, &key, level->spellings);
}

/* Add a spelling whose text, which "key" holds, is new; and its level, if that is new too. */
static Spelling *
add_text(Dictionary *dictionary, int variable, const TableKey *key, const char *text, double order)
{
	const char *level_text = key_of_spelling(dictionary, variable, text);
	Level *level = find_by_key(dictionary, variable, level_text);
	TableKey own_key;
	void **alias;

	if (level)
	{
		TableKey later = make_key(TAG(variable, TAG_LATER_SPELLING), text, key->length);
		Spelling *spelling = key_table_create_object(&dictionary->table, &later, sizeof(Spelling));

		*spelling = (Spelling){.level = level,
							   .text = stored_key(spelling),
							   .next = level->spellings->next,
							   .code = level->code};
		level->spellings->next = spelling;
		dictionary->has_later_spellings = true;
		return enter_spelling(dictionary, &later, spelling);
	}

	level = key_table_create_object(&dictionary->table, key, sizeof(Level));
	level->key = level->spellings->text = stored_key(level);

	/* If the key differs from the text at most in case, the spelling's slot serves for both. */
	if (level_text == text || strlen(level_text) == key->length)
	{
		if (level_text != text)
			level->key = memcpy(key_table_allocate(&dictionary->table, key->length + 1), level_text,
								key->length);
		append_level(dictionary, variable, level, order);
		return enter_spelling(dictionary, key, level->spellings);
	}

	/* The text has white space around it, so the key needs a slot of its own. */
	own_key = make_key(TAG(variable, TAG_LEVEL), level_text, strlen(level_text));
	alias = key_table_create_object(&dictionary->table, &own_key, sizeof(void *));
	*alias = level;
	level->key = stored_key(alias);
	append_level(dictionary, variable, level, order);
	key_table_enter(&dictionary->table, &own_key, alias, true);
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
	TableKey key;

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
	spelling = key_table_find(&dictionary->table, key);
	if (!spelling)
		spelling = find_later_spelling(dictionary, variable, text, key.length);
	if (!spelling)
		spelling = add_text(dictionary, variable, &key, text, order);
	spelling->level->order = Min(spelling->level->order, order);
	if (has_own_key)
	{
		key = category_key(dictionary, variable, category);
		key_table_add_alias(&dictionary->table, &key, spelling);
		dictionary->indexes[variable].has_hashed_numbers |= category->form == CATEGORY_INTEGER;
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
	TableKey key = make_key(TAG(effect, TAG_CELL), (const char *) codes, ncodes * sizeof(int));
	int *cell = key_table_find(&dictionary->table, key);

	if (!cell)
		key_table_enter(&dictionary->table, &key,
						cell = key_table_create_object(&dictionary->table, &key, sizeof(int)),
						false);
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
