/*
 * parser.c
 *	  The text of a formula, expanded into products of columns.
 *
 *	  formula     = name [ "~" sum ]
 *	  sum         = [ "+" | "-" ] addend { ( "+" | "-" ) addend }
 *	  addend      = "0" | "1" | "offset(" name ")" | crossing
 *	  crossing    = interaction { "*" interaction }
 *	  interaction = atom { ":" atom }
 *	  atom        = name | "." | function "(" name ")" | "(" sum ")"
 *
 * The functions, such as factor(), are those in the table of transforms.
 *
 * What "." stands for depends on the factor() and offset() calls anywhere in the formula, so the
 * text is parsed twice: first to find those, with "." standing for nothing.
 */
#include "postgres.h"

#include <limits.h>

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "parser/scansup.h"
#include "port/pg_bitutils.h"

#include "base/settings.h"
#include "formula/parser.h"

/*
 * A formula may come from a stored model, which anyone can forge, so parsing must be bounded.
 * These limit its length and the depth of the parser's recursion, far beyond what a person would
 * write.
 */
#define MAX_FORMULA_BYTES (256 * 1024)
#define MAX_NESTING 32

/*
 * The most products that may be made or compared in one parse, which takes a fraction of a second.
 * A short formula can expand enormously, as in (.):(.):(.), so its length is no bound.
 */
#define MAX_WORK 4000000

typedef struct Parser
{
	const char *text;
	const char *at; /* the next character to read */
	const Columns *columns;
	ParsedFormula *parsed;
	bool surveying; /* this is the first of the two parses */
	int nesting;	/* parentheses now open */
	int64 work;		/* counted against MAX_WORK */

	/* These three arrays are indexed by column. */
	bool *outside_dot;		  /* "." leaves it out: it is the label, an offset or reserved */
	const Transform **factor; /* the function that makes it a category somewhere, if any */
	List **mentions_of;		  /* the numbers of its mentions */
} Parser;

static Products parse_sum(Parser *parser, bool negated);

static NORETURN void
syntax_error(const Parser *parser, const char *hint)
{
	int length = pg_mbcliplen(parser->at, (int) strlen(parser->at), 20);

	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			length > 0 ? errmsg("syntax error in formula at \"%.*s\"", length, parser->at)
					   : errmsg("syntax error at end of formula"),
			errhint("%s", hint));
}

static NORETURN void
too_complex(const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("formula is too complex"),
			errdetail("%s", detail), errhint("Use fewer terms or interactions."));
}

static NORETURN void
too_many_products(void)
{
	too_complex(psprintf("It expands to more terms than pgfit.max_terms (%d).", pgfit_max_terms));
}

/* Count some work, and raise an error if the formula has now taken too much. */
static void
spend(Parser *parser, int64 work)
{
	CHECK_FOR_INTERRUPTS();
	parser->work += work;
	if (parser->work > MAX_WORK)
		too_complex("Expanding it takes too many steps.");
}

static bool
starts_name(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || IS_HIGHBIT_SET(c);
}

static bool
continues_name(char c)
{
	return starts_name(c) || (c >= '0' && c <= '9') || c == '.' || c == '$';
}

/* Skip white space, and return the next character without consuming it. */
static char
peek(Parser *parser)
{
	while (scanner_isspace(*parser->at))
		parser->at++;
	return *parser->at;
}

static bool
accept_char(Parser *parser, char c)
{
	if (peek(parser) != c)
		return false;
	parser->at++;
	return true;
}

/* Consume the character c if it comes next and is not the start of a longer name or number. */
static bool
accept_word(Parser *parser, char c)
{
	return peek(parser) == c && !continues_name(parser->at[1]) && accept_char(parser, c);
}

/* Consume the function's name, in any case, and "(" if they come next. */
static bool
accept_call(Parser *parser, const char *function)
{
	const char *start;

	peek(parser);
	start = parser->at;
	if (pg_strncasecmp(start, function, strlen(function)) == 0)
	{
		parser->at += strlen(function);
		if (accept_char(parser, '('))
			return true;
	}
	parser->at = start;
	return false;
}

static void
expect_close(Parser *parser)
{
	if (!accept_char(parser, ')'))
		syntax_error(parser, "A closing parenthesis is missing.");
}

/*
 * Parse a name and return its column's index.  A quoted name must match exactly, and "" in it
 * stands for one quote.  An unquoted name may differ from the column's in case.
 */
static int
parse_column(Parser *parser)
{
	bool quoted = accept_char(parser, '"');
	const char *start = parser->at;
	StringInfoData name;
	int column;

	if (!quoted && !starts_name(*start))
		syntax_error(parser,
					 "A column name belongs here. Put one with spaces or signs in double quotes.");
	initStringInfo(&name);
	for (; quoted || continues_name(*parser->at); parser->at++)
	{
		if (*parser->at == '\0')
			syntax_error(parser, "A closing double quote is missing.");
		if (*parser->at == '"' && *++parser->at != '"')
			break;
		appendStringInfoChar(&name, *parser->at);
	}
	if (!quoted && peek(parser) == '(')
	{
		parser->at = start;
		syntax_error(
			parser,
			psprintf("The only functions are %s and offset(). Compute other values in a subquery.",
					 transform_list_functions()));
	}

	truncate_identifier(name.data, name.len, false);
	spend(parser, 1 + parser->columns->count / 16);
	column = columns_find(parser->columns, name.data, quoted);
	pfree(name.data);
	return column;
}

