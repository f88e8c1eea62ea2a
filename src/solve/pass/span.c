/*
 * span.c
 *	  Products of a span of rows with vectors over the features.
 *
 * X below is the span's rows, centred.  Dense values are centred as they are read, which keeps the
 * digits of a column such as a timestamp.  Entries are centred afterwards, as in (x - c) b = x b -
 * c b, so that zeros still cost nothing.  That cannot cancel badly, because a column is stored as
 * entries only if it is often zero, and so its spread is comparable to its centre.
 *
 * Vectors of coefficients and sums are by feature.
 */
#include "solve/pass/span.h"

/* Allocate a view's vectors.  It can then show any span of the rows of "local". */
void
span_view_init(SpanView *view, const LocalPass *local)
{
	int nfeatures = local->rows->nfeatures;

	/* A border's levels are never stored densely, so then there is no need of room for them. */
	size_t room =
		padded(LESSER(local->rows->border ? local->rows->nterms : nfeatures, MAX_ROW_VALUES));

	view->local = local;
	view->uncentered = ALLOCATE(int, local->rows->nterms);
	view->is_dense = ALLOCATE(bool, nfeatures);
	view->entry_weight = ALLOCATE(double, nfeatures);
	view->dense_center = ALLOCATE(double, 4 * room);
	view->gathered[0] = view->dense_center + room;
	view->gathered[1] = view->dense_center + 2 * room;
	view->zeros = view->dense_center + 3 * room;
}

/* Copy the elements for a block's dense features, in the order in which it stores them. */
static void
gather(const RowBlock *block, const double *by_feature, double *gathered)
{
	for (int j = 0; j < block->ndense; j++)
		gathered[j] = by_feature[block->dense_features[j]];
}

static void
scatter(const RowBlock *block, const double *gathered, double *by_feature)
{
	for (int j = 0; j < block->ndense; j++)
		by_feature[block->dense_features[j]] = gathered[j];
}

/* Point the view at a span.  This and the functions below do not call the host. */
void
span_view_set(SpanView *view, const Span *span)
{
	const LocalPass *local = view->local;
	const RowBlock *block = span->block;

	view->span = *span;
	view->records = block_record(block, span->first);
	view->dense = (DenseRows){view->records + block->dense_at, block->stride, span->count,
							  block->ndense, view->dense_center};
	gather(block, local->center, view->dense_center);

	/* If every term but the constant is dense, any entries are the levels of a border. */
	view->has_terms_in_entries =
		block->entries_at && (!local->rows->border || block->ndense + 1 < local->rows->nterms);
	view->nuncentered = 0;
	for (int j = 0; j < block->ndense; j++)
		view->is_dense[block->dense_features[j]] = true;
	for (int j = 0; j < local->ncentered; j++)
	{
		if (!view->is_dense[local->centered[j]])
			view->uncentered[view->nuncentered++] = local->centered[j];
	}
	for (int j = 0; j < block->ndense; j++)
		view->is_dense[block->dense_features[j]] = false;
}

static inline double
entries_dot(const Entries *entries, const double *coef)
{
	const Feature *ones = entries->ones;
	double sums[2] = {0};
	int j = 0;

	for (; j + 4 <= entries->nones; j += 4)
	{
		sums[0] += coef[ones[j]] + coef[ones[j + 1]];
		sums[1] += coef[ones[j + 2]] + coef[ones[j + 3]];
	}
	for (; j < entries->nones; j++)
		sums[0] += coef[ones[j]];
	for (j = 0; j < entries->nvalued; j++)
		sums[1] += coef[entries->valued[j]] * entries->values[j];
	return sums[0] + sums[1];
}

static inline void
entries_add(const Entries *entries, double multiplier, double *sums)
{
#pragma GCC unroll 4
	for (int j = 0; j < entries->nones; j++)
		sums[entries->ones[j]] += multiplier;
	for (int j = 0; j < entries->nvalued; j++)
		sums[entries->valued[j]] += multiplier * entries->values[j];
}

/* The sum of one value for each row. */
double
span_total(const SpanView *view, const double *values)
{
	return kernels->dot(view->span.count, values, span_ones);
}

