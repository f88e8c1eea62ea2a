/*
 * expression.c
 *	  A value that is computed from columns, such as log(price) or I(a^2 / b).
 *
 * Where R would go on with NaN or an infinity, this raises an error.  So every value on the stack
 * is finite.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "lib/stringinfo.h"

#include "base/compat.h"
#include "input/expression.h"
#include "solve/family/portable.h"
#include "solve/linalg/kernels.h"

#define SQL_FUNCTION(name) \
	{ \
		"pg_catalog." name "(", "", ")" \
	}
#define SQL_OPERATOR(sign) \
	{ \
		"(", " " sign " ", ")" \
	}

/*
 * The server's exp() raises an error if it underflows, and so would a product with its smallest
 * results.  So the SQL raises the argument to -300, which changes the result by less than 1e-130.
 */
const Operation operations[NUM_OPCODES] = {
	[OP_NEGATE] = {"negate", {"(- ", "", ")"}},
	[OP_LOG] = {"log", SQL_FUNCTION("ln")},
	[OP_LOG1P] = {"log1p", {"pg_catalog.ln(1::float + ", "", ")"}},
	[OP_LOG2] = {"log2", {"(pg_catalog.ln(", "", ") / pg_catalog.ln(2::float))"}},
	[OP_LOG10] = {"log10", SQL_FUNCTION("log10")},
	[OP_SQRT] = {"sqrt", SQL_FUNCTION("sqrt")},
	[OP_EXP] = {"exp", {"pg_catalog.exp(pg_catalog.float8larger(", "", ", -300::float))"}},
	[OP_ABS] = {"abs", SQL_FUNCTION("abs")},
	[OP_POWER] = {"^", {"pg_catalog.power(", ", ", ")"}},
	[OP_MULTIPLY] = {"*", SQL_OPERATOR("*")},
	[OP_DIVIDE] = {"/", SQL_OPERATOR("/")},
	[OP_ADD] = {"+", SQL_OPERATOR("+")},
	[OP_SUBTRACT] = {"-", SQL_OPERATOR("-")},
	[OP_EQUAL] = {"==", SQL_OPERATOR("=")},
	[OP_UNEQUAL] = {"!=", SQL_OPERATOR("<>")},
	[OP_AT_MOST] = {"<=", SQL_OPERATOR("<=")},
	[OP_AT_LEAST] = {">=", SQL_OPERATOR(">=")},
	[OP_LESS] = {"<", SQL_OPERATOR("<")},
	[OP_GREATER] = {">", SQL_OPERATOR(">")},
};

/* Is this one of the columns that a variable reads? */
bool
variable_reads_column(const Variable *variable, const char *name)
{
	for (int i = 0; i < variable_ncolumns(variable); i++)
	{
		if (strcmp(variable_column(variable, i), name) == 0)
			return true;
	}
	return false;
}

/*
 * Return a new list of the names of the columns that these variables read, in order.  A column is
 * listed for each variable that reads it.  The names are not copied.
 */
List *
variables_columns(const Variable *variables, int count)
{
	List *names = NIL;

	for (int v = 0; v < count; v++)
	{
		for (int i = 0; i < variable_ncolumns(&variables[v]); i++)
			names = lappend(names, (char *) variable_column(&variables[v], i));
	}
	return names;
}

static char *
spell_break(double value, int digits)
{
	if (isinf(value))
		return pstrdup(value > 0 ? "Inf" : "-Inf");
	return psprintf("%.*g", digits, value);
}

/*
 * Make an expression a cut() at two or more ascending breaks, which are not copied.  As in R, the
 * intervals' names have three digits, or as many more as tell the breaks apart.  Stored models
 * find their levels by these names, so that rule must never change.
 */
void
expression_set_breaks(Expression *expression, const double *breaks, int count)
{
	int digits = 3;

	Assert(count >= 2 && count <= MAX_BREAKS);
	for (int i = 1; i < count; i++)
	{
		Assert(breaks[i - 1] < breaks[i]);
		if (strcmp(spell_break(breaks[i - 1], digits), spell_break(breaks[i], digits)) == 0)
		{
			/* Start again, since breaks that differ in 3 digits may round alike in 4. */
			digits++;
			i = 0;
		}
	}
	expression->nbreaks = count;
	expression->breaks = breaks;
	expression->intervals = palloc((count - 1) * sizeof(char *));
	for (int i = 1; i < count; i++)
		expression->intervals[i - 1] =
			psprintf("(%s,%s]", spell_break(breaks[i - 1], digits), spell_break(breaks[i], digits));
}

/* Return the kind of an expression's result.  Like an enum's labels, intervals have an order. */
ValueKind
expression_kind(const Expression *expression)
{
	if (expression->length == 0)
		return KIND_TEXT;
	if (expression->nbreaks > 0)
		return KIND_ENUM;
	return expression->program[expression->length - 1].opcode >= OP_EQUAL ? KIND_BOOLEAN
																		  : KIND_NUMBER;
}

