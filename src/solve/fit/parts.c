/*
 * parts.c
 *	  What a fit reports about each of its parts.
 *
 * A part's importance is the standard deviation, over the weighted rows, of what it adds to the
 * score.  If no row has two of its terms, that follows from the terms' own means and variances.
 * Otherwise it needs their cross-products too or, in a sparse fit, a pass of its own.
 *
 * With a penalty S and the inverse V of H + S, a part's effective degrees of freedom are its number
 * of free terms less its share of the trace of V S.  They lie between 0 and that number.
 *
 * A curve is fitted with one knot held at zero, and reported with a mean of zero.  The intercept
 * takes up the difference.
 */
#include "solve/fit/parts.h"

#include <string.h>

#include "solve/linalg/kernels.h"
#include "solve/smooth/reml.h"

/* Smooth parts always leave this many residual degrees of freedom, so that errors exist. */
#define LEAST_RESIDUAL_DF 1e-6

static bool
needs_products(const Part *part)
{
	return part->kind == PART_SHARED || part->kind == PART_CURVE;
}

/*
 * Keep the covariances of the terms of each part that needs them.  The products are those of the
 * design over all the rows, without any penalty.
 */
void
parts_keep_products(Problem *problem, const Symmetric *products)
{
	const FitData *data = problem->data;
	DD weight = symmetric_get(products, 0, 0);

	for (int p = 0; p < data->nparts; p++)
	{
		const Part *part = &data->parts[p];

		if (!needs_products(part))
			continue;
		if (!problem->covariances)
			problem->covariances = ALLOCATE(Symmetric, data->nparts);
		problem->covariances[p] = symmetric_create(part->count, false);
		for (int i = 0; i < part->count; i++)
		{
			DD mean = dd_div(symmetric_get(products, part->first + i, 0), weight);

			host_check_interrupts();
			for (int j = 0; j <= i; j++)
				problem->covariances[p].hi[triangle(i) + j] =
					dd_sub(symmetric_get(products, part->first + i, part->first + j),
						   dd_mul(mean, symmetric_get(products, part->first + j, 0)))
						.hi /
					weight.hi;
		}
	}
}

/* Make a pass for the products, if some part needs them and the fit has not come by them. */
static void
take_products_if_needed(Problem *problem)
{
	const FitData *data = problem->data;

	for (int p = 0; p < data->nparts && !problem->covariances && !data->is_sparse; p++)
	{
		Pass pass;
		PassResult result;

		if (!needs_products(&data->parts[p]))
			continue;
		pass = problem_pass(problem, PASS_DESIGN, NULL);
		data->source->run(data->source, &pass, &result);
		parts_keep_products(problem, &result.products);
		symmetric_free(&result.products);
	}
}

/* As part_variance(), by a pass. */
static double
measure_variance(const Problem *problem, const Part *part, const double *coef)
{
	Source *source = problem->data->source;
	double weight = problem->data->weight;
	double *own = ALLOCATE(double, problem->nterms);
	Pass pass = problem_pass(problem, PASS_DESIGN_TIMES, own);
	PassResult result;

	for (int term = part->first; term < part->first + part->count; term++)
	{
		own[term] = coef[term];
		own[0] -= coef[term] * (problem->mean[term] - problem->center[term]);
	}
	source->run(source, &pass, &result);
	host_free(own);
	return 2 * result.loss / weight;
}

/* The variance of what part number p adds to a score that has these coefficients. */
static double
part_variance(const Problem *problem, int p, const double *coef)
{
	const Part *part = &problem->data->parts[p];
	double earlier_mean = 0;
	double variance = 0;

	if (needs_products(part) && problem->data->is_sparse)
		return measure_variance(problem, part, coef);
	for (int i = 0, term = part->first; i < part->count; i++, term++)
	{
		if (isnan(coef[term]))
			continue;
		variance += pow(coef[term] * problem->sd[term], 2);
		for (int j = 0; needs_products(part) && j < i; j++)
		{
			if (!isnan(coef[part->first + j]))
				variance += 2 * coef[term] * coef[part->first + j] *
							problem->covariances[p].hi[triangle(i) + j];
		}

		/* Two terms that never share a row have minus the product of their means as covariance. */
		if (!needs_products(part))
			variance -= 2 * coef[term] * problem->mean[term] * earlier_mean;
		earlier_mean += coef[term] * problem->mean[term];
	}
	return GREATER(variance, 0);
}

static void
total_df(Problem *problem)
{
	Fit *fit = problem->fit;

	fit->effective_rank = fit->statistics.rank;
	for (int p = 0; p < problem->data->nparts; p++)
	{
		if (part_is_smooth(&problem->data->parts[p]))
			fit->effective_rank += fit->parts[p].df;
	}

	/* Rough counts can add up to more than the rows, though the true ones never do. */
	fit->effective_rank =
		LESSER(fit->effective_rank,
			   GREATER(fit->statistics.observations - LEAST_RESIDUAL_DF, fit->statistics.rank));
	fit->statistics.df_residual = fit->statistics.observations - fit->effective_rank;
	if (isfinite(fit->statistics.df_test))
		fit->statistics.df_test = fit->statistics.df_residual;
}

