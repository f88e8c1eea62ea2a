/*
 * mention.c
 *	  One variable as a formula writes it: a column, perhaps inside functions.
 *
 *	  mention  = value | function "(" argument [ "," ( number | "knots =" numbers ) ] ")"
 *	  value    = name | call | cut
 *	  argument = name | comparison | cut
 *	  cut      = "cut(" comparison "," numbers ")"
 *	  absorbed = mention { ":" mention }
 *
 * The functions, such as factor() and ns(), are those in the table of transforms.  A call, such as
 * log(x), and a comparison, which is any arithmetic, are parsed by arithmetic.c.
 */
#include "postgres.h"

#include <math.h>

#include "formula/arithmetic.h"
#include "formula/mention.h"
#include "formula/products.h"

/* The syntax of a function that turns a number into several, by an argument that says how many. */
typedef struct BasisSyntax
{
	const char *function;
	const char *width_keyword; /* the name of that argument, which may be left out */
	int max_width;
	bool takes_knots; /* "knots = c(...)" may stand in its place */
} BasisSyntax;

static const BasisSyntax bases[] = {{"poly", "degree", MAX_DEGREE, false},
									{"ns", "df", MAX_SPLINE_DF, true}};

static const BasisSyntax *
basis_syntax(const Transform *function)
{
	for (size_t i = 0; function && i < lengthof(bases); i++)
	{
		if (strcmp(bases[i].function, function->function) == 0)
			return &bases[i];
	}
	return NULL;
}

/* Return the largest Variable.width that a function allows, or 0 if it is NULL or takes none. */
int
function_max_width(const Transform *function)
{
	const BasisSyntax *syntax = basis_syntax(function);

	return syntax ? syntax->max_width : 0;
}

/* Return the transform that factor() calls. */
const Transform *
factor_function(void)
{
	return transform_of_function("factor", strlen("factor"));
}

/* Return the mention of a column, inside a function without arguments unless that is NULL. */
Mention
mention_of_column(const Columns *columns, int column, const Transform *function)
{
	ValueKind kind = columns->items[column].kind;
	bool is_text =
		kind_is_text(columns->items[column].set ? columns->items[column].element_kind : kind);

	return (Mention){column,
					 {.name = columns->items[column].name,
					  .kind = kind,
					  .variant = columns->items[column].variant,
					  .categorical = function ? function->makes_category : is_text,
					  .function = function}};
}

/* Return the variable's value as a formula would write it. */
const char *
spell_value(const Variable *variable)
{
	return variable->expression ? variable->name : spell_name(variable->name);
}

/* Accept "keyword =", and append it to the title. */
static bool
accept_keyword(Lexer *lexer, const char *keyword, StringInfo title)
{
	Lexer ahead = *lexer;

	if (!lexer_accept_word(&ahead, keyword) || !lexer_accept(&ahead, '='))
		return false;
	*lexer = ahead;
	appendStringInfo(title, "%s = ", keyword);
	return true;
}

static int
compare_numbers(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

/*
 * Parse one number or "c(number, ...)", and append it to the title.  Returns the numbers, sorted as
 * R would sort them, and sets *count.  There may be up to "most", all different; "what" names them.
 */
static double *
parse_numbers(Lexer *lexer, const char *what, int most, int *count, StringInfo title)
{
	bool is_list = lexer_accept_call(lexer, "c");
	double *numbers = palloc(most * sizeof(double));

	*count = 0;
	lexer_spend(lexer, most);
	appendStringInfoString(title, is_list ? "c(" : "");
	do
	{
		bool negative = lexer_accept(lexer, '-');
		double number = INFINITY;

		if (!lexer_accept_word(lexer, "Inf") && !lexer_accept_number(lexer, &number))
			lexer_error(lexer, psprintf("Write the %s as in c(18, 40, 65).", what));
		if (*count == most)
			report_too_complex(psprintf("A function can have at most %d %s.", most, what));
		numbers[*count] = negative ? 0 - number : number;
		appendStringInfo(title, "%s%s", *count > 0 ? ", " : "", spell_number(numbers[*count]));
		(*count)++;
	} while (is_list && lexer_accept(lexer, ','));
	if (is_list)
	{
		lexer_expect_close(lexer);
		appendStringInfoChar(title, ')');
	}

	qsort(numbers, *count, sizeof(double), compare_numbers);
	for (int i = 1; i < *count; i++)
	{
		if (numbers[i] == numbers[i - 1])
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("the %s in %s) are not all different", what, title->data),
					errhint("Give %s only once.", spell_number(numbers[i])));
	}
	return numbers;
}

