/*
 * share.c
 *	  One thread's share of a pass over local rows.
 *
 * A span's scores, losses, gradient and cross-products are all taken while it is in cache, so a
 * pass reads each row from memory once.  Only share_add_span() runs on a helper thread.  It does
 * nothing but arithmetic on memory that was allocated before.
 */
#include "solve/pass/share.h"

#include <float.h>

#include "solve/pass/border.h"
#include "solve/pass/curvature.h"
#include "solve/pass/folds.h"
#include "solve/pass/leverages.h"
#include "solve/pass/margins.h"
#include "solve/pass/products.h"

/* Far enough ahead to hide the wait for memory. */
#define PREFETCH_ROWS 64

/* A share that serves every later pass in "local".  Those must have one family and its classes. */
Share *
share_create(const LocalPass *local)
{
	Share *share = ALLOCATE(Share, 1);
	const Pass *pass = &local->pass;
	size_t nscores = family_count_scores(pass->family, pass->nclasses);
	SpanVector *vectors = ALLOCATE(SpanVector, 6 + 4 * nscores);

	share->local = local;
	span_view_init(&share->view, local);
	share->rows.nclasses = pass->nclasses;
	share->rows.responses = *vectors++;
	share->weights = *vectors++;
	share->rows.losses = *vectors++;
	share->rows.variances = *vectors++;
	share->score_sizes = *vectors++;
	share->rows.scratch = *vectors++;
	share->rows.scores = vectors;
	share->rows.residuals = vectors + nscores;
	share->changes = vectors + 2 * nscores;
	share->uncertain = vectors + 3 * nscores;

	share->products = ALLOCATE(Symmetric, triangle((int) nscores) + 1);
	share->grams = ALLOCATE(Gram *, triangle((int) nscores) + 1);
	return share;
}

/* Allocate room for one row by term.  Terms may be millions, so wait for a pass that needs it. */
static void
make_room_for_rows(Share *share)
{
	const LocalRows *rows = share->local->rows;

	if (share->by_term)
		return;
	share->by_term = ALLOCATE(double, rows->nterms);
	share->whitened = ALLOCATE(double, rows->nterms);
}

/* Start on the pass that is now in share->local.  It will read about nrows rows in all. */
void
share_begin(Share *share, int64_t nrows)
{
	const LocalPass *local = share->local;

	pass_result_reset(&share->sums, &local->pass, local->rows->nfeatures);
	if (pass_takes_products(&local->pass) || pass_takes_leverages(&local->pass))
		make_room_for_rows(share);
	share->loss = dd_from(0);
	share->rows.shape = local->pass.shape;
	share->rows.expected = local->pass.expected;
	products_begin(share, nrows);
}

static void
read_responses_and_weights(Share *share)
{
	const RowBlock *block = share->view.span.block;
	const int *class_of = share->local->rows->class_of;
	const double *record = share->view.records;
	double *responses = share->rows.responses;
	double *weights = share->weights;
	size_t stride = block->stride;
	int weight_at = block->weight_at;
	int count = share->rows.count;

	for (int i = 0; i < count; i++, record += stride)
	{
		/* A pass that takes no scores meets each record here first. */
		__builtin_prefetch(record + PREFETCH_ROWS * stride);
		responses[i] = class_of ? class_of[(int) record[0]] : record[0];
		weights[i] = weight_at ? record[weight_at] : 1;
	}
	border_drop_rows(share);
}

static void
add_offsets(const Share *share, double *scores)
{
	const RowBlock *block = share->view.span.block;
	const double *offsets = share->view.records + block->offset_at;

	for (int i = 0; block->offset_at && i < share->rows.count; i++)
		scores[i] += offsets[(size_t) i * block->stride];
}

static void
add_responses(Share *share)
{
	const Pass *pass = &share->local->pass;
	const Family *family = pass->family;
	const LossRows *rows = &share->rows;
	PassResult *sums = &share->sums;
	double by_direction[3] = {0};

	sums->response_sum += kernels->dot(rows->count, share->weights, rows->responses);
	add_offsets(share, memset(rows->scratch, 0, sizeof(SpanVector)));
	sums->offset_sum += kernels->dot(rows->count, share->weights, rows->scratch);
	if (family->saturated)
		sums->saturated_sum += family->saturated(rows, share->weights, pass->weights_repeat_rows);
	for (int i = 0; family->separating_direction && i < rows->count; i++)
		by_direction[1 + family->separating_direction(rows->responses[i])] += share->weights[i];
	sums->bound_weights[0] += by_direction[0];
	sums->bound_weights[1] += by_direction[2];
}

