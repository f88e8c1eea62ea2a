/*
 * sheet.c
 *	  The values of some rows, laid out by variable.
 *
 * A loop over one variable's values has few branches, and lets the processor wait for several rows'
 * cache misses at once.
 */
#include "postgres.h"

#include "input/sheet.h"

/*
 * Create a sheet of "count" rows for the reader's variables, in the current memory context.  Its
 * values are not set.  The numbers of adjacent variables are adjacent.
 */
Sheet *
sheet_create(const Reader *reader, int count)
{
	Sheet *sheet = palloc(offsetof(Sheet, columns) + reader->nvariables * sizeof(SheetColumn));
	char *next = palloc((Size) reader->nvariables * count * Max(sizeof(Category), sizeof(double)));

	sheet->nvariables = reader->nvariables;
	sheet->count = count;
	for (int v = 0; v < reader->nvariables; v++)
	{
		bool categorical = reader->variables[v].categorical;

		Assert(reader->variables[v].kind != KIND_ARRAY && !reader->variables[v].set);
		sheet->columns[v] = categorical ? (SheetColumn){.categories = (Category *) next}
										: (SheetColumn){.numbers = (double *) next};
		next += count * (categorical ? sizeof(Category) : sizeof(double));
	}
	return sheet;
}

/* Put one of the sheet's rows in a reader of the same variables, in place of its present row. */
void
sheet_read_row(const Sheet *sheet, int row, Reader *reader)
{
	reader_begin(reader);
	for (int v = 0; v < sheet->nvariables; v++)
	{
		const SheetColumn *column = &sheet->columns[v];

		if (column->numbers)
			reader->numbers[v] = column->numbers[row];
		else
			reader->categories[v] = column->categories[row];
	}
}

/* Remove all the rows but these, which are in ascending order. */
void
sheet_keep_rows(Sheet *sheet, const int *rows, int count)
{
	for (SheetColumn *column = sheet->columns; column < sheet->columns + sheet->nvariables;
		 column++)
	{
		for (int i = 0; column->numbers && i < count; i++)
			column->numbers[i] = column->numbers[rows[i]];
		for (int i = 0; column->categories && i < count; i++)
			column->categories[i] = column->categories[rows[i]];
	}
	sheet->count = count;
}
