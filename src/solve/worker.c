/*
 * worker.c
 *	  One thread's part of a pass over local rows.
 *
 * Scores, losses, the gradient and any cross-products of a span are all taken while it is in
 * cache.  worker_run() only does arithmetic on what worker_begin() allocated.
 */
#include "solve/worker.h"

#include "solve/span.h"
#include "solve/threads.h"

typedef double SpanVector[MAX_SPAN_ROWS];

struct Worker
{
	const LocalPass *local;
	SpanView view;
	int count; /* rows in the current span */

	/* Sums over the pass; the vectors are by feature. */
	PassResult sums;
	DD loss;

	/* One product for each pair of scores. */
	int nproducts;
	Symmetric *products;
	Gram **grams;

	/* For each row of the span.  The first three have a vector for each class. */
	SpanVector *scores; /* a multinomial pass turns them into probabilities */
	SpanVector *residuals;
	SpanVector *margins;
	double *responses;
	double *weights;
	double *losses;
	double *variances;
	double *scratch;

	double *by_term; /* a row, or the sum over a cluster */
	double *whitened;
	uint64_t cluster;
};

Worker *
worker_create(const LocalPass *local)
{
	Worker *worker = ALLOCATE(Worker, 1);
	size_t nvectors = local->pass.family == FAMILY_MULTINOMIAL ? local->pass.nclasses : 1;
	size_t nfeatures = local->rows->nfeatures;
	SpanVector *vectors = ALLOCATE(SpanVector, 3 * nvectors + 5);

	worker->local = local;
	span_view_init(&worker->view, local);
	worker->responses = *vectors++;
	worker->weights = *vectors++;
	worker->losses = *vectors++;
	worker->variances = *vectors++;
	worker->scratch = *vectors++;
	worker->scores = vectors;
	worker->residuals = vectors + nvectors;
	worker->margins = vectors + 2 * nvectors;
	worker->sums.gradient = ALLOCATE(double, (nvectors * nfeatures));
	worker->sums.squares = ALLOCATE(double, nfeatures);
	worker->sums.peaks = ALLOCATE(double, nfeatures);
	worker->products = ALLOCATE(Symmetric, triangle((int) nvectors));
	worker->grams = ALLOCATE(Gram *, triangle((int) nvectors));
	worker->by_term = ALLOCATE(double, local->rows->nterms);
	worker->whitened = ALLOCATE(double, local->rows->nterms);
	return worker;
}

void
worker_begin(Worker *worker, int64_t nrows)
{
	const LocalPass *local = worker->local;
	const Pass *pass = &local->pass;
	PassResult *sums = &worker->sums;
	size_t bytes = local->rows->nfeatures * sizeof(double);

	*sums =
		(PassResult){.gradient = sums->gradient, .squares = sums->squares, .peaks = sums->peaks};
	worker->loss = dd_from(0);
	memset(sums->gradient, 0, pass->nscores * bytes);
	memset(sums->squares, 0, bytes);
	memset(sums->peaks, 0, bytes);
	memset(worker->by_term, 0, local->rows->nterms * sizeof(double));

	if (pass->products == PRODUCTS_CURVATURE)
		worker->nproducts = (int) triangle(pass->nscores);
	else
		worker->nproducts = pass->products != PRODUCTS_NONE;
	for (int i = 0; i < worker->nproducts; i++)
	{
		worker->products[i] = symmetric_create(local->plan.order, pass->precise);
		worker->grams[i] = gram_begin(&local->plan, &worker->products[i], NULL, nrows);
	}
}

static void
read_fields(Worker *worker)
{
	const RowBlock *block = worker->view.span.block;
	const int *class_of = worker->local->rows->class_of;
	const double *record = worker->view.records;
	double *responses = worker->responses;
	double *weights = worker->weights;
	size_t stride = block->stride;
	int weight_at = block->weight_at;
	int count = worker->count;

	for (int i = 0; i < count; i++, record += stride)
	{
		responses[i] = class_of ? class_of[(int) record[0]] : record[0];
		weights[i] = weight_at ? record[weight_at] : 1;
	}
}

static inline int
first_held_out(const Worker *worker)
{
	const Pass *pass = &worker->local->pass;

	return (int) ((pass->fold + pass->nfolds - worker->view.span.position % pass->nfolds) %
				  pass->nfolds);
}

static double
total_weight(const Worker *worker)
{
	double total = 0;

	if (!worker->view.span.block->weight_at && worker->local->pass.nfolds == 0)
		return worker->count;
	for (int i = 0; i < worker->count; i++)
		total += worker->weights[i];
	return total;
}

