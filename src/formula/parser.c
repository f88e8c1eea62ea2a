/*
 * parser.c
 *	  The text of a formula, expanded into products of mentions.
 *
 *	  formula     = label [ "~" sum [ "|" absorbed { "+" absorbed } ] ]
 *	  label       = mention | "cbind(" argument "," argument ")"
 *	  sum         = [ "+" | "-" ] addend { ( "+" | "-" ) addend }
 *	  addend      = "0" | "1" | "offset(" argument ")" | crossing
 *	  crossing    = interaction { ( "*" | "/" ) interaction }
 *	  interaction = power { ":" power }
 *	  power       = atom [ "^" number ]
 *	  atom        = mention | "." | smooth | "(" sum ")"
 *	  smooth      = "s(" ( "." | mention [ "," mention ] ) ")" | "(1 |" mention ")"
 *
 * mention.c has the rules for a mention, an argument and an absorbed effect.
 *
 * What "." stands for depends on the absorbed effects and on the factor(), s() and offset() calls
 * anywhere in the formula.  So the text is parsed twice: first to find those, with every atom
 * standing for nothing.
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bitutils.h"

#include "formula/parser.h"
#include "solve/absorb/absorb.h"

/* This is far beyond what a person would write, and bounds the work on a forged partial. */
#define MAX_FORMULA_BYTES (256 * 1024)

/* What the formula as a whole does with one column. */
typedef struct ColumnUse
{
	bool outside_dot;	   /* "." leaves it out: it has another role, or is reserved */
	bool is_factor;		   /* it is in factor() somewhere */
	bool is_smooth;		   /* an s() that is added names it */
	bool is_smooth_factor; /* it is in s(factor()) or after "1 |", so every s() has its levels */
	List *mentions;		   /* the numbers of its mentions */
} ColumnUse;

typedef struct Parser
{
	Lexer *lexer;
	ParsedFormula *parsed;
	bool surveying;		 /* this is the first of the two parses */
	bool has_smooth_dot; /* s(.) has been met */
	ColumnUse *uses;	 /* by column */
} Parser;

static Products parse_sum(Parser *parser, bool negated);

static NORETURN void
refuse(const char *message, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("%s", message),
			errhint("%s", hint));
}

/* Return the product that consists of one mention, giving the mention a number if it is new. */
static Product
product_of(Parser *parser, Mention mention)
{
	ParsedFormula *parsed = parser->parsed;
	ColumnUse *use = &parser->uses[mention.column];
	Variable *variable = &mention.variable;
	int number = parsed->nmentions;
	ListCell *cell;

	/*
	 * A column of text, say, is a category with or without factor().  Both ways to write it must
	 * give the same mention.
	 */
	if (!variable->function && (variable->categorical ? variable->expression || use->is_factor
													  : variable->smooth && !variable->expression &&
															use->is_smooth_factor))
	{
		variable->function = factor_function();
		variable->categorical = true;
	}

	lexer_spend(parser->lexer, list_length(use->mentions));
	foreach (cell, use->mentions)
	{
		if (variables_equal(&parsed->mentions[lfirst_int(cell)].variable, variable))
			return (Product){.order = 1, .mentions = {(int16) lfirst_int(cell)}};
	}
	if (parsed->nmentions++ == PG_INT16_MAX)
		report_too_complex(psprintf("It can have at most %d variables.", PG_INT16_MAX));
	parsed->mentions = repalloc(parsed->mentions, pg_nextpower2_32(number + 1) * sizeof(Mention));
	parsed->mentions[number] = mention;
	use->mentions = lappend_int(use->mentions, number);
	return (Product){.order = 1, .mentions = {(int16) number}};
}

/* Append the product of one mention.  The first parse only notes what it does with its column. */
static void
add_mention(Parser *parser, Products *products, Mention mention, bool negated)
{
	ColumnUse *use = &parser->uses[mention.column];
	const Variable *variable = &mention.variable;

	if (!parser->surveying)
	{
		Product product = product_of(parser, mention);

		products_append(products, &product);
	}
	else if (!variable->expression)
	{
		bool in_factor = variable->function && variable->function->makes_category;

		use->is_factor |= in_factor;
		use->is_smooth |= variable->smooth && !negated;
		use->is_smooth_factor |= variable->smooth && in_factor;
	}
}

