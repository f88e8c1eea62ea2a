/*
 * reader.h
 *	  A row, some arguments or a JSON object, as the values of a formula's variables.
 *
 * Training and scoring both read through here, so they cannot disagree about a value.
 */
#ifndef PGFIT_READER_H
#define PGFIT_READER_H

#include "utils/array.h"
#include "utils/jsonb.h"

#include "base/prefetch.h"
#include "base/settings.h"
#include "input/columns.h"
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
	const Variable *variables;
	int nvariables;
	int nread;	/* so many leading variables are read from a row; at first, all */
	int weight; /* the variable that is the row's weight; at first -1, for none */
	const TextRules *rules;

	/*
	 * If the caller sets weight_is_optional, the weight, which must then lie beyond
	 * nread, is read from the inputs that have its column.  has_weight says if the last did.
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
		memset(reader->missing, 0, reader->nvariables * sizeof(bool));
	reader->nmissing = 0;
}

/* A number as an array of one. */
static inline Elements
reader_elements(const Reader *reader, int variable)
{
	if (reader->variables[variable].kind == KIND_ARRAY)
		return reader->arrays[variable];
	return (Elements){&reader->numbers[variable], 1};
}

extern Reader *reader_create(const Variable *variables, int nvariables, const TextRules *rules);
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

#endif
