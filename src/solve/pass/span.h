/*
 * span.h
 *	  Products of a span of rows with vectors over the features.
 */
#ifndef PGFIT_SOLVE_SPAN_H
#define PGFIT_SOLVE_SPAN_H

#include "solve/pass/local_pass.h"

/* A span, with what is needed to read its features as x - center. */
typedef struct SpanView
{
	const LocalPass *local;
	Span span;
	const double *records; /* the span's first */
	DenseRows dense;
	bool has_terms_in_entries;

	/*
	 * The centred features that this block does not store densely.  Their centres are subtracted
	 * from the sums afterwards.
	 */
	int nuncentered;
	int *uncentered;

	bool *is_dense;		  /* by feature; all false between calls */
	double *entry_weight; /* by feature: the weight of the rows that have an entry for it */
	double *dense_center; /* in the order of the block's dense values */
	double *gathered[2];  /* room for two more vectors in that order */
	const double *zeros;
} SpanView;

static inline Entries
span_entries(const SpanView *view, int row)
{
	return record_entries(view->span.block, view->records + row * view->dense.stride);
}

extern void span_view_init(SpanView *view, const LocalPass *local);
extern void span_view_set(SpanView *view, const Span *span);
extern double span_total(const SpanView *view, const double *values);
extern void span_scores(const SpanView *view, const double *coef, double *scores);
extern void span_add_sums(const SpanView *view, const double *multipliers, double *sums);
extern void span_scores_careful(const SpanView *view, const double *coef, double *hi, double *lo);
extern void span_add_sums_careful(const SpanView *view, const double *multipliers, double *hi,
								  double *lo);
extern void span_add_squares(const SpanView *view, const double *weights, double *squares,
							 double *peaks);
extern void span_add_rows(const SpanView *view, int first, int count, const double *multipliers,
						  double *matrix, size_t width);
extern void span_add_row(const SpanView *view, int row, double multiplier, double *by_term);

#endif
