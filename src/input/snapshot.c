/*
 * snapshot.c
 *	  The values that a reader holds, as bytes that refer to nothing else.
 *
 * A snapshot is the reader's numbers and its flags for missing values, and then each array, set and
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

/*
 * Write a set as its number of elements, their size in bytes, and then the elements.  A text is
 * written as its length and its bytes.  Any other element is written as its CategoryForm, negated,
 * and its value.
 */
static void
put_set(StringInfo snapshot, SetElements set)
{
	int64 sizes[2] = {set.count, 0};
	char *next;

	for (int i = 0; i < set.count; i++)
		sizes[1] += sizeof(int) + (set.items[i].form == CATEGORY_TEXT ? (Size) set.items[i].length
																	  : sizeof(int64));
	put(snapshot, sizes, sizeof(sizes));
	enlargeStringInfo(snapshot, (int) Min(TYPEALIGN(sizeof(double), sizes[1]), PG_INT32_MAX));
	next = snapshot->data + snapshot->len;
	for (const Category *item = set.items; item < set.items + set.count; item++)
	{
		bool is_text = item->form == CATEGORY_TEXT;
		int head = is_text ? item->length : -(int) item->form;

		memcpy(next, &head, sizeof(head));
		next += sizeof(head);
		if (is_text)
			memcpy(next, item->text, item->length);
		else
			memcpy(next, &item->integer, sizeof(int64));
		next += is_text ? (Size) item->length : sizeof(int64);
	}
	memset(next, 0, TYPEALIGN(sizeof(double), sizes[1]) - sizes[1]);
	snapshot->len += (int) TYPEALIGN(sizeof(double), sizes[1]);
}

/* Read what put_set() wrote into "items" or, if that is NULL, into the current memory context. */
static SetElements
get_set(const char **snapshot, Category *items)
{
	const int64 *sizes = get(snapshot, 2 * sizeof(int64));
	const char *next = get(snapshot, sizes[1]);

	StaticAssertStmt(CATEGORY_TEXT == 0, "only the other forms can be negated");
	if (!items)
		items = palloc(sizes[0] * sizeof(Category));
	for (int i = 0; i < sizes[0]; i++)
	{
		int head;

		memcpy(&head, next, sizeof(head));
		next += sizeof(head);
		items[i] = head >= 0 ? category_of_text(next, head) : (Category){.form = -head};
		if (head < 0)
			memcpy(&items[i].integer, next, sizeof(int64));
		next += head >= 0 ? (Size) head : sizeof(int64);
	}
	return (SetElements){items, (int) sizes[0]};
}

/*
 * Append a snapshot of the reader's row.  The buffer's length must be a whole number of words, and
 * it stays one.  A snapshot is never empty.
 */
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
		else if (reader->variables[v].set)
			put_set(snapshot, reader->sets[v]);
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
 * be aligned for a double, and the reader's arrays and texts will point into it.  The lists of sets
 * are in the current memory context.  Returns its end.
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
		else if (reader->variables[v].set)
			reader->sets[v] = get_set(&next, NULL);
		else if (reader->variables[v].categorical && !missing[v])
		{
			*category = *(const Category *) get(&next, sizeof(Category));
			if (category->form == CATEGORY_TEXT)
				category->text = get(&next, category->length);
		}
	}
	return next;
}

/* Do as snapshot_take() does, for all the rows of a sheet.  Their number is not written. */
void
snapshot_take_sheet(StringInfo snapshot, const Sheet *sheet)
{
	for (int v = 0; v < sheet->nvariables; v++)
	{
		if (sheet->columns[v].numbers)
			put(snapshot, sheet->columns[v].numbers, sheet->count * sizeof(double));
		else
			put_set(snapshot, (SetElements){sheet->columns[v].categories, sheet->count});
	}
}

/* Do as snapshot_restore() does, into a sheet of the same number of rows. */
const void *
snapshot_restore_sheet(const void *snapshot, Sheet *sheet)
{
	const char *next = snapshot;
	Size bytes = sheet->count * sizeof(double);

	for (int v = 0; v < sheet->nvariables; v++)
	{
		if (sheet->columns[v].numbers)
			memcpy(sheet->columns[v].numbers, get(&next, bytes), bytes);
		else
			get_set(&next, sheet->columns[v].categories);
	}
	return next;
}
