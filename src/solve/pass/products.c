/*
 * products.c
 *	  The cross-products that a pass takes: of the design, the Hessian or the meat.
 *
 * Each is a sum of c x x' over the rows, and they differ in the multiplier c.  With a row's weight
 * w, residual r and second derivative v, it is w for the design, w v for the Hessian, and (w r)^2
 * for the meat, or w r^2 if the row stands for w rows.
 *
 * If each class has a score, the Hessian's block for classes k and l has c = w p[k] ((k == l) -
 * p[l]).  Since the probabilities sum to 1, the whole Hessian can be assembled from one sum for
 * each pair of distinct classes, with c = w p[k] p[l].
 */
#include "solve/pass/products.h"

#include "solve/pass/border.h"
#include "solve/pass/cluster_meat.h"

/* Allocate the products, if any, for a pass that will read about nrows rows. */
void
products_begin(Share *share, int64_t nrows)
{
	const LocalPass *local = share->local;

	share->nproducts = pass_count_products(&local->pass);
	for (int i = 0; i < share->nproducts; i++)
	{
		share->products[i] = symmetric_create(local->plan.order, local->pass.precise);
		share->grams[i] = gram_begin(&local->plan, &share->products[i], NULL, nrows);
	}
	if (local->pass.kind == PASS_MEAT_CLUSTERS)
		cluster_meat_begin(share);
}

static void
add_hessian(Share *share)
{
	const LossRows *rows = &share->rows;
	bool skips_certain = share->local->pass.kind == PASS_STEP;
	double *multipliers = rows->scratch;

	for (int i = 0; i < rows->count; i++)
		multipliers[i] = share->weights[i] * rows->variances[i];
	for (int i = 0; skips_certain && i < rows->count; i++)
		multipliers[i] *= share->uncertain[0][i];
	border_add_span(share, multipliers);
}

static void
add_hessian_by_pairs(Share *share)
{
	const LossRows *rows = &share->rows;
	bool skips_certain = share->local->pass.kind == PASS_STEP;
	SpanVector *probabilities = rows->scores;
	double *multipliers = rows->scratch;
	Gram **gram = share->grams;

	for (int k = 1; k < rows->nclasses; k++)
	{
		for (int l = 0; l < k; l++)
		{
			for (int i = 0; i < rows->count; i++)
				multipliers[i] = share->weights[i] * probabilities[k][i] * probabilities[l][i];
			for (int i = 0; skips_certain && i < rows->count; i++)
				multipliers[i] *= share->uncertain[k][i] * share->uncertain[l][i];
			gram_add_span(*gram++, &share->view.span, multipliers);
		}
	}
}

static void
add_meat(Share *share)
{
	bool repeated = share->local->pass.weights_repeat_rows;
	const double *weights = share->weights;
	const double *residuals = share->rows.residuals[0];
	double *multipliers = share->rows.scratch;

	for (int i = 0; i < share->rows.count; i++)
		multipliers[i] = weights[i] * residuals[i] * residuals[i] * (repeated ? 1 : weights[i]);
	border_add_span(share, multipliers);
}

/* A Gram takes no negative multiplier, so the rows with negative residuals have their own. */
static void
add_residuals(Share *share)
{
	double *multipliers = share->rows.scratch;

	for (int negative = 0; negative <= 1; negative++)
	{
		for (int i = 0; i < share->rows.count; i++)
		{
			double value = share->weights[i] * share->rows.residuals[0][i];

			multipliers[i] = fmax(negative ? -value : value, 0);
		}
		gram_add_span(share->grams[negative], &share->view.span, multipliers);
	}
}

/* Add the span's rows to the products.  This is the last stage, so their weights are final. */
void
products_add_span(Share *share)
{
	const Pass *pass = &share->local->pass;

	INVARIANT(pass_takes_products(pass));
	if (pass->kind == PASS_DESIGN)
		border_add_span(share, share->weights);
	else if (pass->kind == PASS_RESIDUALS)
		add_residuals(share);
	else if (pass->kind == PASS_MEAT_CLUSTERS)
		cluster_meat_add_span(share);
	else if (pass_takes_meat(pass))
		add_meat(share);
	else if (family_scores_each_class(pass->family))
		add_hessian_by_pairs(share);
	else
		add_hessian(share);
}

/*
 * Add a pair's products to the Hessian's block for scores k and l if k = l, or subtract if l < k.
 */
static void
add_pair_to_block(Symmetric *hessian, const Symmetric *pair, int k, int l)
{
	int nterms = pair->order;

	for (int i = 0; i < nterms; i++)
	{
		host_check_interrupts();
		for (int j = 0; j < (k == l ? i + 1 : nterms); j++)
		{
			DD value = symmetric_get(pair, i, j);

			symmetric_increase(hessian, k * nterms + i, l * nterms + j,
							   k == l ? value : (DD){-value.hi, -value.lo});
		}
	}
}

/*
 * Each pair's products are added to both classes' diagonal blocks, and taken from the block between
 * them.  So they cancel exactly in a direction that moves both classes alike, however large they
 * are.  A base class has no blocks.  This frees the pairs' products.
 */
static Symmetric
assemble_pairs(Share *share)
{
	const Pass *pass = &share->local->pass;
	Symmetric hessian = symmetric_create(pass->nscores * share->local->rows->nterms, pass->precise);
	Symmetric *pair = share->products;
	int first = pass_first_scored(pass);

	for (int k = 1; k < pass->nclasses; k++)
	{
		for (int l = 0; l < k; l++, pair++)
		{
			add_pair_to_block(&hessian, pair, k - first, k - first);
			if (l >= first)
			{
				add_pair_to_block(&hessian, pair, l - first, l - first);
				add_pair_to_block(&hessian, pair, k - first, l - first);
			}
			symmetric_free(pair);
		}
	}
	return hessian;
}

/* Finish the products, and return them for the caller to free.  The pass must take some. */
Symmetric
products_end(Share *share)
{
	const Pass *pass = &share->local->pass;

	for (int i = 0; i < share->nproducts; i++)
		gram_end(share->grams[i]);
	if (pass->with_hessian && family_scores_each_class(pass->family))
		return assemble_pairs(share);
	if (pass->kind == PASS_RESIDUALS)
	{
		symmetric_scale(&share->products[1], -1);
		symmetric_add(&share->products[0], &share->products[1], NULL);
		symmetric_free(&share->products[1]);
	}
	return share->products[0];
}
