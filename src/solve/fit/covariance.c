/*
 * covariance.c
 *	  Standard errors: classical, robust and clustered.
 *
 * With the Hessian H, the classical covariance is the dispersion times H^-1.  The robust one is the
 * sandwich H^-1 M H^-1 (White 1980; Zeileis 2006), whose "meat" M is the sum of the outer products
 * of the rows' gradients.  For n units and rank k, HC1 multiplies that by n / (n - k).  With G
 * clusters, M sums over the clusters' gradients, and the factor is G / (G - 1), times (n - 1) / (n
 * - k) for HC1.
 *
 * In a smooth fit H includes the penalty S, which gives the Bayesian covariance (Wahba 1983).  The
 * meat then gains the dispersion times S, so that it too allows for the bias of smoothing.
 *
 * The covariance is only ever held as a root U, with U U' the matrix itself.  A variance is then a
 * sum of squares, which cannot cancel as a quadratic form does far from the centre of the data.
 */
#include "solve/fit/covariance.h"

#include <string.h>

#include "solve/fit/parts.h"
#include "solve/linalg/kernels.h"
#include "solve/runtime/blas.h"

/*
 * The rows of a product that one BLAS call computes.  A call cannot be cancelled, so it is kept
 * short.
 */
#define PANEL 32

/* A covariance with a pivot this small is singular but for rounding. */
#define SINGULAR_PIVOT 1e-10

/*
 * Fill in the direction that the dependent column at this position leaves free, and its tolerance;
 * see Fit.  The direction is the column's regression on the earlier ones, with -1 for itself.
 *
 * The column was found dependent because the norm of its residuals is below DEPENDENCE_TOLERANCE of
 * the columns that make it up.  No single training row's residual can be larger, so ten times that
 * is the tolerance.  Coefficients that are only rounding are cleared, or a row far out would
 * magnify them.
 */
static void
describe_free_direction(const Problem *problem, const Factor *factor, int position,
						double *direction)
{
	double mean_weight = problem->data->weight / (double) problem->data->nrows;
	double ingredients = 0;

	factor_regress(factor, position, direction);
	direction[factor->kept[position]] = -1;
	for (int term = 0; term < problem->nterms; term++)
		ingredients += fabs(direction[term]) * problem->norms[term];
	for (int term = 0; term < factor->kept[position]; term++)
	{
		if (fabs(direction[term]) * problem->norms[term] < DEPENDENCE_TOLERANCE / 10 * ingredients)
			direction[term] = 0;
	}
	direction[problem->nterms] = 10 * DEPENDENCE_TOLERANCE * ingredients / sqrt(mean_weight);
}

/*
 * Add to the fit the directions that a factor's dependent columns leave free, if the fit is to keep
 * its covariance.  The factor is of the design, or of the rows that are not separated.
 */
void
covariance_note_free_directions(Problem *problem, const Factor *factor)
{
	Fit *fit = problem->fit;
	size_t length = problem->nterms + 1;
	const double *earlier = fit->free_directions;

	if (!problem->options->covariance || problem->nscores > 1 || factor->rank == factor->size)
		return;
	fit->free_directions = ALLOCATE(double, (fit->nfree + factor->size - factor->rank) * length);
	if (earlier)
		memcpy(fit->free_directions, earlier, fit->nfree * length * sizeof(double));
	for (int position = 0; position < factor->size; position++)
	{
		if (factor->dependent[position])
			describe_free_direction(problem, factor, position,
									fit->free_directions + fit->nfree++ * length);
	}
}

/* A product of square row-major matrices, in pieces short enough to cancel. */
static double *
multiply(int order, CBLAS_TRANSPOSE transpose_left, const double *left,
		 CBLAS_TRANSPOSE transpose_right, const double *right)
{
	double *product = ALLOCATE(double, ((size_t) order * order));

	for (int first = 0; first < order; first += PANEL)
	{
		size_t start = (size_t) first * order;

		host_check_interrupts();
		host_blas()->dgemm(CblasRowMajor, transpose_left, transpose_right,
						   LESSER(PANEL, order - first), order, order, 1,
						   left + (transpose_left == CblasTrans ? (size_t) first : start), order,
						   right, order, 0, product + start, order);
	}
	return product;
}

