/*
 * pass.c
 *	  Which passes make sense, and how the results of a pass over parts of the rows are merged.
 */
#include "solve/pass/pass.h"

#include <string.h>

/* A result has this many vectors over the terms: sums, squares, peaks and the outlier's terms. */
#define TERM_VECTORS 4

static bool
has_valid_scores(const Pass *pass)
{
	int most = family_count_scores(pass->family, pass->nclasses);

	if (!pass_has_all_scores(pass))
		return pass->nscores == 1;
	return pass->nscores >= 1 && (pass->nscores == most || pass->nscores == most - 1);
}

/* Do the pass's kind, family and settings go together?  This does not look at its vectors. */
bool
pass_is_valid(const Pass *pass)
{
	const Family *family = pass->family;

	if (!has_valid_scores(pass) || pass->every < 1 ||
		(family->shape != SHAPE_NONE && !(pass->shape > 0 && pass->shape <= LARGEST_MAGNITUDE)) ||
		(pass->with_moments && pass->kind != PASS_LOSS) ||
		(pass->nfolds > 0 && pass->fold >= pass->nfolds))
		return false;
	switch (pass->kind)
	{
		case PASS_RESPONSES:
		case PASS_MOMENTS:
		case PASS_DESIGN:
			return !pass->with_hessian;
		case PASS_LOSS:
		case PASS_STEP:
			return true;
		case PASS_FIRTH:
			return family->takes_firth;
		case PASS_NULL:
			return !family_scores_each_class(family) && !pass->careful && !pass->with_hessian;
		case PASS_SHAPE:
			return family->shape_slopes && !pass->with_hessian;
		case PASS_DESIGN_TIMES:
		case PASS_HESSIAN_TIMES:
		case PASS_DIAGONAL:
			return !pass->careful && !pass->with_hessian;
		case PASS_RESIDUALS:
			return !family_scores_each_class(family) && !pass->precise && !pass->with_hessian;
		case PASS_MEAT:
		case PASS_MEAT_HC3:
		case PASS_MEAT_CLUSTERS:
			return family->robust_errors != ERRORS_NONE && pass->precise && !pass->with_hessian;
	}
	return false;
}

/* The result for no rows, with vectors for any kind of pass that has up to nscores scores. */
PassResult
pass_result_create(int nterms, int nscores)
{
	size_t length = nterms;
	double *memory = ALLOCATE(double, (length * (TERM_VECTORS + 2 * (size_t) nscores)));

	return (PassResult){.sums = memory,
						.squares = memory + length,
						.peaks = memory + 2 * length,
						.outlier.terms = memory + 3 * length,
						.gradient = memory + TERM_VECTORS * length,
						.gradient_lo = memory + (TERM_VECTORS + nscores) * length};
}

/* Reset a result to what it would be for no rows.  Its products are forgotten, not freed. */
void
pass_result_clear(PassResult *result, int nterms, int nscores)
{
	size_t bytes = nterms * sizeof(double);

	*result = (PassResult){.sums = result->sums,
						   .squares = result->squares,
						   .peaks = result->peaks,
						   .outlier.terms = result->outlier.terms,
						   .gradient = result->gradient,
						   .gradient_lo = result->gradient_lo};
	memset(result->sums, 0, (TERM_VECTORS + nscores) * bytes);
	memset(result->gradient_lo, 0, nscores * bytes);
}

/* Free what pass_result_create() allocated, if it was called.  The products are left alone. */
void
pass_result_free_vectors(PassResult *result)
{
	if (result->sums)
		host_free(result->sums);
	result->sums = NULL;
}

/*
 * Add to "sum" the result of the same pass over other rows.
 *
 * The part's products are freed or, if the sum has none yet, become the sum's.  Nothing else in the
 * sum comes to point into the part.
 */
void
pass_result_merge(PassResult *sum, PassResult *part, const Pass *pass, int nterms)
{
	for (int i = 0; i < PASS_TOTALS; i++)
		sum->totals[i] += part->totals[i];
	sum->nmoved += part->nmoved;
	sum->nunsettled += part->nunsettled;
	sum->largest_margin = GREATER(sum->largest_margin, part->largest_margin);
	sum->largest_variance = GREATER(sum->largest_variance, part->largest_variance);
	sum->has_full_leverage |= part->has_full_leverage;

	if (part->outlier.gain > sum->outlier.gain)
	{
		sum->outlier.gain = part->outlier.gain;
		sum->outlier.change = part->outlier.change;
		memcpy(sum->outlier.terms, part->outlier.terms, nterms * sizeof(double));
	}
	for (int term = 0; pass_takes_moments(pass) && term < nterms; term++)
	{
		sum->sums[term] += part->sums[term];
		sum->squares[term] += part->squares[term];
		sum->peaks[term] = GREATER(sum->peaks[term], part->peaks[term]);
	}

	/* Near the optimum the parts' gradients cancel, so their low parts matter. */
	for (int i = 0; pass_takes_coefficients(pass) && i < pass->nscores * nterms; i++)
	{
		DD total = dd_add((DD){sum->gradient[i], sum->gradient_lo[i]},
						  (DD){part->gradient[i], part->gradient_lo[i]});

		sum->gradient[i] = total.hi;
		sum->gradient_lo[i] = total.lo;
	}

	if (!part->products.hi)
		return;
	if (sum->products.hi)
	{
		INVARIANT(part->products.order == sum->products.order);
		symmetric_add(&sum->products, &part->products, NULL);
		symmetric_free(&part->products);
	}
	else
	{
		sum->products = part->products;
		part->products = (Symmetric){0};
	}
}