static Mention
mention_of_expression(const Columns *columns, const Expression *expression, StringInfo name)
{
	ValueKind kind = expression_kind(expression);
	Mention mention = {columns_find(columns, expression->operands[0].name, true),
					   {.name = pstrdup(name->data),
						.kind = kind,
						.categorical = kind_is_text(kind),
						.expression = expression}};

	pfree(name->data);
	return mention;
}

/* Parse what follows "cut(", and append it to the name. */
static Expression *
parse_cut(Lexer *lexer, StringInfo name)
{
	const char *usage =
		"Give cut() two or more breaks, as in cut(age, c(0, 18, 65, Inf)), and nothing else.";
	Expression *expression;
	double *breaks;
	int count;

	appendStringInfoString(name, "cut(");
	expression = arithmetic_parse(lexer, false, name);
	if (!lexer_accept(lexer, ','))
		lexer_error(lexer, usage);
	appendStringInfoString(name, ", ");
	accept_keyword(lexer, "breaks", name);
	breaks = parse_numbers(lexer, "breaks", MAX_BREAKS, &count, name);
	if (count < 2 || lexer_peek(lexer) == ',')
		lexer_error(lexer, usage);
	lexer_expect_close(lexer);
	appendStringInfoChar(name, ')');
	expression_set_breaks(expression, breaks, count);
	return expression;
}

static Mention
parse_computed(Lexer *lexer, bool is_call)
{
	StringInfoData name;
	const Expression *expression;

	initStringInfo(&name);
	expression = lexer_accept_call(lexer, "cut") ? parse_cut(lexer, &name)
												 : arithmetic_parse(lexer, is_call, &name);
	return mention_of_expression(lexer->columns, expression, &name);
}

/* Parse a column's name, or one call of a function that learns nothing, such as log(x). */
static Mention
mention_parse_value(Lexer *lexer)
{
	if (lexer_peek_call(lexer) > 0)
		return parse_computed(lexer, true);
	return mention_of_column(lexer->columns, lexer_column(lexer), NULL);
}

/* Parse a function's first argument, which unlike a value may be arithmetic without I(). */
Mention
mention_parse_argument(Lexer *lexer)
{
	Lexer ahead = *lexer;

	lexer_skip(&ahead);
	if (lexer_peek(&ahead) == ')' || lexer_peek(&ahead) == ',' || lexer_peek(&ahead) == '\0')
		return mention_parse_value(lexer);
	return parse_computed(lexer, false);
}

static void
parse_knots(Lexer *lexer, const BasisSyntax *syntax, Variable *variable, StringInfo title)
{
	int count;

	variable->knots = parse_numbers(lexer, "knots", syntax->max_width - 1, &count, title);
	variable->width = count + 1;
	if (isinf(variable->knots[0]) || isinf(variable->knots[count - 1]))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a knot in %s) is infinite", title->data),
				errhint("Give only the inner knots. The outer ones are the ends of the data."));
}

static void
parse_width(Lexer *lexer, const BasisSyntax *syntax, Variable *variable, StringInfo title)
{
	double width;

	accept_keyword(lexer, syntax->width_keyword, title);
	if (!lexer_accept_number(lexer, &width))
		lexer_error(lexer, psprintf("Write it as in %s(x, 3).", syntax->function));
	appendStringInfoString(title, spell_number(width));
	if (width < 1 || width > syntax->max_width || width != rint(width))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid %s in %s)", syntax->width_keyword, title->data),
				errhint("Give a whole number from 1 to %d.", syntax->max_width));
	variable->width = (int) width;
}

/* Parse the arguments after the first, and set the variable's width, knots and title. */
static void
parse_basis(Lexer *lexer, const BasisSyntax *syntax, Variable *variable)
{
	StringInfoData title;

	initStringInfo(&title);
	appendStringInfo(&title, "%s(%s", syntax->function, spell_value(variable));
	variable->width = 1;
	if (lexer_accept(lexer, ','))
	{
		appendStringInfoString(&title, ", ");
		if (syntax->takes_knots && accept_keyword(lexer, "knots", &title))
			parse_knots(lexer, syntax, variable, &title);
		else
			parse_width(lexer, syntax, variable, &title);
	}
	if (lexer_peek(lexer) == ',')
		lexer_error(lexer, psprintf("%s() takes at most two arguments.", syntax->function));
	variable->title = psprintf("%s)", title.data);
	pfree(title.data);
}

