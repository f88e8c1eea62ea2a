/*
 * arithmetic.c
 *	  The arithmetic in a formula, compiled to an Expression.
 *
 *	  comparison = sum [ ( "==" | "!=" | "<=" | ">=" | "<" | ">" ) sum ]
 *	  sum        = product { ( "+" | "-" ) product }
 *	  product    = signed { ( "*" | "/" ) signed }
 *	  signed     = ( "-" | "+" ) signed | primary [ "^" signed ]
 *	  primary    = number | name | [ "I" | function ] "(" comparison ")"
 *
 * These are R's rules, so -2^2 is -4 and 2^3^2 is 512.  SQL's "=" and "<>" are accepted too.  The
 * expression's name is written along with its program, with the spaces that R would print.
 */
#include "postgres.h"

#include "formula/arithmetic.h"
#include "transform/transform.h"

typedef struct Compiler
{
	Lexer *lexer;
	StringInfo name;
	int noperands;
	int columns[MAX_INSTRUCTIONS]; /* by operand */
	int length;
	Instruction program[MAX_INSTRUCTIONS];
} Compiler;

static void parse_comparison(Compiler *compiler);

static void
emit(Compiler *compiler, Instruction instruction)
{
	if (compiler->length == MAX_INSTRUCTIONS)
		report_too_complex(
			psprintf("An expression can have at most %d columns, numbers and operations.",
					 MAX_INSTRUCTIONS));
	lexer_spend(compiler->lexer, 1);
	compiler->program[compiler->length++] = instruction;
}

static void
parse_operand(Compiler *compiler)
{
	int number = lexer_column(compiler->lexer);
	const Column *column = &compiler->lexer->columns->items[number];
	int operand = 0;

	if (column->kind > KIND_BOOLEAN)
		report_wrong_type(column, "in arithmetic or a function of numbers",
						  "Compute a number or a boolean from it in a subquery.");
	while (operand < compiler->noperands && compiler->columns[operand] != number)
		operand++;
	emit(compiler, (Instruction){.opcode = OP_OPERAND, .operand = operand});
	if (operand == compiler->noperands)
		compiler->columns[compiler->noperands++] = number;
	appendStringInfoString(compiler->name, spell_name(column->name));
}

/* Parse what follows the "(" of a function, whose name is empty for plain parentheses. */
static void
parse_parenthesized(Compiler *compiler, const char *function)
{
	lexer_descend(compiler->lexer);
	appendStringInfo(compiler->name, "%s(", function);
	parse_comparison(compiler);
	if (function[0] != '\0' && lexer_peek(compiler->lexer) == ',')
		lexer_error(compiler->lexer, psprintf("%s() takes one argument.", function));
	lexer_expect_close(compiler->lexer);
	appendStringInfoChar(compiler->name, ')');
	compiler->lexer->nesting--;
}

static NORETURN void
report_unknown_function(const Lexer *lexer)
{
	StringInfoData names;

	initStringInfo(&names);
	for (Opcode opcode = OP_LOG; opcode <= OP_ABS; opcode++)
		appendStringInfo(&names, "%s(), ", operations[opcode].name);
	lexer_error(
		lexer,
		psprintf(
			"The functions are %sI() and, only around those, cut(), %s, s() and offset(). Compute other values in a subquery.",
			names.data, transform_list_functions()));
}

static void
parse_call(Compiler *compiler)
{
	Lexer ahead = *compiler->lexer;

	for (Opcode opcode = OP_LOG; opcode <= OP_ABS; opcode++)
	{
		if (lexer_accept_call(compiler->lexer, operations[opcode].name))
		{
			parse_parenthesized(compiler, operations[opcode].name);
			emit(compiler, (Instruction){.opcode = opcode});
			return;
		}
	}
	if (lexer_peek(compiler->lexer) == 'i' && lexer_accept_call(&ahead, "i"))
		lexer_error(compiler->lexer, "Write factor() for a category, which fixest calls i(), or "
									 "I() for arithmetic.");
	if (lexer_accept_call(&ahead, "to_tsvector"))
		lexer_error(compiler->lexer, "Compute the tsvector in a subquery, and name that column.");
	if (!lexer_accept_call(compiler->lexer, "I"))
		report_unknown_function(compiler->lexer);
	parse_parenthesized(compiler, "I");
}

