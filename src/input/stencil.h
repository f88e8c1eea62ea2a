/*
 * stencil.h
 *	  Copying the numbers of tuples that are laid out just like one that has been read.
 */
#ifndef PGFIT_STENCIL_H
#define PGFIT_STENCIL_H

#include "input/reader.h"

extern int stencil_copy(const Reader *reader, HeapTupleHeader *tuples, int count, double *records,
						int width);

#endif
