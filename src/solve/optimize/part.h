/*
 * part.h
 *	  A run of terms that the user thinks of as one, such as the levels of a category.
 */
#ifndef PGFIT_SOLVE_PART_H
#define PGFIT_SOLVE_PART_H

#include <stdbool.h>

typedef enum PartKind
{
	PART_EXCLUSIVE, /* no row has more than one of its terms */
	PART_SHARED,	/* a row may have several, as in a polynomial */
	PART_ABSORBED,	/* fixed effects: every row has one term.  Such parts follow all the others */

	/* These are smooth: they have penalties that tune themselves, and follow all the others. */
	PART_CURVE,	 /* a term for each knot, and perhaps one more for a missing value */
	PART_LEVELS, /* a term for each level */
	PART_PAIR	 /* a term for each cell of a grid, with the first side varying fastest */
} PartKind;

typedef struct Part
{
	PartKind kind;
	int first;		  /* its first term */
	int count;		  /* at least 1 */
	bool is_unscaled; /* its terms are never standardised, as a set's are not */

	/* It is left out of every square matrix; see solve/absorb.  So is any part that is absorbed. */
	bool is_eliminated;

	/* For a curve.  The anchor is the position of the median row; see roughness.c. */
	const double *knots;
	int nknots;
	int anchor;

	/* For each side of a pair: its bins, and how many of them, from the first, are in order. */
	int nbins[2];
	int nranges[2];
} Part;

/* What a fit has found about a part.  NaN stands for a number that does not exist. */
typedef struct PartFit
{
	double importance; /* the SD, over the training rows, of what it adds to the score */
	double df;		   /* its effective degrees of freedom */
	double sd;		   /* for PART_LEVELS: the estimated SD of the levels' true effects */
} PartFit;

static inline bool
part_is_smooth(const Part *part)
{
	return part->kind >= PART_CURVE;
}

#endif
