/*
 * columns.h
 *	  The terms that the sparse solver works on: those that are free, and each only once.
 */
#ifndef PGFIT_SOLVE_COLUMNS_H
#define PGFIT_SOLVE_COLUMNS_H

#include "solve/optimize/problem.h"

/*
 * Column 0 is the constant, and the centred columns follow it.  A vector over the columns holds all
 * the scores of the first, then all those of the second, and so on.
 */
typedef struct Columns
{
	int count;
	int ncentered;
	int *terms;		/* by column: the first of the equal terms that it stands for */
	int *ncopies;	/* by column: how many terms it stands for */
	int *column_of; /* by term; negative if the term is held at zero */
} Columns;

extern Columns columns_choose(const Problem *problem);
extern void columns_gather(const Columns *columns, const Problem *problem, const double *parameters,
						   double *by_column);
extern void columns_spread(const Columns *columns, const Problem *problem, const double *by_column,
						   double *parameters);

#endif