/* Raise the error for a row that has no value of this variable, naming its columns' values. */
static NORETURN void
report_undefined(const Variable *variable, const double *operands, int code, const char *detail,
				 const char *hint)
{
	const Expression *expression = variable->expression;
	StringInfoData values;

	initStringInfo(&values);
	for (int i = 0; i < expression->noperands; i++)
		appendStringInfo(&values, "%scolumn \"%s\" is %s", i > 0 ? " and " : "",
						 expression->operands[i].name, double_to_shortest_decimal(operands[i]));
	ereport(ERROR, errcode(code), errmsg("cannot compute %s where %s", variable->name, values.data),
			errdetail("%s", detail), errhint("%s", hint));
}

/* Raise the error for an instruction whose result is not finite.  x and y are its arguments. */
static pg_noinline NORETURN void
report_failure(const Variable *variable, const double *operands, Opcode opcode, double x, double y)
{
	const char *filter = "Filter such rows out, or turn the value into NULL in a subquery.";

	if (opcode == OP_OPERAND)
		report_undefined(variable, operands, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
						 "Only finite numbers are accepted.", filter);
	if (opcode >= OP_LOG && opcode <= OP_LOG10)
		report_undefined(variable, operands, ERRCODE_INVALID_ARGUMENT_FOR_LOG,
						 psprintf("%s() takes numbers above %d.", operations[opcode].name,
								  opcode == OP_LOG1P ? -1 : 0),
						 x == 0 ? "Train with log1p(), which takes 0, or filter such rows out."
								: filter);
	if (opcode == OP_SQRT || (opcode == OP_POWER && x < 0 && y != rint(y)))
		report_undefined(variable, operands, ERRCODE_INVALID_ARGUMENT_FOR_POWER_FUNCTION,
						 "A negative number has no root or fractional power.", filter);
	if ((opcode == OP_DIVIDE && y == 0) || (opcode == OP_POWER && x == 0))
		report_undefined(variable, operands, ERRCODE_DIVISION_BY_ZERO, "It divides by zero.",
						 filter);
	report_undefined(variable, operands, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, "It overflows.",
					 "Rescale the values, or filter such rows out.");
}

/* Return an operation's result, or NaN if it has none.  One that takes one value ignores y. */
static pg_attribute_always_inline double
operate(Opcode opcode, double x, double y)
{
	switch (opcode)
	{
		case OP_NEGATE:
			return -x;
		case OP_LOG:
			return x > 0 ? portable_log(x) : NAN;
		case OP_LOG1P:
			return x > -1 ? portable_log1p(x) : NAN;
		case OP_LOG2:
			return x > 0 ? portable_log2(x) : NAN;
		case OP_LOG10:
			return x > 0 ? portable_log10(x) : NAN;
		case OP_SQRT:
			return x >= 0 ? sqrt(x) : NAN;
		case OP_EXP:
			return portable_exp_dd(dd_from(x));
		case OP_ABS:
			return fabs(x);
		case OP_POWER:
			if (x < 0 ? y != rint(y) : x == 0 && y < 0)
				return NAN;
			return portable_power(x, y);
		case OP_MULTIPLY:
			return x * y;
		case OP_DIVIDE:
			return y != 0 ? x / y : NAN;
		case OP_ADD:
			return x + y;
		case OP_SUBTRACT:
			return x - y;
		case OP_EQUAL:
			return x == y;
		case OP_UNEQUAL:
			return x != y;
		case OP_AT_MOST:
			return x <= y;
		case OP_AT_LEAST:
			return x >= y;
		case OP_LESS:
			return x < y;
		case OP_GREATER:
			return x > y;
		case OP_CONSTANT:
		case OP_OPERAND:
		case NUM_OPCODES:
			break;
	}
	pg_unreachable();
}

/*
 * Run the program of a computed variable on its operands' values, of which none may be missing.
 * The result is finite.  An operand that is not, a value outside a function's domain or an overflow
 * is an error that names the columns.
 */
double
expression_number(const Variable *variable, const double *operands)
{
	const Expression *expression = variable->expression;
	double below[MAX_INSTRUCTIONS]; /* the stack under its top */
	double top = 0;
	int depth = 0;

	for (int i = 0; i < expression->length; i++)
	{
		const Instruction *instruction = &expression->program[i];
		Opcode opcode = instruction->opcode;
		double x = top, y = top;

		if (opcode_arity(opcode) == 0)
		{
			below[depth++] = top;
			top = opcode == OP_CONSTANT ? instruction->constant : operands[instruction->operand];
		}
		else
		{
			if (opcode_arity(opcode) == 2)
				x = below[--depth]; /* NOLINT: a valid program has pushed it */
			top = operate(opcode, x, y);
		}
		if (unlikely(!isfinite(top)))
			report_failure(variable, operands, opcode, x, y);
	}
	Assert(depth == 1);
	return top;
}

/* A value, and its derivative by one of the operands. */
typedef struct Sloped
{
	double value;
	double slope;
} Sloped;

