/*
 * local_pass.h
 *	  Rows that are blocks in this process, and a pass in the form in which it is run over them.
 */
#ifndef PGFIT_SOLVE_LOCAL_PASS_H
#define PGFIT_SOLVE_LOCAL_PASS_H

#include "solve/data/gram.h"
#include "solve/pass/pass.h"

typedef struct LocalRows
{
	BlockReader *reader;
	bool has_offsets;
	int nfeatures;
	int nterms;
	const int *term_of;	 /* by feature; negative if it has no term, as for the response */
	const int *class_of; /* by stored response; NULL if the label is a number */
} LocalRows;

/* A pass, translated from terms to features.  All threads read it, and none writes to it. */
typedef struct LocalPass
{
	const LocalRows *rows;
	Pass pass;
	int span_rows;	/* the most rows in a span */
	double *center; /* by feature */
	double *coef;	/* by score, then feature */
	double *step;	/* by score, then feature */
	int ncentered;
	int *centered; /* the features whose centre is not zero */
	GramPlan plan;
} LocalPass;

#endif
