/*
 * parser.h
 *	  The text of a formula, expanded into products of columns.
 */
#ifndef PGFIT_PARSER_H
#define PGFIT_PARSER_H

#include "transform/transform.h"

/*
 * The most variables in one interaction.  A fixed limit lets products be compared as plain bytes.
 */
#define MAX_ORDER 8

/* A column, perhaps inside a function. */
typedef struct Mention
{
	int column; /* an index into the Columns */
	bool categorical;
	const Transform *function;
} Mention;

/*
 * A product of distinct mentions, which will become an effect.  Mentions are numbered in order of
 * first appearance in the formula, and listed here in ascending order.  Unused elements are 0, so
 * that equal products have equal bytes.
 */
typedef struct Product
{
	int16 order; /* the number of mentions */
	int16 mentions[MAX_ORDER];
} Product;

typedef struct Products
{
	int count;
	int capacity;
	Product *items;
} Products;

typedef struct ParsedFormula
{
	int label; /* the label's column */
	bool intercept;
	int nmentions;
	Mention *mentions;
	Products products; /* distinct, by order and then as written */
	List *offsets;	   /* of column numbers */
} ParsedFormula;

extern void parse_formula(ParsedFormula *parsed, const char *text, const Columns *columns,
						  List *reserved);

#endif
