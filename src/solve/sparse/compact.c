/*
 * compact.c
 *	  A sparse loss over a copy of the rows in memory.
 *
 * An evaluation leaves each row's curvature in the copy, so a product with the Hessian needs
 * neither the scores nor the family.  To narrow the Hessian to some columns, each span copies them.
 *
 * As in a pass, the spans go to the threads in short rounds, each thread has its own sums, and the
 * split depends only on the rows and the number of threads.
 */
#include "solve/sparse/compact.h"

#include <string.h>

#include "solve/linalg/dd.h"
#include "solve/runtime/threads.h"
#include "solve/sparse/copy.h"

/* Rough nanoseconds for one score: of an entry, of a row, and of an element of a thread's sums. */
#define ENTRY_COST 1.0
#define ROW_COST 4.0
#define SUM_COST 1.0

/* The longest round, in estimated nanoseconds.  Interrupts are checked only between rounds. */
#define ROUND_TIME 10e6

/* What one thread keeps. */
typedef struct Workspace
{
	LossRows rows;
	double *weights;
	double *scratch; /* by score */
	double *own_sums;

	/* The results of the present task. */
	double *sums;
	DD loss;
	double held_out_loss;
} Workspace;

typedef struct Compact Compact;
typedef void (*SpanTask)(const Compact *compact, Workspace *workspace, CopiedSpan *span);

struct Compact
{
	SparseLoss loss;
	Likelihood *likelihood;
	int ncolumns;
	int nscores;
	Copy copy;

	/* The fold that the copy holds out, and what scales the other rows up to the whole weight. */
	int fold;
	int nfolds;
	double scale;

	/* The focus. */
	int nchosen;
	int *new_column; /* by column: its place among the chosen, or -1 */

	Workspace *workspaces[MAX_THREADS]; /* each is made when first needed */

	/* The present task. */
	SpanTask task;
	const double *vector;
	size_t length;	 /* of its sums */
	double *costs;	 /* by span: the cost of all the spans before it */
	int round_start; /* a span */
	int round_end;
};

static Workspace *
workspace_create(const Compact *compact, bool needs_sums)
{
	Workspace *workspace = ALLOCATE(Workspace, 1);
	size_t nscores = compact->nscores;
	SpanVector *vectors = ALLOCATE(SpanVector, 5 + 2 * nscores);

	workspace->rows = (LossRows){.nclasses = compact->likelihood->problem->data->nclasses,
								 .responses = vectors[0],
								 .losses = vectors[1],
								 .variances = vectors[2],
								 .scratch = vectors[3],
								 .scores = vectors + 5,
								 .residuals = vectors + 5 + nscores};
	workspace->weights = vectors[4];
	workspace->scratch = ALLOCATE(double, nscores + KERNEL_PADDING);
	workspace->own_sums = needs_sums ? ALLOCATE(double, nscores * compact->ncolumns) : NULL;
	return workspace;
}

static bool
is_narrowed(const Compact *compact)
{
	return compact->nchosen < compact->ncolumns;
}

/* A thread takes the spans whose middles lie in its part of the round's cost. */
static void
run_share(void *argument, int share, int nshares)
{
	const Compact *compact = argument;
	Workspace *workspace = compact->workspaces[share];
	const double *costs = compact->costs;
	double start = costs[compact->round_start];
	double each = (costs[compact->round_end] - start) / nshares;

	if (compact->round_start == 0)
	{
		memset(workspace->sums, 0, compact->length * sizeof(double));
		workspace->loss = dd_from(0);
		workspace->held_out_loss = 0;
	}
	for (int i = compact->round_start; i < compact->round_end; i++)
	{
		if ((int) (((costs[i] + costs[i + 1]) / 2 - start) / each) == share)
			compact->task(compact, workspace, &compact->copy.spans[i]);
	}
}

/*
 * Run a task on every span, and set "sums" to the total of the threads' sums.  "is_on_selected"
 * says which of a span's chunks it reads.  Returns the number of threads.
 */
static int
run_task(Compact *compact, SpanTask task, bool is_on_selected, const double *vector, double *sums,
		 size_t length)
{
	int nspans = compact->copy.nspans;
	double *costs = compact->costs;
	int nthreads;

	for (int i = 0; i < nspans; i++)
	{
		const CopiedSpan *span = &compact->copy.spans[i];
		const Chunk *chunk = is_on_selected ? &span->selected : &span->all;

		costs[i + 1] = costs[i] + compact->nscores * (ROW_COST * (chunk->nrows + 1) +
													  ENTRY_COST * chunk_count_entries(chunk));
	}

	/* Each thread adds a vector to be merged, and more than this many would lose time by it. */
	nthreads = (int) LESSER(threads_for(costs[nspans]),
							1 + sqrt(costs[nspans] / (SUM_COST * (double) length)) / 2);
	for (int i = 0; i < nthreads; i++)
	{
		if (!compact->workspaces[i])
			compact->workspaces[i] = workspace_create(compact, i > 0);
		compact->workspaces[i]->sums = i > 0 ? compact->workspaces[i]->own_sums : sums;
	}

	compact->task = task;
	compact->vector = vector;
	compact->length = length;
	for (compact->round_end = 0; compact->round_end < nspans;)
	{
		compact->round_start = compact->round_end;
		while (compact->round_end < nspans &&
			   costs[compact->round_end] - costs[compact->round_start] < nthreads * ROUND_TIME)
			compact->round_end++;
		host_check_interrupts();
		threads_run(nthreads, run_share, compact);
	}
	for (int i = 1; i < nthreads; i++)
		kernels->axpy((int) length, 1, compact->workspaces[i]->sums, sums);
	return nthreads;
}