static void
parse_primary(Compiler *compiler)
{
	double number;

	if (lexer_accept_number(compiler->lexer, &number))
	{
		emit(compiler, (Instruction){.opcode = OP_CONSTANT, .constant = number});
		appendStringInfoString(compiler->name, spell_number(number));
	}
	else if (lexer_accept(compiler->lexer, '('))
		parse_parenthesized(compiler, "");
	else if (lexer_peek_call(compiler->lexer) > 0)
		parse_call(compiler);
	else
		parse_operand(compiler);
}

/* Accept one of the operators from "first" to "last", set *opcode and append it to the name. */
static bool
accept_operator(Compiler *compiler, Opcode first, Opcode last, Opcode *opcode)
{
	for (*opcode = first; *opcode <= last; (*opcode)++)
	{
		const char *space = *opcode == OP_POWER || *opcode == OP_DIVIDE ? "" : " ";

		if (lexer_accept_sign(compiler->lexer, operations[*opcode].name) ||
			(*opcode == OP_EQUAL && lexer_accept_sign(compiler->lexer, "=")) ||
			(*opcode == OP_UNEQUAL && lexer_accept_sign(compiler->lexer, "<>")))
		{
			appendStringInfo(compiler->name, "%s%s%s", space, operations[*opcode].name, space);
			return true;
		}
	}
	return false;
}

static void
parse_signed(Compiler *compiler)
{
	char sign = lexer_peek(compiler->lexer);
	Opcode opcode = OP_NEGATE;

	if (lexer_accept(compiler->lexer, '-') || lexer_accept(compiler->lexer, '+'))
		appendStringInfoChar(compiler->name, sign);
	else
	{
		parse_primary(compiler);
		if (!accept_operator(compiler, OP_POWER, OP_POWER, &opcode))
			return;
	}
	lexer_descend(compiler->lexer);
	parse_signed(compiler);
	compiler->lexer->nesting--;
	if (sign != '+')
		emit(compiler, (Instruction){.opcode = opcode});
}

static void
parse_product(Compiler *compiler)
{
	Opcode opcode;

	parse_signed(compiler);
	while (accept_operator(compiler, OP_MULTIPLY, OP_DIVIDE, &opcode))
	{
		parse_signed(compiler);
		emit(compiler, (Instruction){.opcode = opcode});
	}
}

static void
parse_sum(Compiler *compiler)
{
	Opcode opcode;

	parse_product(compiler);
	while (accept_operator(compiler, OP_ADD, OP_SUBTRACT, &opcode))
	{
		parse_product(compiler);
		emit(compiler, (Instruction){.opcode = opcode});
	}
}

static void
parse_comparison(Compiler *compiler)
{
	Opcode opcode;

	parse_sum(compiler);
	if (accept_operator(compiler, OP_EQUAL, OP_GREATER, &opcode))
	{
		parse_sum(compiler);
		emit(compiler, (Instruction){.opcode = opcode});
	}
	if (lexer_peek(compiler->lexer) == '&' || lexer_peek(compiler->lexer) == '|')
		lexer_error(compiler->lexer,
					"Multiply comparisons to ask for both, as in I((a > 0) * (b > 0)).");
}

/*
 * Parse an expression, into the current memory context, and append its name to "name".  If
 * "is_call" is set, it is just one call of a function, and any sign after that is left to the
 * formula.  It is an error if it uses no column, or one that is not of numbers or booleans.
 */
Expression *
arithmetic_parse(Lexer *lexer, bool is_call, StringInfo name)
{
	Compiler compiler = {.lexer = lexer, .name = name};
	Expression *expression = palloc0(sizeof(Expression));
	Lexer start = *lexer;

	if (is_call)
		parse_call(&compiler);
	else
		parse_comparison(&compiler);
	if (compiler.noperands == 0)
		lexer_error(&start, "An expression must use a column.");

	expression->length = compiler.length;
	expression->program = palloc(compiler.length * sizeof(Instruction));
	memcpy(expression->program, compiler.program, compiler.length * sizeof(Instruction));
	expression->noperands = compiler.noperands;
	expression->operands = palloc(compiler.noperands * sizeof(Variable));
	for (int i = 0; i < compiler.noperands; i++)
	{
		const Column *column = &lexer->columns->items[compiler.columns[i]];

		expression->operands[i] =
			(Variable){.name = column->name, .kind = column->kind, .variant = column->variant};
	}
	return expression;
}
