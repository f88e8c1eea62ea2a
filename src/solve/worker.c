/*
 * worker.c
 *	  One thread's part of a pass over local rows.
 *
 * Scores, losses, the gradient and any cross-products of a span are all taken while it is in
 * cache.  worker_run() only does arithmetic on what worker_begin() allocated.
 */
#include "solve/worker.h"

#include <float.h>

#include "solve/folds.h"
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

	/* One product for each pair of classes. */
	int nproducts;
	Symmetric *products;
	Gram **grams;

	/* For each row of the span.  The first four have a vector for each class. */
	SpanVector *scores; /* a multinomial pass turns them into probabilities */
	SpanVector *residuals;
	SpanVector *changes;   /* in the scores, by the pass's step */
	SpanVector *uncertain; /* with a step, 0 if the margin is beyond MARGIN_CERTAIN, else 1 */
	double *responses;
	double *weights;
	double *losses;
	double *variances;
	double *score_sizes; /* 0 unless a careful multinomial pass has set them */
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
	SpanVector *vectors = ALLOCATE(SpanVector, 4 * nvectors + 6);

	worker->local = local;
	span_view_init(&worker->view, local);
	worker->responses = *vectors++;
	worker->weights = *vectors++;
	worker->losses = *vectors++;
	worker->variances = *vectors++;
	worker->score_sizes = *vectors++;
	worker->scratch = *vectors++;
	worker->scores = vectors;
	worker->residuals = vectors + nvectors;
	worker->changes = vectors + 2 * nvectors;
	worker->uncertain = vectors + 3 * nvectors;
	worker->sums.gradient = ALLOCATE(double, (nvectors * nfeatures));
	worker->sums.gradient_lo = ALLOCATE(double, (nvectors * nfeatures));
	worker->sums.squares = ALLOCATE(double, nfeatures);
	worker->sums.peaks = ALLOCATE(double, nfeatures);
	worker->products = ALLOCATE(Symmetric, triangle((int) nvectors));
	worker->grams = ALLOCATE(Gram *, triangle((int) nvectors));
	worker->sums.outlier.terms = ALLOCATE(double, local->rows->nterms);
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

	*sums = (PassResult){.gradient = sums->gradient,
						 .gradient_lo = sums->gradient_lo,
						 .outlier.terms = sums->outlier.terms,
						 .squares = sums->squares,
						 .peaks = sums->peaks};
	worker->loss = dd_from(0);
	memset(sums->gradient, 0, pass->nscores * bytes);
	memset(sums->gradient_lo, 0, pass->nscores * bytes);
	memset(sums->squares, 0, bytes);
	memset(sums->peaks, 0, bytes);
	memset(worker->by_term, 0, local->rows->nterms * sizeof(double));

	if (pass->products == PRODUCTS_CURVATURE)
		worker->nproducts = pass_class_pairs(pass);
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

