/*
 * backlog.c
 *	  Rows that are kept just as they were read, to be encoded later.
 *
 * Learning from a row needs its group's own dictionary of levels, which cannot spill.  A backlog
 * can, and the texts in it are held once for all the groups.  So a query with many groups can put
 * off learning, and build one dictionary at a time when the groups are fitted.  A backlog of rows
 * that have already been learned from refers to their dictionary's spellings instead.
 *
 * A row is one word for each variable and one byte for each, which says what the word holds.  The
 * elements of its arrays follow.  So do the texts of its clusters' ids and of smooth categories,
 * since there may be any number of different ones.  A set follows as its members if the row has
 * been learned from, and otherwise as its elements and their texts.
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
#define HAS_SPELLING 0x40
#define HAS_OWN_TEXT 0x80

struct Backlog
{
	Spool *spool;
	const Formula *formula;
	bool is_learned;
};

struct BacklogReader
{
	const Formula *formula;
	Coder *coder;
	SpoolReader *source;
	MemoryContext caller;
	MemoryContext per_row;
	union Word *words;
};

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
	Spelling *spelling;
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
	Size held;
	bool found;

	if (!pool->texts)
		pool->texts = shared_texts_create(pool->owner, 16, NULL);
	entry = shared_texts_lookup(pool->texts, *category);
	if (likely(entry != NULL))
		return entry->text;

	/* A chunk of memory may be twice as large as was asked for. */
	held = pool->text_holding.bytes + 2 * size + BYTES_PER_TEXT;
	pool_hold(pool, &pool->text_holding, held, held, variable->name);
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

/* An empty backlog that lasts as long as the pool.  It takes rows that are all learned, or none. */
Backlog *
backlog_create(Pool *pool, const Formula *formula, bool is_learned)
{
	Backlog *backlog = MemoryContextAlloc(pool->owner, sizeof(Backlog));

	*backlog = (Backlog){spool_create(pool), formula, is_learned};
	return backlog;
}

/* The size of its rows, in memory and on disk. */
int64
backlog_bytes(const Backlog *backlog)
{
	return store_bytes(&backlog->spool->words);
}

/* Free its rows. */
void
backlog_clear(Backlog *backlog)
{
	store_clear(&backlog->spool->words);
}

static void
write_set(Backlog *backlog, const Coder *coder, int v)
{
	SetElements set = coder->reader->sets[v];

	if (backlog->is_learned)
	{
		spool_write(backlog->spool, coder->members[v].spellings,
					coder->members[v].count * sizeof(Spelling *));
		return;
	}
	spool_write(backlog->spool, set.items, set.count * sizeof(Category));
	for (int i = 0; i < set.count; i++)
	{
		if (set.items[i].form == CATEGORY_TEXT)
			spool_write(backlog->spool, set.items[i].text, set.items[i].length);
	}
}

/* Keep the row that the coder holds. */
void
backlog_add(Backlog *backlog, const Coder *coder)
{
	const Formula *formula = backlog->formula;
	const Reader *reader = coder->reader;
	Word *words = palloc0(row_bytes(formula));
	uint8 *flags = (uint8 *) (words + formula->nvariables);
	bool has_tail = formula->narrays + formula->nsets > 0;

	for (int v = 0; v < formula->nvariables; v++)
	{
		const Category *category = &reader->categories[v];

		flags[v] = reader->missing[v] ? IS_MISSING : 0;
		if (formula->variables[v].kind == KIND_ARRAY)
		{
			words[v].integer = reader->arrays[v].count;
			flags[v] |= reader->arrays[v].values ? HAS_ELEMENTS : 0;
		}
		else if (formula->variables[v].set)
		{
			flags[v] |= backlog->is_learned ? HAS_SPELLING : 0;
			words[v].integer =
				backlog->is_learned ? coder->members[v].count : reader->sets[v].count;
		}
		else if (!formula->variables[v].categorical)
			words[v].number = reader->numbers[v];
		else if (backlog->is_learned && v < formula_first_cluster(formula))
		{
			flags[v] |= HAS_SPELLING;
			words[v].spelling = coder->spellings[v];
		}
		else if (!reader->missing[v])
		{
			flags[v] = category->form;
			if (category->form != CATEGORY_TEXT)
				words[v].integer = category->integer;
			else if (v >= formula_first_cluster(formula) || formula->variables[v].smooth)
			{
				flags[v] |= HAS_OWN_TEXT;
				words[v].integer = category->length;
				has_tail = true;
			}
			else
				words[v].text =
					share_text(backlog->spool->words.pool, category, &formula->variables[v]);
		}
	}

	spool_write(backlog->spool, words, row_bytes(formula));
	for (int v = 0; has_tail && v < formula->nvariables; v++)
	{
		if (formula->variables[v].set)
			write_set(backlog, coder, v);
		else if (flags[v] & HAS_ELEMENTS)
			spool_write(backlog->spool, reader->arrays[v].values,
						words[v].integer * sizeof(double));
		else if (flags[v] & HAS_OWN_TEXT)
			spool_write(backlog->spool, reader->categories[v].text, words[v].integer);
	}
	pfree(words);
}

