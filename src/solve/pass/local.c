/*
 * local.c
 *	  A source whose rows are blocks in this process.
 *
 * A pass cuts the blocks into cache-sized spans and hands them to the threads in rounds, each
 * short enough for a cancel to be noticed promptly.  The split depends only on the rows and the
 * number of threads, so the same query gives the same bits every time.
 */
#include "solve/pass/local.h"

#include "solve/linalg/kernels.h"
#include "solve/pass/border.h"
#include "solve/pass/cluster_meat.h"
#include "solve/pass/folds.h"
#include "solve/pass/share.h"
#include "solve/runtime/threads.h"

/* A span is read several times, so it should fit well within the second-level cache. */
#define SPAN_BYTES (128 * 1024)

/* The most spans in a round, which bounds the array that lists them. */
#define ROUND_SPANS 4096

/* The longest round, in estimated nanoseconds.  Interrupts are checked only between rounds. */
#define ROUND_TIME 20e6

/*
 * Each thread has cross-products of its own.  Use fewer threads rather than let them exceed this.
 */
#define THREAD_PRODUCT_BYTES (256.0 * 1024 * 1024)

/* Scores and a gradient in double-double take about this many times as long. */
#define CAREFUL_COST 10

/* The nanoseconds that clearing, translating and merging one more thread's sums take by feature. */
#define FEATURE_COST 10

/* Nothing takes the products of more terms than this, so their cost is not worked out. */
#define MOST_SQUARE_TERMS 65536

typedef struct LocalSource
{
	Source source;
	LocalRows rows;
	LocalPass local;

	double *density; /* by feature, from gram_survey(); may be NULL */
	double row_cost; /* the nanoseconds for one row's score and gradient */
	int *column_of;	 /* term_of, with a column for the response */

	/* The centre and the order for which local.plan was made.  It is reused while they stay. */
	double *planned_center;
	int planned_order;

	Share *shares[MAX_THREADS]; /* each is made when first needed */
	PassResult by_term;			/* holds the vectors of the last result */

	Span *spans; /* of the round that is being collected */
	int nspans;
	int span_capacity;
} LocalSource;

/* Copy vectors from terms to features.  A feature that has no term gets 0. */
static void
to_features(const LocalRows *rows, int nscores, const double *by_term, double *by_feature)
{
	for (int k = 0; k < nscores; k++, by_term += rows->nterms)
	{
		for (int feature = 0; feature < rows->nfeatures; feature++)
			*by_feature++ = rows->term_of[feature] < 0 ? 0 : by_term[rows->term_of[feature]];
	}
}

/* The reverse of to_features(), into a vector of zeros.  No two features have the same term. */
static double *
to_terms(const LocalRows *rows, int nscores, const double *by_feature, double *by_term)
{
	for (size_t k = 0; k < (size_t) nscores; k++)
	{
		for (int feature = 0; feature < rows->nfeatures; feature++, by_feature++)
		{
			if (*by_feature != 0 && rows->term_of[feature] >= 0)
				by_term[k * rows->nterms + rows->term_of[feature]] = *by_feature;
		}
	}
	return by_term;
}

/* Make sure of a plan for products about this centre.  An order above nterms adds the response. */
static void
plan_products(LocalSource *source, const double *center, int order)
{
	const LocalRows *rows = &source->rows;

	INVARIANT(rows->nterms <= MOST_SQUARE_TERMS);
	if (order == source->planned_order &&
		memcmp(center, source->planned_center, order * sizeof(double)) == 0)
		return;
	source->planned_order = order;
	memcpy(source->planned_center, center, order * sizeof(double));
	source->column_of[FEATURE_RESPONSE] = order > rows->nterms ? rows->nterms : -1;
	gram_plan(&source->local.plan, order, rows->nfeatures, source->column_of, source->density,
			  center);
}

/* Put the pass in source->local, where the threads will read it. */
static void
translate_pass(LocalSource *source, const Pass *pass)
{
	const LocalRows *rows = &source->rows;
	LocalPass *local = &source->local;

	if (!local->coef)
	{
		size_t nscores = family_count_scores(pass->family, pass->nclasses);

		local->coef = ALLOCATE(double, nscores * rows->nfeatures);
	}
	if (!local->step && pass_takes_step(pass))
		local->step = ALLOCATE(double, (size_t) family_count_scores(pass->family, pass->nclasses) *
										   rows->nfeatures);
	local->pass = *pass;
	to_features(rows, 1, pass->center, local->center);
	if (pass_takes_coefficients(pass))
		to_features(rows, pass->nscores, pass->coef, local->coef);
	if (pass_takes_step(pass))
		to_features(rows, pass->nscores, pass->step, local->step);
	if (rows->border && pass_takes_coefficients(pass))
		kernels->axpy(rows->nfeatures, 1, rows->border->effects, local->coef);
	if (rows->border && pass->kind == PASS_STEP)
		kernels->axpy(rows->nfeatures, 1, rows->border->step, local->step);

	local->ncentered = 0;
	for (int feature = 0; feature < rows->nfeatures; feature++)
	{
		if (local->center[feature] != 0)
			local->centered[local->ncentered++] = feature;
	}
	if (pass_takes_products(pass))
		plan_products(source, pass->center, pass_count_columns(pass, rows->nterms));
}