/*
 * In a smooth fit, count the effective and the residual degrees of freedom.  The inverse is that of
 * the penalised Hessian.  If it is NULL, the parts keep the rough counts from their tuning.
 */
void
parts_count_df(Problem *problem, const Inverse *inverse)
{
	for (int s = 0; inverse && s < problem->roughness->count; s++)
	{
		Smooth *smooth = &problem->roughness->smooths[s];

		problem->fit->parts[smooth->part - problem->data->parts].df =
			reml_count_df(smooth, inverse);
	}
	total_df(problem);
}

/* In a ridge fit, count the effective degrees of freedom from a factor of the penalised Hessian. */
void
parts_count_ridge_df(Problem *problem, const Factor *factor)
{
	Fit *fit = problem->fit;
	Inverse inverse = inverse_create(factor);

	fit->effective_rank = 0;
	for (int first = 0; first < problem->nparameters; first += problem->nterms)
		fit->effective_rank += !problem->fixed[first];
	for (int p = 0; p < problem->data->nparts; p++)
	{
		const Part *part = &problem->data->parts[p];

		host_check_interrupts();
		fit->parts[p].df = 0;
		for (int first = part->first; first < problem->nparameters; first += problem->nterms)
		{
			for (int i = first; i < first + part->count; i++)
			{
				double variance = inverse_element(&inverse, i, i);

				fit->parts[p].df += variance > 0 ? GREATER(1 - problem->l2[i] * variance, 0) : 0;
			}
		}
		fit->effective_rank += fit->parts[p].df;
	}
	inverse_free(&inverse);
}

/*
 * Give the terms of curves and shrunk levels the standard errors of their effects about their mean,
 * since the intercept is what determines that.  "root" is a square root of the parameters'
 * covariance.  A curve's mean is moved to the intercept, whose row of the root gets the same.  The
 * estimates of shrunk levels already sum to zero.
 */
void
parts_center_errors(Problem *problem, const double *root, double *intercept_row)
{
	size_t count = problem->nterms;
	double *mean = ALLOCATE(double, 2 * count);
	double *centered = mean + count;

	for (const Part *part = problem->data->parts;
		 part < problem->data->parts + problem->data->nparts; part++)
	{
		bool is_curve = part->kind == PART_CURVE;

		if (!is_curve && !(part->kind == PART_LEVELS && problem->options->intercept))
			continue;
		host_check_interrupts();
		memset(mean, 0, count * sizeof(double));
		for (int term = part->first; term < part->first + part->count; term++)
			kernels->axpy((int) count, is_curve ? problem->mean[term] : 1.0 / part->count,
						  root + term * count, mean);
		if (is_curve)
			kernels->axpy((int) count, 1, mean, intercept_row);
		for (int term = part->first; term < part->first + part->count; term++)
		{
			memcpy(centered, root + term * count, count * sizeof(double));
			kernels->axpy((int) count, -1, mean, centered);
			problem->fit->std_err[term] = sqrt(kernels->dot((int) count, centered, centered));
		}
	}
	host_free(mean);
}

static void
report_smooth(Problem *problem, const Smooth *smooth)
{
	const Part *part = smooth->part;
	double *coef = problem->fit->coef;

	if (part->kind == PART_CURVE)
	{
		double mean = kernels->dot(part->count, problem->mean + part->first, coef + part->first);

		for (int term = part->first; term < part->first + part->count; term++)
			coef[term] -= mean;
		coef[0] += mean;
	}
	else if (part->kind == PART_LEVELS)
		problem->fit->parts[part - problem->data->parts].sd =
			smooth_is_at_limit(smooth, 0, true)
				? 0
				: sqrt(problem->roughness->dispersion / smooth->lambdas[0]);
}

/* The part's terms that count towards the rank; see problem_report(). */
static double
count_terms(const Problem *problem, const Part *part)
{
	int count = 0;

	for (int first = part->first; first < problem->nparameters; first += problem->nterms)
	{
		for (const double *coef = problem->fit->coef + first;
			 coef < problem->fit->coef + first + part->count; coef++)
			count += fit_is_exact(problem->options) ? !isnan(*coef) : *coef != 0;
	}
	return count;
}

/*
 * Complete the fit's parts and its effective rank, once it has its coefficients, and centre its
 * curves.  If each class has a score, a part's importance is the greatest that it has in any.
 */
void
parts_report(Problem *problem)
{
	Fit *fit = problem->fit;

	/* A ridge's degrees of freedom would take the inverse of a square matrix. */
	bool knows_df = !(problem->data->is_sparse && fit_is_ridge(problem->options));

	fit->means = problem->mean;
	take_products_if_needed(problem);
	for (int s = 0; problem->roughness && s < problem->roughness->count; s++)
		report_smooth(problem, &problem->roughness->smooths[s]);
	for (int p = 0; p < problem->data->nparts; p++)
	{
		double variance = 0;

		for (int first = 0; first < problem->nparameters; first += problem->nterms)
			variance = fmax(variance, part_variance(problem, p, fit->coef + first));
		fit->parts[p].importance = sqrt(variance);
		if (knows_df && isnan(fit->parts[p].df))
			fit->parts[p].df = count_terms(problem, &problem->data->parts[p]);
	}
	if (knows_df && isnan(fit->effective_rank))
		fit->effective_rank = fit->statistics.rank;
}