/* Return the derivative of an operation's result, which is given.  A comparison's is 0. */
static double
differentiate(Opcode opcode, Sloped x, Sloped y, double result)
{
	if (x.slope == 0 && y.slope == 0)
		return 0;
	switch (opcode)
	{
		case OP_NEGATE:
			return -x.slope;
		case OP_LOG:
			return x.slope / x.value;
		case OP_LOG1P:
			return x.slope / (1 + x.value);
		case OP_LOG2:
			return x.slope / (x.value * M_LN2);
		case OP_LOG10:
			return x.slope / (x.value * M_LN10);
		case OP_SQRT:
			return x.slope / (2 * result);
		case OP_EXP:
			return x.slope * result;
		case OP_ABS:
			return x.slope * ((x.value > 0) - (x.value < 0));
		case OP_POWER:
			return (x.slope == 0 || y.value == 0
						? 0
						: x.slope * y.value * operate(OP_POWER, x.value, y.value - 1)) +
				   (y.slope == 0 || result == 0 ? 0 : y.slope * result * log(x.value));
		case OP_MULTIPLY:
			return x.slope * y.value + x.value * y.slope;
		case OP_DIVIDE:
			return (x.slope - result * y.slope) / y.value;
		case OP_ADD:
			return x.slope + y.slope;
		case OP_SUBTRACT:
			return x.slope - y.slope;
		default:
			return 0;
	}
}

/*
 * Return the derivative of a computed variable by one of its operands, at values for which
 * expression_number() has succeeded.  It is an error if there is none, as for sqrt() at 0.
 */
double
expression_slope(const Variable *variable, const double *operands, int operand)
{
	const Expression *expression = variable->expression;
	Sloped below[MAX_INSTRUCTIONS]; /* the stack under its top */
	Sloped top = {0};
	int depth = 0;

	for (int i = 0; i < expression->length; i++)
	{
		const Instruction *instruction = &expression->program[i];
		Opcode opcode = instruction->opcode;
		Sloped x = top, y = top;

		if (opcode_arity(opcode) == 0)
		{
			below[depth++] = top;
			top = opcode == OP_CONSTANT
					  ? (Sloped){instruction->constant, 0}
					  : (Sloped){operands[instruction->operand], instruction->operand == operand};
			continue;
		}
		if (opcode_arity(opcode) == 2)
			x = below[--depth];
		top.value = operate(opcode, x.value, y.value); /* NOLINT: a valid program has pushed x */
		top.slope = differentiate(opcode, x, y, top.value);
	}
	if (!isfinite(top.slope))
		report_undefined(variable, operands, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
						 "It has a value there, but no finite slope.", "Filter such rows out.");
	return top.slope;
}

/* Replace each x[row] by an operation's result. */
static pg_attribute_always_inline void
operate_on_rows(Opcode opcode, double *x, const double *y, int count)
{
	for (int row = 0; row < count; row++)
		x[row] = operate(opcode, x[row], y[row]);
}

/*
 * Run a program on up to MAX_ROWS_AT_ONCE rows, an instruction at a time, with the same results as
 * expression_number().  Operand i of a row is at operands[i * count + row], and its result goes to
 * results[row * stride].  Returns false if any value on the way is not a number that a fit takes.
 */
bool
expression_numbers(const Expression *expression, const double *operands, int count, double *results,
				   int stride)
{
	/* A program leaves one value, so at most half its instructions, rounded up, push one. */
	static double stack[MAX_INSTRUCTIONS / 2 + 1][MAX_ROWS_AT_ONCE];
	int depth = 0;

	Assert(count <= MAX_ROWS_AT_ONCE);
	for (int i = 0; i < expression->length; i++)
	{
		const Instruction *instruction = &expression->program[i];
		Opcode opcode = instruction->opcode;
		double *x;

		depth -= opcode_arity(opcode);
		x = stack[depth++];
		if (opcode == OP_OPERAND)
			memcpy(x, operands + (Size) instruction->operand * count, count * sizeof(double));
		else if (opcode == OP_CONSTANT)
		{
			for (int row = 0; row < count; row++)
				x[row] = instruction->constant;
		}
		else if (opcode == OP_LOG) /* the commonest gets a loop without the switch */
			operate_on_rows(OP_LOG, x, x, count);
		else
			operate_on_rows(opcode, x, stack[depth], count);
		if (!kernels->in_range(x, count))
			return false;
	}
	for (int row = 0; row < count; row++)
		results[(Size) row * stride] = stack[0][row];
	return true;
}

/*
 * As expression_number(), but for a cut(): return the name of the interval that holds the value.
 * It is an error if none does.
 */
const char *
expression_interval(const Variable *variable, const double *operands)
{
	const Expression *expression = variable->expression;
	double value = expression_number(variable, operands);
	int nbelow = 0;

	for (int i = 0; i < expression->nbreaks; i++)
		nbelow += expression->breaks[i] < value;
	if (nbelow == 0 || nbelow == expression->nbreaks)
		report_undefined(variable, operands, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
						 nbelow == 0 ? "The value must be above the lowest break."
									 : "The value must be at most the highest break.",
						 psprintf("Train with %s as the %s break, or filter such rows out.",
								  nbelow == 0 ? "-Inf" : "Inf",
								  nbelow == 0 ? "lowest" : "highest"));
	return expression->intervals[nbelow - 1];
}
