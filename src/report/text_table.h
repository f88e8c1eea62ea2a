/*
 * text_table.h
 *	  Columns of text, aligned for a terminal.
 */
#ifndef PGFIT_TEXT_TABLE_H
#define PGFIT_TEXT_TABLE_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

extern void append_printable(StringInfo out, const char *string);
extern void append_text_table(StringInfo out, const char *alignments, const List *cells);

#endif
