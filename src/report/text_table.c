/*
 * text_table.c
 *	  Columns of text, aligned for a terminal.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "report/text_table.h"

/*
 * A text wider than this does not widen its column.  It pushes the rest of its own line to the
 * right, so that one very long name does not make every line wrap.
 */
#define MAX_COLUMN_WIDTH 72

static bool
is_control(char c)
{
	return (unsigned char) c < ' ' || c == 0x7F;
}

/* Append a string, with a space for each control character, since those would break the layout. */
void
append_printable(StringInfo out, const char *string)
{
	for (; *string != '\0'; string++)
		appendStringInfoChar(out, is_control(*string) ? ' ' : *string);
}

/* Return the number of terminal columns that append_printable() takes for a string. */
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

/* End the line, first removing its trailing spaces. */
static void
end_line(StringInfo out)
{
	while (out->len > 0 && out->data[out->len - 1] == ' ')
		out->len--;
	appendStringInfoChar(out, '\n');
}

/*
 * Append a table with two spaces between its columns.  "alignments" has one letter for each column,
 * l for left or r for right.  "cells" lists the strings line by line, and must fill every line.
 */
void
append_text_table(StringInfo out, const char *alignments, const List *cells)
{
	int ncolumns = (int) strlen(alignments);
	int *widths = palloc0(ncolumns * sizeof(int));
	ListCell *cell;

	Assert(ncolumns > 0 && list_length(cells) % ncolumns == 0);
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
