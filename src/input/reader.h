/*
 * reader.h
 *	  A row, some arguments or a JSON object, as the values of a formula's variables.
 *
 * Training and scoring both read through here, so they cannot disagree about a value.
 */
#ifndef PGFIT_READER_H
#define PGFIT_READER_H

#include "utils/array.h"

#include "formula/formula.h"
#include "input/tuple.h"
#include "base/prefetch.h"
#include "base/settings.h"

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
	SHORTCUT_NUMERIC,
	SHORTCUT_TEXT,
	SHORTCUT_INT4_CATEGORY,
	SHORTCUT_BOOLEAN_CATEGORY,
	SHORTCUT_FLOAT8_ARRAY
} Shortcut;

/* Where in the input a variable is. */
typedef struct Binding
{
	int position;
	Oid read_as;
	ValueKind kind;
	Shortcut shortcut;

	/* So many variables from this one on are adjacent columns of one fixed-width type. */
	int run;

	/* An array with a one-byte header is not aligned, so its elements are copied here. */
	double *aligned;
} Binding;

typedef struct Reader
{
	const Formula *formula;
	const TextRules *rules;
	int nvariables; /* to read from a row; the caller may lower it */

	/*
	 * If the caller sets weight_is_optional, the formula's weight, which must then lie beyond
	 * nvariables, is read from the inputs that have its column.  has_weight says if the last did.
	 */
	bool weight_is_optional;
	bool has_weight;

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
extern void reader_convert_datum(Reader *reader, int variable, Datum datum, bool isnull);
extern void reader_read_text(Reader *reader, int variable, const char *text, int length);
extern void reader_read_row(Reader *reader, HeapTupleHeader row);
extern void reader_read_json(Reader *reader, int variable, const JsonbValue *value);
extern void reader_read_object(Reader *reader, Jsonb *object);

extern double reader_weight(const Reader *reader);
extern void reader_check_range(const Reader *reader, double limit);
extern NORETURN void report_missing(const Reader *reader, int variable);
extern NORETURN void report_array_length(const Variable *variable, int count, int expected);
extern int reader_first_missing(const Reader *reader, int from);

extern int reader_effect_values(const Reader *reader, const Effect *effect, double *values);
extern const double *reader_multiply_numbers(const Reader *reader, double *buffer);

/* Read a float8[] in place, unless it is toasted, has NULLs, or is not one row of elements. */
static inline bool
reader_read_plain_array(Reader *reader, int variable, const char *array)
{
	bool is_short = VARATT_IS_SHORT(array);
	int32 shape[3]; /* ndim, dataoffset and elemtype */
	Size bytes;
	const char *data;

	if (is_short ? VARATT_IS_EXTERNAL(array) : VARATT_IS_COMPRESSED(array))
		return false;
	memcpy(shape, VARDATA_ANY(array), sizeof(shape));
	bytes = VARSIZE_ANY_EXHDR(array) - (ARR_OVERHEAD_NONULLS(1) - VARHDRSZ);
	if (shape[0] != 1 || shape[1] != 0 || bytes > MAX_TERMS_LIMIT * sizeof(double))
		return false;

	data = VARDATA_ANY(array) + (ARR_OVERHEAD_NONULLS(1) - VARHDRSZ);
	if (is_short)
		data = memcpy(reader->bindings[variable].aligned, data, bytes);
	else
		prefetch_rows_below(data, bytes);
	reader->arrays[variable] = (Elements){(const double *) data, (int) (bytes / sizeof(double))};
	return true;
}

/* Read one bound variable. */
static pg_attribute_always_inline void
reader_read_datum(Reader *reader, int variable, Datum datum, bool isnull)
{
	Shortcut shortcut = isnull ? SHORTCUT_NONE : reader->bindings[variable].shortcut;

	if (shortcut == SHORTCUT_FLOAT8)
		reader->numbers[variable] = DatumGetFloat8(datum);
	else if (shortcut == SHORTCUT_BOOLEAN_CATEGORY)
		reader->categories[variable] = category_of_integer(DatumGetBool(datum));
	else if (shortcut == SHORTCUT_INT4_CATEGORY)
		reader->categories[variable] = category_of_integer(DatumGetInt32(datum));
	else if (shortcut != SHORTCUT_FLOAT8_ARRAY ||
			 !reader_read_plain_array(reader, variable, DatumGetPointer(datum)))
		reader_convert_datum(reader, variable, datum, isnull);
}

/* The values of all the effects that have no categories, in the buffer if need be. */
static inline const double *
reader_numbers(const Reader *reader, double *buffer)
{
	if (reader->formula->numbers_are_scalars)
		return reader->numbers;
	if (reader->formula->numbers_are_array)
		return reader->arrays[0].values;
	return reader_multiply_numbers(reader, buffer);
}

#endif
