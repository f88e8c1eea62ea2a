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
#include "solve/pass/folds.h"
#include "solve/pass/share.h"
#include "solve/runtime/threads.h"

#define SPAN_BYTES (128 * 1024)
#define ROUND_SPANS 4096

/* The longest round for each thread, in estimated nanoseconds. */
#define ROUND_TIME 20e6

/* What all the threads' private cross-products may occupy. */
#define THREAD_PRODUCT_BYTES (256.0 * 1024 * 1024)

/* Scores and a gradient in double-double take about this many times as long. */
#define CAREFUL_COST 10

typedef struct LocalSource
{
	Source source;
	LocalRows rows;
	LocalPass local;

	double *density; /* by feature; NULL if there are few */
	double row_cost;
	int *column_of; /* term_of, with a column for the response */

	/* The plan for products lasts while these do. */
	double *planned_center;
	int planned_order;

	Share *shares[MAX_THREADS];

	Span *spans;
	int nspans;
	int span_capacity;
} LocalSource;

static void
to_features(const LocalRows *rows, int nscores, const double *by_term, double *by_feature)
{
	for (int k = 0; k < nscores; k++, by_term += rows->nterms)
	{
		for (int feature = 0; feature < rows->nfeatures; feature++)
			*by_feature++ = rows->term_of[feature] < 0 ? 0 : by_term[rows->term_of[feature]];
	}
}

static void
plan_products(LocalSource *source, const double *center, int order)
{
	const LocalRows *rows = &source->rows;

	if (order == source->planned_order &&
		memcmp(center, source->planned_center, order * sizeof(double)) == 0)
		return;
	source->planned_order = order;
	memcpy(source->planned_center, center, order * sizeof(double));
	source->column_of[FEATURE_RESPONSE] = order > rows->nterms ? rows->nterms : -1;
	gram_plan(&source->local.plan, order, rows->nfeatures, source->column_of, source->density,
			  center);
}

static void
translate_pass(LocalSource *source, const Pass *pass)
{
	const LocalRows *rows = &source->rows;
	LocalPass *local = &source->local;

	if (!local->coef)
	{
		size_t nscores = family_count_scores(pass->family, pass->nclasses);

		local->coef = ALLOCATE(double, nscores * rows->nfeatures);
		local->step = ALLOCATE(double, nscores * rows->nfeatures);
	}
	local->pass = *pass;
	to_features(rows, 1, pass->center, local->center);
	if (pass_takes_coefficients(pass))
		to_features(rows, pass->nscores, pass->coef, local->coef);
	if (pass->kind == PASS_STEP)
		to_features(rows, pass->nscores, pass->step, local->step);

	local->ncentered = 0;
	for (int feature = 0; feature < rows->nfeatures; feature++)
	{
		if (local->center[feature] != 0)
			local->centered[local->ncentered++] = feature;
	}
	if (pass_takes_products(pass))
		plan_products(source, pass->center, pass_count_columns(pass, rows->nterms));
}

static double
products_per_row(const Pass *pass)
{
	double count = pass_count_products(pass);

	return pass->precise ? 2 * count : count;
}

static double
pass_row_cost(const LocalSource *source, const Pass *pass)
{
	double cost = source->row_cost * pass->nscores * (pass->careful ? CAREFUL_COST : 1);

	if (pass_takes_products(pass))
		cost += products_per_row(pass) * gram_row_cost(&source->local.plan);
	if (pass_takes_leverages(pass))
		cost += source->row_cost * source->rows.nterms / 2;
	return cost;
}

static int
count_threads(const LocalSource *source, const Pass *pass, double row_cost, double nrows)
{
	double nterms = source->rows.nterms;
	double product_bytes = products_per_row(pass) * nterms * nterms * 12;
	double count = threads_for(row_cost * nrows);

	/* Clusters must be read in order; and only a lone thread can be cancelled within a span. */
	if (pass->kind == PASS_MEAT_CLUSTERS || row_cost * source->local.span_rows > ROUND_TIME)
		return 1;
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

static void
run_rounds(LocalSource *source, int every, int nthreads, double row_cost)
{
	BlockReader *reader = source->rows.reader;
	int span_rows = source->local.span_rows;
	double spans_in_time = nthreads * GREATER(ROUND_TIME / (row_cost * span_rows), 1);
	int round_spans = (int) LESSER(spans_in_time, source->span_capacity);
	const RowBlock *const *batch;
	double position = 0;
	int nblocks;

	reader->rewind(reader, every);
	while ((nblocks = reader->next(reader, &batch)) > 0)
	{
		for (int b = 0; b < nblocks; b++)
		{
			int nrows = block_sample_rows(batch[b], every);

			for (int first = 0; first < nrows; first += span_rows)
			{
				Span span = {batch[b], first, LESSER(span_rows, nrows - first), position};

				source->spans[source->nspans++] = span;
				position = folds_position_after(&source->local.pass, &span);
				if (source->nspans == round_spans)
					run_round(source, nthreads);
			}
		}
		run_round(source, nthreads);
	}
}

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
	}

	run_rounds(source, pass->every, nthreads, row_cost);

	*result = *share_end(source->shares[0]);
	for (int i = 1; i < nthreads; i++)
		pass_result_merge(result, share_end(source->shares[i]), pass, base->nterms);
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

	plan_products(source, source->planned_center, rows->nterms);
	source->source.costs.gradient = source->row_cost * (double) rows->reader->nrows;
	source->source.costs.products =
		gram_row_cost(&source->local.plan) * (double) rows->reader->nrows;
}

Source *
local_source(const LocalRows *rows)
{
	LocalSource *source = ALLOCATE(LocalSource, 1);
	int nfeatures = rows->nfeatures;

	source->source = (Source){.nterms = rows->nterms,
							  .nrows = rows->reader->nrows,
							  .has_offsets = rows->has_offsets,
							  .can_sample = true,
							  .run = run_pass};
	source->rows = *rows;
	source->local.rows = &source->rows;
	source->local.center = ALLOCATE(double, nfeatures);
	source->local.centered = ALLOCATE(int, nfeatures);
	source->column_of = ALLOCATE(int, nfeatures);
	memcpy(source->column_of, rows->term_of, nfeatures * sizeof(int));
	source->planned_center = ALLOCATE(double, rows->nterms + 1);
	source->span_capacity = (int) LESSER(rows->reader->nrows / 16 + 1, ROUND_SPANS);
	source->spans = ALLOCATE(Span, source->span_capacity);
	source->density = gram_survey(rows->reader, nfeatures);
	estimate_costs(source);
	return &source->source;
}
