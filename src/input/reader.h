/*
 * reader.h
 *	  A row, some arguments or a JSON object, as the values of a formula's variables.
 *
 * Training and scoring both read through here, so they cannot disagree about a value.
 */
#ifndef PGFIT_READER_H
#define PGFIT_READER_H

#include "input/formula.h"
#include "input/tuple.h"

typedef struct Elements
{
	const double *values; /* NaN for a NULL element; NULL for a NULL array */
	int count;
} Elements;

/* The commonest pairs of a column's type and a variable's kind, which need no conversion. */
typedef enum Shortcut
{
	SHORTCUT_NONE,
	SHORTCUT_FLOAT8,
	SHORTCUT_INT4,
	SHORTCUT_TEXT
} Shortcut;

/* Where in the input a variable is. */
typedef struct Binding
{
	int position;
	Oid read_as;
	ValueKind kind;
	Shortcut shortcut;
} Binding;

typedef struct Reader
{
	const Formula *formula;
	const TextRules *rules;
	int nvariables; /* to read from a row; the caller may lower it */

	/*
	 * The last values read, by variable; they may point into the input or the current memory
	 * context.  A missing number is NaN.  Text that only looks like a category but means a missing
	 * value is not noticed here: see dictionary_look_up().
	 */
	double *numbers;
	Elements *arrays;
	Category *categories;
	bool *missing;
	int nmissing;

	Binding *bindings;
	MemoryContext context;

	TupleLayout *layout; /* of the rows to which the bindings refer, if any */
} Reader;

/* Start on a new row. */
static inline void
reader_begin(Reader *reader)
{
	if (unlikely(reader->nmissing > 0))
		memset(reader->missing, 0, reader->formula->nvariables * sizeof(bool));
	reader->nmissing = 0;
}

/* A number as an array of one. */
static inline Elements
reader_elements(const Reader *reader, int variable)
{
	if (reader->formula->variables[variable].kind == KIND_ARRAY)
		return reader->arrays[variable];
	return (Elements){&reader->numbers[variable], 1};
}

static inline double
reader_offset(const Reader *reader)
{
	double sum = 0;

	for (int v = reader->formula->npredictors; v < reader->formula->ninputs; v++)
		sum += reader->numbers[v];
	return sum;
}

extern Reader *reader_create(const Formula *formula, const TextRules *rules);
extern void reader_bind(Reader *reader, int variable, const Column *column);

extern void reader_set_missing(Reader *reader, int variable);
extern void reader_read_datum(Reader *reader, int variable, Datum datum, bool isnull);
extern void reader_read_text(Reader *reader, int variable, const char *text, int length);
extern void reader_read_row(Reader *reader, HeapTupleHeader row);
extern void reader_read_json(Reader *reader, int variable, const JsonbValue *value);
extern void reader_read_object(Reader *reader, Jsonb *object);

extern void reader_check_range(const Reader *reader, double limit);
extern NORETURN void report_out_of_range(const char *name, double value);
extern NORETURN void report_missing(const Reader *reader, int variable);
extern NORETURN void report_array_length(const Variable *variable, int count, int expected);
extern int reader_first_missing(const Reader *reader, int from);

extern int reader_effect_values(const Reader *reader, const Effect *effect, double *values);
extern const double *reader_numbers(const Reader *reader, double *buffer);

#endif
