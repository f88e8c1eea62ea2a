/*
 * mention.h
 *	  One variable as a formula writes it: a column, perhaps inside functions.
 */
#ifndef PGFIT_MENTION_H
#define PGFIT_MENTION_H

#include "formula/lexer.h"
#include "input/expression.h"
#include "transform/transform.h"

/*
 * The most values that poly() and ns() can make of a number.  A polynomial of higher degree swings
 * wildly near the ends of its range, and a spline with more knots is a job for s().
 */
#define MAX_DEGREE 10
#define MAX_SPLINE_DF 100

typedef struct Mention
{
	int column; /* an index into the Columns; the first operand, if it is computed */
	Variable variable;
} Mention;

extern Mention mention_of_column(const Columns *columns, int column, const Transform *function);
extern Mention mention_parse_argument(Lexer *lexer);
extern Mention mention_parse(Lexer *lexer);
extern Mention mention_parse_absorbed(Lexer *lexer);
extern void mention_make_smooth(Mention *mention);
extern const Transform *factor_function(void);
extern int function_max_width(const Transform *function);
extern const char *spell_value(const Variable *variable);
extern bool variables_equal(const Variable *a, const Variable *b);

#endif