static void
append_product(Products *products, const Product *product)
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

static void
discard(Products *products)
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
static void
make_distinct(Parser *parser, Products *products)
{
	Product **sorted = palloc(products->count * sizeof(Product *));

	spend(parser, 4 * (int64) products->count);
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
		too_many_products();
}

/*
 * Append the addend's products to the sum, and free the addend.  Repeats are removed only once the
 * sum is long, since doing so for each addend would take quadratic time.
 */
static void
add_products(Parser *parser, Products *sum, Products addend)
{
	spend(parser, addend.count);
	for (int i = 0; i < addend.count; i++)
		append_product(sum, &addend.items[i]);
	discard(&addend);
	if (sum->count > 2 * pgfit_max_terms)
		make_distinct(parser, sum);
}

/* Take each of the removed products out of the sum, if it is there, and free "removed". */
static void
remove_products(Parser *parser, Products *sum, Products removed)
{
	if (removed.count == 0)
		return;
	spend(parser, sum->count + removed.count);
	qsort(removed.items, removed.count, sizeof(Product), compare_products);
	for (int i = 0; i < sum->count; i++)
	{
		if (bsearch(&sum->items[i], removed.items, removed.count, sizeof(Product),
					compare_products))
			sum->items[i].order = 0;
	}
	close_gaps(sum);
	discard(&removed);
}

/* Multiply two products by merging their sorted mentions.  As in R, a:a is just a. */
static Product
multiply(const Product *a, const Product *b)
{
	Product product = {0};
	int i = 0;
	int j = 0;

	while (i < a->order || j < b->order)
	{
		int left = i < a->order ? a->mentions[i] : INT_MAX;
		int right = j < b->order ? b->mentions[j] : INT_MAX;

		if (product.order == MAX_ORDER)
			too_complex(psprintf("An interaction can have at most %d columns.", MAX_ORDER));
		product.mentions[product.order++] = (int16) Min(left, right);
		i += left <= right;
		j += right <= left;
	}
	return product;
}

/* Return the product of each of the left with each of the right, which is left:right. */
static Products
interact(Parser *parser, Products *left, Products *right)
{
	Products products = {0};

	make_distinct(parser, left);
	make_distinct(parser, right);
	for (int i = 0; i < left->count; i++)
	{
		spend(parser, right->count);
		for (int j = 0; j < right->count; j++)
		{
			Product product = multiply(&left->items[i], &right->items[j]);

			append_product(&products, &product);
		}
		if (products.count > 2 * pgfit_max_terms)
			make_distinct(parser, &products);
	}
	return products;
}

/*
 * Append the product that consists of one column, inside "function" unless that is NULL.  The first
 * parse appends nothing, and only notes the columns that a function makes categories.
 */
static void
mention(Parser *parser, Products *products, int column, const Transform *function)
{
	ParsedFormula *parsed = parser->parsed;
	bool is_text = kind_is_text(parser->columns->items[column].kind);
	Mention wanted = {column, function ? function->makes_category : is_text, function};
	int number = -1;
	ListCell *cell;

	if (parser->surveying)
	{
		if (function && function->makes_category)
			parser->factor[column] = function;
		return;
	}

	/* Text is a category with or without factor(), so the two must be one mention. */
	if (!function && is_text)
		wanted.function = parser->factor[column];
	foreach (cell, parser->mentions_of[column])
	{
		if (parsed->mentions[lfirst_int(cell)].function == wanted.function)
			number = lfirst_int(cell);
	}
	if (number < 0)
	{
		number = parsed->nmentions++;
		parsed->mentions =
			repalloc(parsed->mentions, pg_nextpower2_32(number + 1) * sizeof(Mention));
		parsed->mentions[number] = wanted;
		parser->mentions_of[column] = lappend_int(parser->mentions_of[column], number);
	}
	append_product(products, &(Product){.order = 1, .mentions = {(int16) number}});
}

/* If a function's name and "(" come next, step over them and return the function; else NULL. */
static const Transform *
accept_function(Parser *parser)
{
	const Transform *function;
	size_t length = 0;

	peek(parser);
	while (continues_name(parser->at[length]))
		length++;
	function = transform_of_function(parser->at, length);
	return function && accept_call(parser, function->function) ? function : NULL;
}

