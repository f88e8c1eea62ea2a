/*
 * whole_rows.h
 *	  Getting t.* from a table without taking each row apart.
 */
#ifndef PGFIT_WHOLE_ROWS_H
#define PGFIT_WHOLE_ROWS_H

#include "fmgr.h"
#include "nodes/execnodes.h"

extern void whole_rows_shorten(const FmgrInfo *flinfo);
extern Datum whole_rows_copy(ExprContext *context);

#endif