static void
describe_span(Worker *worker)
{
	const Pass *pass = &worker->local->pass;

	if (pass->nfolds > 0)
	{
		int first = first_held_out(worker);

		for (int i = 0; i < worker->count; i++)
			worker->weights[i] *= i % pass->nfolds == first;
	}
	worker->sums.weight += total_weight(worker);
	if (pass->products == PRODUCTS_DESIGN)
		gram_add_span(worker->grams[0], &worker->view.span, worker->weights);
	else
	{
		span_add_sums(&worker->view, worker->weights, worker->sums.gradient);
		span_add_squares(&worker->view, worker->weights, worker->sums.squares, worker->sums.peaks);
	}
}

/* The class of the first score: 1 if a multinomial model has a base class. */
static inline int
first_scored(const Pass *pass)
{
	return pass->family == FAMILY_MULTINOMIAL ? pass->nclasses - pass->nscores : 0;
}

static void
score_classes(const Worker *worker, const double *coef, SpanVector *scores)
{
	const LocalPass *local = worker->local;
	int first = first_scored(&local->pass);

	if (first > 0)
		memset(scores[0], 0, sizeof(SpanVector));
	for (int k = 0; k < local->pass.nscores; k++)
		span_scores(&worker->view, coef + (size_t) k * local->rows->nfeatures, scores[first + k]);
}

static bool
has_moved(Worker *worker, double margin, double change)
{
	PassResult *sums = &worker->sums;
	bool at_rest = fabs(change) <= MARGIN_AT_REST;
	bool moved = change > MARGIN_MOVED ||
				 (!at_rest && margin + MARGIN_FORESIGHT * LESSER(change, 0) > MARGIN_EXTREME);

	sums->largest_margin = GREATER(sums->largest_margin, fabs(change));
	sums->nmoved += moved;
	sums->nunsettled += !moved && !at_rest;
	return moved;
}

/* Take each outcome that the step is ruling out to its limit, where it has no probability. */
static void
rule_out_moved(Worker *worker)
{
	const Pass *pass = &worker->local->pass;
	SpanVector *change = worker->margins;

	score_classes(worker, worker->local->step, change);
	for (int i = 0; i < worker->count; i++)
	{
		int own = (int) worker->responses[i];

		if (pass->family == FAMILY_LOGISTIC)
		{
			double sign = own ? 1 : -1;

			if (has_moved(worker, sign * worker->scores[0][i], sign * change[0][i]))
				worker->weights[i] = 0;
			continue;
		}
		for (int k = 0; k < pass->nclasses; k++)
		{
			if (k != own && has_moved(worker, worker->scores[own][i] - worker->scores[k][i],
									  change[own][i] - change[k][i]))
				worker->scores[k][i] = -INFINITY;
		}
	}
}

static void
softmax(Worker *worker)
{
	int nclasses = worker->local->pass.nclasses;
	int count = worker->count;
	SpanVector *scores = worker->scores;
	double *best = worker->scratch;

	memcpy(best, scores[0], count * sizeof(double));
	for (int k = 1; k < nclasses; k++)
	{
		for (int i = 0; i < count; i++)
			best[i] = GREATER(best[i], scores[k][i]);
	}
	for (int i = 0; i < count; i++)
		worker->losses[i] = best[i] - scores[(int) worker->responses[i]][i];

	/* The odds pass through the residuals, since a ruled-out class must stay at exactly zero. */
	for (int k = 0; k < nclasses; k++)
	{
		for (int i = 0; i < count; i++)
			worker->residuals[k][i] = scores[k][i] - best[i];
		kernels->exp_nonpositive(count, worker->residuals[k]);
		for (int i = 0; i < count; i++)
			scores[k][i] = scores[k][i] == -INFINITY ? 0 : worker->residuals[k][i];
	}

	for (int i = 0; i < count; i++)
	{
		int own = (int) worker->responses[i];
		double others = 0;
		double total, share;

		for (int k = 0; k < nclasses; k++)
			others += k == own ? 0 : scores[k][i];
		total = others + scores[own][i];
		share = 1 / total;
		worker->losses[i] += others < 1e-8 ? others : log(total);
		for (int k = 0; k < nclasses; k++)
		{
			scores[k][i] *= share;
			worker->residuals[k][i] = -scores[k][i];
		}
		worker->residuals[own][i] = others * share;
	}
}

