/*
 * arithmetic.h
 *	  The arithmetic in a formula, compiled to an Expression.
 */
#ifndef PGFIT_ARITHMETIC_H
#define PGFIT_ARITHMETIC_H

#include "lib/stringinfo.h"

#include "formula/lexer.h"
#include "input/expression.h"

extern Expression *arithmetic_parse(Lexer *lexer, bool is_call, StringInfo name);

#endif