/* Set each row's score, without any offset: scores = X coef. */
void
span_scores(const SpanView *view, const double *coef, double *scores)
{
	const RowBlock *block = view->span.block;
	double constant = coef[FEATURE_CONSTANT];

	for (int j = 0; j < view->nuncentered; j++)
		constant -= coef[view->uncentered[j]] * view->local->center[view->uncentered[j]];
	for (int i = 0; i < view->span.count; i++)
		scores[i] = constant;

	gather(block, coef, view->gathered[0]);
	kernels->dense_scores(&view->dense, view->gathered[0], scores);
	for (int i = 0; block->entries_at && i < view->span.count; i++)
	{
		Entries entries = span_entries(view, i);

		scores[i] += entries_dot(&entries, coef);
	}
}

/* Add each row times its multiplier to the sums: sums += X' multipliers. */
void
span_add_sums(const SpanView *view, const double *multipliers, double *sums)
{
	const RowBlock *block = view->span.block;
	double total = span_total(view, multipliers);

	sums[FEATURE_CONSTANT] += total;
	for (int j = 0; j < view->nuncentered; j++)
		sums[view->uncentered[j]] -= total * view->local->center[view->uncentered[j]];

	gather(block, sums, view->gathered[0]);
	kernels->dense_sums(&view->dense, multipliers, view->gathered[0]);
	scatter(block, view->gathered[0], sums);

	for (int i = 0; view->has_terms_in_entries && i < view->span.count; i++)
	{
		Entries entries = span_entries(view, i);

		entries_add(&entries, multipliers[i], sums);
	}
}

/*
 * As span_scores(), giving each score in double-double as hi + lo.  That has the digits to subtract
 * every centre afterwards, so x - center is never rounded.
 */
void
span_scores_careful(const SpanView *view, const double *coef, double *hi, double *lo)
{
	const LocalPass *local = view->local;
	DD constant = dd_from(coef[FEATURE_CONSTANT]);

	for (int j = 0; j < local->ncentered; j++)
	{
		int feature = local->centered[j];

		constant =
			dd_sub(constant, dd_mul(dd_from(coef[feature]), dd_from(local->center[feature])));
	}
	gather(view->span.block, coef, view->gathered[0]);
	for (int i = 0; i < view->span.count; i++)
	{
		Entries entries = span_entries(view, i);
		DD sum =
			dd_add(constant,
				   kernels->dot_precise(view->dense.width, view->dense.x + i * view->dense.stride,
										view->zeros, view->gathered[0], view->zeros));

		for (int j = 0; j < entries.nvalued; j++)
			sum = dd_add(sum, dd_mul(dd_from(coef[entries.valued[j]]), dd_from(entries.values[j])));
		for (int j = 0; j < entries.nones; j++)
			sum = dd_add(sum, dd_from(coef[entries.ones[j]]));
		hi[i] = sum.hi;
		lo[i] = sum.lo;
	}
}

static inline void
add_at(double *hi, double *lo, int feature, DD value)
{
	DD sum = dd_add((DD){hi[feature], lo[feature]}, value);

	hi[feature] = sum.hi;
	lo[feature] = sum.lo;
}

/* As span_add_sums(), to sums that are held in double-double as hi + lo. */
void
span_add_sums_careful(const SpanView *view, const double *multipliers, double *hi, double *lo)
{
	const LocalPass *local = view->local;
	const RowBlock *block = view->span.block;
	DD total = dd_from(0);

	gather(block, hi, view->gathered[0]);
	gather(block, lo, view->gathered[1]);
	for (int i = 0; i < view->span.count; i++)
		kernels->axpy_precise(view->dense.width, multipliers[i],
							  view->dense.x + i * view->dense.stride, view->gathered[0],
							  view->gathered[1]);
	scatter(block, view->gathered[0], hi);
	scatter(block, view->gathered[1], lo);

	for (int i = 0; i < view->span.count; i++)
	{
		Entries entries = span_entries(view, i);
		DD multiplier = dd_from(multipliers[i]);

		total = dd_add(total, multiplier);
		for (int j = 0; j < entries.nvalued; j++)
			add_at(hi, lo, entries.valued[j], dd_mul(multiplier, dd_from(entries.values[j])));
		for (int j = 0; j < entries.nones; j++)
			add_at(hi, lo, entries.ones[j], multiplier);
	}

	add_at(hi, lo, FEATURE_CONSTANT, total);
	for (int j = 0; j < local->ncentered; j++)
		add_at(hi, lo, local->centered[j],
			   dd_mul(total, dd_from(-local->center[local->centered[j]])));
}