static Products
parse_atom(Parser *parser, bool negated)
{
	Products products = {0};
	const Transform *function;

	if (accept_word(parser, '.'))
	{
		spend(parser, parser->columns->count);
		for (int column = 0; column < parser->columns->count; column++)
		{
			if (!parser->outside_dot[column])
				mention(parser, &products, column, parser->factor[column]);
		}
	}
	else if (accept_char(parser, '('))
	{
		if (++parser->nesting > MAX_NESTING)
			too_complex(psprintf("Parentheses can be nested at most %d deep.", MAX_NESTING));
		products = parse_sum(parser, negated);
		expect_close(parser);
		parser->nesting--;
	}
	else if ((function = accept_function(parser)) != NULL)
	{
		mention(parser, &products, parse_column(parser), function);
		expect_close(parser);
	}
	else
		mention(parser, &products, parse_column(parser), NULL);
	return products;
}

static Products
parse_interaction(Parser *parser, bool negated)
{
	Products left = parse_atom(parser, negated);

	while (accept_char(parser, ':'))
	{
		Products right = parse_atom(parser, negated);
		Products both = interact(parser, &left, &right);

		discard(&left);
		discard(&right);
		left = both;
	}
	return left;
}

static Products
parse_crossing(Parser *parser, bool negated)
{
	Products left = parse_interaction(parser, negated);

	while (accept_char(parser, '*'))
	{
		Products right = parse_interaction(parser, negated);
		Products both = interact(parser, &left, &right);

		add_products(parser, &left, right);
		add_products(parser, &left, both);
	}
	return left;
}

static void
parse_offset(Parser *parser, bool negated)
{
	int column;

	if (negated)
		syntax_error(parser, "An offset can only be added. Negate the column in a subquery.");
	column = parse_column(parser);
	expect_close(parser);
	parser->outside_dot[column] = true;
	parser->parsed->offsets = list_append_unique_int(parser->parsed->offsets, column);
}

/*
 * Parse a sum.  "negated" says that the whole sum is being subtracted, which reverses the meaning
 * of a 0 or a 1 in it: "- (1)" removes the intercept.
 */
static Products
parse_sum(Parser *parser, bool negated)
{
	Products sum = {0};
	bool minus = !accept_char(parser, '+') && accept_char(parser, '-');

	for (;;)
	{
		/* Accept "+ -1", as R does. */
		minus = minus || accept_char(parser, '-');

		if (accept_word(parser, '1'))
			parser->parsed->intercept = minus == negated;
		else if (accept_word(parser, '0'))
			parser->parsed->intercept = minus != negated;
		else if (accept_call(parser, "offset"))
			parse_offset(parser, minus != negated);
		else if (minus)
			remove_products(parser, &sum, parse_crossing(parser, !negated));
		else
			add_products(parser, &sum, parse_crossing(parser, negated));

		minus = accept_char(parser, '-');
		if (!minus && !accept_char(parser, '+'))
			return sum;
	}
}

/* Parse the formula from its start.  A label alone is short for "label ~ .". */
static Products
parse_whole(Parser *parser)
{
	Products products;

	parser->at = parser->text;
	parser->work = 0;
	parser->parsed->label = parse_column(parser);
	parser->outside_dot[parser->parsed->label] = true;
	if (peek(parser) == '\0')
		parser->at = "~ .";
	if (!accept_char(parser, '~'))
		syntax_error(
			parser,
			"Write it as in 'label ~ a + b', with double quotes around a name that has spaces or signs.");
	products = parse_sum(parser, false);
	if (peek(parser) != '\0')
		syntax_error(
			parser,
			"Join terms with +, -, : or *, and put double quotes around a name that has spaces or signs.");
	return products;
}

/*
 * Parse a formula against some columns, and fill in *parsed in the current memory context.
 * "reserved" is an integer list of the columns that "." must leave out, besides the label and the
 * offsets.  Bad syntax, an unknown column or too large an expansion is an error.
 */
void
parse_formula(ParsedFormula *parsed, const char *text, const Columns *columns, List *reserved)
{
	Size ncolumns = columns->count;
	Parser parser = {.text = text,
					 .columns = columns,
					 .parsed = parsed,
					 .surveying = true,
					 .outside_dot = palloc0(ncolumns * sizeof(bool)),
					 .factor = palloc0(ncolumns * sizeof(Transform *)),
					 .mentions_of = palloc0(ncolumns * sizeof(List *))};
	Products products;
	ListCell *cell;

	if (strlen(text) > MAX_FORMULA_BYTES)
		too_complex(psprintf("It can be at most %d bytes long.", MAX_FORMULA_BYTES));
	*parsed = (ParsedFormula){.intercept = true, .mentions = palloc(sizeof(Mention))};
	foreach (cell, reserved)
		parser.outside_dot[lfirst_int(cell)] = true;

	parse_whole(&parser);
	parser.surveying = false;
	products = parse_whole(&parser);
	make_distinct(&parser, &products);
	for (int order = 1; order <= MAX_ORDER; order++)
	{
		for (int i = 0; i < products.count; i++)
		{
			if (products.items[i].order == order)
				append_product(&parsed->products, &products.items[i]);
		}
	}
}
