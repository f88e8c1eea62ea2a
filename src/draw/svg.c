/*
 * svg.c
 *	  Writing an SVG document and the text in it.
 *
 * A document is pure ASCII, with references for all other characters, so it means the same in any
 * server, client or file encoding.  It has no ids or style sheet, so many can share an HTML page.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "base/encoding.h"
#include "draw/svg.h"

#define ELLIPSIS 0x2026
#define CONTROL_PICTURES 0x2400
#define REPLACEMENT_CHARACTER 0xFFFD

/* Unicode code points. */
typedef struct Characters
{
	pg_wchar *codes;
	int count;
} Characters;

/*
 * Convert text in the database's encoding to code points.  In a SQL_ASCII database, bytes are read
 * as UTF-8 where they are valid as such, and elsewhere as Latin-1.
 */
static Characters
decode(const char *text)
{
	const char *next = portable_text(text);
	const char *end = next + strlen(next);
	Characters characters = {palloc((end - next) * sizeof(pg_wchar)), 0};

	while (next < end)
	{
		const unsigned char *bytes = (const unsigned char *) next;
		int length = pg_utf_mblen(bytes);
		bool valid = length <= end - next && pg_utf8_islegal(bytes, length);

		characters.codes[characters.count++] = valid ? utf8_to_unicode(bytes) : bytes[0];
		next += valid ? length : 1;
	}
	return characters;
}

/*
 * Replace a character that XML forbids, even as a reference.  A control character becomes its
 * symbol from Unicode's Control Pictures block.
 */
static pg_wchar
allowed_in_xml(pg_wchar code)
{
	if (code < ' ' && code != '\t' && code != '\n' && code != '\r')
		return CONTROL_PICTURES + code;
	return code == 0xFFFE || code == 0xFFFF ? REPLACEMENT_CHARACTER : code;
}

static void
append_character(StringInfo svg, pg_wchar code)
{
	if (code == '<')
		appendStringInfoString(svg, "&lt;");
	else if (code == '>')
		appendStringInfoString(svg, "&gt;");
	else if (code == '&')
		appendStringInfoString(svg, "&amp;");
	else if (code >= ' ' && code <= '~')
		appendStringInfoChar(svg, (char) code);
	else
		appendStringInfo(svg, "&#%u;", allowed_in_xml(code));
}

static void
append_characters(StringInfo svg, Characters characters, int from, int to)
{
	for (int i = from; i < to; i++)
		append_character(svg, characters.codes[i]);
}

static void
append_title(StringInfo svg, Characters title)
{
	appendStringInfoString(svg, "<title>");
	append_characters(svg, title, 0, title.count);
	appendStringInfoString(svg, "</title>");
}

/* Start a document with a white background.  The title is escaped, and is not drawn. */
void
svg_begin(StringInfo svg, int width, int height, const char *title)
{
	appendStringInfo(svg,
					 "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%d\" "
					 "height=\"%d\" viewBox=\"0 0 %d %d\" "
					 "font-family=\"Helvetica, Arial, sans-serif\">\n",
					 width, height, width, height);
	append_title(svg, decode(title));
	appendStringInfoString(svg, "\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
}

/* Finish the document that svg_begin() started. */
void
svg_end(StringInfo svg)
{
	appendStringInfoString(svg, "</svg>");
}

/*
 * Estimate a character's width.  The viewer chooses the font, so the estimate errs on the wide
 * side.  The wide characters of East Asian scripts start at U+1100.
 */
static double
character_width(const Font *font, pg_wchar code)
{
	if (code < ' ' || code >= 0x1100)
		return 1.05 * font->size;
	if (code > '~')
		return 0.7 * font->size;
	if (strchr(" !'(),-./:;I[\\]fijlrt|", (int) code))
		return 0.38 * font->size;
	if (strchr("%@MWmw", (int) code))
		return 0.98 * font->size;
	return (strchr("#&+<=>^~", (int) code) || (code >= 'A' && code <= 'Z') ? 0.8 : 0.62) *
		   font->size;
}

static double
characters_width(const Font *font, Characters characters)
{
	double width = 0;

	for (int i = 0; i < characters.count; i++)
		width += character_width(font, characters.codes[i]);
	return width;
}

/* Estimate the width of some text in this font, erring on the wide side. */
double
svg_text_width(const Font *font, const char *text)
{
	return characters_width(font, decode(text));
}

/*
 * Append text with an ellipsis in place of as much of its middle as it takes to fit.  Both ends are
 * kept because the names of terms can differ at either.  The full text becomes a tooltip.
 */
static void
append_shortened(StringInfo svg, const Font *font, double room, Characters characters)
{
	int head = 0;
	int tail = characters.count;

	room -= character_width(font, ELLIPSIS);
	for (; head + 1 < tail; head++, tail--)
	{
		room -= character_width(font, characters.codes[head]) +
				character_width(font, characters.codes[tail - 1]);
		if (room < 0)
			break;
	}
	append_title(svg, characters);
	append_characters(svg, characters, 0, head);
	append_character(svg, ELLIPSIS);
	append_characters(svg, characters, tail, characters.count);
}

/*
 * Draw text anchored at (x, y), where y is its baseline.  The text is in the database's encoding,
 * and is escaped.  If it is wider than "room", which may be INFINITY, it is shortened.
 */
void
svg_text(StringInfo svg, const Font *font, double x, double y, double room, const char *text)
{
	Characters characters = decode(text);

	appendStringInfo(svg, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%d\" %s", x, y, font->size,
					 font->attributes);
	if (font->angle != 0)
		appendStringInfo(svg, " transform=\"rotate(%d %.1f %.1f)\"", -font->angle, x, y);
	appendStringInfoChar(svg, '>');
	if (characters_width(font, characters) <= room)
		append_characters(svg, characters, 0, characters.count);
	else
		append_shortened(svg, font, room, characters);
	appendStringInfoString(svg, "</text>\n");
}
