/*
 * parser.h
 *	  The text of a formula, expanded into products of columns.
 */
#ifndef PGFIT_PARSER_H
#define PGFIT_PARSER_H

#include "transform/transform.h"

/* The most variables in one interaction. */
#define MAX_ORDER 8

/* A column, perhaps inside a function. */
typedef struct Mention
{
	int column;
	bool categorical;
	const Transform *function;
} Mention;

/* Mentions are numbered in order of appearance, and listed here in that order. */
typedef struct Product
{
	int16 order;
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
	int label;
	bool intercept;
	int nmentions;
	Mention *mentions;
	Products products; /* distinct, by order and then as written */
	List *offsets;	   /* of column numbers */
} ParsedFormula;

extern void parse_formula(ParsedFormula *parsed, const char *text, const Columns *columns,
						  List *reserved);

#endif
