/*
 * lexer.h
 *	  The names, numbers and signs in the text of a formula.
 */
#ifndef PGFIT_LEXER_H
#define PGFIT_LEXER_H

#include "input/columns.h"

typedef struct Lexer
{
	const char *at; /* the next character to read */
	const Columns *columns;
	int nesting; /* how deep the parser has recursed */
	int64 work;	 /* see lexer_spend() */
} Lexer;

extern NORETURN void lexer_error(const Lexer *lexer, const char *hint);
extern NORETURN void report_too_complex(const char *detail);
extern void lexer_spend(Lexer *lexer, int64 work);
extern void lexer_descend(Lexer *lexer);

extern char lexer_peek(Lexer *lexer);
extern bool lexer_accept(Lexer *lexer, char c);
extern bool lexer_accept_sign(Lexer *lexer, const char *sign);
extern bool lexer_accept_word(Lexer *lexer, const char *word);
extern bool lexer_accept_call(Lexer *lexer, const char *function);
extern bool lexer_accept_number(Lexer *lexer, double *number);
extern size_t lexer_peek_call(Lexer *lexer);
extern void lexer_expect_close(Lexer *lexer);
extern int lexer_column(Lexer *lexer);
extern void lexer_skip(Lexer *lexer);

extern const char *spell_name(const char *name);
extern char *spell_number(double number);

#endif