static void
keep_curvatures(const Compact *compact, const Workspace *workspace, Chunk *chunk)
{
	const LossRows *rows = &workspace->rows;
	double *next = chunk->curvatures;

	for (int i = 0; compact->nscores == 1 && i < rows->count; i++)
		next[i] = workspace->weights[i] * rows->variances[i];
	for (int i = 0; compact->nscores > 1 && i < rows->count; i++)
	{
		*next++ = workspace->weights[i];
		for (int k = 0; k < compact->nscores; k++)
			*next++ = rows->scores[k][i];
	}
}

static void
evaluate_span(const Compact *compact, Workspace *workspace, CopiedSpan *span)
{
	const Problem *problem = compact->likelihood->problem;
	LossRows *rows = &workspace->rows;
	double *weights = workspace->weights;
	int count = span->all.nrows;

	rows->count = count;
	rows->shape = problem->shape;
	memcpy(rows->responses, span->responses, count * sizeof(double));
	chunk_scores(&span->all, compact->nscores, compact->vector, rows->scores, workspace->scratch);
	if (span->offsets)
		kernels->axpy(count, 1, span->offsets, rows->scores[0]);
	problem->options->family->loss(rows);

	for (int i = 0; i < count; i++)
		weights[i] = compact->scale * ((span->weights ? span->weights[i] : 1) -
									   (compact->nfolds > 0 ? span->held_out[i] : 0));
	if (compact->nfolds > 0)
		workspace->held_out_loss += kernels->dot(count, span->held_out, rows->losses);
	workspace->loss = dd_add(workspace->loss, dd_from(kernels->dot(count, weights, rows->losses)));

	keep_curvatures(compact, workspace, &span->all);
	for (int k = 0; k < compact->nscores; k++)
	{
		for (int i = 0; i < count; i++)
			rows->residuals[k][i] *= -weights[i];
	}
	chunk_add_sums(&span->all, compact->nscores, rows->residuals, workspace->sums,
				   workspace->scratch);
}

/* Hold out the fold that the likelihood now does. */
static void
follow_fold(Compact *compact, const double *parameters)
{
	const Problem *problem = compact->likelihood->problem;
	Pass pass = likelihood_pass(compact->likelihood, PASS_LOSS, parameters, false);
	double weight = problem->data->weight;

	if (pass.fold == compact->fold && pass.nfolds == compact->nfolds)
		return;
	compact->fold = pass.fold;
	compact->nfolds = pass.nfolds;
	compact->scale =
		pass.nfolds == 0 ? 1 : weight / (weight - copy_hold_out(&compact->copy, problem, &pass));
}

static double
evaluate(SparseLoss *loss, const double *parameters, double *gradient)
{
	Compact *compact = (Compact *) loss;
	Objective *objective = &compact->likelihood->objective;
	DD total = dd_from(0);
	int nthreads;

	follow_fold(compact, parameters);
	nthreads = run_task(compact, evaluate_span, false, parameters, gradient,
						(size_t) compact->nscores * compact->ncolumns);
	objective->held_out_loss = 0;
	for (int i = 0; i < nthreads; i++)
	{
		total = dd_add(total, compact->workspaces[i]->loss);
		objective->held_out_loss += compact->workspaces[i]->held_out_loss;
	}
	return total.hi;
}

static const Chunk *
focused_chunk(const Compact *compact, const CopiedSpan *span)
{
	return is_narrowed(compact) ? &span->selected : &span->all;
}

static void
focus_span(const Compact *compact, Workspace *workspace, CopiedSpan *span)
{
	if (is_narrowed(compact))
		chunk_select(&span->all, compact->nscores, compact->new_column, &span->selected);
	chunk_add_diagonal(focused_chunk(compact, span), compact->nscores, workspace->sums);
}

static void
focus(SparseLoss *loss, const int *chosen, int nchosen, double *diagonal)
{
	Compact *compact = (Compact *) loss;

	compact->nchosen = nchosen;
	if (is_narrowed(compact))
	{
		INVARIANT(compact->copy.can_select);
		memset(compact->new_column, -1, compact->ncolumns * sizeof(int));
		for (int j = 0; j < nchosen; j++)
			compact->new_column[chosen[j]] = j;
	}
	run_task(compact, focus_span, false, NULL, diagonal, nchosen);
}

static void
multiply_span(const Compact *compact, Workspace *workspace, CopiedSpan *span)
{
	chunk_add_product(focused_chunk(compact, span), compact->nscores, compact->vector,
					  workspace->sums, workspace->scratch);
}

static void
multiply(SparseLoss *loss, const double *vector, double *product)
{
	Compact *compact = (Compact *) loss;

	run_task(compact, multiply_span, is_narrowed(compact), vector, product,
			 (size_t) compact->nscores * compact->nchosen);
}

/*
 * The likelihood's loss over these columns, or NULL if copy_rows() cannot copy the rows.  The
 * likelihood must outlast it.
 */
SparseLoss *
compact_loss(Likelihood *likelihood, const Columns *columns)
{
	Compact *compact;
	Copy copy;

	if (!copy_rows(&copy, likelihood->problem, columns))
		return NULL;
	compact = ALLOCATE(Compact, 1);
	*compact = (Compact){.loss = {evaluate, focus, multiply},
						 .likelihood = likelihood,
						 .ncolumns = columns->count,
						 .nscores = likelihood->problem->nscores,
						 .copy = copy,
						 .scale = 1,
						 .new_column = ALLOCATE(int, columns->count),
						 .costs = ALLOCATE(double, copy.nspans + 1)};
	return &compact->loss;
}
