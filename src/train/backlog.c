/*
 * backlog.c
 *	  Rows that are kept just as they were read, to be encoded later.
 *
 * Encoding a row needs its group's own dictionary of levels, which cannot spill.  A backlog can,
 *and the texts in it are held once for all the groups.  So a query with many groups can put off
 * encoding, and build one dictionary at a time when the groups are fitted.
 *
 * A row is one word for each variable and one byte for each, which says what the word holds.  The
 * elements of its arrays follow, and so does its cluster's id, since there may be any number of
 *those.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "train/backlog.h"

/* The byte for a variable is its CategoryForm, if it is a category, plus these flags. */
#define FORM_MASK 0x0F
#define IS_MISSING 0x10
#define HAS_ELEMENTS 0x20

typedef struct SharedText
{
	int length;
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} SharedText;

typedef union Word
{
	double number;
	int64 integer; /* a category that is not text, or the length of what follows the row */
	const SharedText *text;
} Word;

typedef struct TextEntry
{
	Category key; /* points into "text" */
	const SharedText *text;
	uint32 hash;
	char status;
} TextEntry;

#define SH_PREFIX shared_texts
#define SH_ELEMENT_TYPE TextEntry
#define SH_KEY_TYPE Category
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key).text, (key).length)
#define SH_EQUAL(table, a, b) \
	((a).length == (b).length && memcmp((a).text, (b).text, (a).length) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/*
 * What one text is counted as, besides its bytes.  The table may be half empty, and while it grows
 * the old one is there too.
 */
#define BYTES_PER_TEXT (4 * sizeof(TextEntry))

/* The one copy of a text that all the pool's groups refer to. */
static const SharedText *
share_text(Pool *pool, const Category *category, const Variable *variable)
{
	Size size = sizeof(SharedText) + category->length;
	TextEntry *entry;
	SharedText *text;
	bool found;

	if (!pool->texts)
		pool->texts = shared_texts_create(pool->owner, 16, NULL);
	entry = shared_texts_lookup(pool->texts, *category);
	if (likely(entry != NULL))
		return entry->text;

	/* A chunk of memory may be twice as large as was asked for. */
	pool_charge(pool, (int64) (2 * size + BYTES_PER_TEXT));
	pool_pin(pool, (int64) (2 * size + BYTES_PER_TEXT), variable->name);
	text = MemoryContextAlloc(pool->owner, size);
	text->length = category->length;
	memcpy(text->bytes, category->text, category->length);
	shared_texts_insert(pool->texts, category_of_text(text->bytes, text->length), &found)->text =
		text;
	return text;
}

static inline Size
row_bytes(const Formula *formula)
{
	return round_to_double(formula->nvariables * (sizeof(Word) + 1));
}

/* Keep the row that the reader holds. */
void
backlog_add(Spool *backlog, const Reader *reader)
{
	const Formula *formula = reader->formula;
	Word *words = palloc0(row_bytes(formula));
	uint8 *flags = (uint8 *) (words + formula->nvariables);

	for (int v = 0; v < formula->nvariables; v++)
	{
		const Category *category = &reader->categories[v];

		flags[v] = reader->missing[v] ? IS_MISSING : 0;
		if (formula->variables[v].kind == KIND_ARRAY)
		{
			words[v].integer = reader->arrays[v].count;
			flags[v] |= reader->arrays[v].values ? HAS_ELEMENTS : 0;
		}
		else if (!formula->variables[v].categorical)
			words[v].number = reader->numbers[v];
		else if (!reader->missing[v])
		{
			flags[v] = category->form;
			if (category->form != CATEGORY_TEXT)
				words[v].integer = category->integer;
			else if (v == formula->cluster)
				words[v].integer = category->length;
			else
				words[v].text = share_text(backlog->words.pool, category, &formula->variables[v]);
		}
	}

	spool_write(backlog, words, row_bytes(formula));
	for (int i = 0; i < formula->narrays; i++)
		spool_write(backlog, reader->arrays[formula->arrays[i]].values,
					reader->arrays[formula->arrays[i]].count * sizeof(double));
	if (formula->cluster >= 0 && flags[formula->cluster] == CATEGORY_TEXT)
		spool_write(backlog, reader->categories[formula->cluster].text,
					words[formula->cluster].integer);
	pfree(words);
}

static void *
read_tail(SpoolReader *source, Size size)
{
	void *data = palloc(size);

	spool_read(source, data, size);
	return data;
}

/* Put a kept row back in the reader, and read what follows it. */
static void
restore_row(Reader *reader, const Word *words, SpoolReader *source)
{
	const Formula *formula = reader->formula;
	const uint8 *flags = (const uint8 *) (words + formula->nvariables);

	reader_begin(reader);
	for (int v = 0; v < formula->nvariables; v++)
	{
		CategoryForm form = flags[v] & FORM_MASK;

		if (flags[v] & IS_MISSING)
			reader_set_missing(reader, v);
		if (flags[v] & HAS_ELEMENTS)
			reader->arrays[v] = (Elements){read_tail(source, words[v].integer * sizeof(double)),
										   (int) words[v].integer};
		else if (flags[v] & IS_MISSING)
			continue;
		else if (!formula->variables[v].categorical)
			reader->numbers[v] = words[v].number;
		else if (form != CATEGORY_TEXT)
			reader->categories[v] = (Category){.form = form, .integer = words[v].integer};
		else if (v == formula->cluster)
			reader->categories[v] =
				category_of_text(read_tail(source, words[v].integer), words[v].integer);
		else
			reader->categories[v] = category_of_text(words[v].text->bytes, words[v].text->length);
	}
}

/*
 * Put each kept row in the reader in turn, and call a function on it in a memory context that is
 * then reset.  The reader must be for the formula of the rows, which stay in the backlog.
 */
void
backlog_replay(Spool *backlog, Reader *reader, BacklogVisitor visit, void *argument)
{
	Size size = row_bytes(reader->formula);
	Word *words = palloc(size);
	SpoolReader *source = spool_open(backlog);
	MemoryContext per_row =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit replay", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(per_row);

	while (spool_read(source, words, size))
	{
		CHECK_FOR_INTERRUPTS();
		restore_row(reader, words, source);
		visit(reader, argument);
		MemoryContextReset(per_row);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(per_row);
}