/*
 * A square, row-major R such that R R' is the meat, which may well be singular.  This frees the
 * meat.
 */
static double *
root_of_meat(const Problem *problem, Symmetric *meat)
{
	int order = problem->nterms;
	FactorInput input = {.matrix = meat, .order = order, .fixed = problem->fixed};
	Factor *factor = factor_create(order);
	double *root = ALLOCATE(double, ((size_t) order * order));
	double *norms = ALLOCATE(double, order);

	for (int i = 0; i < order; i++)
		norms[i] = sqrt(symmetric_get(meat, i, i).hi);
	if (!factor_if_comfortable(factor, &input, norms))
		factor_precise(factor, &input, norms, DEPENDENCE_TOLERANCE / 100);
	for (int i = 0; i < factor->size; i++)
	{
		host_check_interrupts();
		for (int j = 0; j < i + !factor->dependent[i]; j++)
			root[(size_t) factor->kept[i] * order + j] = factor->lower[(size_t) i * order + j];
	}
	factor_free(factor);
	symmetric_free(meat);
	return root;
}

/*
 * Make a root U upper triangular without changing U U', by Householder reflections of its columns,
 * from the last row up.
 */
static void
triangularize(int order, double *root)
{
	double *mirror = ALLOCATE(double, order);

	for (int last = order - 1; last > 0; last--)
	{
		double *row = root + (size_t) last * order;
		double norm = copysign(host_blas()->dnrm2(last + 1, row, 1), row[last]);

		if (norm == 0)
			continue;
		host_check_interrupts();
		for (int j = 0; j <= last; j++)
			mirror[j] = row[j] / norm;
		mirror[last] += 1;
		for (double *above = root; above < row; above += order)
			kernels->axpy(last + 1, -kernels->dot(last + 1, above, mirror) / mirror[last], mirror,
						  above);
		memset(row, 0, last * sizeof(double));
		row[last] = -norm;
	}
}

/*
 * The Wald statistic b' V^-1 b of all the coefficients but the intercept, over their number; or NaN
 * if V is singular, as it is with fewer clusters than coefficients.
 *
 * V itself may be too ill-conditioned to invert.  But V = B W B', where the "bread" B is upper
 * triangular and W = C C' is the covariance of z = B^-1 b, which is close to a multiple of the
 * identity.  The intercept comes first, so the other coefficients are zero exactly when the other
 * elements of z are, and testing those gives the same statistic.
 */
static double
wald_f(const Problem *problem, const double *parameters, const double *bread,
	   const double *whitened_root)
{
	size_t order = problem->nterms;
	double *square = multiply((int) order, CblasNoTrans, whitened_root, CblasTrans, whitened_root);
	double *z = ALLOCATE(double, order);
	double *solved = ALLOCATE(double, order);
	bool *untested = memcpy(ALLOCATE(bool, order), problem->fixed, order * sizeof(bool));
	Symmetric covariance = symmetric_create((int) order, false);
	FactorInput input = {.matrix = &covariance, .order = (int) order, .fixed = untested};
	Factor *factor = factor_create((int) order);
	double statistic = NAN;

	untested[0] = true;
	for (int i = (int) order - 1; i >= 0; i--)
	{
		const double *row = bread + i * order;

		host_check_interrupts();
		memcpy(covariance.hi + triangle(i), square + i * order, (i + 1) * sizeof(double));
		if (!untested[i])
			z[i] = (parameters[i] - kernels->dot((int) order, row, z)) / row[i];
	}
	host_free(square);
	if (factor_fast(factor, &input, 0) && factor->size > 0 && factor->least_pivot > SINGULAR_PIVOT)
	{
		factor_solve(factor, z, solved);
		statistic = kernels->dot((int) order, z, solved) / factor->size;
	}
	factor_free(factor);
	symmetric_free(&covariance);
	return statistic;
}

/*
 * Replace *root, that of the inverse Hessian, by the root of the sandwich.  This takes a pass, and
 * may set the fit's df_test and robust_f.  Returns the factor by which to scale the variances, or
 * NaN if robust errors do not exist for these rows.
 */