static void
apply_family(Worker *worker)
{
	switch (worker->local->pass.family)
	{
		case FAMILY_LINEAR:
			for (int i = 0; i < worker->count; i++)
			{
				double residual = worker->responses[i] - worker->scores[0][i];

				worker->residuals[0][i] = residual;
				worker->losses[i] = residual * residual / 2;
				worker->variances[i] = 1;
			}
			break;
		case FAMILY_LOGISTIC:
			kernels->logistic(worker->count, worker->scores[0], worker->responses, worker->losses,
							  worker->residuals[0], worker->variances);
			break;
		case FAMILY_MULTINOMIAL:
			softmax(worker);
			break;
	}
}

/* The leverage that a row would have with weight 1. */
static double
unit_leverage(Worker *worker, int row)
{
	const double *root = worker->local->pass.leverage_root;
	int nterms = worker->local->rows->nterms;

	if (nterms > MAX_SPAN_ROWS)
		threads_check_interrupts();
	span_add_row(&worker->view, row, 1, worker->by_term);
	memset(worker->whitened, 0, nterms * sizeof(double));
	for (int j = 0; j < nterms; j++)
	{
		int from = j & ~(KERNEL_PADDING - 1);

		if (worker->by_term[j] != 0)
			kernels->axpy(nterms - from, worker->by_term[j], root + (size_t) j * nterms + from,
						  worker->whitened + from);
		worker->by_term[j] = 0;
	}
	return worker->variances[row] * kernels->dot(nterms, worker->whitened, worker->whitened);
}

static void
apply_leverages(Worker *worker)
{
	const Pass *pass = &worker->local->pass;
	double *residuals = worker->residuals[0];

	for (int i = 0; i < worker->count; i++)
	{
		double leverage = unit_leverage(worker, i);

		if (pass->products != PRODUCTS_SCORES)
		{
			residuals[i] += leverage * (0.5 - (worker->responses[i] - residuals[i]));
			worker->variances[i] *= 1 + leverage;
			continue;
		}
		if (!pass->weights_repeat_rows)
			leverage *= worker->weights[i];

		if (leverage < 1 - 1e-10)
			residuals[i] /= 1 - leverage;
		else
			worker->sums.has_full_leverage = true;
	}
}

static void
end_cluster(Worker *worker)
{
	gram_add_vector(worker->grams[0], worker->by_term);
	memset(worker->by_term, 0, worker->local->rows->nterms * sizeof(double));
}

static void
add_to_clusters(Worker *worker)
{
	const RowBlock *block = worker->view.span.block;

	for (int i = 0; i < worker->count; i++)
	{
		uint64_t key = record_key(block, worker->view.records + (size_t) i * block->stride);

		if (worker->sums.nclusters == 0 || key != worker->cluster)
		{
			end_cluster(worker);
			worker->cluster = key;
			worker->sums.nclusters++;
		}
		span_add_row(&worker->view, i, worker->weights[i] * worker->residuals[0][i],
					 worker->by_term);
	}
}

/* The magnitude of the multinomial Hessian's weights for two classes; off the diagonal, minus. */
static void
class_pair_weights(const Worker *worker, int k, int l, double *weights)
{
	for (int i = 0; i < worker->count; i++)
	{
		double other = worker->scores[l][i];

		if (k == l)
			other = worker->responses[i] == k ? worker->residuals[k][i] : 1 - other;
		weights[i] = worker->weights[i] * worker->scores[k][i] * GREATER(other, 0);
	}
}

static void
add_products(Worker *worker)
{
	const Pass *pass = &worker->local->pass;
	const double *residuals = worker->residuals[0];
	double *weights = worker->scratch;
	Gram **gram = worker->grams;

	for (int k = 0; k < pass->nscores; k++)
	{
		for (int l = 0; l <= k; l++)
		{
			if (pass->family == FAMILY_MULTINOMIAL)
				class_pair_weights(worker, first_scored(pass) + k, first_scored(pass) + l, weights);
			else if (pass->products == PRODUCTS_CURVATURE)
			{
				for (int i = 0; i < worker->count; i++)
					weights[i] = worker->weights[i] * worker->variances[i];
			}
			else
			{
				for (int i = 0; i < worker->count; i++)
					weights[i] = worker->weights[i] * residuals[i] * residuals[i] *
								 (pass->weights_repeat_rows ? 1 : worker->weights[i]);
			}
			gram_add_span(*gram++, &worker->view.span, weights);
		}
	}
}

static void
hold_out_fold(Worker *worker)
{
	for (int i = first_held_out(worker); i < worker->count; i += worker->local->pass.nfolds)
	{
		worker->sums.held_out_weight += worker->weights[i];
		worker->sums.held_out_loss += worker->weights[i] * worker->losses[i];
		worker->weights[i] = 0;
	}
}

