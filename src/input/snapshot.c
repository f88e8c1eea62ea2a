/*
 * snapshot.c
 *	  The values that a reader holds, as bytes that refer to nothing else.
 *
 * A snapshot is the reader's numbers and its flags for missing values, and then each array and
 * category with the elements or the text that it points to.  Every part is padded to whole words.
 * Snapshots are not portable: only the process that took one, or its leader, may restore it.
 */
#include "postgres.h"

#include "input/snapshot.h"

static inline void
put(StringInfo snapshot, const void *data, Size size)
{
	int padded = (int) TYPEALIGN(sizeof(double), size);

	if (size == 0)
		return;
	enlargeStringInfo(snapshot, padded);
	memset(snapshot->data + snapshot->len + padded - sizeof(double), 0, sizeof(double));
	memcpy(snapshot->data + snapshot->len, data, size);
	snapshot->len += padded;
}

/* Return the next part of a snapshot, which has this size, and move past it. */
static inline const void *
get(const char **next, Size size)
{
	const char *data = *next;

	*next += TYPEALIGN(sizeof(double), size);
	return data;
}

/* Append the row that the reader holds, which is never empty, to a whole number of words. */
void
snapshot_take(StringInfo snapshot, const Reader *reader)
{
	put(snapshot, reader->numbers, reader->nvariables * sizeof(double));
	put(snapshot, reader->missing, reader->nvariables * sizeof(bool));
	for (int v = 0; v < reader->nvariables; v++)
	{
		const Elements *array = &reader->arrays[v];
		const Category *category = &reader->categories[v];

		if (reader->variables[v].kind == KIND_ARRAY)
		{
			int64 count = array->values ? array->count : -1;

			put(snapshot, &count, sizeof(count));
			if (array->values)
				put(snapshot, array->values, array->count * sizeof(double));
		}
		else if (reader->variables[v].categorical && !reader->missing[v])
		{
			put(snapshot, category, sizeof(Category));
			if (category->form == CATEGORY_TEXT)
				put(snapshot, category->text, category->length);
		}
	}
}

/*
 * Put a snapshot's row in a reader of the same variables, after reader_begin().  The snapshot must
 * be aligned for a double, and the reader's arrays and texts will point into it.  Returns its end.
 */
const void *
snapshot_restore(const void *snapshot, Reader *reader)
{
	const char *next = snapshot;
	const double *numbers = get(&next, reader->nvariables * sizeof(double));
	const bool *missing = get(&next, reader->nvariables * sizeof(bool));

	for (int v = 0; v < reader->nvariables; v++)
	{
		Category *category = &reader->categories[v];

		reader->numbers[v] = numbers[v];
		if (unlikely(missing[v]))
			reader_set_missing(reader, v);
		if (reader->variables[v].kind == KIND_ARRAY)
		{
			int64 count = *(const int64 *) get(&next, sizeof(count));

			if (count >= 0)
				reader->arrays[v] = (Elements){get(&next, count * sizeof(double)), (int) count};
		}
		else if (reader->variables[v].categorical && !missing[v])
		{
			*category = *(const Category *) get(&next, sizeof(Category));
			if (category->form == CATEGORY_TEXT)
				category->text = get(&next, category->length);
		}
	}
	return next;
}
