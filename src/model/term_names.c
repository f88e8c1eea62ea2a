/*
 * term_names.c
 *	  Parsing the name of a term, such as "sex=Male:log(age)".
 *
 *	  term   = "(Intercept)" | "offset(" argument ")" | factor { ":" factor }
 *	  factor = ( column | call ) [ "=" level ] | column "[" number "]"
 *
 * Calls are those of a formula.  A column or a level stands as it is, as in a model's own terms, or
 * in double quotes.  A level may hold a colon without them, as in 12:30, unless a name follows it.
 */
#include "postgres.h"

#include "base/settings.h"
#include "model/term_names.h"

/* Raise the error for a key that is not the name of a possible term. */
void
report_bad_term(const char *name, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid term \"%s\"", name),
			errhint("%s", hint));
}

static bool
starts_factor(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '"' ||
		   IS_HIGHBIT_SET(c);
}

/* Consume a text in double quotes, in which "" stands for one quote. */
static char *
read_quoted(Lexer *lexer, const char *term)
{
	char *text = palloc(strlen(lexer->at));
	char *next = text;

	for (lexer->at++; *lexer->at != '"' || *++lexer->at == '"'; lexer->at++)
	{
		if (*lexer->at == '\0')
			report_bad_term(term, "A closing double quote is missing.");
		*next++ = *lexer->at;
	}
	*next = '\0';
	return text;
}

/* Consume this many bytes, and return them without their surrounding white space. */
static char *
read_trimmed(Lexer *lexer, int length)
{
	const char *text = lexer->at;

	lexer->at += length;
	text_trim(&text, &length);
	return pnstrdup(text, length);
}

static char *
read_level(Lexer *lexer, const char *term)
{
	const char *end;

	if (lexer_peek(lexer) == '"')
		return read_quoted(lexer, term);
	for (end = lexer->at; *end != '\0' && !(*end == ':' && starts_factor(end[1]));)
		end++;
	return read_trimmed(lexer, (int) (end - lexer->at));
}

/* An import has no row type, so take each name in the next call as a column of numbers. */
static const Columns *
columns_of_call(Lexer ahead, const char *term)
{
	Columns *columns = palloc0(sizeof(Columns));
	int depth = 0;

	columns->items = palloc(MAX_INSTRUCTIONS * sizeof(Column));
	for (char c; (c = lexer_peek(&ahead)) != '\0' && (c != ')' || --depth > 0);)
	{
		const char *start = ahead.at;
		bool is_column = starts_factor(c) && lexer_peek_call(&ahead) == 0;
		const char *name;

		lexer_spend(&ahead, 1 + columns->count + (c == '"' ? (int64) strlen(start) : 0));
		depth += c == '(';
		if (c != '"')
			lexer_skip(&ahead);
		if (!is_column)
			continue;
		name = c == '"' ? read_quoted(&ahead, term) : pnstrdup(start, ahead.at - start);
		if (columns->count == MAX_INSTRUCTIONS)
			report_bad_term(term, "It reads too many columns.");
		if (columns_search(columns, name, true) < 0)
			columns->items[columns->count++] = (Column){.name = name, .kind = KIND_NUMBER};
	}
	return columns;
}

static Variable
read_call(Lexer *lexer, const char *term)
{
	Lexer ahead = *lexer;
	Variable variable;

	if (lexer_accept_call(&ahead, "s") || lexer_accept_call(&ahead, "ns") ||
		lexer_accept_call(&ahead, "poly"))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot import the term \"%s\"", term),
				errdetail("Its basis depends on the training rows."),
				errhint("Use powers such as I(x^2), or compute the basis as columns."));
	lexer->columns = columns_of_call(*lexer, term);
	variable = mention_parse(lexer).variable;
	variable.function = NULL;
	return variable;
}

static TermFactor
read_factor(Lexer *lexer, const char *term)
{
	TermFactor factor = {.variable.kind = KIND_NUMBER};
	Variable *variable = &factor.variable;
	double number;

	if (lexer_peek_call(lexer) > 0 && lexer->at[lexer_peek_call(lexer)] == '(')
		*variable = read_call(lexer, term);
	else if (lexer_peek(lexer) == '"')
		variable->name = read_quoted(lexer, term);
	else
		variable->name = read_trimmed(lexer, (int) strcspn(lexer->at, ":=["));
	if (variable->name[0] == '\0')
		report_bad_term(term, "Write it as in \"age\", \"sex=Male\" or \"sex=Male:age\".");

	if (lexer_accept(lexer, '='))
	{
		factor.level = read_level(lexer, term);
		variable->categorical = true;
		if (!variable->expression)
			variable->kind = KIND_TEXT;
	}
	else if (variable->categorical)
		report_bad_term(term, "Put \"=\" between a category and its level, as in \"sex=Male\".");
	else if (!variable->expression && lexer_accept(lexer, '['))
	{
		if (!lexer_accept_number(lexer, &number) || !lexer_accept(lexer, ']') || number < 1 ||
			number > MAX_TERMS_LIMIT || number != rint(number))
			report_bad_term(term, "Write an element as in \"x[1]\", counting from 1.");
		factor.element = (int) number - 1;
		variable->kind = KIND_ARRAY;
	}
	return factor;
}

/* Parse a term's name, into the current memory context.  Anything invalid is an error. */
TermName
term_name_parse(const char *name)
{
	Lexer lexer = {.at = name};
	Lexer ahead = lexer;
	TermFactor factors[MAX_ORDER];
	TermName term = {0};

	/* The parentheses are R's.  Without them it is what statsmodels writes. */
	if ((lexer_accept(&ahead, '(')
			 ? lexer_accept_word(&ahead, "Intercept") && lexer_accept(&ahead, ')')
			 : lexer_accept_sign(&ahead, "Intercept")) &&
		lexer_peek(&ahead) == '\0')
		return term;

	ahead = lexer;
	term.is_offset = lexer_accept_call(&lexer, "offset");
	if (term.is_offset)
	{
		lexer.columns = columns_of_call(ahead, name);
		factors[term.order++] = (TermFactor){.variable = mention_parse_argument(&lexer).variable};
		lexer_expect_close(&lexer);
		if (factors[0].variable.categorical)
			report_bad_term(name, "An offset must be a number.");
	}
	else
	{
		do
		{
			if (term.order == MAX_ORDER)
				report_bad_term(name, psprintf("A term can have at most %d factors.", MAX_ORDER));
			factors[term.order++] = read_factor(&lexer, name);
		} while (lexer_accept(&lexer, ':'));
	}
	if (lexer_peek(&lexer) != '\0')
		report_bad_term(
			name, "Put \"=\" before a level, and \":\" between the factors of an interaction.");
	term.factors =
		memcpy(palloc(term.order * sizeof(TermFactor)), factors, term.order * sizeof(TermFactor));
	return term;
}
