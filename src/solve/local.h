/*
 * local.h
 *	  A source whose rows are blocks in this process.
 */
#ifndef PGFIT_SOLVE_LOCAL_H
#define PGFIT_SOLVE_LOCAL_H

#include "solve/block.h"
#include "solve/pass.h"

typedef struct LocalRows
{
	BlockReader *reader;
	bool has_offsets;
	int nfeatures;
	int nterms;
	const int *term_of;	 /* by feature; negative for none, as for the response */
	const int *class_of; /* by stored response; NULL for a linear fit */
} LocalRows;

extern Source *local_source(const LocalRows *rows);

#endif
