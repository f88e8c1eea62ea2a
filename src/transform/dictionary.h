/*
 * dictionary.h
 *	  The levels of a formula's categorical variables, and the ways in which they are spelled.
 */
#ifndef PGFIT_DICTIONARY_H
#define PGFIT_DICTIONARY_H

#include "input/reader.h"
#include "transform/key_table.h"

/* The key and the spelling of the level that stands for missing values, when they are imputed. */
#define MISSING_LEVEL ""

/* How that level, or the missing values of a curve, are shown. */
#define MISSING_LABEL "(missing)"

/* Each name adds this much to a limit on the total length of names, so that many short ones fit. */
#define BYTES_PER_NAME 48

typedef struct Spelling
{
	struct Level *level;
	const char *text;
	struct Spelling *next;
	int64 count;   /* of the training rows that spelled it so */
	double weight; /* of those rows */
	int code;	   /* level->code, copied to save following the pointer for each row */

	/*
	 * Scratch space for sets.c, used only in a level's first spelling.  While a row's set is being
	 * learned, this is the level's place among its members, from 1.  Otherwise it is 0.
	 */
	int place;
} Spelling;

/* A model may have millions of these, so each is one allocation with its first spelling. */
typedef struct Level
{
	Spelling spellings[1]; /* the head of a list, linked by "next" */
	int code;			   /* in order of arrival */
	int feature;		   /* its feature in the variable's main effect; 0 until a row is encoded */
	const char *key;	   /* from level_key() */
	double order;		   /* levels sort by this, and then by key */
	uint64 hash;		   /* of the key, so it does not depend on the order of arrival */
} Level;

/* A level, with what is needed to sort and name it. */
typedef struct SortedLevel
{
	const Level *level;
	const char *utf8_key; /* compared in place of the key, whatever the database's encoding */
	const char *spelling; /* the commonest */
	double weight;		  /* of the training rows that have the level */
} SortedLevel;

typedef struct Dictionary
{
	const Variable *variables;
	const TextRules *rules;
	KeyTable table;
	List **levels; /* for each variable, its Levels in order of code */
	int nspellings;
	int spelling_limit; /* scoring remembers new spellings of known levels up to this many */
	Size text_bytes;	/* of all the spellings */

	/* The rest is private to dictionary.c. */
	struct VariableIndex *indexes;
	bool has_later_spellings; /* some level has more than one spelling */
	bool has_level_keys;	  /* some level's key has a slot of its own */
} Dictionary;

static inline void
spelling_count_row(Spelling *spelling, double weight)
{
	spelling->count++;
	spelling->weight += weight;
}

/* Return how many training rows have a level.  A frequency weight counts as that many rows. */
static inline double
level_count_rows(const Level *level, bool weights_repeat_rows)
{
	double nrows = 0;

	for (const Spelling *spelling = level->spellings; spelling; spelling = spelling->next)
		nrows += weights_repeat_rows ? spelling->weight : (double) spelling->count;
	return nrows;
}

extern void dictionary_init(Dictionary *dictionary, const Variable *variables, int nvariables,
							const TextRules *rules, MemoryContext context);
extern Spelling *dictionary_look_up(Dictionary *dictionary, Reader *reader, int variable);
extern void dictionary_look_up_all(Dictionary *dictionary, Reader *reader, const int *variables,
								   int count, Spelling **spellings);
extern void dictionary_look_up_many(Dictionary *dictionary, int variable,
									const Category *categories, int count, Spelling **spellings);
extern Level *dictionary_find_level(Dictionary *dictionary, int variable, const char *spelling);
extern Spelling *dictionary_add(Dictionary *dictionary, int variable, const Category *category,
								const char *text, double order);
extern int *dictionary_cell(Dictionary *dictionary, int effect, const int *codes, int ncodes);
extern void check_name_bytes(Size bytes, int count, const Variable *variable);

#endif
