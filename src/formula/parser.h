/*
 * parser.h
 *	  The text of a formula, expanded into products of mentions.
 */
#ifndef PGFIT_PARSER_H
#define PGFIT_PARSER_H

#include "formula/mention.h"
#include "formula/products.h"

typedef struct ParsedFormula
{
	Mention label;
	bool has_counts; /* the label is cbind(), and "label" is its first argument */
	Mention failures;
	bool intercept;
	int nmentions;
	Mention *mentions;

	/*
	 * These are distinct.  The plain ones come first, by order and then as written; then each s(x);
	 * and last each s(a, b).  No product has both smooth and plain mentions.
	 */
	Products products;
	List *offsets;	/* of Mention */
	List *absorbed; /* of Mention: those after "|", which are distinct and in no product */
} ParsedFormula;

extern void parse_formula(ParsedFormula *parsed, const char *text, const Columns *columns,
						  List *reserved);
extern bool formula_may_need_rows(const char *text);

#endif