static void
add_gradient(Worker *worker)
{
	const Pass *pass = &worker->local->pass;
	const double *weights = worker->weights;
	double *multipliers = worker->scratch;
	int count = worker->count;

	for (int k = 0; k < pass->nscores; k++)
	{
		const double *residuals = worker->residuals[first_scored(pass) + k];

		for (int i = 0; i < count; i++)
			multipliers[i] = -weights[i] * residuals[i];
		span_add_sums(&worker->view, multipliers,
					  worker->sums.gradient + (size_t) k * worker->local->rows->nfeatures);
	}
}

void
worker_run(Worker *worker, const Span *span)
{
	const Pass *pass = &worker->local->pass;
	const RowBlock *block = span->block;

	span_view_set(&worker->view, span);
	worker->count = span->count;
	if (!pass->coef)
	{
		read_fields(worker);
		describe_span(worker);
		return;
	}

	score_classes(worker, worker->local->coef, worker->scores);
	read_fields(worker);
	for (int i = 0; block->offset_at && i < span->count; i++)
		worker->scores[0][i] += worker->view.records[(size_t) i * block->stride + block->offset_at];
	if (pass->step)
		rule_out_moved(worker);
	apply_family(worker);
	if (pass->nfolds > 0)
		hold_out_fold(worker);
	if (pass->leverage_root)
		apply_leverages(worker);

	worker->sums.weight += total_weight(worker);
	worker->loss =
		dd_add(worker->loss, dd_from(kernels->dot(span->count, worker->weights, worker->losses)));
	add_gradient(worker);
	if (pass->products == PRODUCTS_CLUSTERS)
		add_to_clusters(worker);
	else if (pass->products != PRODUCTS_NONE)
		add_products(worker);
}

/* Put each pair of scores' products in its place in the whole Hessian. */
static void
add_class_products(const Worker *worker, Symmetric *whole)
{
	int nterms = worker->local->rows->nterms;
	const Symmetric *part = worker->products;

	for (int k = 0; k < worker->local->pass.nscores; k++)
	{
		for (int l = 0; l <= k; l++, part++)
		{
			for (int i = 0; i < nterms; i++)
			{
				host_check_interrupts();
				for (int j = 0; j < (k == l ? i + 1 : nterms); j++)
				{
					DD value = symmetric_get(part, i, j);

					symmetric_increase(whole, k * nterms + i, l * nterms + j,
									   k == l ? value : (DD){-value.hi, -value.lo});
				}
			}
		}
	}
}

static void
end_products(Worker *worker, PassResult *result)
{
	const Pass *pass = &worker->local->pass;

	if (pass->products == PRODUCTS_CLUSTERS)
		end_cluster(worker);
	for (int i = 0; i < worker->nproducts; i++)
		gram_end(worker->grams[i]);

	if (worker->nproducts > 1)
	{
		if (!result->products.hi)
			result->products =
				symmetric_create(pass->nscores * worker->local->rows->nterms, pass->precise);
		add_class_products(worker, &result->products);
	}
	else if (result->products.hi)
		symmetric_add(&result->products, &worker->products[0], NULL);
	else
	{
		result->products = worker->products[0];
		return;
	}
	for (int i = 0; i < worker->nproducts; i++)
		symmetric_free(&worker->products[i]);
}

/* Add this worker's sums to the result. */
void
worker_end(Worker *worker, PassResult *result)
{
	const LocalRows *rows = worker->local->rows;
	const PassResult *sums = &worker->sums;

	result->weight += sums->weight;
	result->loss += worker->loss.hi;
	result->held_out_weight += sums->held_out_weight;
	result->held_out_loss += sums->held_out_loss;
	result->nclusters += sums->nclusters;
	result->has_full_leverage |= sums->has_full_leverage;
	result->nmoved += sums->nmoved;
	result->nunsettled += sums->nunsettled;
	result->largest_margin = GREATER(result->largest_margin, sums->largest_margin);

	for (int feature = 0; feature < rows->nfeatures; feature++)
	{
		int term = rows->term_of[feature];

		if (term < 0)
			continue;
		result->squares[term] += sums->squares[feature];
		result->peaks[term] = GREATER(result->peaks[term], sums->peaks[feature]);
		for (int k = 0; k < worker->local->pass.nscores; k++)
			result->gradient[k * rows->nterms + term] +=
				sums->gradient[(size_t) k * rows->nfeatures + feature];
	}
	if (worker->nproducts > 0)
		end_products(worker, result);
}