/* Add the span to a pass that takes no coefficients. */
static void
describe_span(Share *share)
{
	const Pass *pass = &share->local->pass;
	PassResult *sums = &share->sums;

	read_responses_and_weights(share);
	if (pass->nfolds > 0)
	{
		folds_held_out(pass, &share->view.span, share->weights, share->rows.scratch);
		memcpy(share->weights, share->rows.scratch, share->rows.count * sizeof(double));
	}
	sums->weight += span_total(&share->view, share->weights);
	if (pass->kind == PASS_RESPONSES)
		add_responses(share);
}

/*
 * Only the differences between a row's scores matter, and an outlier's may be far smaller than the
 * scores themselves.  So subtract the score of the row's own class before the low parts are lost.
 */
static void
subtract_own_score(Share *share, SpanVector *hi, SpanVector *lo)
{
	for (int i = 0; i < share->rows.count; i++)
	{
		int class = (int) share->rows.responses[i];
		DD own = {hi[class][i], lo[class][i]};

		share->score_sizes[i] = fabs(own.hi);
		for (int k = 0; k < share->rows.nclasses; k++)
			hi[k][i] = dd_sub((DD){hi[k][i], lo[k][i]}, own).hi;
	}
}

/*
 * Multiply the span by coefficients, which are by feature.  A base class gets the score 0.  A
 * careful pass must have read the responses; it uses the residuals as room for the low parts.
 */
static void
take_scores(Share *share, const double *coef, SpanVector *scores)
{
	const Pass *pass = &share->local->pass;
	SpanVector *lo = share->rows.residuals;
	int first = pass_first_scored(pass);

	if (first > 0)
	{
		memset(scores[0], 0, sizeof(SpanVector));
		memset(lo[0], 0, sizeof(SpanVector));
	}
	for (int k = first; k < first + pass->nscores; k++, coef += share->local->rows->nfeatures)
	{
		if (pass->careful)
			span_scores_careful(&share->view, coef, scores[k], lo[k]);
		else
			span_scores(&share->view, coef, scores[k]);
	}
	if (pass->careful && family_scores_each_class(pass->family))
		subtract_own_score(share, scores, lo);
}

/* Set the span's responses, weights and scores, and what any step would add to the scores. */
static void
score_span(Share *share)
{
	const Pass *pass = &share->local->pass;

	/* Reading the responses is quicker once scoring has brought the records into the cache. */
	if (pass->careful)
		read_responses_and_weights(share);
	if (pass_takes_step(pass))
		take_scores(share, share->local->step, share->changes);
	take_scores(share, share->local->coef, share->rows.scores);
	if (!pass->careful)
		read_responses_and_weights(share);
	add_offsets(share, share->rows.scores[0]);
}

/* Move the held-out part of each row's weight, with its loss, to the held-out sums. */
static void
hold_out_fold(Share *share)
{
	double *held_out = share->rows.scratch;

	folds_held_out(&share->local->pass, &share->view.span, share->weights, held_out);
	for (int i = 0; i < share->rows.count; i++)
		share->weights[i] -= held_out[i];
	share->sums.held_out_weight += span_total(&share->view, held_out);
	share->sums.held_out_loss += kernels->dot(share->rows.count, held_out, share->rows.losses);
}

/*
 * A row's weighted residuals for all the classes should sum to zero, but each has been rounded.
 * Returns the sum that they have.  Adding it to the multiplier of the row's own class makes the
 * gradient exactly zero in the direction that moves all the scores alike.
 */
static double
residuals_remainder(const Share *share, int row)
{
	DD sum = dd_from(0);

	for (int k = 0; k < share->rows.nclasses; k++)
		sum = dd_add(sum, dd_from(share->weights[row] * share->rows.residuals[k][row]));
	return sum.hi;
}

/* For each score, add -w r x over the span's rows to the gradient. */
static void
add_gradient(Share *share)
{
	const Pass *pass = &share->local->pass;
	const double *weights = share->weights;
	double *multipliers = share->rows.scratch;
	int count = share->rows.count;

	for (int k = 0; k < pass->nscores; k++)
	{
		int class = pass_first_scored(pass) + k;
		const double *residuals = share->rows.residuals[class];
		size_t start = (size_t) k * share->local->rows->nfeatures;
		double *hi = share->sums.gradient + start;
		double *lo = pass->careful ? share->sums.gradient_lo + start : NULL;

		for (int i = 0; i < count; i++)
			multipliers[i] = -weights[i] * residuals[i];
		if (!pass->careful)
		{
			span_add_sums(&share->view, multipliers, hi);
			continue;
		}
		span_add_sums_careful(&share->view, multipliers, hi, lo);
		if (family_scores_each_class(pass->family))
		{
			for (int i = 0; i < count; i++)
				multipliers[i] =
					share->rows.responses[i] == class ? residuals_remainder(share, i) : 0;
			span_add_sums_careful(&share->view, multipliers, hi, lo);
		}
	}
}

