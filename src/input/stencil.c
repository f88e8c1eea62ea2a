/*
 * stencil.c
 *	  Copying the numbers of tuples that are laid out just like one that has been read.
 *
 * In a table of numbers nearly every tuple has its columns at the same offsets.  So the tuple that
 * a reader has just walked can serve as a stencil for the rest of its page, and the columns can be
 * copied for all those tuples in turn.  That saves a fifth of the time of a fit on narrow rows.
 */
#include "postgres.h"

#include "input/stencil.h"

/* From this many values on, the C library's wider vectors repay a call of memcpy(). */
#define LONG_RUN 8

/* The bytes of a tuple's data that decide its offsets: the padding and header of its one array. */
typedef struct Signature
{
	int start;
	int end; /* where the array's elements begin; equal to "start" if there is no array */
} Signature;

static inline const char *
data_of(HeapTupleHeader tuple)
{
	return (const char *) tuple + tuple->t_hoff;
}

/* Can a bound column's values be copied without decoding them? */
static inline bool
is_copyable(const TupleLayout *layout, const Binding *binding)
{
	return layout->columns[binding->position].length > 0 && binding->shortcut != SHORTCUT_NONE;
}

/*
 * Find the signature of the tuple that the reader has just read.  Returns false if it cannot be a
 * stencil, because a value needs decoding, or a column's length can vary unseen.
 */
static bool
find_signature(const Reader *reader, HeapTupleHeader tuple, Signature *signature)
{
	const TupleLayout *layout = reader->layout;
	int first_unchecked = layout->nplaced;

	if (!tuple_is_complete(layout, tuple))
		return false;
	for (int i = 0; reader->operands && i < reader->operands->nread; i++)
	{
		if (!is_copyable(layout, &reader->operands->bindings[i]))
			return false;
	}
	*signature = (Signature){layout->placed_bytes, layout->placed_bytes};
	for (int v = 0; v < reader->nread; v += reader->bindings[v].run)
	{
		const Binding *binding = &reader->bindings[v];
		const char *at = data_of(tuple) + layout->columns[binding->position].offset;

		if (binding->shortcut == SHORTCUT_FLOAT8_ARRAY && binding->position == first_unchecked &&
			(VARATT_IS_SHORT(at) ? !VARATT_IS_EXTERNAL(at) : !VARATT_IS_COMPRESSED(at)))
		{
			signature->end = (int) (at - data_of(tuple)) + (int) VARSIZE_ANY(at) -
							 reader->arrays[v].count * (int) sizeof(double);
			first_unchecked++;
		}
		else if (!is_copyable(layout, binding))
			return false;

		/* A computed class must be checked for a fraction, unless it is a comparison. */
		if (reader->variables[v].expression && reader->variables[v].categorical &&
			reader->variables[v].kind != KIND_BOOLEAN)
			return false;
	}
	for (int i = first_unchecked; i < layout->ncolumns; i++)
	{
		if (layout->columns[i].length < 0)
			return false;
	}
	return true;
}

/*
 * Does a tuple have the same offsets as the stencil?  The signature is compared in order, a word at
 * a time, so a shorter tuple is told apart by its length word before anything beyond its end is
 * read.
 */
static inline bool
is_alike(const TupleLayout *layout, Signature signature, const char *stencil, HeapTupleHeader tuple)
{
	if (!tuple_is_complete(layout, tuple))
		return false;
	for (int next = signature.start; next < signature.end; next += sizeof(uint64))
	{
		int at = Min(next, signature.end - (int) sizeof(uint64));

		if (memcmp(stencil + at, data_of(tuple) + at, sizeof(uint64)) != 0)
			return false;
	}
	return true;
}

/* Copy "length" values of a C type from the same offset in each tuple, as doubles. */
#define COPY_VALUES(type) \
	for (int row = 0; row < count; row++, to += stride) \
	{ \
		const char *from = data_of(tuples[row]) + offset; \
\
		for (int i = 0; i < length; i++) \
		{ \
			type value; \
\
			memcpy(&value, from + i * sizeof(type), sizeof(type)); \
			to[i] = (double) value; \
		} \
	}

static void
copy_values(Shortcut shortcut, HeapTupleHeader *tuples, int count, int offset, int length,
			double *restrict to, int stride)
{
	if (shortcut == SHORTCUT_BOOLEAN_CATEGORY)
		COPY_VALUES(bool)
	else if (shortcut == SHORTCUT_INT4 || shortcut == SHORTCUT_INT4_CATEGORY)
		COPY_VALUES(int32)
	else if (length < LONG_RUN)
		COPY_VALUES(float8)
	else
	{
		for (int row = 0; row < count; row++, to += stride)
			memcpy(to, data_of(tuples[row]) + offset, length * sizeof(double));
	}
}

/*
 * Compute a variable for each tuple.  Its columns start at reader->operands' "first_operand".
 * Returns false if some row may have no value, which is left for the reader to report.
 */
static bool
compute_values(const Reader *reader, const Expression *expression, int first_operand,
			   HeapTupleHeader *tuples, int count, double *to, int stride)
{
	const Binding *operands = reader->operands->bindings + first_operand;
	double *values = palloc((Size) expression->noperands * count * sizeof(double));
	bool computed;

	for (int i = 0; i < expression->noperands; i++)
		copy_values(operands[i].shortcut, tuples, count,
					reader->layout->columns[operands[i].position].offset, 1,
					values + (Size) i * count, 1);
	computed = expression_numbers(expression, values, count, to, stride);
	pfree(values);
	return computed;
}

/*
 * The reader has just read tuples[0], and found nothing missing.  Copy up to "count" of the tuples
 * that follow it, for as long as they are laid out alike, and return how many.
 *
 * Each becomes a record of 1 + width doubles: first the reader's last variable, and then the others
 * in order.  Those must have "width" values in all.  The values are not checked.
 */
int
stencil_copy(const Reader *reader, HeapTupleHeader *tuples, int count, double *records, int width)
{
	const char *stencil = data_of(tuples[0]);
	int last = reader->nread - 1;
	Signature signature;
	int nalike = 0;
	int field = 1;
	int operand = 0;

	if (!find_signature(reader, *tuples++, &signature))
		return 0;
	count = Min(count, MAX_ROWS_AT_ONCE);
	while (nalike < count && is_alike(reader->layout, signature, stencil, tuples[nalike]))
		nalike++;

	for (int v = 0, run; v <= last; v += run)
	{
		const Binding *binding = &reader->bindings[v];
		bool is_array = binding->shortcut == SHORTCUT_FLOAT8_ARRAY;
		const Expression *expression = reader->variables[v].expression;
		double *to = records + (v == last ? 0 : field);
		int length;

		run = v == last ? 1 : Min(binding->run, last - v);
		length = is_array ? reader->arrays[v].count : run;
		field += length;
		if (!expression)
			copy_values(binding->shortcut, tuples, nalike,
						is_array ? signature.end
								 : reader->layout->columns[binding->position].offset,
						length, to, 1 + width);
		else if (compute_values(reader, expression, operand, tuples, nalike, to, 1 + width))
			operand += expression->noperands;
		else
			return 0;
	}
	Assert(field == width + 2);
	return nalike;
}
