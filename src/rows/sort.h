/*
 * sort.h
 *	  Rows in the order of their keys, for folds.
 */
#ifndef PGFIT_SORT_H
#define PGFIT_SORT_H

#include "rows/packer.h"

extern RowStore *rows_sorted_by_key(Packer *packer);

#endif
