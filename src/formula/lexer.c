/*
 * lexer.c
 *	  The names, numbers and signs in the text of a formula.
 *
 * Every function here skips the white space before what it reads.  Those that "accept" something
 * consume it and return true if it comes next, and otherwise return false.
 */
#include "postgres.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "parser/scansup.h"

#include "formula/lexer.h"

/*
 * A formula may come from a stored partial, which anyone can forge, so parsing must be bounded.
 * This limits the depth of the parser's recursion, far beyond what a person would write.
 */
#define MAX_NESTING 32

/*
 * The most products that may be made or compared in one parse, which takes a fraction of a second.
 * A short formula can expand enormously, as in (.):(.):(.), so its length is no bound.
 */
#define MAX_WORK 4000000

/* Raise a syntax error that shows the text from the next character on. */
void
lexer_error(const Lexer *lexer, const char *hint)
{
	int length = pg_mbcliplen(lexer->at, (int) strlen(lexer->at), 20);

	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			length > 0 ? errmsg("syntax error in formula at \"%.*s\"", length, lexer->at)
					   : errmsg("syntax error at end of formula"),
			errhint("%s", hint));
}

/* Refuse a formula that passes a limit.  The detail is a sentence that says which. */
void
report_too_complex(const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("formula is too complex"),
			errdetail("%s", detail), errhint("Use fewer terms or interactions."));
}

/* Count some work, and raise an error if the formula has now taken too much. */
void
lexer_spend(Lexer *lexer, int64 work)
{
	CHECK_FOR_INTERRUPTS();
	lexer->work += work;
	if (lexer->work > MAX_WORK)
		report_too_complex("Expanding it takes too many steps.");
}

/* Note that the parser is about to recurse.  It must decrement "nesting" when it comes back. */
void
lexer_descend(Lexer *lexer)
{
	if (++lexer->nesting > MAX_NESTING)
		report_too_complex(psprintf("Parentheses can be nested at most %d deep.", MAX_NESTING));
}

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool
starts_name(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || IS_HIGHBIT_SET(c);
}

/* Return how many characters at the start of this text could be part of an unquoted name. */
static size_t
word_length(const char *text)
{
	const char *end = text;

	while (starts_name(*end) || is_digit(*end) || *end == '.' || *end == '$')
		end++;
	return end - text;
}

/* Return the next character without consuming it. */
char
lexer_peek(Lexer *lexer)
{
	while (scanner_isspace(*lexer->at))
		lexer->at++;
	return *lexer->at;
}

/* Accept one character, which must not be zero. */
bool
lexer_accept(Lexer *lexer, char c)
{
	if (lexer_peek(lexer) != c)
		return false;
	lexer->at++;
	return true;
}

/* Accept a sign that may have several characters, such as "<=". */
bool
lexer_accept_sign(Lexer *lexer, const char *sign)
{
	if (lexer_peek(lexer) != sign[0] || strncmp(lexer->at, sign, strlen(sign)) != 0)
		return false;
	lexer->at += strlen(sign);
	return true;
}

/* Accept a word, in any letter case, unless it is only the start of a longer name or number. */
bool
lexer_accept_word(Lexer *lexer, const char *word)
{
	size_t length = strlen(word);

	lexer_peek(lexer);
	if (pg_strncasecmp(lexer->at, word, length) != 0 || word_length(lexer->at + length) > 0)
		return false;
	lexer->at += length;
	return true;
}

/* Accept a function's name, in any letter case, together with the "(" after it. */
bool
lexer_accept_call(Lexer *lexer, const char *function)
{
	Lexer ahead = *lexer;

	if (!lexer_accept_word(&ahead, function) || !lexer_accept(&ahead, '('))
		return false;
	*lexer = ahead;
	return true;
}

/* Accept a decimal number without a sign.  One that is too large for a double is an error. */
bool
lexer_accept_number(Lexer *lexer, double *number)
{
	char *end;

	if (!is_digit(lexer_peek(lexer)) && !(lexer->at[0] == '.' && is_digit(lexer->at[1])))
		return false;
	*number = strtod(lexer->at, &end);
	if (!isfinite(*number) || word_length(end) > 0 || pg_strncasecmp(lexer->at, "0x", 2) == 0)
		lexer_error(lexer, "Write a finite number as in 2, 0.5 or 1e-3.");
	lexer->at = end;
	return true;
}

/* If an unquoted name and "(" come next, return the name's length, else 0.  It is not consumed. */
size_t
lexer_peek_call(Lexer *lexer)
{
	size_t length = starts_name(lexer_peek(lexer)) ? word_length(lexer->at) : 0;
	Lexer ahead = {.at = lexer->at + length};

	return lexer_peek(&ahead) == '(' ? length : 0;
}

/* Consume ")", or raise an error. */
void
lexer_expect_close(Lexer *lexer)
{
	if (!lexer_accept(lexer, ')'))
		lexer_error(lexer, "A closing parenthesis is missing.");
}

/*
 * Consume a name and return its column's index.  A quoted name must match exactly, and "" in it
 * stands for one quote.  An unquoted name may differ from the column's in case.
 */
int
lexer_column(Lexer *lexer)
{
	bool quoted = lexer_accept(lexer, '"');
	const char *end = lexer->at + word_length(lexer->at);
	StringInfoData name;
	int column;

	if (!quoted && !starts_name(*lexer->at))
		lexer_error(lexer,
					"A column name belongs here. Put one with spaces or signs in double quotes.");
	initStringInfo(&name);
	for (; quoted || lexer->at < end; lexer->at++)
	{
		if (*lexer->at == '\0')
			lexer_error(lexer, "A closing double quote is missing.");
		if (*lexer->at == '"' && *++lexer->at != '"')
			break;
		appendStringInfoChar(&name, *lexer->at);
	}

	truncate_identifier(name.data, name.len, false);
	lexer_spend(lexer, 1 + lexer->columns->count / 16);
	column = columns_find(lexer->columns, name.data, quoted);
	pfree(name.data);
	return column;
}

/* Step over one word, one name in double quotes or one sign.  This raises no error. */
void
lexer_skip(Lexer *lexer)
{
	if (lexer_peek(lexer) != '"' && *lexer->at != '\0')
	{
		lexer->at += Max(word_length(lexer->at), 1);
		return;
	}
	while (*lexer->at == '"')
	{
		lexer->at += 1 + strcspn(lexer->at + 1, "\"");
		lexer->at += *lexer->at == '"';
	}
}

/* Return a column's name as a formula must write it, which is in double quotes if need be. */
const char *
spell_name(const char *name)
{
	return starts_name(name[0]) && name[word_length(name)] == '\0' ? name : quote_column_name(name);
}

/*
 * Return a number as R prints it, palloc'd: with an exponent only if that is shorter, as in 1e+05.
 * It has as many digits as tell it from every other double.
 */
char *
spell_number(double number)
{
	char scientific[32];
	int decimals = 0;
	char *fixed;

	if (isinf(number))
		return pstrdup(number > 0 ? "Inf" : "-Inf");
	do
		snprintf(scientific, sizeof(scientific), "%.*e", decimals++, number);
	while (strtod(scientific, NULL) != number);
	decimals -= 1 + (int) strtol(strchr(scientific, 'e') + 1, NULL, 10);
	fixed = psprintf("%.*f", Max(decimals, 0), number);
	return strlen(fixed) <= strlen(scientific) ? fixed : pstrdup(scientific);
}
