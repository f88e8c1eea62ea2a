/*
 * svg.h
 *	  Writing an SVG document and the text in it.  Lengths are in pixels.
 */
#ifndef PGFIT_SVG_H
#define PGFIT_SVG_H

#include "lib/stringinfo.h"

typedef struct Font
{
	int size;
	const char *attributes; /* colour, anchor and the like */
	int angle;				/* in degrees; at 90 it reads from bottom to top */
} Font;

extern void svg_begin(StringInfo svg, int width, int height, const char *title);
extern void svg_end(StringInfo svg);
extern double svg_text_width(const Font *font, const char *text);
extern void svg_text(StringInfo svg, const Font *font, double x, double y, double room,
					 const char *text);

#endif