static void *
read_tail(SpoolReader *source, Size size)
{
	void *data = palloc(size);

	spool_read(source, data, size);
	return data;
}

static SetElements
read_elements(SpoolReader *source, int count)
{
	Category *items = read_tail(source, count * sizeof(Category));

	for (int i = 0; i < count; i++)
	{
		if (items[i].form == CATEGORY_TEXT)
			items[i].text = read_tail(source, items[i].length);
	}
	return (SetElements){items, count};
}

/* Put a kept row back in the reader, and read what follows it. */
static void
restore_row(const Formula *formula, Coder *coder, const Word *words, SpoolReader *source)
{
	Reader *reader = coder->reader;
	const uint8 *flags = (const uint8 *) (words + formula->nvariables);

	reader_begin(reader);
	for (int v = 0; v < formula->nvariables; v++)
	{
		CategoryForm form = flags[v] & FORM_MASK;

		if (flags[v] & IS_MISSING)
			reader_set_missing(reader, v);
		if (formula->variables[v].set && (flags[v] & HAS_SPELLING))
			coder->members[v] = (Members){read_tail(source, words[v].integer * sizeof(Spelling *)),
										  (int) words[v].integer};
		else if (formula->variables[v].set)
			reader->sets[v] = read_elements(source, (int) words[v].integer);
		else if (flags[v] & HAS_ELEMENTS)
			reader->arrays[v] = (Elements){read_tail(source, words[v].integer * sizeof(double)),
										   (int) words[v].integer};
		else if (flags[v] & HAS_SPELLING)
			coder->spellings[v] = words[v].spelling;
		else if (flags[v] & IS_MISSING)
			continue;
		else if (!formula->variables[v].categorical)
			reader->numbers[v] = words[v].number;
		else if (form != CATEGORY_TEXT)
			reader->categories[v] = (Category){.form = form, .integer = words[v].integer};
		else if (flags[v] & HAS_OWN_TEXT)
			reader->categories[v] =
				category_of_text(read_tail(source, words[v].integer), words[v].integer);
		else
			reader->categories[v] = category_of_text(words[v].text->bytes, words[v].text->length);
	}
}

/* Start to read the rows back into a coder for their formula.  They stay in the backlog. */
BacklogReader *
backlog_open(Backlog *backlog, Coder *coder)
{
	BacklogReader *rows = palloc(sizeof(BacklogReader));

	*rows = (BacklogReader){.formula = backlog->formula,
							.coder = coder,
							.source = spool_open(backlog->spool),
							.caller = CurrentMemoryContext,
							.words = palloc(row_bytes(backlog->formula))};
	rows->per_row = AllocSetContextCreate(rows->caller, "pgfit backlog", ALLOCSET_DEFAULT_SIZES);
	return rows;
}

/*
 * Put the next row in the coder, and switch to a memory context that lasts until the next call.
 * After the last row, switch back to the caller's and return false.
 */
bool
backlog_next(BacklogReader *rows)
{
	CHECK_FOR_INTERRUPTS();
	if (!spool_read(rows->source, rows->words, row_bytes(rows->formula)))
	{
		MemoryContextSwitchTo(rows->caller);
		MemoryContextDelete(rows->per_row);
		return false;
	}
	MemoryContextReset(rows->per_row);
	MemoryContextSwitchTo(rows->per_row);
	restore_row(rows->formula, rows->coder, rows->words, rows->source);
	return true;
}
