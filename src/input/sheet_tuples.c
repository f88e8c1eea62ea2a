/*
 * sheet_tuples.c
 *	  Reading a page's tuples into a sheet, a column at a time.
 *
 * The values are those that reader_read_tuple() would give.  Only the commonest types have loops of
 * their own here.  Any other value passes through the reader.
 */
#include "postgres.h"

#include "input/sheet.h"

/* Where the values of some tuples lie: by column, and then by row.  Unread columns have NULL. */
typedef struct Places
{
	const TupleLayout *layout;
	const char ***of_column;
	int count;
} Places;

static void
want_columns(Places *places, const Reader *reader)
{
	for (int v = 0; v < reader->nvariables; v++)
	{
		int position = reader->bindings[v].position;

		if (!places->of_column[position])
			places->of_column[position] = palloc(places->count * sizeof(char *));
	}
}

/* Remove the rows that have a NULL in some column that is read, and mark them in "has_null". */
static void
remove_nulls(Places *places, bool *has_null)
{
	int total = places->count;

	for (int c = 0; c < places->layout->ncolumns; c++)
	{
		for (int row = 0; places->of_column[c] && row < total; row++)
			has_null[row] |= !places->of_column[c][row];
	}
	for (int c = 0; c < places->layout->ncolumns; c++)
	{
		const char **column = places->of_column[c];

		if (!column)
			continue;
		places->count = 0;
		for (int row = 0; row < total; row++)
		{
			column[places->count] = column[row];
			places->count += !has_null[row];
		}
	}
}

/* Copy the reader's value of one variable to a row of its column. */
static inline void
take_value(const Reader *reader, int v, SheetColumn column, int row)
{
	if (column.numbers)
		column.numbers[row] = reader->numbers[v];
	else
		column.categories[row] = reader->categories[v];
}

static void
read_column(Reader *reader, int v, const Places *places, SheetColumn column)
{
	Shortcut shortcut = reader->bindings[v].shortcut;
	const TupleColumn *type = &places->layout->columns[reader->bindings[v].position];
	const char *const *at = places->of_column[reader->bindings[v].position];
	int count = places->count;
	int row = 0;

	for (; shortcut == SHORTCUT_FLOAT8 && row < count; row++)
		column.numbers[row] = *(const float8 *) at[row];
	for (; shortcut == SHORTCUT_INT4 && row < count; row++)
		column.numbers[row] = *(const int32 *) at[row];
	for (; shortcut == SHORTCUT_NUMERIC && row < count; row++)
		column.numbers[row] = numeric_to_double(PointerGetDatum(at[row]));
	for (; shortcut == SHORTCUT_INT4_CATEGORY && row < count; row++)
		column.categories[row] = category_of_integer(*(const int32 *) at[row]);
	for (; shortcut == SHORTCUT_TEXT && row < count && text_is_short(at[row]); row++)
		column.categories[row] = category_of_short_text(at[row]);
	for (; row < count; row++)
	{
		reader_read_datum(reader, v, fetch_att(at[row], type->by_value, type->length), false);
		take_value(reader, v, column, row);
	}
}

/* Read the variables that are not computed. */
static Sheet *
read_columns(Reader *reader, const Places *places)
{
	Sheet *sheet = sheet_create(reader, places->count);

	reader_begin(reader);
	for (int v = 0; v < reader->nvariables; v++)
	{
		if (!reader->variables[v].expression)
			read_column(reader, v, places, sheet->columns[v]);
	}
	return sheet;
}

static bool
repeats_row_before(const SheetColumn *columns, int ncolumns, int row)
{
	bool repeats = row > 0;

	for (int i = 0; i < ncolumns && repeats; i++)
		repeats = columns[i].categories &&
				  categories_equal(&columns[i].categories[row], &columns[i].categories[row - 1]);
	return repeats;
}

/* Compute a category, whose operands start at "first". */
static void
compute_categories(Reader *reader, int v, const Sheet *operands, int first, Category *categories)
{
	const Variable *variable = &reader->variables[v];

	for (int row = 0; row < operands->count; row++)
	{
		if (repeats_row_before(operands->columns + first, variable->expression->noperands, row))
		{
			categories[row] = categories[row - 1];
			continue;
		}
		sheet_read_row(operands, row, reader->operands);
		reader_compute_variable(reader, v, first);
		if (reader->missing[v])
			return;
		categories[row] = reader->categories[v];

		/* The reader spells each row's combination in the same buffer. */
		if (variable_is_combination(variable))
			categories[row].text = pnstrdup(categories[row].text, categories[row].length);
	}
}

/* Fill in the sheet's computed variables.  Returns false if some row may have no value for one. */
static bool
compute_columns(Reader *reader, const Places *places, Sheet *sheet)
{
	const Sheet *operands = read_columns(reader->operands, places);

	if (reader->operands->nmissing > 0)
		return false;
	for (int v = 0, first = 0; first < operands->nvariables; v++)
	{
		const Expression *expression = reader->variables[v].expression;

		if (!expression)
			continue;
		if (sheet->columns[v].categories)
			compute_categories(reader, v, operands, first, sheet->columns[v].categories);
		else if (!expression_numbers(expression, operands->columns[first].numbers, sheet->count,
									 sheet->columns[v].numbers, 1))
			return false;
		first += expression->noperands;
	}
	return true;
}

/*
 * Return a sheet, in the current memory context, of up to MAX_ROWS_AT_ONCE tuples of the type that
 * the reader expects.  Its texts may point into the tuples.  Those that have a NULL in a column
 * that is read are left out, and marked in "has_null", which must start as all false.
 *
 * Returns NULL if a value is missing in some other way, or may be bad.  The tuples must then be
 * read one by one.
 */
Sheet *
sheet_of_tuples(Reader *reader, HeapTupleHeader *tuples, int count, bool *has_null)
{
	Places places = {reader->layout, palloc0(reader->layout->ncolumns * sizeof(char **)), count};
	Sheet *sheet;

	Assert(count <= MAX_ROWS_AT_ONCE && reader->nread == reader->nvariables);
	want_columns(&places, reader);
	if (reader->operands)
		want_columns(&places, reader->operands);
	if (!tuples_walk(reader->layout, tuples, count, places.of_column))
		remove_nulls(&places, has_null);
	sheet = read_columns(reader, &places);
	if (reader->operands && !compute_columns(reader, &places, sheet))
		return NULL;
	return reader->nmissing == 0 ? sheet : NULL;
}