/* Return the mention that "." or, if "smooth" is set, "s(.)" makes of a column. */
static Mention
mention_in_dot(const Parser *parser, int column, bool smooth)
{
	const ColumnUse *use = &parser->uses[column];
	bool in_factor = smooth && use->is_smooth ? use->is_smooth_factor : use->is_factor;
	Mention mention =
		mention_of_column(parser->lexer->columns, column, in_factor ? factor_function() : NULL);

	if (smooth)
		mention_make_smooth(&mention);
	return mention;
}

/* Expand "." or "s(.)".  A column that has an s() of its own gets no plain term beside it. */
static Products
expand_dot(Parser *parser, bool smooth)
{
	Products products = {0};

	parser->has_smooth_dot |= smooth;
	lexer_spend(parser->lexer, parser->lexer->columns->count);
	for (int column = 0; column < parser->lexer->columns->count && !parser->surveying; column++)
	{
		if (!parser->uses[column].outside_dot && (smooth || !parser->uses[column].is_smooth))
			add_mention(parser, &products, mention_in_dot(parser, column, smooth), false);
	}
	return products;
}

/* Parse what follows "s(".  A pair is one product here; sort_products() adds what it implies. */
static Products
parse_smooth(Parser *parser, bool negated)
{
	Products products = {0};
	int count = 0;

	if (lexer_accept_word(parser->lexer, "."))
		return expand_dot(parser, true);
	do
	{
		Lexer ahead = *parser->lexer;
		Mention mention;

		lexer_skip(&ahead);
		if (++count > 2 || lexer_peek(&ahead) == '=')
			lexer_error(parser->lexer, "s() takes one or two columns, and has nothing to tune.");
		mention = mention_parse(parser->lexer);
		mention_make_smooth(&mention);
		add_mention(parser, &products, mention, negated);
	} while (lexer_accept(parser->lexer, ','));

	if (products.count == 2)
	{
		products.items[0] = product_multiply(&products.items[0], &products.items[1]);
		products.count = 1;
	}
	return products;
}

/* Accept "1 |", which after "(" starts lme4's way to write s(factor(g)). */
static bool
accept_grouping(Lexer *lexer)
{
	Lexer ahead = *lexer;

	if (!lexer_accept_word(&ahead, "1") || !lexer_accept(&ahead, '|'))
		return false;
	*lexer = ahead;
	return true;
}

static Products
parse_grouping(Parser *parser, bool negated)
{
	Products products = {0};
	Mention mention = mention_parse(parser->lexer);
	char next = lexer_peek(parser->lexer);

	if (next == '/' || next == ':')
		refuse(psprintf("groups of the form (1 | a%cb) are not supported", next),
			   psprintf("Join the two columns into one in a subquery, and write %s(1 | ab).",
						next == '/' ? "(1 | a) + " : ""));
	mention_make_smooth(&mention);
	mention.variable.function = factor_function();
	mention.variable.categorical = true;
	add_mention(parser, &products, mention, negated);
	return products;
}

static Products
parse_atom(Parser *parser, bool negated)
{
	Lexer *lexer = parser->lexer;
	Products products = {0};

	if (lexer_accept_word(lexer, "."))
		return expand_dot(parser, false);
	if (lexer_accept_call(lexer, "s"))
	{
		products = parse_smooth(parser, negated);
		lexer_expect_close(lexer);
	}
	else if (lexer_accept(lexer, '('))
	{
		lexer_descend(lexer);
		products =
			accept_grouping(lexer) ? parse_grouping(parser, negated) : parse_sum(parser, negated);
		if (lexer_peek(lexer) == '|')
			refuse("random slopes, as in (x | g), are not supported",
				   "Write x + (1 | g) for one slope, or x:g + (1 | g) for a slope in each group.");
		lexer_expect_close(lexer);
		lexer->nesting--;
	}
	else
	{
		add_mention(parser, &products, mention_parse(lexer), negated);

		/* R silently takes x^2 as x, which is never what was meant. */
		if (lexer_peek(lexer) == '^')
			lexer_error(lexer, "Write I(x^2) for a square, or (a + b + c)^2 for interactions.");
	}
	return products;
}

