/*
 * products.c
 *	  Sums of products, which are what the operators of a formula work on.
 *
 * The functions that take a lexer count their work against its limit.
 */
#include "postgres.h"

#include <limits.h>

#include "base/settings.h"
#include "formula/products.h"

/* Append a copy of one product. */
void
products_append(Products *products, const Product *product)
{
	if (products->count == products->capacity)
	{
		Size bytes;

		products->capacity = Max(2 * products->capacity, 4);
		bytes = products->capacity * sizeof(Product);
		products->items = products->items ? repalloc(products->items, bytes) : palloc(bytes);
	}
	products->items[products->count++] = *product;
}

/* Free the array of products, if there is one. */
void
products_free(Products *products)
{
	if (products->items)
		pfree(products->items);
}

static int
compare_products(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(Product));
}

/* Equal products compare by address, so that the first one written sorts first. */
static int
compare_pointed_products(const void *a, const void *b)
{
	const Product *left = *(const Product *const *) a;
	const Product *right = *(const Product *const *) b;
	int order = compare_products(left, right);

	return order != 0 ? order : (left > right) - (left < right);
}

/* Drop the products whose order has been set to 0. */
static void
close_gaps(Products *products)
{
	int count = 0;

	for (int i = 0; i < products->count; i++)
	{
		if (products->items[i].order > 0)
			products->items[count++] = products->items[i];
	}
	products->count = count;
}

/*
 * Remove repeated products, keeping the first of each in its place.  It is an error if more than
 * pgfit.max_terms remain.
 */
void
products_make_distinct(Lexer *lexer, Products *products)
{
	Product **sorted = palloc(products->count * sizeof(Product *));

	lexer_spend(lexer, 4 * (int64) products->count);
	for (int i = 0; i < products->count; i++)
		sorted[i] = &products->items[i];
	qsort(sorted, products->count, sizeof(Product *), compare_pointed_products);
	for (int i = products->count - 1; i > 0; i--)
	{
		if (compare_products(sorted[i], sorted[i - 1]) == 0)
			sorted[i]->order = 0;
	}
	pfree(sorted);
	close_gaps(products);
	if (products->count > pgfit_max_terms)
		report_too_complex(
			psprintf("It expands to more terms than pgfit.max_terms (%d).", pgfit_max_terms));
}

/*
 * Append the addend's products to the sum, and free the addend.  Repeats are removed only once the
 * sum is long, since doing so for each addend would take quadratic time.
 */
void
products_add(Lexer *lexer, Products *sum, Products addend)
{
	lexer_spend(lexer, addend.count);
	for (int i = 0; i < addend.count; i++)
		products_append(sum, &addend.items[i]);
	products_free(&addend);
	if (sum->count > 2 * pgfit_max_terms)
		products_make_distinct(lexer, sum);
}

/* Take each of the removed products out of the sum, if it is there, and free "removed". */
void
products_remove(Lexer *lexer, Products *sum, Products removed)
{
	if (removed.count == 0)
		return;
	lexer_spend(lexer, sum->count + removed.count);
	qsort(removed.items, removed.count, sizeof(Product), compare_products);
	for (int i = 0; i < sum->count; i++)
	{
		if (bsearch(&sum->items[i], removed.items, removed.count, sizeof(Product),
					compare_products))
			sum->items[i].order = 0;
	}
	close_gaps(sum);
	products_free(&removed);
}

/* Multiply two products by merging their sorted mentions.  As in R, a:a is just a. */
Product
product_multiply(const Product *a, const Product *b)
{
	Product product = {0};
	int i = 0;
	int j = 0;

	while (i < a->order || j < b->order)
	{
		int left = i < a->order ? a->mentions[i] : INT_MAX;
		int right = j < b->order ? b->mentions[j] : INT_MAX;

		if (product.order == MAX_ORDER)
			report_too_complex(psprintf("An interaction can have at most %d columns.", MAX_ORDER));
		product.mentions[product.order++] = (int16) Min(left, right);
		i += left <= right;
		j += right <= left;
	}
	return product;
}

/* Return the product of each of the left with each of the right, which is left:right. */
Products
products_interact(Lexer *lexer, Products *left, Products *right)
{
	Products products = {0};

	products_make_distinct(lexer, left);
	products_make_distinct(lexer, right);
	for (int i = 0; i < left->count; i++)
	{
		lexer_spend(lexer, right->count);
		for (int j = 0; j < right->count; j++)
		{
			Product product = product_multiply(&left->items[i], &right->items[j]);

			products_append(&products, &product);
		}
		if (products.count > 2 * pgfit_max_terms)
			products_make_distinct(lexer, &products);
	}
	return products;
}
