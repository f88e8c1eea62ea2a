/*
 * row.h
 *	  Building a row with named columns from arguments, which postgres_fdw will ship.
 */
#ifndef PGFIT_ROW_H
#define PGFIT_ROW_H

#include "fmgr.h"

extern Datum row_of_arguments(FunctionCallInfo fcinfo);

#endif
