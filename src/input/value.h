/*
 * value.h
 *	  Single SQL values as numbers and as categories.
 */
#ifndef PGFIT_VALUE_H
#define PGFIT_VALUE_H

#include "common/shortest_dec.h"
#include "utils/numeric.h"

#include "base/compat.h"
#include "input/numeric.h"
#include "input/text_rules.h"

typedef enum CategoryForm
{
	CATEGORY_TEXT,
	CATEGORY_INTEGER,
	CATEGORY_REAL,
	CATEGORY_ENUM,
	NUM_CATEGORY_FORMS
} CategoryForm;

/*
 * One value of a categorical variable, in the form that is cheapest to take from the row.  It is
 * converted to a spelling only when the dictionary has not met it before.
 */
typedef struct Category
{
	CategoryForm form;
	int length; /* of "text", in bytes */
	union
	{
		const char *text; /* not terminated */
		int64 integer;	  /* or an enum's OID */
		double real;
	};
} Category;

static inline Category
category_of_text(const char *text, size_t length)
{
	return (Category){.form = CATEGORY_TEXT, .length = (int) length, .text = text};
}

/* Does a stored text have a one-byte header?  Then it is neither compressed nor out of line. */
static inline bool
text_is_short(const char *text)
{
	return VARATT_IS_SHORT(text) && !VARATT_IS_EXTERNAL(text);
}

static inline Category
category_of_short_text(const char *text)
{
	return category_of_text(VARDATA_SHORT(text), VARSIZE_SHORT(text) - VARHDRSZ_SHORT);
}

static inline Category
category_of_integer(int64 integer)
{
	return (Category){.form = CATEGORY_INTEGER, .integer = integer};
}

/* Are two categories held in just the same way?  Others may still be one level. */
static inline bool
categories_equal(const Category *a, const Category *b)
{
	return a->form == b->form && a->length == b->length &&
		   (a->form == CATEGORY_TEXT ? memcmp(a->text, b->text, a->length) == 0
									 : a->integer == b->integer);
}

/* Is it 0 or 1, which is also how false and true are held? */
static inline bool
category_is_binary(const Category *category)
{
	return category->form == CATEGORY_INTEGER && (uint64) category->integer <= 1;
}

extern ValueKind value_kind_of(Oid type, Oid *read_as);
extern double value_number(Datum datum, Oid type);
extern double value_parse(const char *text, int length, const Variable *variable);
extern Category value_category(Datum datum, Oid type, const Variable *variable);
extern Category category_parse(const char *text, int length, const Variable *variable);

extern bool text_is_number(const char *text, double *number);
extern NORETURN void report_out_of_range(const char *name, double value);
extern NORETURN void report_too_small(const char *name);
extern char *advise_leaving_out(const Variable *variable);

extern char *category_spelling(const Category *category, const Variable *variable, double *order);
extern bool category_spells_missing(const Category *category, const Variable *variable,
									const TextRules *rules);

/*
 * Does this category mean a missing value?  Only text can, or a value that a variable of text
 * compares by its spelling.  Most texts are seen not to be blank by their first byte.
 */
static inline bool
category_is_missing(const Category *category, const Variable *variable, const TextRules *rules)
{
	if (category->form != CATEGORY_TEXT)
		return kind_is_text(variable->kind) && category_spells_missing(category, variable, rules);
	if (rules->missing == NIL && category->length > 0 && (unsigned char) category->text[0] > ' ')
		return false;
	return text_is_missing(category->text, category->length, rules);
}

#endif
