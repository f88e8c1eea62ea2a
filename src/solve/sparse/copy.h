/*
 * copy.h
 *	  Copying a fit's rows into chunks in memory.
 */
#ifndef PGFIT_SOLVE_COPY_H
#define PGFIT_SOLVE_COPY_H

#include "solve/sparse/chunk.h"
#include "solve/sparse/columns.h"

/* All that is kept for the rows of one span.  The arrays of doubles are by row. */
typedef struct CopiedSpan
{
	Chunk all;
	Chunk selected; /* room for some of the columns, if the fit can have an L1 penalty */
	double *responses;
	double *weights;  /* NULL if they are all 1 */
	double *offsets;  /* NULL if there are none */
	double *held_out; /* the part of each weight; NULL unless the fit cross-validates */
} CopiedSpan;

typedef struct Copy
{
	int nspans;
	CopiedSpan *spans;
	bool can_select;
} Copy;

extern bool copy_rows(Copy *copy, const Problem *problem, const Columns *columns);
extern double copy_hold_out(Copy *copy, const Problem *problem, const Pass *pass);

#endif