/*
 * Add each centred feature's weighted squares to "squares", and raise "peaks" to its largest
 * magnitude, unweighted.
 */
void
span_add_squares(const SpanView *view, const double *weights, double *squares, double *peaks)
{
	const RowBlock *block = view->span.block;
	const double *center = view->local->center;
	double total = 0;

	gather(block, squares, view->gathered[0]);
	gather(block, peaks, view->gathered[1]);
	kernels->dense_squares(&view->dense, weights, view->gathered[0], view->gathered[1]);
	scatter(block, view->gathered[0], squares);
	scatter(block, view->gathered[1], peaks);

	for (int j = 0; j < view->nuncentered; j++)
		view->entry_weight[view->uncentered[j]] = 0;
	for (int i = 0; (view->has_terms_in_entries || view->nuncentered > 0) && i < view->span.count;
		 i++)
	{
		Entries entries = span_entries(view, i);

		total += weights[i];
		for (int j = 0; j < entries.nvalued + entries.nones; j++)
		{
			int feature = entries.valued[j];
			double value = (j < entries.nvalued ? entries.values[j] : 1) - center[feature];

			view->entry_weight[feature] += weights[i];
			squares[feature] += weights[i] * value * value;
			peaks[feature] = GREATER(peaks[feature], fabs(value));
		}
	}

	/* A row without an entry has the value 0, which is -center once centred. */
	for (int j = 0; j < view->nuncentered; j++)
	{
		int feature = view->uncentered[j];
		double zero_weight = total - view->entry_weight[feature];

		squares[feature] += zero_weight * center[feature] * center[feature];
		if (zero_weight > 0)
			peaks[feature] = GREATER(peaks[feature], fabs(center[feature]));
	}
}

/*
 * Add multiples of the span's rows from "first" on, centred, to a matrix whose columns are terms.
 */
static inline __attribute__((always_inline)) void
add_rows(const SpanView *view, int first, int count, const double *multipliers, double *matrix,
		 size_t width)
{
	const int *term_of = view->local->rows->term_of;

	for (int i = 0; i < count; i++)
		matrix[i * width] += multipliers[i];
	for (int j = 0; j < view->dense.width; j++)
	{
		const double *x = view->dense.x + first * view->dense.stride + j;
		int term = term_of[view->span.block->dense_features[j]];
		double center = view->dense_center[j];

		for (int i = 0; term >= 0 && i < count; i++)
			matrix[i * width + term] += multipliers[i] * (x[i * view->dense.stride] - center);
	}
	for (int j = 0; j < view->nuncentered; j++)
	{
		for (int i = 0; i < count; i++)
			matrix[i * width + term_of[view->uncentered[j]]] -=
				multipliers[i] * view->local->center[view->uncentered[j]];
	}
	for (int i = 0; view->has_terms_in_entries && i < count; i++)
	{
		Entries entries = span_entries(view, first + i);

		for (int j = 0; j < entries.nvalued + entries.nones; j++)
		{
			int term = term_of[entries.valued[j]];

			if (term >= 0)
				matrix[i * width + term] +=
					multipliers[i] * (j < entries.nvalued ? entries.values[j] : 1);
		}
	}
}

/* Add a multiple of one centred row to a vector that is by term, not by feature. */
void
span_add_row(const SpanView *view, int row, double multiplier, double *by_term)
{
	add_rows(view, row, 1, &multiplier, by_term, 0);
}

/* As span_add_row(), for the rows of a matrix.  "multipliers" is by row of the whole span. */
void
span_add_rows(const SpanView *view, int first, int count, const double *multipliers, double *matrix,
			  size_t width)
{
	add_rows(view, first, count, multipliers + first, matrix, width);
}