/* The size of the pass's products, in units of one set in float8. */
static double
products_per_row(const Pass *pass)
{
	double count = pass_count_products(pass);

	return pass->precise ? 2 * count : count;
}

/* A rough estimate of the nanoseconds that one row takes in this pass. */
static double
pass_row_cost(const LocalSource *source, const Pass *pass)
{
	double cost = source->row_cost * pass->nscores * (pass->careful ? CAREFUL_COST : 1);

	if (pass_takes_products(pass))
		cost += products_per_row(pass) * gram_row_cost(&source->local.plan);
	if (pass_takes_products(pass) && source->rows.border)
		cost += source->row_cost * source->rows.border->width / 2;
	if (pass_takes_leverages(pass))
		cost += source->row_cost * source->rows.nterms / 2;
	return cost;
}

/*
 * The threads for a pass, as far as its cost repays them and their products fit in memory.  Those
 * take 12 bytes an element: a packed triangle, and the square that gram.c fills.
 */
static int
count_threads(const LocalSource *source, const Pass *pass, double row_cost, double nrows)
{
	double nterms = source->rows.nterms;
	double product_bytes = products_per_row(pass) * nterms * nterms * 12;
	double count =
		LESSER(threads_for(row_cost * nrows),
			   1 + row_cost * nrows / (FEATURE_COST * pass->nscores * source->rows.nfeatures));

	/*
	 * Only the main thread can grow the clusters' tables.  And if a single span outlasts a round,
	 * it needs interrupt checks of its own, which are possible only while no helper is at work.
	 */
	if (pass->kind == PASS_MEAT_CLUSTERS || row_cost * source->local.span_rows > ROUND_TIME)
		return 1;

	if (product_bytes > 0 && source->rows.border)
		product_bytes += sizeof(double) * source->rows.nfeatures * source->rows.border->width;
	if (product_bytes > 0)
		count = LESSER(count, THREAD_PRODUCT_BYTES / product_bytes);
	return (int) GREATER(count, 1);
}

static void
run_share(void *argument, int share, int nshares)
{
	LocalSource *source = argument;

	for (int i = source->nspans * share / nshares; i < source->nspans * (share + 1) / nshares; i++)
		share_add_span(source->shares[share], &source->spans[i]);
}

static void
run_round(LocalSource *source, int nthreads)
{
	host_check_interrupts();
	if (source->nspans > 0)
		threads_run(LESSER(nthreads, source->nspans), run_share, source);
	source->nspans = 0;
}

/*
 * Read the rows, or a sample of them, and run them in rounds.  A round also ends with each batch of
 * blocks, since the reader may then reuse their memory.
 */
static void
run_rounds(LocalSource *source, int every, int nthreads, double row_cost)
{
	BlockReader *reader = source->rows.reader;
	int span_rows = source->local.span_rows;
	double spans_in_time = nthreads * GREATER(ROUND_TIME / (row_cost * span_rows), 1);
	int round_spans = (int) LESSER(spans_in_time, source->span_capacity);
	const RowBlock *const *batch;
	double position = 0;
	int64_t number = 0;
	int nblocks;

	reader->rewind(reader, every);
	while ((nblocks = reader->next(reader, &batch)) > 0)
	{
		for (int b = 0; b < nblocks; b++)
		{
			int nrows = block_sample_rows(batch[b], every);

			for (int first = 0; first < nrows; first += span_rows)
			{
				Span span = {batch[b], first, LESSER(span_rows, nrows - first), position, number};

				source->spans[source->nspans++] = span;
				number += span.count;
				position = folds_position_after(&source->local.pass, &span);
				if (source->nspans == round_spans)
					run_round(source, nthreads);
			}
		}
		run_round(source, nthreads);
	}
}

/* Turn the vectors of a result from features to terms.  The outlier's is by term already. */
static void
translate_result(LocalSource *source, const Pass *pass, PassResult *result)
{
	const LocalRows *rows = &source->rows;
	const PassResult *vectors = &source->by_term;

	pass_result_reset(&source->by_term, pass, rows->nterms);
	if (pass_takes_moments(pass))
	{
		result->sums = to_terms(rows, 1, result->sums, vectors->sums);
		result->squares = to_terms(rows, 1, result->squares, vectors->squares);
		result->peaks = to_terms(rows, 1, result->peaks, vectors->peaks);
	}
	if (pass_takes_coefficients(pass))
		result->gradient = to_terms(rows, pass->nscores, result->gradient, vectors->gradient);
	if (!pass_takes_low_parts(pass))
		return;

	/* Carry each low part into its high part, since the solver reads only the high parts. */
	result->gradient_lo = to_terms(rows, pass->nscores, result->gradient_lo, vectors->gradient_lo);
	for (int i = 0; i < pass->nscores * rows->nterms; i++)
	{
		DD sum = dd_sum(result->gradient[i], result->gradient_lo[i]);

		result->gradient[i] = sum.hi;
		result->gradient_lo[i] = sum.lo;
	}
}