/* Accept the name of a transform and its "(", and return the transform; or else return NULL. */
static const Transform *
accept_function(Lexer *lexer)
{
	size_t length = lexer_peek_call(lexer);
	const Transform *function = transform_of_function(lexer->at, length);

	if (function)
		lexer_accept_call(lexer, function->function);
	else if (lexer_accept_call(lexer, "as.factor"))
		function = factor_function();
	return function;
}

/* Parse a mention.  Whether its column's type suits the function is left to the caller. */
Mention
mention_parse(Lexer *lexer)
{
	const Transform *function = accept_function(lexer);
	const BasisSyntax *syntax = basis_syntax(function);
	Mention mention;
	bool is_call;

	if (!function)
		return mention_parse_value(lexer);
	is_call = lexer_peek_call(lexer) > 0;
	mention = mention_parse_argument(lexer);

	/* A term leaves factor() out, and "w > 3=true" would be hard to read. */
	if (function->makes_category && mention.variable.expression && !is_call)
		mention.variable.name = psprintf("I(%s)", mention.variable.name);
	mention.variable.function = function;
	mention.variable.categorical = function->makes_category;
	if (syntax)
		parse_basis(lexer, syntax, &mention.variable);
	lexer_expect_close(lexer);
	return mention;
}

/* Parse a mention that follows "|", and so is a category whatever its type. */
static Mention
parse_absorbed_category(Lexer *lexer)
{
	Mention mention = mention_parse(lexer);
	Variable *variable = &mention.variable;
	const Column *column = &lexer->columns->items[mention.column];

	if (variable->function && !variable->function->makes_category)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s() cannot be absorbed", variable->function->function),
				errhint("Put it before the \"|\"."));
	if (column->set || column->kind == KIND_ARRAY)
		report_wrong_type(column, "absorbed", "Cast it to text in a subquery.");
	variable->function = factor_function();
	variable_make_category(variable);
	return mention;
}

/* Parse the rest of a combination, whose first category and the ":" after it have been read. */
static Mention
parse_combination(Lexer *lexer, Mention first)
{
	Expression *combination = palloc0(sizeof(Expression));
	StringInfoData name;

	combination->operands = palloc(MAX_ORDER * sizeof(Variable));
	combination->operands[combination->noperands++] = first.variable;
	do
	{
		if (combination->noperands == MAX_ORDER)
			report_too_complex(psprintf("A combination can have at most %d columns.", MAX_ORDER));
		combination->operands[combination->noperands++] = parse_absorbed_category(lexer).variable;
	} while (lexer_accept(lexer, ':'));

	initStringInfo(&name);
	for (int i = 0; i < combination->noperands; i++)
	{
		const Variable *operand = &combination->operands[i];

		if (operand->expression)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("%s cannot be in a combination that is absorbed", operand->name),
					errhint("Compute it as a column in a subquery."));
		appendStringInfo(&name, "%s%s", i > 0 ? ":" : "", spell_name(operand->name));
	}
	return mention_of_expression(lexer->columns, combination, &name);
}

/* Parse one absorbed effect: a category, or a combination of columns such as region:month. */
Mention
mention_parse_absorbed(Lexer *lexer)
{
	Mention mention = parse_absorbed_category(lexer);

	if (lexer_accept(lexer, ':'))
		mention = parse_combination(lexer, mention);
	mention.variable.function = factor_function();
	mention.variable.absorbed = true;
	return mention;
}

/* Put a mention inside s().  It is an error if it has a function other than factor(). */
void
mention_make_smooth(Mention *mention)
{
	Variable *variable = &mention->variable;

	if (variable->function && !variable->function->makes_category)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s() cannot be used in s()", variable->function->function),
				errhint("Write s(%s), which chooses its own curve.", spell_value(variable)));
	variable->smooth = true;
	variable->categorical |= variable->kind == KIND_BOOLEAN || variable->kind == KIND_OTHER;
	variable->title = psprintf("s(%s)", spell_value(variable));
}

/* Are two variables the same functions of the same columns?  A title shows all the arguments. */
bool
variables_equal(const Variable *a, const Variable *b)
{
	return strcmp(a->name, b->name) == 0 && a->kind == b->kind &&
		   a->categorical == b->categorical && a->function == b->function &&
		   !a->expression == !b->expression && a->smooth == b->smooth && a->set == b->set &&
		   a->absorbed == b->absorbed &&
		   strcmp(a->title ? a->title : "", b->title ? b->title : "") == 0;
}