static const Mention *
first_mention(const Parser *parser, const Product *product)
{
	return &parser->parsed->mentions[product->mentions[0]];
}

/* Raise an error if any of these products, which are about to be multiplied, is smooth. */
static void
require_plain(const Parser *parser, const Products *products)
{
	for (int i = 0; i < products->count; i++)
	{
		if (first_mention(parser, &products->items[i])->variable.smooth)
			refuse("s() cannot be used in an interaction",
				   "Write s(a, b) for what two columns do together.");
	}
}

static Products
interact(Parser *parser, Products *left, Products *right)
{
	require_plain(parser, left);
	require_plain(parser, right);
	return products_interact(parser->lexer, left, right);
}

/* As in R, (a + b + c)^2 is every product of at most two of them. */
static Products
parse_power(Parser *parser, bool negated)
{
	Products base = parse_atom(parser, negated);
	Products power = {0};
	double exponent;

	if (!lexer_accept(parser->lexer, '^'))
		return base;
	if (!lexer_accept_number(parser->lexer, &exponent) || exponent < 1 || exponent > MAX_ORDER ||
		exponent != rint(exponent))
		lexer_error(
			parser->lexer,
			psprintf("A whole number from 1 to %d follows ^, as in (a + b + c)^2.", MAX_ORDER));
	for (int i = 0; i < base.count; i++)
		products_append(&power, &base.items[i]);
	for (int i = 1; i < exponent; i++)
	{
		Products next = interact(parser, &base, &power);

		products_free(&power);
		power = next;
	}
	products_free(&base);
	return power;
}

static Products
parse_interaction(Parser *parser, bool negated)
{
	Products left = parse_power(parser, negated);

	while (lexer_accept(parser->lexer, ':'))
	{
		Products right = parse_power(parser, negated);
		Products both = interact(parser, &left, &right);

		products_free(&left);
		products_free(&right);
		left = both;
	}
	return left;
}

/* Return the right nested in the left: each of its products, times every mention on the left. */
static Products
nest(Parser *parser, const Products *left, Products *right)
{
	Product all = {0};

	require_plain(parser, left);
	lexer_spend(parser->lexer, left->count);
	for (int i = 0; i < left->count; i++)
		all = product_multiply(&all, &left->items[i]);
	return interact(parser, &(Products){Min(left->count, 1), 1, &all}, right);
}

/* As in R, a * b is a + b + a:b, and a / b is a + a:b. */
static Products
parse_crossing(Parser *parser, bool negated)
{
	Products left = parse_interaction(parser, negated);

	for (;;)
	{
		bool nested = lexer_accept(parser->lexer, '/');
		Products right;
		Products both;

		if (!nested && !lexer_accept(parser->lexer, '*'))
			return left;
		right = parse_interaction(parser, negated);
		both = nested ? nest(parser, &left, &right) : interact(parser, &left, &right);
		if (nested)
			products_free(&right);
		else
			products_add(parser->lexer, &left, right);
		products_add(parser->lexer, &left, both);
	}
}

/* Have "." leave out the columns of the label, an offset or an absorbed effect. */
static void
keep_outside_dot(Parser *parser, const Mention *mention)
{
	for (int i = 0; i < variable_ncolumns(&mention->variable); i++)
	{
		const char *name = variable_column(&mention->variable, i);

		parser->uses[columns_find(parser->lexer->columns, name, true)].outside_dot = true;
	}
}

/* Append a mention to a list unless it is there already, and have "." leave its columns out. */
static void
set_aside(Parser *parser, List **mentions, Mention mention)
{
	ListCell *cell;

	keep_outside_dot(parser, &mention);
	lexer_spend(parser->lexer, list_length(*mentions));
	foreach (cell, *mentions)
	{
		if (variables_equal(&((Mention *) lfirst(cell))->variable, &mention.variable))
			return;
	}
	*mentions = lappend(*mentions, memcpy(palloc(sizeof(Mention)), &mention, sizeof(Mention)));
}

static void
parse_offset(Parser *parser, bool negated)
{
	Mention offset;

	if (negated)
		lexer_error(parser->lexer, "An offset can only be added. Write offset(-x) to subtract it.");
	offset = mention_parse_argument(parser->lexer);
	lexer_expect_close(parser->lexer);
	set_aside(parser, &parser->parsed->offsets, offset);
}