/* A Source's run().  The shares are merged in a fixed order, so the rounding never varies. */
static void
run_pass(Source *base, const Pass *pass, PassResult *result)
{
	LocalSource *source = (LocalSource *) base;
	int64_t nrows = base->nrows / pass->every;
	double row_cost;
	int nthreads;

	INVARIANT(pass_is_valid(pass));
	translate_pass(source, pass);
	row_cost = pass_row_cost(source, pass);
	nthreads = count_threads(source, pass, row_cost, (double) nrows);
	for (int i = 0; i < nthreads; i++)
	{
		if (!source->shares[i])
			source->shares[i] = share_create(&source->local);
		share_begin(source->shares[i], nrows);
		border_begin(source->shares[i], i == 0);
	}

	do
		run_rounds(source, pass->every, nthreads, row_cost);
	while (pass->kind == PASS_MEAT_CLUSTERS && cluster_meat_end_reading(source->shares[0]));

	*result = *share_end(source->shares[0]);
	for (int i = 1; i < nthreads; i++)
	{
		pass_result_merge(result, share_end(source->shares[i]), pass, source->rows.nfeatures);
		border_end(source->shares[i]);
	}
	translate_result(source, pass, result);
}

/* Set the cost of a gradient, in nanoseconds for each row, and with it the size of a span. */
static void
estimate_costs(LocalSource *source)
{
	const LocalRows *rows = &source->rows;
	double nonzeros = 0;
	double span_rows;

	for (int feature = 0; feature < rows->nfeatures; feature++)
		nonzeros += source->density ? source->density[feature] : 1;
	source->row_cost = 5 + nonzeros / 2;
	span_rows = SPAN_BYTES / (sizeof(double) * (nonzeros + 1));
	source->local.span_rows = (int) GREATER(LESSER(span_rows, MAX_SPAN_ROWS), 16) & ~3;

	source->source.costs.gradient = source->row_cost * (double) rows->reader->nrows;
	if (rows->nterms > MOST_SQUARE_TERMS)
		return;
	source->column_of = ALLOCATE(int, rows->nfeatures);
	memcpy(source->column_of, rows->term_of, rows->nfeatures * sizeof(int));
	source->planned_center = ALLOCATE(double, rows->nterms + 1);
	plan_products(source, source->planned_center, rows->nterms);
	source->source.costs.products =
		gram_row_cost(&source->local.plan) * (double) rows->reader->nrows;
}

/*
 * Add a feature for each term that has none, such as a level that only another process has met.  No
 * row stores it, so it is 0 throughout.  But once it is centred, it counts in every score and sum.
 */
void
local_add_absent_features(LocalRows *rows)
{
	int *term_of = ALLOCATE(int, (size_t) rows->nfeatures + rows->nterms);
	bool *has_feature = ALLOCATE(bool, rows->nterms);

	for (int feature = 0; feature < rows->nfeatures; feature++)
	{
		term_of[feature] = rows->term_of[feature];
		if (term_of[feature] >= 0)
			has_feature[term_of[feature]] = true;
	}
	for (int term = 0; term < rows->nterms; term++)
	{
		if (!has_feature[term])
			term_of[rows->nfeatures++] = term;
	}
	rows->term_of = term_of;
	host_free(has_feature);
}

/*
 * A source over these rows, in the host's memory.  The struct is copied, but its reader and arrays
 * must last as long as the source.  All its passes must be for one family and one set of classes.
 */
Source *
local_source(const LocalRows *rows)
{
	LocalSource *source = ALLOCATE(LocalSource, 1);
	int nfeatures;

	source->source = (Source){.nterms = rows->nterms,
							  .nrows = rows->reader->nrows,
							  .has_offsets = rows->has_offsets,
							  .can_sample = true,
							  .run = run_pass};
	source->rows = *rows;
	local_add_absent_features(&source->rows);
	nfeatures = source->rows.nfeatures;
	source->source.local = source->local.rows = &source->rows;
	source->local.center = ALLOCATE(double, nfeatures);
	source->local.centered = ALLOCATE(int, rows->nterms);
	source->span_capacity = (int) LESSER(rows->reader->nrows / 16 + 1, ROUND_SPANS);
	source->spans = ALLOCATE(Span, source->span_capacity);
	source->density = gram_survey(rows->reader, nfeatures);
	estimate_costs(source);
	return &source->source;
}
