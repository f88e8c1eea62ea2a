/*
 * products.h
 *	  Sums of products, which are what the operators of a formula work on.
 */
#ifndef PGFIT_PRODUCTS_H
#define PGFIT_PRODUCTS_H

#include "formula/lexer.h"

/*
 * The most variables in one interaction.  A fixed limit lets products be compared as plain bytes.
 */
#define MAX_ORDER 8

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

extern void products_append(Products *products, const Product *product);
extern void products_free(Products *products);
extern void products_make_distinct(Lexer *lexer, Products *products);
extern void products_add(Lexer *lexer, Products *sum, Products addend);
extern void products_remove(Lexer *lexer, Products *sum, Products removed);
extern Product product_multiply(const Product *a, const Product *b);
extern Products products_interact(Lexer *lexer, Products *left, Products *right);

#endif
