/*
 * local_pass.h
 *	  Rows that are blocks in this process, and a pass in the form in which it is run over them.
 */
#ifndef PGFIT_SOLVE_LOCAL_PASS_H
#define PGFIT_SOLVE_LOCAL_PASS_H

#include "solve/data/gram.h"
#include "solve/pass/pass.h"

/* What a pass that takes products does with the levels of a border; see border.c. */
typedef enum BorderTask
{
	BORDER_SUM,		/* take the terms' products, and their sums within each level */
	BORDER_PROJECT, /* take the products of the terms less the input of the row's levels */
	BORDER_MULTIPLY /* multiply the input by the levels' own products, and take no others */
} BorderTask;

/* In Border.places, the mark of a row that has been dropped. */
#define NO_PLACE UINT32_MAX

/*
 * Levels that have features but no terms, because they are too many for a square matrix.  A row has
 * an entry of 1 for one level of each of their categories.  The arrays here are by feature, and the
 * owner may change them between passes.
 */
typedef struct Border
{
	const uint8_t *category_of; /* counted from 1; 0 if the feature is not such a level */
	const bool *is_dropped;		/* its rows have no weight; NULL if there is no such level */
	double *effects;			/* added to the scores */
	double *step;				/* the effects' part of the step of a PASS_STEP */

	/* These two matrices have a row for each feature. */
	BorderTask task;
	int width;
	const double *input;
	double *sums;

	/* Unless NULL, BORDER_SUM puts row i's multiplier in multipliers[places[i]], if it has a place.
	 */
	double *multipliers;
	const uint32_t *places;
} Border;

typedef struct LocalRows
{
	BlockReader *reader;
	bool has_offsets;
	int nfeatures;
	int nterms;
	const int *term_of;	  /* by feature; negative if it has no term, as for the response */
	const int *class_of;  /* by stored response; NULL if the label is a number */
	const Border *border; /* NULL unless some levels are eliminated, as solve/absorb does */
	size_t cluster_bytes; /* the memory that the clusters' gradients may take */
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