static void
describe_span(Worker *worker)
{
	const Pass *pass = &worker->local->pass;

	if (pass->nfolds > 0)
	{
		folds_held_out(pass, &worker->view.span, worker->weights, worker->scratch);
		memcpy(worker->weights, worker->scratch, worker->count * sizeof(double));
	}
	worker->sums.weight += span_total(&worker->view, worker->weights);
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

/*
 * Only the differences between a row's scores matter, and an outlier's may be far smaller than the
 * scores themselves.  So subtract its own class's score before the low parts are dropped.
 */
static void
subtract_own_score(Worker *worker, SpanVector *hi, SpanVector *lo)
{
	for (int i = 0; i < worker->count; i++)
	{
		int class = (int) worker->responses[i];
		DD own = {hi[class][i], lo[class][i]};

		worker->score_sizes[i] = fabs(own.hi);
		for (int k = 0; k < worker->local->pass.nclasses; k++)
			hi[k][i] = dd_sub((DD){hi[k][i], lo[k][i]}, own).hi;
	}
}

/* A careful pass must have read the responses, and overwrites the residuals. */
static void
score_classes(Worker *worker, const double *coef, SpanVector *scores)
{
	const Pass *pass = &worker->local->pass;
	SpanVector *lo = worker->residuals;
	int first = first_scored(pass);

	if (first > 0)
	{
		memset(scores[0], 0, sizeof(SpanVector));
		memset(lo[0], 0, sizeof(SpanVector));
	}
	for (int k = first; k < first + pass->nscores; k++, coef += worker->local->rows->nfeatures)
	{
		if (pass->careful)
			span_scores_careful(&worker->view, coef, scores[k], lo[k]);
		else
			span_scores(&worker->view, coef, scores[k]);
	}
	if (pass->careful && pass->family == FAMILY_MULTINOMIAL)
		subtract_own_score(worker, scores, lo);
}

/*
 * Count what the step does to one margin, and set *uncertain.  Returns true if the margin is on its
 * way to infinity.  "size" is the magnitude of the scores whose difference it is.
 */
static bool
judge_margin(PassResult *sums, double margin, double change, double size, double *uncertain)
{
	/* No coefficients can place a margin more finely than its scores are rounded. */
	double distance = fabs(change) - LESSER(4 * DBL_EPSILON * size, 0.1);
	bool at_rest = distance <= MARGIN_AT_REST;

	/*
	 * The margins that steer the step rise by 1 each time, so they are certain within
	 * MARGIN_CERTAIN steps.  One that falls is no obstacle to them if it will still be certain by
	 * then.
	 */
	bool leaving = !at_rest && (change > 0 || margin + MARGIN_CERTAIN * change > MARGIN_CERTAIN);

	if (LESSER(margin, margin + change) < MARGIN_IGNORED)
		sums->largest_margin = GREATER(sums->largest_margin, distance);
	*uncertain = margin <= MARGIN_CERTAIN;
	sums->nmoved += leaving || margin > MARGIN_CERTAIN;
	sums->nunsettled += !leaving && !at_rest;
	return leaving;
}

/* Take each outcome that the step is ruling out to its limit, where it has no probability. */
static void
rule_out_moved(Worker *worker)
{
	const Pass *pass = &worker->local->pass;
	SpanVector *scores = worker->scores;
	SpanVector *changes = worker->changes;

	for (int i = 0; i < worker->count; i++)
	{
		int own = (int) worker->responses[i];

		if (pass->family == FAMILY_LOGISTIC)
		{
			double sign = own ? 1 : -1;

			if (judge_margin(&worker->sums, sign * scores[0][i], sign * changes[0][i], 0,
							 &worker->uncertain[0][i]))
				worker->weights[i] = 0;
			continue;
		}
		worker->uncertain[own][i] = 1;
		for (int k = 0; k < pass->nclasses; k++)
		{
			if (k != own && judge_margin(&worker->sums, scores[own][i] - scores[k][i],
										 changes[own][i] - changes[k][i], worker->score_sizes[i],
										 &worker->uncertain[k][i]))
				scores[k][i] = -INFINITY;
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

/* The variance of a row's score: x' H^-1 x, for the Hessian H. */
static double
score_variance(Worker *worker, int row)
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
	return kernels->dot(nterms, worker->whitened, worker->whitened);
}

/*
 * Firth's penalty adds half a row's leverage to each class.  The loss of such a pair is linear far
 * from a score of zero, where its true curvature would send a Newton step far past the minimum.
 * This is the curvature of the parabola that bounds it (Jaakkola and Jordan 2000).
 */
static double
pair_curvature(double score, double probability)
{
	return fabs(score) < 1e-3 ? 0.25 : (probability - 0.5) / score;
}

/*
 * Estimate what Firth's objective would gain if this row's margin were brought down to log(3),
 * where a row that has all the leverage settles.  The row would add its information to the
 * determinant, and pay its own loss, and the other rows would pay for the move.
 */
static void
consider_holding(Worker *worker, int row, double variance)
{
	Outlier *best = &worker->sums.outlier;
	double sign = worker->responses[row] ? 1 : -1;
	double weight = worker->weights[row];
	double excess = sign * worker->scores[0][row] - log(3);
	double gain;

	/* A row this near is held already. */
	if (variance <= 1 || excess <= 1)
		return;
	gain = log1p(weight * variance * (3.0 / 16 - worker->variances[row])) / 2 -
		   weight * log(4.0 / 3) - excess * excess / (2 * variance);
	if (gain <= best->gain)
		return;
	best->gain = gain;
	best->change = -sign * excess;
	memset(best->terms, 0, worker->local->rows->nterms * sizeof(double));
	span_add_row(&worker->view, row, 1, best->terms);
}

static void
apply_leverages(Worker *worker)
{
	const Pass *pass = &worker->local->pass;
	double *residuals = worker->residuals[0];

	for (int i = 0; i < worker->count; i++)
	{
		double variance = score_variance(worker, i);
		double leverage = worker->variances[i] * variance; /* for each unit of the row's weight */

		if (pass->products != PRODUCTS_SCORES)
		{
			double probability = worker->responses[i] - residuals[i];

			/*
			 * Here the variance is only the exponential's floor, which a huge value would magnify.
			 */
			if (fabs(worker->scores[0][i]) > MARGIN_IGNORED)
				leverage = 0;
			worker->sums.largest_variance = GREATER(worker->sums.largest_variance, variance);
			consider_holding(worker, i, variance);
			residuals[i] += leverage * (0.5 - probability);
			worker->variances[i] += leverage * pair_curvature(worker->scores[0][i], probability);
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

/*
 * A multinomial Hessian is the sum, over the pairs of classes k and l, of the cross-products under
 * the weights p[k] p[l]; see add_class_products().
 */
static void
add_pair_products(Worker *worker)
{
	const Pass *pass = &worker->local->pass;
	double *weights = worker->scratch;
	Gram **gram = worker->grams;

	for (int k = 1; k < pass->nclasses; k++)
	{
		for (int l = 0; l < k; l++)
		{
			for (int i = 0; i < worker->count; i++)
				weights[i] = worker->weights[i] * worker->scores[k][i] * worker->scores[l][i];
			for (int i = 0; pass->step && i < worker->count; i++)
				weights[i] *= worker->uncertain[k][i] * worker->uncertain[l][i];
			gram_add_span(*gram++, &worker->view.span, weights);
		}
	}
}

/* For a model with one score. */
static void
add_products(Worker *worker)
{
	const Pass *pass = &worker->local->pass;
	const double *residuals = worker->residuals[0];
	double *weights = worker->scratch;

	if (pass->products == PRODUCTS_CURVATURE)
	{
		for (int i = 0; i < worker->count; i++)
			weights[i] = worker->weights[i] * worker->variances[i];
		for (int i = 0; pass->step && i < worker->count; i++)
			weights[i] *= worker->uncertain[0][i];
	}
	else
	{
		for (int i = 0; i < worker->count; i++)
			weights[i] = worker->weights[i] * residuals[i] * residuals[i] *
						 (pass->weights_repeat_rows ? 1 : worker->weights[i]);
	}
	gram_add_span(worker->grams[0], &worker->view.span, weights);
}

static void
hold_out_fold(Worker *worker)
{
	double *held_out = worker->scratch;

	folds_held_out(&worker->local->pass, &worker->view.span, worker->weights, held_out);
	for (int i = 0; i < worker->count; i++)
		worker->weights[i] -= held_out[i];
	worker->sums.held_out_weight += span_total(&worker->view, held_out);
	worker->sums.held_out_loss += kernels->dot(worker->count, held_out, worker->losses);
}

/*
 * A row's multipliers for all the classes sum to zero, but once rounded they do so only to float8.
 * Returns what its own class must have added to make that exact.
 */
static double
multipliers_remainder(const Worker *worker, int row)
{
	DD sum = dd_from(0);

	for (int k = 0; k < worker->local->pass.nclasses; k++)
		sum = dd_add(sum, dd_from(worker->weights[row] * worker->residuals[k][row]));
	return sum.hi;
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
		int class = first_scored(pass) + k;
		const double *residuals = worker->residuals[class];
		size_t start = (size_t) k * worker->local->rows->nfeatures;
		double *hi = worker->sums.gradient + start;
		double *lo = worker->sums.gradient_lo + start;

		for (int i = 0; i < count; i++)
			multipliers[i] = -weights[i] * residuals[i];
		if (!pass->careful)
		{
			span_add_sums(&worker->view, multipliers, hi);
			continue;
		}
		span_add_sums_careful(&worker->view, multipliers, hi, lo);
		if (pass->family == FAMILY_MULTINOMIAL)
		{
			for (int i = 0; i < count; i++)
				multipliers[i] =
					worker->responses[i] == class ? multipliers_remainder(worker, i) : 0;
			span_add_sums_careful(&worker->view, multipliers, hi, lo);
		}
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

	/* Reading the fields is quicker once scoring has brought the records into the cache. */
	if (pass->careful)
		read_fields(worker);
	if (pass->step)
		score_classes(worker, worker->local->step, worker->changes);
	score_classes(worker, worker->local->coef, worker->scores);
	if (!pass->careful)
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

	worker->sums.weight += span_total(&worker->view, worker->weights);
	worker->loss =
		dd_add(worker->loss, dd_from(kernels->dot(span->count, worker->weights, worker->losses)));
	add_gradient(worker);
	if (pass->products == PRODUCTS_CLUSTERS)
		add_to_clusters(worker);
	else if (pass->products != PRODUCTS_NONE && pass->family == FAMILY_MULTINOMIAL)
		add_pair_products(worker);
	else if (pass->products != PRODUCTS_NONE)
		add_products(worker);
}

/* Add or subtract one pair's products in the Hessian's block for scores k and l, where l <= k. */
static void
add_block(Symmetric *whole, const Symmetric *part, int k, int l)
{
	int nterms = part->order;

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

/*
 * Each pair's products are added to both classes' diagonal blocks, and taken from the block between
 * them.  So they cancel exactly in a direction that moves both classes alike, however large they
 * are.
 */
static void
add_class_products(const Worker *worker, Symmetric *whole)
{
	const Pass *pass = &worker->local->pass;
	const Symmetric *part = worker->products;
	int first = first_scored(pass);

	for (int k = 1; k < pass->nclasses; k++)
	{
		for (int l = 0; l < k; l++, part++)
		{
			add_block(whole, part, k - first, k - first);
			if (l < first)
				continue;
			add_block(whole, part, l - first, l - first);
			add_block(whole, part, k - first, l - first);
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

	if (pass->family == FAMILY_MULTINOMIAL && pass->products == PRODUCTS_CURVATURE)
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
	result->largest_variance = GREATER(result->largest_variance, sums->largest_variance);
	if (sums->outlier.gain > result->outlier.gain)
		result->outlier = sums->outlier;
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
		{
			size_t at = (size_t) k * rows->nfeatures + feature;

			pass_add_to_gradient(result, k * rows->nterms + term,
								 (DD){sums->gradient[at], sums->gradient_lo[at]});
		}
	}
	if (worker->nproducts > 0)
		end_products(worker, result);
}