/* Parse the rest of the formula, which follows "|". */
static void
parse_absorbed(Parser *parser)
{
	const char *usage =
		"Only categories follow \"|\", as in 'y ~ x + offset(z) | firm + region:month'.";
	Lexer *lexer = parser->lexer;

	do
	{
		char next = lexer_peek(lexer);
		Lexer ahead = *lexer;

		if (next == '(' || lexer_accept_word(&ahead, ".") || lexer_accept_call(&ahead, "s") ||
			lexer_accept_call(&ahead, "offset"))
			lexer_error(lexer, usage);
		set_aside(parser, &parser->parsed->absorbed, mention_parse_absorbed(lexer));
		if (list_length(parser->parsed->absorbed) > MAX_ABSORBED)
			report_too_complex(psprintf("It can absorb at most %d effects.", MAX_ABSORBED));
	} while (lexer_accept(lexer, '+'));

	if (lexer_peek(lexer) == '^')
		lexer_error(lexer, "Write a:b to absorb each combination of two columns.");
	if (lexer_peek(lexer) == '[')
		lexer_error(lexer, "For a slope in each level, write x:factor(g) before the \"|\".");
	if (lexer_peek(lexer) != '\0')
		lexer_error(lexer, usage);
}

/*
 * Append to *found what s(.) makes of each column that is a plain effect by itself among these
 * products, unless the formula also names the column in s().  If "bases_too" is set, a column
 * inside a function such as ns() counts as well, in any product.
 */
static void
find_displaced_smooths(Parser *parser, const Products *products, bool bases_too, Products *found)
{
	for (int i = 0, count = products->count; i < count; i++)
	{
		Product product = products->items[i];

		for (int j = 0; j < product.order; j++)
		{
			Mention mention = parser->parsed->mentions[product.mentions[j]];
			const Variable *variable = &mention.variable;

			if (!variable->smooth && !variable->expression &&
				!parser->uses[mention.column].is_smooth &&
				(variable->width > 0 ? bases_too : product.order == 1))
				add_mention(parser, found, mention_in_dot(parser, mention.column, true), false);
		}
	}
}

/* Take some products out of a sum.  "- id" also takes out the s(id) that came from s(.). */
static void
subtract(Parser *parser, Products *sum, Products removed)
{
	if (parser->has_smooth_dot)
		find_displaced_smooths(parser, &removed, false, &removed);
	products_remove(parser->lexer, sum, removed);
}

/*
 * Parse a sum.  "negated" says that the whole sum is being subtracted, which reverses the meaning
 * of a 0 or a 1 in it: "- (1)" removes the intercept.
 */
static Products
parse_sum(Parser *parser, bool negated)
{
	Lexer *lexer = parser->lexer;
	Products sum = {0};
	bool minus = !lexer_accept(lexer, '+') && lexer_accept(lexer, '-');

	for (;;)
	{
		/* Accept "+ -1", as R does. */
		minus = minus || lexer_accept(lexer, '-');

		if (lexer_accept_word(lexer, "1"))
			parser->parsed->intercept = minus == negated;
		else if (lexer_accept_word(lexer, "0"))
			parser->parsed->intercept = minus != negated;
		else if (lexer_accept_call(lexer, "offset"))
			parse_offset(parser, minus != negated);
		else if (minus)
			subtract(parser, &sum, parse_crossing(parser, !negated));
		else
			products_add(lexer, &sum, parse_crossing(parser, negated));

		minus = lexer_accept(lexer, '-');
		if (!minus && !lexer_accept(lexer, '+'))
			return sum;
	}
}

/* Parse what stands before "~". */
static void
parse_label(Parser *parser)
{
	const char *usage = "cbind() takes two arguments, as in cbind(wins, games - wins).";
	Lexer *lexer = parser->lexer;
	ParsedFormula *parsed = parser->parsed;

	parsed->has_counts = lexer_accept_call(lexer, "cbind");
	parsed->label = parsed->has_counts ? mention_parse_argument(lexer) : mention_parse(lexer);
	keep_outside_dot(parser, &parsed->label);
	if (!parsed->has_counts)
		return;
	if (!lexer_accept(lexer, ','))
		lexer_error(lexer, usage);
	parsed->failures = mention_parse_argument(lexer);
	keep_outside_dot(parser, &parsed->failures);
	if (lexer_peek(lexer) == ',')
		lexer_error(lexer, usage);
	lexer_expect_close(lexer);
}

