/*
 * style.h
 *	  The colours, fonts and spacing that all the pictures share.
 */
#ifndef PGFIT_STYLE_H
#define PGFIT_STYLE_H

#include "draw/svg.h"

#define EDGE 16 /* blank, at the picture's sides */
#define GAP 8	/* between a text and the frame */

#define INK "#1f2937"
#define GREY "#6b7280"
#define BLUE "#2563eb"
#define ORANGE "#ea580c"
#define STROKE(color, width) \
	"fill=\"none\" stroke=\"" color "\" stroke-width=\"" #width "\" stroke-linejoin=\"round\""
#define TEXT(color, anchor) "fill=\"" color "\" text-anchor=\"" anchor "\""

static const Font title_font = {16, TEXT(INK, "start") " font-weight=\"bold\"", 0};
static const Font subtitle_font = {12, TEXT(GREY, "start"), 0};
static const Font x_title_font = {13, TEXT(INK, "middle"), 0};
static const Font y_title_font = {13, TEXT(INK, "middle"), 90};
static const Font x_tick_font = {11, TEXT(GREY, "middle"), 0};
static const Font y_tick_font = {11, TEXT(GREY, "end"), 0};
static const Font name_font = {12, TEXT(INK, "end"), 0};
static const Font message_font = {13, TEXT(GREY, "middle"), 0};

#endif
