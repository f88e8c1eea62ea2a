/*
 * reader.h
 *	  A row, some arguments or a JSON object, as the values of a formula's variables.
 *
 * Training and scoring both read through here, so they cannot disagree about a value.
 */
#ifndef PGFIT_READER_H
#define PGFIT_READER_H

#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/jsonb.h"

#include "base/settings.h"
#include "input/columns.h"
#include "input/expression.h"
#include "input/tuple.h"

/*
 * The range of a weight that is not 0.  Within it, a weight times the square of any accepted value
 * stays far from float8's overflow and underflow.
 */
#define LARGEST_WEIGHT 1e30
#define SMALLEST_WEIGHT 1e-30

/* The elements of an array, as doubles. */
typedef struct Elements
{
	const double *values; /* NaN for a NULL element; NULL for a NULL array */
	int count;
} Elements;

/* The elements of a set, in any order and perhaps repeated.  NULLs are left out. */
typedef struct SetElements
{
	const Category *items;
	int count;
} SetElements;

/* The commonest pairs of a column's type and a variable's kind, which have fast paths. */
typedef enum Shortcut
{
	SHORTCUT_NONE,
	SHORTCUT_FLOAT8,
	SHORTCUT_INT4,
	SHORTCUT_NUMERIC,
	SHORTCUT_TEXT,
	SHORTCUT_INT4_CATEGORY,
	SHORTCUT_BOOLEAN_CATEGORY,
	SHORTCUT_FLOAT8_ARRAY,
	SHORTCUT_COMPUTED /* there is nothing to read; the position is that of its first operand */
} Shortcut;

/* The column from which a variable is read.  The first four fields are those of its Column. */
typedef struct Binding
{
	int position;
	Oid read_as;
	ValueKind kind;
	Variant variant;
	Shortcut shortcut;

	/*
	 * The number of variables, from this one on, that are adjacent columns with the same shortcut,
	 * if that is for a number or for text.  It is at least 1.
	 */
	int run;

	/* An array with a one-byte header is not aligned, so its elements are copied to this buffer. */
	double *aligned;

	/* For a set that is read from an array.  "read_as" is then the type of its elements. */
	int16 element_length;
	bool element_by_value;
	char element_alignment;
} Binding;

typedef struct Reader
{
	const Variable *variables;
	int nvariables;
	int nread;	/* how many leading variables to read from a row; see reader_limit() */
	int weight; /* the variable that is the row's weight; initially -1, for none */
	const TextRules *rules;

	/*
	 * If the caller sets weight_is_optional, the weight is read only from inputs that have its
	 * column, and has_weight says whether the last input did.  The weight must then not be among
	 * the first "nread" variables.
	 */
	bool weight_is_optional;
	bool has_weight;

	/* A JSON object may lack the keys of this many leading variables, which are then missing. */
	int noptional;

	/*
	 * The values last read, indexed by variable.  They may point into the input or into the current
	 * memory context.  A missing number is NaN.  A category whose text means a missing value, such
	 * as a blank, is not marked as missing until dictionary_look_up() sees it.
	 */
	double *numbers;
	Elements *arrays;
	Category *categories;
	SetElements *sets;
	bool *missing;
	int nmissing; /* 0 if none is missing; an array may be counted more than once */

	/*
	 * If any variable is computed, this reads its operands, and those of the others in turn.  It
	 * reads each row after this reader has, and shares its layout.  Otherwise it is NULL.
	 */
	struct Reader *operands;
	StringInfoData *combinations; /* by variable: the text of each that is a combination */

	Binding *bindings;
	MemoryContext context;

	TupleLayout *layout; /* of the rows to which the bindings refer, if any */
} Reader;

/* Start on a new row, with no variable marked as missing. */
static inline void
reader_begin(Reader *reader)
{
	if (unlikely(reader->nmissing > 0))
		memset(reader->missing, 0, reader->nvariables * sizeof(bool));
	reader->nmissing = 0;
}

/* Return the values just read for a variable.  A single number is an array of one element. */
static inline Elements
reader_elements(const Reader *reader, int variable)
{
	if (reader->variables[variable].kind == KIND_ARRAY)
		return reader->arrays[variable];
	return (Elements){&reader->numbers[variable], 1};
}

static inline bool
weight_is_valid(double weight)
{
	return weight == 0 || (weight >= SMALLEST_WEIGHT && weight <= LARGEST_WEIGHT);
}

extern Reader *reader_create(const Variable *variables, int nvariables, const TextRules *rules);
extern void reader_limit(Reader *reader, int nread);

extern void reader_set_missing(Reader *reader, int variable);
extern void reader_convert_datum(Reader *reader, int variable, Datum datum, bool isnull);
extern void reader_read_text(Reader *reader, int variable, const char *text, int length);
extern void reader_read_tuple(Reader *reader, HeapTupleHeader row);
extern void reader_read_row(Reader *reader, HeapTupleHeader row);
extern void reader_read_operands(Reader *reader, const Datum *values, const bool *nulls);
extern void reader_compute_variable(Reader *reader, int variable, int first);
extern void reader_compute(Reader *reader);
extern double reader_weight(const Reader *reader);
extern void reader_check_range(const Reader *reader, double limit);
extern NORETURN void report_missing(const Reader *reader, int variable);

/* In reader_bind.c. */
extern void reader_bind(Reader *reader, int variable, const Column *column);
extern void reader_bind_all(Reader *reader, const Column *columns);
extern void reader_expect_tuples(Reader *reader, Oid type, int32 typmod);
extern bool kind_is_acceptable(ValueKind offered, ValueKind wanted);
extern void reader_bind_row(Reader *reader, Oid type, int32 typmod);

/* In reader_json.c. */
extern void reader_read_json(Reader *reader, int variable, const JsonbValue *value);
extern void reader_read_object(Reader *reader, Jsonb *object);
extern NORETURN void report_wrong_json(const Variable *variable, const JsonbValue *value);

/* In reader_sets.c. */
extern void reader_bind_set(Reader *reader, int variable, const Column *column);
extern void reader_read_set(Reader *reader, int variable, Datum datum);
extern void reader_read_json_set(Reader *reader, int variable, const JsonbValue *value);

/*
 * Read a float8[] without detoasting it.  Returns false, having read nothing, if the array is
 * compressed or out of line, has NULLs, is too long, or does not have exactly one dimension.
 */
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
	reader->arrays[variable] = (Elements){(const double *) data, (int) (bytes / sizeof(double))};
	return true;
}

/* Read a variable from a datum of the type that reader_bind() was given for it. */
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

/*
 * Read all the variables from arrays that are indexed by the positions of the columns to which they
 * are bound.  Call reader_begin() first.
 */
static inline void
reader_read_datums(Reader *reader, const Datum *values, const bool *nulls)
{
	for (int v = 0; v < reader->nread; v++)
		reader_read_datum(reader, v, values[reader->bindings[v].position],
						  nulls[reader->bindings[v].position]);
	if (unlikely(reader->operands))
		reader_read_operands(reader, values, nulls);
}

#endif
