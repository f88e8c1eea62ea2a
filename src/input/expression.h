/*
 * expression.h
 *	  A value that is computed from columns, such as log(price) or I(a^2 / b).
 *
 * These functions learn nothing from the data, so they are part of reading a row.  Whatever comes
 * after the reader sees only a number or a category.
 */
#ifndef PGFIT_EXPRESSION_H
#define PGFIT_EXPRESSION_H

#include "nodes/pg_list.h"

#include "input/variable.h"

/* These bound the evaluator's stack, and the work and the SQL that a forged model can ask for. */
#define MAX_INSTRUCTIONS 256
#define MAX_BREAKS 256

/* The most rows that expression_numbers() takes.  Few pages have more. */
#define MAX_ROWS_AT_ONCE 256

/* Code tests ranges of these.  Models store their names, from the table "operations". */
typedef enum Opcode
{
	OP_CONSTANT,
	OP_OPERAND,

	/* These take one value, and all but the first are functions. */
	OP_NEGATE,
	OP_LOG,
	OP_LOG1P,
	OP_LOG2,
	OP_LOG10,
	OP_SQRT,
	OP_EXP,
	OP_ABS,

	/* These take two. */
	OP_POWER,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_ADD,
	OP_SUBTRACT,

	/* These compare two, and give 0 or 1. */
	OP_EQUAL,
	OP_UNEQUAL,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_LESS,
	OP_GREATER,
	NUM_OPCODES
} Opcode;

typedef struct Operation
{
	const char *name;	/* in a formula and in a stored model */
	const char *sql[3]; /* the SQL before, between and after the values that it takes */
} Operation;

extern const Operation operations[NUM_OPCODES];

typedef struct Instruction
{
	Opcode opcode;
	int operand;	 /* for OP_OPERAND */
	double constant; /* for OP_CONSTANT; finite, and not negative */
} Instruction;

typedef struct Expression
{
	/* The columns that it reads: at least one.  A program's are of numbers or booleans. */
	int noperands;
	Variable *operands;

	/*
	 * A postfix program.  Each instruction replaces the values that it takes by its result.  If
	 * there are none, the operands are categories, and the result is their combination.
	 */
	int length;
	Instruction *program;

	/* For cut(), the result is the interval in which the program's value lies.  Otherwise 0. */
	int nbreaks;
	const double *breaks;	/* ascending; the first and the last may be infinite */
	const char **intervals; /* the names of the nbreaks - 1 intervals */
} Expression;

/* How many values does an instruction take from the stack? */
static inline int
opcode_arity(Opcode opcode)
{
	return (opcode >= OP_NEGATE) + (opcode >= OP_POWER);
}

/* Is it a combination of categories?  See combination.c. */
static inline bool
variable_is_combination(const Variable *variable)
{
	return variable->expression && variable->expression->length == 0;
}

/* How many columns does a variable read? */
static inline int
variable_ncolumns(const Variable *variable)
{
	return variable->expression ? variable->expression->noperands : 1;
}

/* Return the name of one of the columns that a variable reads, counting from 0. */
static inline const char *
variable_column(const Variable *variable, int i)
{
	return variable->expression ? variable->expression->operands[i].name : variable->name;
}

extern bool variable_reads_column(const Variable *variable, const char *name);
extern List *variables_columns(const Variable *variables, int count);

extern void expression_set_breaks(Expression *expression, const double *breaks, int count);
extern ValueKind expression_kind(const Expression *expression);
extern double expression_number(const Variable *variable, const double *operands);
extern double expression_slope(const Variable *variable, const double *operands, int operand);
extern bool expression_numbers(const Expression *expression, const double *operands, int count,
							   double *results, int stride);
extern const char *expression_interval(const Variable *variable, const double *operands);

#endif