/* Parse the formula from its start.  A label alone is short for "label ~ .". */
static Products
parse_whole(Parser *parser, const char *text)
{
	Lexer *lexer = parser->lexer;
	Products products;

	lexer->at = text;
	lexer->work = 0;
	parse_label(parser);
	if (lexer_peek(lexer) == '\0')
		lexer->at = "~ .";
	if (!lexer_accept(lexer, '~'))
		lexer_error(
			lexer,
			"Write it as in 'label ~ a + b', with double quotes around a name that has spaces or signs.");
	products = parse_sum(parser, false);
	if (lexer_accept(lexer, '|'))
		parse_absorbed(parser);
	if (lexer_peek(lexer) != '\0')
		lexer_error(
			lexer,
			"Join terms with +, -, : or *, and put double quotes around a name that has spaces or signs.");
	return products;
}

/* Append the products that have this order, and are smooth or plain as asked, to the result. */
static void
take_products(Parser *parser, const Products *products, bool smooth, int order)
{
	for (int i = 0; i < products->count; i++)
	{
		const Product *product = &products->items[i];

		if (product->order == order && first_mention(parser, product)->variable.smooth == smooth)
			products_append(&parser->parsed->products, product);
	}
}

/* Fill in ParsedFormula.products, adding the s(a) and s(b) that each s(a, b) implies. */
static void
sort_products(Parser *parser, const Products *products)
{
	for (int order = 1; order <= MAX_ORDER; order++)
		take_products(parser, products, false, order);
	for (int i = 0; i < products->count; i++)
	{
		const Product *product = &products->items[i];

		for (int j = 0; j < product->order && first_mention(parser, product)->variable.smooth; j++)
			products_append(&parser->parsed->products,
							&(Product){.order = 1, .mentions = {product->mentions[j]}});
	}
	take_products(parser, products, true, 2);
	products_make_distinct(parser->lexer, &parser->parsed->products);
}

/*
 * Parse a formula against some columns, and fill in *parsed in the current memory context.
 * "reserved" is an integer list of the columns that "." must leave out, besides the label, the
 * offsets and the absorbed effects.  Bad syntax, an unknown column or too large an expansion is an
 * error.
 */
void
parse_formula(ParsedFormula *parsed, const char *text, const Columns *columns, List *reserved)
{
	Lexer lexer = {.columns = columns};
	Parser parser = {.lexer = &lexer,
					 .parsed = parsed,
					 .surveying = true,
					 .uses = palloc0(columns->count * sizeof(ColumnUse))};
	Products products;
	Products displaced = {0};
	ListCell *cell;

	if (strlen(text) > MAX_FORMULA_BYTES)
		report_too_complex(psprintf("It can be at most %d bytes long.", MAX_FORMULA_BYTES));
	*parsed = (ParsedFormula){.intercept = true, .mentions = palloc(sizeof(Mention))};
	foreach (cell, reserved)
		parser.uses[lfirst_int(cell)].outside_dot = true;

	parse_whole(&parser, text);
	parser.surveying = false;
	products = parse_whole(&parser, text);
	if (parser.has_smooth_dot)
	{
		find_displaced_smooths(&parser, &products, true, &displaced);
		products_remove(&lexer, &products, displaced);
	}
	sort_products(&parser, &products);
}

/*
 * Does this text have s() or "|", or call a function that needs all the rows in one place?  This is
 * for the planner, which has no columns to parse it against, so invalid text raises no error here.
 */
bool
formula_may_need_rows(const char *text)
{
	for (Lexer lexer = {.at = text}; lexer_peek(&lexer) != '\0'; lexer_skip(&lexer))
	{
		const Transform *function = transform_of_function(lexer.at, lexer_peek_call(&lexer));

		if ((function && function->needs_all_rows) || lexer_accept_call(&lexer, "s") ||
			lexer_accept(&lexer, '|'))
			return true;
	}
	return false;
}
