/*
 * pass.c
 *	  Which passes make sense, and how the results of a pass over parts of the rows are merged.
 */
#include "solve/pass/pass.h"

#include <string.h>

#include "solve/linalg/kernels.h"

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

/* Zero the first "count" elements of a vector, which is allocated if it is NULL. */
static void
clear_vector(double **vector, size_t count, size_t capacity)
{
	if (*vector)
		memset(*vector, 0, count * sizeof(double));
	else
		*vector = ALLOCATE(double, capacity);
}

/*
 * Reset a result to what this pass would give for no rows.  It must be all zeros, or an earlier
 * result for the same terms and family, whose products are forgotten and not freed.  A vector may
 * take megabytes, so it is allocated only when some pass needs it.
 */
void
pass_result_reset(PassResult *result, const Pass *pass, int nterms)
{
	size_t length = nterms;
	size_t most = length * family_count_scores(pass->family, pass->nclasses);

	*result = (PassResult){.sums = result->sums,
						   .squares = result->squares,
						   .peaks = result->peaks,
						   .outlier.terms = result->outlier.terms,
						   .gradient = result->gradient,
						   .gradient_lo = result->gradient_lo};
	if (pass_takes_moments(pass))
	{
		clear_vector(&result->sums, length, length);
		clear_vector(&result->squares, length, length);
		clear_vector(&result->peaks, length, length);
	}
	if (pass_takes_coefficients(pass))
		clear_vector(&result->gradient, length * pass->nscores, most);
	if (pass_takes_low_parts(pass))
		clear_vector(&result->gradient_lo, length * pass->nscores, most);
	if (pass->kind == PASS_FIRTH)
		clear_vector(&result->outlier.terms, length, length);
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

	if (pass->kind == PASS_FIRTH && part->outlier.gain > sum->outlier.gain)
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
	if (pass_takes_coefficients(pass) && !pass->careful)
		kernels->axpy(pass->nscores * nterms, 1, part->gradient, sum->gradient);

	/* Near the optimum the parts' gradients cancel, so their low parts matter. */
	for (int i = 0; pass_takes_low_parts(pass) && i < pass->nscores * nterms; i++)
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
