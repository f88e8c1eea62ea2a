/*
 * gram.h
 *	  Weighted cross-products of rows.
 */
#ifndef PGFIT_SOLVE_GRAM_H
#define PGFIT_SOLVE_GRAM_H

#include "solve/data/block.h"
#include "solve/linalg/kernels.h"
#include "solve/linalg/symmetric.h"

/*
 * Where a feature's values go.  A feature that is not hot is given a spare column of the tile, so
 * that place() can write there without a branch.
 */
typedef struct Placement
{
	double center;
	int column; /* of the product; negative if the feature is left out */
	uint16_t tile_column;
	bool cold;
} Placement;

/* How features become the columns of a product, and which of those are treated as dense. */
typedef struct GramPlan
{
	int order;		   /* of the product */
	Placement *places; /* by feature */
	int nhot;
	int width;			 /* of a tile */
	int *hot_column;	 /* by column of a tile */
	int *tile_column_of; /* by column; negative if cold */
	double *hot_center;	 /* by column of a tile */
	double cold_per_row; /* the expected number of cold values in a row */
} GramPlan;

typedef struct Gram Gram;

extern double *gram_survey(BlockReader *reader, int nfeatures);
extern void gram_plan(GramPlan *plan, int order, int nfeatures, const int *column_of,
					  const double *density, const double *center);
extern double gram_row_cost(const GramPlan *plan);

extern Gram *gram_begin(const GramPlan *plan, Symmetric *products, double *peaks, int64_t nrows);
extern void gram_add_span(Gram *gram, const Span *span, const double *weights);
extern void gram_add_vector(Gram *gram, const double *vector);
extern void gram_add_sparse(Gram *gram, const double *hot, const ColdValues *cold);
extern void gram_end(Gram *gram);

#endif
