/*
 * categories.h
 *	  The transform that turns a category into one of its levels.
 *
 * These functions are exported because a label's classes, and the levels in a partial, in a set and
 * in s(), are handled in the same way as a plain predictor's levels.
 */
#ifndef PGFIT_CATEGORIES_H
#define PGFIT_CATEGORIES_H

#include "transform/transform.h"

/* Shares that may never be used are kept for up to this many levels, where they take 80 kB. */
#define MAX_SPARE_SHARES 10000

/* In level_sort.c. */
extern SortedLevel *levels_sort(SortedLevel *levels, int count);

extern Spelling *category_learn_spelling(Coder *coder, int variable, const Category *category,
										 const char *spelling, double order);
extern Spelling *category_learn_value(Coder *coder, int variable, const Category *category);
extern Spelling *category_learn_new(Coder *coder, int variable);
extern void category_learn_many(Coder *coder, int variable, const Category *categories,
								const double *weights, int count, Spelling **spellings);
extern SortedLevel *category_sort_levels(const Coder *coder, int variable);
extern const char *category_named_spelling(const Variable *variable, const char *name);
extern int category_find_named(const Coder *coder, int variable, const SortedLevel *sorted,
							   const char *name);
extern int category_find_value(Coder *coder, int variable, const Category *category,
							   const char **spelling);
extern int category_find_code(Coder *coder, int variable, const char **spelling);
extern int category_find_unfamiliar(Coder *coder, int variable, const char **unseen);
extern void category_conclude(Coder *coder, int variable);
extern void category_to_sql(PredictorSql *sql);
extern char *category_slot_sql(const PredictorSql *sql);
extern void category_write_levels(StringInfo json, const Learned *learned);
extern void category_read_levels(JsonbContainer *object, Learned *learned);
extern void category_write(StringInfo json, const Learned *learned);
extern void category_read(JsonbContainer *object, const Options *options, Learned *learned);

extern bool category_needs_shares(const Options *options);

/* Does a model keep this category's shares even if its options make no use of them? */
static inline bool
category_keeps_shares(const Variable *variable, const Learned *learned)
{
	return !variable->set && !variable->smooth && learned->nlevels <= MAX_SPARE_SHARES;
}

/* In training, the number of levels that the rows so far have had, rare ones included. */
static inline int
category_count_met(const Coder *coder, int variable)
{
	return list_length(coder->dictionary->levels[variable]);
}

/*
 * To index a table in SQL, a category has a "slot" for each of its literals, then one for any other
 * value, and last one for a missing value if that has a test.
 */
static inline int
category_count_slots(const PredictorSql *sql)
{
	return list_length(sql->literals) + 1 + (sql->is_missing != NULL);
}

/* Return the level of the rows in a slot. */
static inline int
category_slot_level(const PredictorSql *sql, int slot)
{
	if (slot < list_length(sql->literals))
		return slot;
	return slot == list_length(sql->literals) ? sql->otherwise : sql->missing_level;
}

/* Count a training row for its category's spelling, which is added if it is new. */
static inline void
category_learn(Coder *coder, int variable, double weight)
{
	Spelling *spelling = coder->spellings[variable];

	if (unlikely(!spelling))
		spelling = coder->spellings[variable] = category_learn_new(coder, variable);
	spelling_count_row(spelling, weight);
}

#endif
