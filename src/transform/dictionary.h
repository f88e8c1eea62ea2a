/*
 * dictionary.h
 *	  The levels of a formula's categorical variables, and the ways in which they are spelled.
 */
#ifndef PGFIT_DICTIONARY_H
#define PGFIT_DICTIONARY_H

#include "input/reader.h"

/* The key and the spelling of the level that stands for missing values, when they are imputed. */
#define MISSING_LEVEL ""

typedef struct Spelling Spelling;

typedef struct Level
{
	const char *key;
	double order;
	int code; /* in order of arrival */
	uint64 hash;
	Spelling *spellings;
} Level;

struct Spelling
{
	Level *level;
	int code;	 /* the level's */
	int feature; /* of the variable's main effect, once known */
	int64 count;
	double weight;
	const char *text;
	Spelling *next;
};

typedef struct Dictionary
{
	const Formula *formula;
	const TextRules *rules;
	MemoryContext context;
	struct entries_hash *table;
	List **levels; /* by variable, then code */
	int nspellings;
	Size bytes;
	Size text_bytes; /* of all the spellings */
} Dictionary;

extern void dictionary_init(Dictionary *dictionary, const Formula *formula, const TextRules *rules,
							MemoryContext context);
extern void *dictionary_allocate(Dictionary *dictionary, Size size);
extern Spelling *dictionary_look_up(Dictionary *dictionary, Reader *reader, int variable);
extern void dictionary_look_up_all(Dictionary *dictionary, Reader *reader, Spelling **spellings);
extern Level *dictionary_find_level(Dictionary *dictionary, int variable, const char *spelling);
extern Level *dictionary_add_level(Dictionary *dictionary, int variable, const char *spelling,
								   double order);
extern Spelling *dictionary_add(Dictionary *dictionary, int variable, const Category *category,
								const char *spelling, double order);
extern int *dictionary_cell(Dictionary *dictionary, int effect, const int *codes, int ncodes);

#endif
