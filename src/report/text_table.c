/*
 * text_table.c
 *	  Columns of text, aligned for a terminal.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "report/text_table.h"

/* A wider cell pushes its own row to the right, rather than every row. */
#define MAX_COLUMN_WIDTH 72

static bool
is_control(char c)
{
	return (unsigned char) c < ' ' || c == 0x7F;
}

/* Control characters would break the layout, so they show as spaces. */
void
append_printable(StringInfo out, const char *string)
{
	for (; *string != '\0'; string++)
		appendStringInfoChar(out, is_control(*string) ? ' ' : *string);
}

static int
display_width(const char *string)
{
	int width = 0;

	for (int left = (int) strlen(string), length; left > 0; left -= length, string += length)
	{
		length = pg_encoding_mblen_bounded(GetDatabaseEncoding(), string);
		width += is_control(*string) ? 1 : Max(pg_dsplen(string), 0);
	}
	return width;
}

static void
end_line(StringInfo out)
{
	while (out->len > 0 && out->data[out->len - 1] == ' ')
		out->len--;
	appendStringInfoChar(out, '\n');
}

/* "alignments" has an l or an r for each column.  The cells are strings, row by row. */
void
append_text_table(StringInfo out, const char *alignments, const List *cells)
{
	int ncolumns = (int) strlen(alignments);
	int *widths = palloc0(ncolumns * sizeof(int));
	ListCell *cell;

	foreach (cell, cells)
	{
		int column = foreach_current_index(cell) % ncolumns;
		int width = display_width(lfirst(cell));

		CHECK_FOR_INTERRUPTS();
		if (width <= MAX_COLUMN_WIDTH)
			widths[column] = Max(widths[column], width);
	}
	foreach (cell, cells)
	{
		int column = foreach_current_index(cell) % ncolumns;
		int padding = widths[column] - display_width(lfirst(cell));

		CHECK_FOR_INTERRUPTS();
		appendStringInfoSpaces(out, alignments[column] == 'r' ? padding : 0);
		append_printable(out, lfirst(cell));
		appendStringInfoSpaces(out, alignments[column] == 'l' ? padding : 0);
		if (column == ncolumns - 1)
			end_line(out);
		else
			appendStringInfoString(out, "  ");
	}
}
