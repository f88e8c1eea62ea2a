/*
 * gram.h
 *	  Weighted cross-products of rows.
 */
#ifndef PGFIT_SOLVE_GRAM_H
#define PGFIT_SOLVE_GRAM_H

#include "solve/data/block.h"
#include "solve/linalg/kernels.h"
#include "solve/linalg/symmetric.h"

/* Where a feature's values go.  The slot of one that is not hot is a spare in the tile. */
typedef struct Placement
{
	double center;
	int column;
	uint16_t slot;
	bool cold;
} Placement;

/* How features become the columns of a product, and which of those are treated as dense. */
typedef struct GramPlan
{
	int order;
	Placement *places; /* by feature */
	int nhot;
	int width;			/* of a tile */
	int *hot_column;	/* by slot in a tile */
	int *slot_of;		/* by column; negative if cold */
	double *hot_center; /* by slot */
	double cold_per_row;
} GramPlan;

typedef struct Gram Gram;

extern double *gram_survey(BlockReader *reader, int nfeatures);
extern void gram_plan(GramPlan *plan, int order, int nfeatures, const int *column_of,
					  const double *density, const double *center);
extern double gram_row_cost(const GramPlan *plan);

extern Gram *gram_begin(const GramPlan *plan, Symmetric *products, double *peaks, int64_t nrows);
extern void gram_add_span(Gram *gram, const Span *span, const double *weights);
extern void gram_add_vector(Gram *gram, const double *vector);
extern void gram_end(Gram *gram);

#endif