static double
make_sandwich(Problem *problem, const double *parameters, double **root)
{
	const FitOptions *options = problem->options;
	FitStatistics *statistics = &problem->fit->statistics;
	Source *source = problem->data->source;
	PassKind unclustered = options->errors == ERRORS_HC3 ? PASS_MEAT_HC3 : PASS_MEAT;
	Pass pass =
		problem_pass(problem, options->clustered ? PASS_MEAT_CLUSTERS : unclustered, parameters);
	double nunits =
		options->weights_repeat_rows ? problem->data->weight : (double) problem->data->nrows;
	double rank = (problem->roughness ? problem->fit->effective_rank : statistics->rank) +
				  problem->data->absorbed_df - problem->data->nested_df;
	PassResult result;
	double *bread = *root;
	double *meat, *whitened;
	double correction = 1;

	/* With no more units than terms every residual is zero, and so would the errors be. */
	if (nunits <= rank)
		return NAN;
	pass.precise = true;
	pass.leverage_root = bread;
	source->run(source, &pass, &result);

	if (result.has_full_leverage)
		return NAN;
	if (options->errors == ERRORS_HC1)
		correction = (nunits - options->clustered) / (nunits - rank);
	if (options->clustered)
	{
		if (result.nclusters < 2)
			return NAN;
		statistics->df_test = (double) (result.nclusters - 1);
		correction *= (double) result.nclusters / statistics->df_test;
	}

	if (problem->roughness)
		roughness_add_to(problem->roughness, problem->roughness->dispersion, &result.products);
	meat = root_of_meat(problem, &result.products);
	whitened = multiply(problem->nterms, CblasTrans, bread, CblasNoTrans, meat);
	host_free(meat);
	if (options->family->least_squares && !problem->roughness)
		problem->fit->robust_f = wald_f(problem, parameters, bread, whitened) / correction;
	*root = multiply(problem->nterms, CblasNoTrans, bread, CblasNoTrans, whitened);
	host_free(whitened);
	host_free(bread);
	if (options->covariance)
		triangularize(problem->nterms, *root);
	return correction;
}

/*
 * Fill in the fit's standard errors, and its covariance if that is to be kept.  "hessian" is the
 * factor of the expected Hessian at the parameters, and must not have reordered its columns. Errors
 * that do not exist are left NaN.  In a smooth fit this also counts the degrees of freedom exactly.
 */
void
covariance_report(Problem *problem, const double *parameters, const Factor *hessian)
{
	const Family *family = problem->options->family;
	Fit *fit = problem->fit;
	int count = problem->nparameters;
	Inverse inverse = inverse_create(hessian);
	double *root = inverse.root;
	double *combined = ALLOCATE(double, count);
	double scale = 1;

	INVARIANT(hessian->ndiagonal == 0);
	if (problem->roughness)
		parts_count_df(problem, &inverse);
	if (fit_has_robust_errors(problem->options))
		scale = sqrt(make_sandwich(problem, parameters, &root));
	else if (family->has_dispersion)
		scale = sqrt(fit->pearson / fit->statistics.df_residual);
	if (isnan(scale))
		return;

	/* This is fixest's convention.  For least squares it is what dividing by the df has done. */
	if (problem->data->absorbed_df > 0 && !family->least_squares &&
		!fit_has_robust_errors(problem->options))
		scale *= sqrt((fit->statistics.observations - 1) / fit->statistics.df_residual);

	for (int i = count - 1; i >= 0; i--)
	{
		int term = i % problem->nterms;
		double *row = root + (size_t) i * count;

		host_check_interrupts();
		for (int j = 0; j < count; j++)
			row[j] *= scale;

		/*
		 * The user's intercept is the score at zero, not at the centre.  So its row of the root is
		 * the solver's intercept's, less each other term's row times that term's centre.
		 */
		if (term == problem->nterms - 1)
			memset(combined, 0, count * sizeof(double));
		kernels->axpy(count, term == 0 ? 1 : -problem->center[term], row, combined);
		if (term == 0 && problem->roughness)
			parts_center_errors(problem, root, combined);
		if (term == 0)
			row = combined;
		if (!problem->fixed[i] && !fit->separated[i])
			fit->std_err[i] = sqrt(kernels->dot(count, row, row));
	}

	if (problem->options->covariance && problem->nscores == 1)
	{
		fit->center = problem->center;
		fit->covariance_root = root;
	}
}