static void
add_losses(Share *share)
{
	const LossRows *rows = &share->rows;

	share->sums.weight += span_total(&share->view, share->weights);
	share->loss =
		dd_add(share->loss, dd_from(kernels->dot(rows->count, share->weights, rows->losses)));
}

/* A row's (y - mean)^2 over its variance is r^2 / v, for the expected second derivative v. */
static void
add_pearson(Share *share)
{
	const LossRows *rows = &share->rows;
	const double *residuals = rows->residuals[0];

	for (int i = 0; i < rows->count; i++)
		rows->scratch[i] = residuals[i] / GREATER(rows->variances[i], DBL_MIN) * residuals[i];
	share->sums.pearson += kernels->dot(rows->count, share->weights, rows->scratch);
}

/* Add the span's loss and gradient to a pass that takes coefficients. */
static void
evaluate_span(Share *share)
{
	const Pass *pass = &share->local->pass;

	score_span(share);
	if (pass->kind == PASS_STEP)
		margins_judge_step(share);
	pass->family->loss(&share->rows);
	if (pass->kind == PASS_MEAT_CLUSTERS)
		return;
	if (pass->nfolds > 0)
		hold_out_fold(share);
	if (pass->kind == PASS_FIRTH)
		leverages_penalize(share);
	else if (pass->kind == PASS_HESSIAN_TIMES)
		curvature_replace_residuals(share);
	else if (pass->kind == PASS_MEAT_HC3)
		leverages_inflate_residuals(share);
	else if ((pass->kind == PASS_LOSS || pass->kind == PASS_RESIDUALS) && pass->expected &&
			 !family_has_classes(pass->family))
		add_pearson(share);
	add_losses(share);
	if (pass->kind == PASS_DIAGONAL)
		curvature_scale_weights(share);
	else
		add_gradient(share);
}

/*
 * The loss is half the weighted sum of the scores' squares, which has the product as its gradient.
 */
static void
add_design_product(Share *share)
{
	double *scores = share->rows.scores[0];
	double *multipliers = share->rows.scratch;

	span_scores(&share->view, share->local->coef, scores);
	read_responses_and_weights(share);
	for (int i = 0; i < share->rows.count; i++)
		multipliers[i] = share->weights[i] * scores[i];
	share->loss =
		dd_add(share->loss, dd_from(kernels->dot(share->rows.count, multipliers, scores) / 2));
	span_add_sums(&share->view, multipliers, share->sums.gradient);
}

static void
evaluate_null_span(Share *share)
{
	const LossRows *rows = &share->rows;

	read_responses_and_weights(share);
	for (int i = 0; i < rows->count; i++)
		rows->scores[0][i] = share->local->coef[FEATURE_CONSTANT];
	add_offsets(share, rows->scores[0]);
	share->local->pass.family->loss(rows);
	add_losses(share);
	share->sums.gradient[FEATURE_CONSTANT] -=
		kernels->dot(rows->count, share->weights, rows->residuals[0]);
	share->sums.variance_sum += kernels->dot(rows->count, share->weights, rows->variances);
}

static void
add_shape_slopes(Share *share)
{
	ShapeSlopes slopes;

	score_span(share);
	slopes = share->local->pass.family->shape_slopes(&share->rows, share->weights);
	share->sums.shape.slope += slopes.slope;
	share->sums.shape.curvature += slopes.curvature;
}

/* Add a span's rows to the share's sums.  A helper thread may call this. */
void
share_add_span(Share *share, const Span *span)
{
	const Pass *pass = &share->local->pass;

	INVARIANT(span->count > 0 && span->count <= MAX_SPAN_ROWS);
	span_view_set(&share->view, span);
	share->rows.count = span->count;
	if (pass->kind == PASS_NULL)
		evaluate_null_span(share);
	else if (pass->kind == PASS_SHAPE)
		add_shape_slopes(share);
	else if (pass->kind == PASS_DESIGN_TIMES)
		add_design_product(share);
	else if (pass_takes_coefficients(pass))
		evaluate_span(share);
	else
		describe_span(share);
	if (pass_takes_moments(pass))
	{
		span_add_sums(&share->view, share->weights, share->sums.sums);
		span_add_squares(&share->view, share->weights, share->sums.squares, share->sums.peaks);
	}
	if (pass_takes_products(pass))
		products_add_span(share);
}

/* The result for the share's rows, by feature.  Its vectors last until the next share_begin(). */
PassResult *
share_end(Share *share)
{
	share->sums.loss = share->loss.hi;
	if (pass_takes_products(&share->local->pass))
		share->sums.products = products_end(share);
	return &share->sums;
}
