/*
 * row_scan.h
 *	  The plan node that supplies t.* to pgfit's functions.
 */
#ifndef PGFIT_ROW_SCAN_H
#define PGFIT_ROW_SCAN_H

#include "nodes/pathnodes.h"

#include "plan/row_maker.h"

extern void row_scan_register(void);
extern bool is_whole_row(const Node *node, Index relid);
extern List *whole_rows_in(Node *node, Index relid);
extern Path *row_scan_path(Path *scan, Oid type, List *columns, RowFate fate);

#endif
