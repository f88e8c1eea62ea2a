/*
 * dictionary.h
 *	  The levels of a formula's categorical variables, and the ways in which they are spelled.
 */
#ifndef PGFIT_DICTIONARY_H
#define PGFIT_DICTIONARY_H

#include "input/reader.h"

/* The key and the spelling of the level that stands for missing values, when they are imputed. */
#define MISSING_LEVEL ""

/* How that level, or the missing values of a curve, are shown. */
#define MISSING_LABEL "(missing)"

/* The most levels in one cell.  That many codes fit within a hash key, so they need no copy. */
#define MAX_CELL_LEVELS 8

/* Each name adds this much to a limit on the total length of names, so that many short ones fit. */
#define BYTES_PER_NAME 48

typedef struct Spelling Spelling;

typedef struct Level
{
	const char *key; /* from level_key() */
	double order;	 /* levels sort by this, and then by key */
	int code;		 /* in order of arrival */
	int feature;	 /* in training, that of its cell in the variable's main effect; 0 until met */
	uint64 hash;	 /* of the key, so it does not depend on the order of arrival */
	Spelling *spellings; /* a list, linked by "next" */
	int place;			 /* from 1, among the members of the set that is being learned; else 0 */
	bool is_indexed;	 /* those can be found by their text, and not only by a row's Category */
} Level;

struct Spelling
{
	Level *level;
	int code;	   /* level->code, copied to save following the pointer for each row */
	int64 count;   /* of the training rows that spelled it so */
	double weight; /* of those rows */
	const char *text;
	Spelling *next;
};

typedef struct Dictionary
{
	const Variable *variables;
	const TextRules *rules;
	MemoryContext context;
	struct entries_hash *table; /* NULL until the first entry is added */
	List **levels;				/* for each variable, its Levels in order of code */
	int nspellings;
	int spelling_limit; /* scoring remembers new spellings of known levels up to this many */
	Size bytes;			/* of memory in use, for the budget */
	Size text_bytes;	/* of all the spellings */
} Dictionary;

extern void dictionary_init(Dictionary *dictionary, const Variable *variables, int nvariables,
							const TextRules *rules, MemoryContext context);
extern void *dictionary_allocate(Dictionary *dictionary, Size size);
extern Spelling *dictionary_look_up(Dictionary *dictionary, Reader *reader, int variable);
extern void dictionary_look_up_all(Dictionary *dictionary, Reader *reader, const int *variables,
								   int count, Spelling **spellings);
extern void dictionary_look_up_set(Dictionary *dictionary, int variable, SetElements set,
								   Spelling **spellings);
extern Level *dictionary_find_level(Dictionary *dictionary, int variable, const char *spelling);
extern Level *dictionary_add_level(Dictionary *dictionary, int variable, const char *spelling,
								   double order);
extern Spelling *dictionary_add(Dictionary *dictionary, int variable, const Category *category,
								const char *spelling, double order);
extern int *dictionary_cell(Dictionary *dictionary, int effect, const int *codes, int ncodes);
extern void check_name_bytes(Size bytes, int count, const Variable *variable);

#endif
